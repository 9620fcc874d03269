"""Which tracklets, and which of their frames, make each batch of an epoch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


def identity_batches(labels: Indices, people: int, clips: int, rng: np.random.Generator) -> list[Indices]:
    """FCFNet's epoch: batches of `clips` tracklets each of `people` different people, or of everyone if fewer.

    Each person's tracklets are shuffled and cut into groups. Someone with too few draws with replacement.
    """
    groups = []
    for own in _tracklets_by_person(labels):
        drawn = rng.permutation(own) if len(own) >= clips else rng.choice(own, clips)
        groups.append(list(drawn[: len(drawn) // clips * clips].reshape(-1, clips)))
    people = min(people, len(groups))
    batches = []
    while len(groups) >= people:
        batches.append(np.concatenate([groups[i].pop() for i in rng.choice(len(groups), people, replace=False)]))
        groups = [left for left in groups if left]
    return batches


def batch_of(people: Sequence[int], labels: Indices, clips: int, rng: np.random.Generator) -> Indices:
    """`clips` tracklets of each of these people."""
    tracklets = (np.flatnonzero(labels == person) for person in people)
    return np.concatenate([rng.choice(own, clips, replace=len(own) < clips) for own in tracklets])


def pair_batches(labels: Indices, cameras: Sequence[str], rng: np.random.Generator) -> list[Indices]:
    """STFMM's epoch: for each person a positive pair, then a negative one. Sides differ in camera where they can."""
    by_person = _tracklets_by_person(labels)

    def pair(first: int, second: int) -> Indices:
        probe = rng.choice(by_person[first])
        elsewhere = [i for i in by_person[second] if cameras[i] != cameras[probe]]
        return np.array([probe, rng.choice(elsewhere or by_person[second])])

    batches = []
    for person in rng.permutation(len(by_person)).tolist():
        batches += [pair(person, person), pair(*rng.choice(len(by_person), 2, replace=False))]
    return batches


def random_frames(rows: Indices, count: int, rng: np.random.Generator) -> Indices:
    """`count` frames in time order, repeating some only if there are too few."""
    return np.sort(rng.choice(rows, count, replace=len(rows) < count))


def random_run(rows: Indices, count: int, rng: np.random.Generator) -> Indices:
    """`count` consecutive frames, or a shorter tracklet whole."""
    start = rng.integers(max(len(rows) - count, 0) + 1)
    return rows[start : start + count]


def _tracklets_by_person(labels: Indices) -> list[Indices]:
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
