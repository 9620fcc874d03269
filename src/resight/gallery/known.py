"""What is known of who is who before any score: visits, decisions, and who was on screen at once."""

from collections.abc import Iterator
from itertools import combinations

from resight.gallery.store import Store
from resight.matching.grouping import Groups


def known_groups(store: Store) -> Groups:
    """Groups of tracklets. A visit stands in for the first of its tracklets, even an erased one."""
    groups = Groups()
    with store.transaction(write=False):
        for tracklet, visit in store.run("SELECT id, visit FROM tracklets WHERE visit != id"):
            groups.join(tracklet, visit)
        leaders: dict[int, int] = {}
        for case, visit, same in store.run("SELECT case_id, visit, same FROM verdicts ORDER BY same DESC"):
            if same:
                groups.join(leaders.setdefault(case, visit), visit)
            elif case in leaders:
                groups.separate(leaders[case], visit)
        named = [
            leaders[case] for case in store.column("SELECT id FROM cases WHERE name IS NOT NULL") if case in leaders
        ]
        for a, b in [*combinations(named, 2), *_simultaneous(store)]:
            groups.separate(a, b)
    return groups


def _simultaneous(store: Store) -> Iterator[tuple[int, int]]:
    """Every pair that one analysis shows at once, by a sweep through time."""
    on_screen: list[tuple[int, tuple[int, int], float]] = []
    query = """SELECT id, recording_id, analysis_id, start, end FROM tracklets
        WHERE recording_id IS NOT NULL AND start IS NOT NULL AND NOT fixture
        ORDER BY recording_id, analysis_id, start"""
    for tracklet, recording, analysis, start, end in store.run(query).fetchall():
        on_screen = [
            (other, view, until) for other, view, until in on_screen if view == (recording, analysis) and until > start
        ]
        yield from ((tracklet, other) for other, _, _ in on_screen)
        on_screen.append((tracklet, (recording, analysis), end))
