"""What follows from the decisions: each case's verdicts, and who is known to be someone else."""

import sqlite3
from collections.abc import Collection, Iterable

from resight.errors import ResightError
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.store import Store

# A case, and those that were merged into it.
FAMILY = """(WITH RECURSIVE family(id) AS
    (SELECT ? UNION ALL SELECT c.id FROM cases c JOIN family f ON merged_into = f.id) SELECT id FROM family)"""


def root(store: Store, case: int) -> int:
    while target := store.value("SELECT merged_into FROM cases WHERE id = ?", case):
        case = target
    return case


def settle(store: Store, cases: Iterable[int]) -> None:
    """Work out these cases' verdicts again. Every change to their decisions ends with this."""
    roots = {root(store, case) for case in cases}
    store.run_many(f"DELETE FROM verdicts WHERE case_id IN {FAMILY}", [[case] for case in roots])
    for case in roots:
        latest = f"SELECT max(id) FROM decisions WHERE case_id IN {FAMILY} GROUP BY visit"
        try:
            store.run(f"INSERT INTO verdicts SELECT ?, visit, same FROM decisions WHERE id IN ({latest})", [case, case])
        except sqlite3.IntegrityError:
            raise ResightError("That would leave a sighting confirmed in two cases. Clear it in one first.") from None
        # An unnamed case ends when it no longer follows anyone, or holds nothing but the tracklet that began it.
        store.run(
            f"""DELETE FROM cases WHERE id = ? AND name IS NULL
            AND NOT EXISTS (SELECT 1 FROM notes WHERE case_id IN {FAMILY})
            AND (SELECT NOT total(same) OR (count(*) = 1 AND total(query IS tracklet)) FROM decisions
                WHERE case_id IN {FAMILY})""",
            [case] * 3,
        )


def case_of(store: Store, visit: int) -> int | None:
    case: int | None = store.value("SELECT case_id FROM verdicts WHERE visit = ? AND same", visit)
    return case


def confirmed(store: Store, case: int) -> set[int]:
    return set(store.column("SELECT visit FROM verdicts WHERE case_id = ? AND same", case))


def same_person(store: Store, visit: int) -> set[int]:
    """The visit, and the others of its case."""
    case = case_of(store, visit)
    return confirmed(store, case) if case else {visit}


def someone_else(store: Store, visits: Collection[int], case: int | None) -> set[int]:
    """The visits that `case` rejects, with the cases that they belong to, and the cases that reject one of `visits`."""
    rejected = store.column("SELECT visit FROM verdicts WHERE case_id = ? AND NOT same", case)
    rivals = f"""SELECT case_id FROM verdicts WHERE visit {IN_LIST} AND same
        UNION SELECT case_id FROM verdicts WHERE visit {IN_LIST} AND NOT same"""
    theirs = store.column(
        f"SELECT visit FROM verdicts WHERE same AND case_id IN ({rivals})", as_json(rejected), as_json(visits)
    )
    return {*rejected, *theirs}.difference(visits)


def seen_at_once(store: Store, visits: Collection[int]) -> dict[int, set[int]]:
    """For those of these visits that share a moment of one analysis with others, the others."""
    query = f"""SELECT a.visit, b.visit FROM tracklets a CROSS JOIN tracklets b ON b.recording_id = a.recording_id
        AND b.analysis_id IS a.analysis_id AND b.visit != a.visit AND b.end > a.start AND b.start < a.end
        WHERE a.visit {IN_LIST}"""
    beside: dict[int, set[int]] = {}
    for visit, other in store.run(query, [as_json(visits)]):
        beside.setdefault(visit, set()).add(other)
    return beside


def join_visits(store: Store, a: int, b: int) -> bool:
    """Make two visits one, unless decisions say that they are two people."""
    kept, gone = sorted((a, b))
    if kept == gone:
        return True
    first, second = case_of(store, a), case_of(store, b)
    if (first and second and first != second) or b in someone_else(store, same_person(store, a), first):
        return False
    cases = store.column("SELECT case_id FROM decisions WHERE visit = ?", gone)
    for table in ("tracklets", "decisions"):
        store.run(f"UPDATE {table} SET visit = ? WHERE visit = ?", [kept, gone])
    settle(store, cases)
    return True


def part_visit(store: Store, visit: int, tracklet: int) -> None:
    """Take a tracklet out of its visit, whose decisions stay with the rest."""
    if tracklet != visit:
        store.update("tracklets", tracklet, visit=tracklet)
        return
    heir = store.value("SELECT min(id) FROM tracklets WHERE visit = ?1 AND id != ?1", visit)
    store.run("UPDATE tracklets SET visit = ?1 WHERE visit = ?2 AND id != ?2", [heir, visit])
    store.run("UPDATE decisions SET visit = ? WHERE visit = ?", [heir, visit])
    settle(store, store.column("SELECT case_id FROM decisions WHERE visit = ?", heir))


def drop_decisions(store: Store, visits: Iterable[int]) -> None:
    """Of these visits, those that have lost their last tracklet lose their decisions."""
    orphans = f"visit {IN_LIST} AND NOT EXISTS (SELECT 1 FROM tracklets t WHERE t.visit = decisions.visit)"
    ids = as_json(visits)
    cases = store.column(f"SELECT DISTINCT case_id FROM decisions WHERE {orphans}", ids)
    store.run(f"DELETE FROM decisions WHERE {orphans}", [ids])
    settle(store, cases)
