"""One query against the gallery: who is worth scoring, who their rivals are, and what is known to rule someone out."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.gallery import tracklets, vector_index, verdicts
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.filter import Filter, as_mask
from resight.gallery.snapshot import Snapshot
from resight.gallery.tracklets import Rows
from resight.matching.looks import Looks, likeness
from resight.vectors import Vectors

SPARE = 14  # candidates beyond those asked for, since rivals change the order
FIELD = 2048  # the tracklets most like the query, among which rivals are sought
IMPOSSIBLE = -1  # the score of someone known to be another person


class Asker(NamedTuple):
    looks: Looks  # of one row
    own: Collection[int] = ()  # the visits known to be this person,
    rejected: Collection[int] = ()  # and those that someone has said are not
    credit: float = 0  # added to every score


class Scored(NamedTuple):
    tracklet: int  # the likest of its visit
    score: float


class Shortlist(NamedTuple):
    leaders: Rows  # the likest tracklet of each candidate, likest first, without descriptors
    candidates: Looks
    rivals: Looks
    unseen: float  # the likeness of the rest of the gallery, at most


def contest(snapshot: Snapshot, asker: Asker, where: Filter, top: int) -> list[Scored]:
    """The best `top` visits that pass the filter, best first."""
    leaders, candidates, rivals, unseen = shortlist(snapshot, asker, where, top + SPARE)
    scores = snapshot.rivalry.scores(asker.looks, candidates, rivals, unseen) + asker.credit
    scores = np.minimum(scores, _ceilings(snapshot, asker, candidates, rivals))
    scores = scores[np.searchsorted(candidates.visits, leaders.visits)]
    return [Scored(int(leaders.ids[n]), float(scores[n])) for n in np.argsort(-scores, kind="stable")[:top]]


def shortlist(snapshot: Snapshot, asker: Asker, where: Filter, count: int) -> Shortlist:
    """The `count` likest visits that pass the filter. Their rivals come from the whole gallery, whatever it is."""
    hidden = [*asker.own, *asker.rejected]
    pools = [*snapshot.pools, *_proposed(snapshot, asker.looks, where, count + len(hidden))]
    rows = Rows.joined(pool._replace(vectors=pool.vectors[:, :0]) for pool in pools)
    alike = np.concatenate([likeness(asker.looks, pool.looks)[0] for pool in pools])
    open_to_doubt = ~np.isin(rows.visits, hidden)
    leaders = rows.take(_leaders(rows, alike, open_to_doubt & as_mask(snapshot.store, where, rows), count))
    field = vector_index.PROPOSED if snapshot.index else FIELD
    unseen = float(np.partition(alike, -field)[-field]) if len(alike) > field else -np.inf
    rivals = _visits(pools, open_to_doubt & (alike >= unseen))
    return Shortlist(leaders, _visits(pools, np.isin(rows.visits, leaders.visits)), rivals, unseen)


def _leaders(rows: Rows, alike: Vectors, wanted: NDArray[np.bool_], count: int) -> NDArray[np.intp]:
    """The likest row of each of the `count` likest visits."""
    places, best = np.flatnonzero(wanted), dict[int, int]()
    for row in places[np.lexsort((rows.ids[places], -alike[places]))]:
        best.setdefault(rows.visits[row], row)
        if len(best) == count:
            break
    return np.array(list(best.values()), np.intp)


def _visits(pools: list[Rows], chosen: NDArray[np.bool_]) -> Looks:
    masks = np.split(chosen, np.cumsum([len(pool.ids) for pool in pools])[:-1])
    return Rows.joined(pool.take(mask) for pool, mask in zip(pools, masks, strict=True)).looks.by_visit()


def _ceilings(snapshot: Snapshot, asker: Asker, candidates: Looks, rivals: Looks) -> Vectors:
    """Two people on screen at once are never both the query, nor both a candidate: the less like one is under even."""
    beside = verdicts.seen_at_once(snapshot.store, [*asker.own, *candidates.visits.tolist()])
    if not beside:
        return np.full(len(candidates.visits), np.inf, np.float32)
    with_query = set[int]().union(*(beside.get(visit, ()) for visit in asker.own))
    best = likeness(candidates, rivals.take(np.isin(rivals.visits, list(with_query)))).max(1, initial=-np.inf)
    of_rival = dict(zip(rivals.visits.tolist(), likeness(asker.looks, rivals)[0].tolist(), strict=True))
    for n, visit in enumerate(candidates.visits.tolist()):
        best[n] = max([best[n], *(of_rival.get(other, -np.inf) for other in beside.get(visit, ()))])
    ceilings = snapshot.rivalry.points.even + likeness(asker.looks, candidates)[0] - best
    return np.asarray(np.where(np.isin(candidates.visits, list(with_query)), IMPOSSIBLE, ceilings))


def _proposed(snapshot: Snapshot, query: Looks, where: Filter, top: int) -> list[Rows]:
    if (index := snapshot.index) is None:
        return []
    masks = [index.filled & as_mask(snapshot.store, where, index.rows)]
    if query.flaws[0]:  # the index knows no allowance, so those who share the flaw would crowd out the rest
        shared = index.rows.flaws & query.flaws[0] != 0
        masks = [masks[0] & shared, masks[0] & ~shared]
    found = {tracklet for mask in masks for tracklet in index.candidates(query.vectors, top, mask)}
    if where.narrows:
        found.update(index.candidates(query.vectors, 0, index.filled))
    return [snapshot.calibrated(tracklets.rows(snapshot.store, f"t.id {IN_LIST}", as_json(found)))]
