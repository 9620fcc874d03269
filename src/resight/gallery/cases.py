"""Cases. A case is one person whom someone follows, and every decision belongs to one."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from resight.errors import ResightError
from resight.files import legible
from resight.gallery import tracklets, verdicts
from resight.gallery.cameras import tidy
from resight.gallery.places import Places
from resight.gallery.store import Store, local_time, wall_clock
from resight.gallery.verdicts import FAMILY


class Note(NamedTuple):
    at: datetime
    by: str | None
    text: str


@dataclass(frozen=True)
class Case:
    id: int
    name: str | None
    opened_at: datetime
    closed_at: datetime | None
    confirmed: list[int]  # tracklets, in time order
    rejected: list[int]
    notes: list[Note]

    @property
    def title(self) -> str:
        return self.name or f"unnamed case {self.id}"

    @property
    def holds(self) -> bool:
        """Whether retention leaves its confirmed tracklets alone."""
        return self.name is not None and self.closed_at is None

    def to_json(self) -> dict[str, Any]:
        notes = [note._asdict() | {"at": _iso(note.at)} for note in self.notes]
        times = {"opened_at": _iso(self.opened_at), "closed_at": self.closed_at and _iso(self.closed_at)}
        return vars(self) | times | {"notes": notes, "holds": self.holds}


class Decision(NamedTuple):
    id: int
    query: int | None  # the tracklet that `candidate` was compared with, if any
    candidate: int
    same: bool
    case: int
    at: datetime
    by: str | None
    merged: str | None = None  # the title of the case that this one was merged with

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"at": _iso(self.at)}


class WouldMerge(ResightError):
    """The tracklet is confirmed in `other`."""

    def __init__(self, tracklet: int, case: Case, other: Case) -> None:
        super().__init__(
            f"Tracklet {tracklet} is confirmed in '{other.title}', so confirming it in '{case.title}' would merge "
            "the two cases. Ask for the merge, or clear it there first."
        )
        self.other = other


CaseName = str | int | Case  # a name, an id, or the case


class Cases:
    """A decision is about a tracklet's whole visit. A visit is confirmed in one case at most."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self, offset: int = 0, limit: int | None = None) -> list[Case]:
        """Open and named ones first, and of those the newest."""
        query = """SELECT id FROM cases WHERE merged_into IS NULL
            ORDER BY closed_at IS NOT NULL, name IS NULL, id DESC LIMIT ? OFFSET ?"""
        return [self.get(case) for case in self._store.column(query, limit or -1, offset)]

    def get(self, case: CaseName) -> Case:
        store, number = self._store, self._id(case)
        name, opened, closed = store.row("SELECT name, opened_at, closed_at FROM cases WHERE id = ?", number)
        judged = """SELECT t.id FROM verdicts v CROSS JOIN tracklets t ON t.visit = v.visit
            WHERE case_id = ? AND same = ? ORDER BY t.started_at, t.id"""
        notes = store.run(f"SELECT at, by, text FROM notes WHERE case_id IN {FAMILY} ORDER BY at", [number])
        written = [Note(local_time(at), by, text) for at, by, text in notes]
        confirmed, rejected = (store.column(judged, number, same) for same in (True, False))
        return Case(number, name, local_time(opened), wall_clock(closed), confirmed, rejected, written)

    def open(self, name: str) -> Case:
        """The case of this name, which is made if need be."""
        with self._store.transaction():
            if not self._store.value("SELECT id FROM cases WHERE name = ?", name := tidy(name, "case")):
                self._store.record("open", case=self._new(name), name=name)
            return self.get(name)

    def start(self, tracklet: int, name: str | None = None) -> Case:
        """The case in which a tracklet is confirmed, or else a new one that begins with it."""
        with self._store.transaction():
            case = tracklets.by_id(self._store, [tracklet])[0].case_id
            if case is None:
                case = self._new() if name is None else self.open(name).id
                self.decide(case, tracklet, same=True)
            return self.get(case)

    def rename(self, case: CaseName, name: str) -> None:
        with self._store.transaction():
            number, name = self._id(case), tidy(name, "case")
            if self._store.value("SELECT id FROM cases WHERE name = ? AND id != ?", name, number):
                raise ResightError(f"There is already a case '{name}'.")
            self._store.update("cases", number, name=name)
            self._store.record("rename", case=number, name=name)

    def note(self, case: CaseName, text: str) -> None:
        if not text.strip():
            raise ResightError("A note needs some text.")
        with self._store.transaction():
            self._store.insert("notes", case_id=self._id(case), at=time.time(), by=self._store.user, text=legible(text))
            self._store.record("note", case=self._id(case))

    def close(self, case: CaseName, closed: bool = True) -> None:
        """A closed case no longer holds anything back from retention. `closed=False` opens it again."""
        with self._store.transaction():
            self._store.update("cases", self._id(case), closed_at=time.time() if closed else None)
            self._store.record("close" if closed else "reopen", case=self._id(case))

    def decide(self, case: CaseName, tracklet: int, same: bool, *, merge: bool = False) -> Decision:
        """Confirm or reject a tracklet. One that another case confirms raises WouldMerge, unless `merge` is given."""
        with self._store.transaction():
            return self._decide(self._id(case), tracklet, same, merge, query=None)

    def review(self, query: int, candidate: int, same: bool) -> Decision:
        """Decide in the case of `query`, which gets an unnamed one if need be. Only named cases refuse to merge."""
        store = self._store
        with store.transaction():
            asked, judged = tracklets.by_id(store, [query, candidate])
            if query == candidate:
                raise ResightError("A tracklet cannot be reviewed against itself.")
            if asked.visit == judged.visit and not same:
                verdicts.part_visit(store, judged.visit, candidate)
            case = asked.case_id or self.begun_by(query, time.time())
            return self._decide(case, candidate, same, not (asked.case and judged.case), query)

    def clear(self, case: CaseName, tracklet: int) -> None:
        """Take back all that a case has decided about a tracklet."""
        store = self._store
        with store.transaction():
            number, [own] = self._id(case), tracklets.by_id(store, [tracklet])
            if not store.run(
                f"DELETE FROM decisions WHERE visit = ? AND case_id IN {FAMILY}", [own.visit, number]
            ).rowcount:
                raise ResightError(f"'{self.get(number).title}' has decided nothing about tracklet {tracklet}.")
            verdicts.settle(store, [number])
            store.record("clear", case=number, candidate=tracklet)

    def undo(self, decision: int) -> Decision:
        """Take back one decision, however old. If it merged two cases, they part again."""
        store = self._store
        with store.transaction():
            if not (found := self._decisions("d.id = ?", decision)):
                raise ResightError(f"There is no decision {decision} to undo.")
            [undone], parted = found, store.column("SELECT id FROM cases WHERE merged_by = ?", decision)
            store.run("UPDATE cases SET merged_into = NULL WHERE merged_by = ?", [decision])
            store.run("DELETE FROM decisions WHERE id = ?", [decision])
            verdicts.settle(store, [undone.case, *parted])
            store.record("undo", case=undone.case, query=undone.query, candidate=undone.candidate, same=undone.same)
        return undone

    def decisions(self, case: CaseName) -> list[Decision]:
        """Oldest first. On each visit, the latest one counts."""
        return self._decisions(f"d.case_id IN {FAMILY}", self._id(case))

    def begun_by(self, tracklet: int, at: float, **columns: Any) -> int:
        """A new unnamed case, which lasts only while it holds some other decision."""
        case = self._new(at=at)
        known = {"visit": self._visit(tracklet), "tracklet": tracklet, "query": tracklet, "by": self._store.user}
        self._store.insert("decisions", case_id=case, same=True, at=at, **known, **columns)
        self._store.insert("verdicts", case_id=case, visit=known["visit"], same=True)
        return case

    def enter(self, case: int, tracklet: int, same: bool, **columns: Any) -> int:
        """Store a decision unchecked, with any merge that it brings. A name outlives a merge with an unnamed case."""
        store, visit = self._store, self._visit(tracklet)
        other = verdicts.case_of(store, visit) if same else None
        decision = store.insert("decisions", case_id=case, visit=visit, tracklet=tracklet, same=same, **columns)
        if other not in (None, case):
            kept, gone = sorted((case, other), key=lambda i: not store.value("SELECT name FROM cases WHERE id = ?", i))
            store.update("cases", gone, merged_into=kept, merged_by=decision)
        verdicts.settle(store, [case])
        return decision

    def _decide(self, case: int, tracklet: int, same: bool, merge: bool, query: int | None) -> Decision:
        store, visit, merged = self._store, self._visit(tracklet), None
        if same and (other := verdicts.case_of(store, visit)) not in (None, case):
            rival = self.get(other)
            if rival.name or len(verdicts.confirmed(store, other)) > 1:
                if not merge:
                    raise WouldMerge(tracklet, self.get(case), rival)
                merged = rival.title
        own = verdicts.confirmed(store, case)
        beside = verdicts.seen_at_once(store, verdicts.same_person(store, visit) - own)
        if same and any(others & own for others in beside.values()):
            raise ResightError("One camera shows these two at the same moment, so they are not one person.")
        number = self.enter(case, tracklet, same, query=query, at=time.time(), by=store.user)
        Places(store).settle([tracklet])  # someone who is confirmed is no fixture
        store.record("confirm" if same else "reject", case=case, query=query, candidate=tracklet, merged=merged)
        return Decision(
            number, query, tracklet, same, verdicts.root(store, case), local_time(time.time()), store.user, merged
        )

    def _decisions(self, where: str, parameter: int) -> list[Decision]:
        query = f"""SELECT d.id, query, same, d.case_id, at, by, m.id, m.name,
            coalesce((SELECT id FROM tracklets WHERE id = d.tracklet AND visit = d.visit),
                (SELECT min(id) FROM tracklets WHERE visit = d.visit))
            FROM decisions d LEFT JOIN cases m ON m.merged_by = d.id WHERE {where} ORDER BY d.id"""
        return [
            Decision(
                number,
                asked,
                judged,
                bool(same),
                verdicts.root(self._store, case),
                local_time(at),
                by,
                merged and (name or f"unnamed case {merged}"),
            )
            for number, asked, same, case, at, by, merged, name, judged in self._store.run(
                query, [parameter]
            ).fetchall()
        ]

    def _id(self, case: CaseName) -> int:
        wanted = case.id if isinstance(case, Case) else tidy(case, "case") if isinstance(case, str) else case
        found = self._store.value(f"SELECT id FROM cases WHERE {'name' if isinstance(case, str) else 'id'} = ?", wanted)
        if found is None:
            raise ResightError(f"This gallery has no case '{wanted}'. 'resight cases' lists them.")
        return verdicts.root(self._store, found)

    def _new(self, name: str | None = None, at: float | None = None) -> int:
        return self._store.insert("cases", name=name, opened_at=at or time.time())

    def _visit(self, tracklet: int) -> int:
        return tracklets.by_id(self._store, [tracklet])[0].visit


def _iso(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
