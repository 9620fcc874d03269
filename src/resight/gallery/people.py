"""People: the machine's suggestions of who is who. Cases always win."""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.errors import ResightError
from resight.gallery import tracklets, vector_index, verdicts
from resight.gallery.known import known_groups
from resight.gallery.snapshot import Snapshot
from resight.gallery.store import Store
from resight.gallery.tracklets import Rows
from resight.matching.grouping import Groups
from resight.matching.links import join_likely
from resight.matching.looks import Looks
from resight.tracklet import Tracklet
from resight.vectors import Vectors, row_blocks

NEIGHBOURS = 24
ROUNDS = 2
CHUNK = 20_000


class Person(NamedTuple):
    id: int
    tracklets: list[int]


def group_people(snapshot: Snapshot) -> list[Person]:
    """Group by score, starting from visits and cases, and store the groups. No transaction stays open for long.

    In the second round, a person's passages through a camera count as one: they no longer rival each other.
    """
    everyone = _everyone(snapshot)
    ids, groups, before = everyone.visits.tolist(), known_groups(snapshot.store), 0
    for _ in range(ROUNDS):
        everyone = _one_for_each_camera(everyone, groups)
        if len(everyone.visits) != before:
            join_likely(groups, everyone, _neighbours(everyone.vectors), snapshot.rivalry)
        before = len(everyone.visits)
    return _named(snapshot.store, groups.listed(ids)) if ids else []


def stored_people(store: Store, offset: int, limit: int) -> list[Person]:
    """Some of the people, as they were last grouped."""
    query = """SELECT person_id, json_group_array(id) FROM tracklets WHERE person_id IS NOT NULL
        GROUP BY person_id LIMIT ? OFFSET ?"""
    return [Person(person, json.loads(ids)) for person, ids in store.run(query, [limit, offset])]


def tracklets_of(store: Store, person: int) -> list[Tracklet]:
    """A person as last grouped, put right by all that has been decided since."""
    if not (suggested := tracklets.select(store, "t.person_id = ?", person)):
        raise ResightError(f"This gallery has no person {person}. 'resight people' shows the ids.")
    votes = Counter(t.case_id for t in suggested if t.case_id)
    case = votes.most_common(1)[0][0] if votes else None
    own = verdicts.confirmed(store, case) if case else set()
    others = verdicts.someone_else(store, own, case) | {t.visit for t in suggested if t.case and t.case_id != case}
    return sorted(tracklets.of_visits(store, own | {t.visit for t in suggested} - others), key=lambda t: t.id)


def _named(store: Store, groups: list[list[int]]) -> list[Person]:
    """Each old id goes to the group that holds most of its tracklets; the rest get new ones."""
    with store.transaction(write=not store.read_only):
        before = dict(store.run("SELECT id, person_id FROM tracklets"))
        groups = [kept for group in groups if (kept := [t for t in group if t in before])]
        claims = Counter((before[t], n) for n, group in enumerate(groups) for t in group if before[t])
        names: dict[int, int] = {}
        taken = set()
        for (old, n), _ in sorted(claims.items(), key=lambda claim: (-claim[1], claim[0])):
            if n not in names and old not in taken:
                names[n] = old
                taken.add(old)
        people = [Person(names.get(n) or store.insert("people", id=None), group) for n, group in enumerate(groups)]
        if moved := [(person.id, t) for person in people for t in person.tracklets if before[t] != person.id]:
            store.run_many("UPDATE tracklets SET person_id = ? WHERE id = ?", moved)
    return sorted(people)


def _everyone(snapshot: Snapshot) -> Looks:
    """Each tracklet under its own id: calibrated, and in half precision to spare memory."""
    pieces = []
    for start in range(0, (snapshot.store.value("SELECT max(id) FROM tracklets") or 0) + 1, CHUNK):
        rows = tracklets.rows(
            snapshot.store, "t.id >= ? AND t.id < ? AND +t.fixture = 0 ORDER BY t.id", start, start + CHUNK
        )
        pieces.append(rows._replace(visits=rows.ids, vectors=snapshot.calibrated(rows).vectors.astype(np.float16)))
    return Rows.joined(pieces).looks


def _one_for_each_camera(everyone: Looks, groups: Groups) -> Looks:
    """The mean of each group's tracklets in each camera, under the first one's id."""
    firsts: dict[tuple[int, int], int] = {}
    pairs = zip(everyone.visits.tolist(), everyone.cameras.tolist(), strict=True)
    names = [firsts.setdefault((groups.leader(tracklet), camera), tracklet) for tracklet, camera in pairs]
    return everyone._replace(visits=np.array(names, np.int64)).by_visit()


def _neighbours(vectors: Vectors) -> NDArray[np.int64]:
    count = min(NEIGHBOURS + 1, len(vectors))
    if len(vectors) > vector_index.EXACT_UP_TO:
        return vector_index.neighbours(vectors, count)
    every, near = vectors.astype(np.float32), np.empty((len(vectors), count), np.int64)
    for block in row_blocks(len(every), len(every), 1 << 21):
        near[block] = np.argpartition(-(every[block] @ every.T), count - 1, axis=1)[:, :count]
    return near
