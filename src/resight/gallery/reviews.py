"""A reviewer's decisions, and the rule that one camera never sees one person twice at once."""

import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from resight.errors import ResightError
from resight.gallery.store import IN_LIST, Store, as_json


class Groups:
    """Tracklets that are one person, and groups that can never be."""

    def __init__(self) -> None:
        self._leader: dict[int, int] = {}
        self._members: dict[int, list[int]] = {}
        self._apart: dict[int, set[int]] = {}  # for a leader: tracklets that are someone else

    def leader(self, tracklet: int) -> int:
        return self._leader.get(tracklet, tracklet)

    def members(self, tracklet: int) -> list[int]:
        return self._members.get(self.leader(tracklet), [tracklet])

    def others(self, tracklet: int) -> set[int]:
        """Every tracklet that is known to be someone else."""
        return {member for other in self._apart.get(self.leader(tracklet), ()) for member in self.members(other)}

    def can_join(self, a: int, b: int) -> bool:
        a, b = sorted((self.leader(a), self.leader(b)), key=lambda leader: len(self._apart.get(leader, ())))
        return a != b and all(self.leader(other) != b for other in self._apart.get(a, ()))

    def join(self, a: int, b: int) -> None:
        if self.can_join(a, b):
            small, large = sorted((self.leader(a), self.leader(b)), key=lambda leader: len(self.members(leader)))
            moved = self._members.pop(small, [small])
            self._members.setdefault(large, [large]).extend(moved)
            self._apart.setdefault(large, set()).update(self._apart.pop(small, ()))
            self._leader.update(dict.fromkeys(moved, large))

    def separate(self, a: int, b: int) -> None:
        if self.leader(a) != self.leader(b):
            self._apart.setdefault(self.leader(a), set()).add(b)
            self._apart.setdefault(self.leader(b), set()).add(a)


def decided_groups(store: Store, apart: Iterable[tuple[int, int]] = ()) -> Groups:
    """Where decisions contradict each other, the later one wins."""
    groups = Groups()
    for a, b in apart:
        groups.separate(a, b)
    for a, b, same in store.db.execute("SELECT query_id, candidate_id, same FROM reviews ORDER BY id DESC"):
        (groups.join if same else groups.separate)(a, b)
    return groups


def seen_at_once(store: Store, tracklets: Collection[int]) -> set[int]:
    """The tracklets that share a moment in one source with any of these."""
    query = f"""SELECT b.id FROM tracklets a JOIN tracklets b ON b.source_id = a.source_id AND b.id != a.id
        AND b.end > a.start AND b.start < a.end WHERE a.id {IN_LIST}"""
    return set(store.column(query, as_json(tracklets)))


class Review(NamedTuple):
    id: int
    query: int
    candidate: int
    same: bool


def add_review(store: Store, query: int, candidate: int, same: bool) -> Review:
    with store.transaction():
        store.by_id([query, candidate])
        if query == candidate:
            raise ResightError("A tracklet cannot be reviewed against itself.")
        groups = decided_groups(store)
        if same and seen_at_once(store, groups.members(query)) & set(groups.members(candidate)):
            raise ResightError("One camera shows these two at the same moment, so they are not one person.")
        number = store.insert("reviews", query_id=query, candidate_id=candidate, same=same, at=time.time())
        store.record("confirm" if same else "reject", query=query, candidate=candidate)
    return Review(number, query, candidate, same)


def undo_review(store: Store, review: int) -> Review:
    with store.transaction():
        row = store.db.execute("SELECT query_id, candidate_id, same FROM reviews WHERE id = ?", [review]).fetchone()
        if row is None:
            raise ResightError(f"There is no decision {review} to undo.")
        store.db.execute("DELETE FROM reviews WHERE id = ?", [review])
        store.record("undo", query=row[0], candidate=row[1])
    return Review(review, row[0], row[1], bool(row[2]))


def last_review(store: Store, tracklets: Collection[int]) -> int | None:
    last: int | None = store.value(f"SELECT max(id) FROM reviews WHERE query_id {IN_LIST}", as_json(tracklets))
    return last
