"""Who goes with whom: everyone's scores with their nearest neighbours, by the rule that searches use."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.matching.grouping import Groups
from resight.matching.looks import Looks, Numbers, likeness
from resight.matching.rivals import SAME_CAMERA, Rivalry
from resight.vectors import Vectors, row_blocks

LINKED = 32  # members of each group whose scores are averaged


class Links(NamedTuple):
    scores: Vectors  # (N, K): with each neighbour, or minus infinity for oneself and for padding
    bars: Vectors  # (N,): what rivals take from the likeness of each one's best neighbour


def join_likely(groups: Groups, everyone: Looks, near: NDArray[np.int64], rivalry: Rivalry) -> None:
    """Join groups, the surest first, while both a pair of them and their mean score are more likely right than wrong.

    `groups` knows each row by its `visits`. `near` holds each one's (N, K) candidates and rivals, padded with -1.
    """
    scores, bars = _links(everyone, near, rivalry)
    names, even = everyone.visits, rivalry.points.even
    place = {name: n for n, name in enumerate(names.tolist())}

    def linkage(*members: list[int]) -> float:
        first, second = ([place[name] for name in group if name in place][:LINKED] for group in members)
        a, b = _exactly(everyone, first), _exactly(everyone, second)
        alike = likeness(a, b) - SAME_CAMERA * (a.cameras[:, None] == b.cameras)
        return float(alike.mean() - (bars[first].mean() + bars[second].mean()) / 2 - even)

    i, j = np.nonzero(scores > even)
    groups.grow(
        zip((scores[i, j] - even).tolist(), names[i].tolist(), names[near[i, j]].tolist(), strict=True), linkage
    )


def _links(everyone: Looks, near: NDArray[np.int64], rivalry: Rivalry) -> Links:
    alike, pressures = np.empty((2, *near.shape), np.float32)
    blocks = row_blocks(len(near), near.shape[1] * everyone.vectors.shape[1], 1 << 20)
    for block in blocks:
        own, others = _exactly(everyone, (block, None)), _exactly(everyone, near[block])
        valid = (near[block] >= 0) & (others.visits != own.visits)
        with_own = np.where(valid[:, None], likeness(own, others), -np.inf)
        eligible = (others.cameras[..., None] == others.cameras[:, None]) & (
            others.visits[..., None] != others.visits[:, None]
        )
        between = likeness(others, others)
        alike[block] = with_own[:, 0]
        pressures[block] = rivalry.pressure(with_own, between, eligible, partial(_among, between))
    scores = np.empty_like(alike)
    for block in blocks:
        theirs = near[block]
        mutual = near[theirs] == np.arange(block.start, block.stop)[:, None, None]
        backward = np.where(mutual.any(2), pressures[theirs, mutual.argmax(2)], pressures[block])
        cameras = everyone.cameras[block, None], everyone.cameras[theirs]
        scores[block] = rivalry.combined(alike[block], pressures[block] + backward, *cameras)
    best = np.arange(len(near)), scores.argmax(1)
    shared = SAME_CAMERA * (everyone.cameras == everyone.cameras[near[best]])
    return Links(scores, np.where(np.isfinite(scores[best]), alike[best].clip(-1) - shared - scores[best].clip(-2), 0))


def _among(between: Vectors, chosen: Numbers) -> Vectors:
    """(B, K, K) likenesses and (B, K, R) positions -> (B, K, R, R). One flat index is faster than three."""
    sets, size, _ = between.shape
    rows = (np.arange(sets)[:, None, None] * size + chosen) * size
    return np.asarray(between.take(rows[..., None] + chosen[..., None, :]))


def _exactly(looks: Looks, chosen: Any) -> Looks:
    """Some rows of what may be kept in half precision."""
    taken = looks.take(chosen)
    return taken._replace(vectors=taken.vectors.astype(np.float32))
