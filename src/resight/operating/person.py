"""One person's way through the cameras, and putting a suggested one right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from resight.errors import ResightError
from resight.gallery.cases import Case, Decision
from resight.gallery.gallery import Gallery
from resight.reports.pages import STRIP, render, strip
from resight.reports.sightings import Sighting, sightings
from resight.tracklet import Tracklet


def film(gallery: Gallery, tracklets: Sequence[Tracklet], count: int = STRIP) -> list[str]:
    return strip([jpeg for t in tracklets for jpeg in gallery.jpegs(t.id)], count)


@dataclass(frozen=True)
class Timeline:
    gallery: Gallery
    title: str
    tracklets: list[Tracklet]

    @classmethod
    def of_person(cls, gallery: Gallery, person: int) -> Timeline:
        return cls(gallery, f"Person {person}", gallery.person(person))

    @classmethod
    def of_case(cls, gallery: Gallery, case: Case) -> Timeline:
        return cls(gallery, case.title, gallery.tracklets(case.confirmed))

    @property
    def sightings(self) -> list[Sighting]:
        return sightings(self.tracklets)

    @property
    def confirmed(self) -> set[int]:
        """Those of the case that holds most of these tracklets."""
        cases = dict(Counter(t.case_id for t in self.tracklets if t.case_id).most_common(1))
        return {t.id for t in self.tracklets if t.case_id in cases}

    def report(self) -> str:
        """A page that holds its own pictures."""
        self.gallery.record("export", kind="person", tracklets=[t.id for t in self.tracklets])
        return render("person.html", trail=self, film=partial(film, self.gallery))


def sort_out(
    gallery: Gallery, same: Sequence[int], others: Sequence[int] = (), name: str | None = None, merge: bool = False
) -> tuple[Case, list[Decision]]:
    """Confirm tracklets in one case and reject `others` there: this splits a group, joins two, or makes one a case.

    The case is one that already confirms some of `same`, or else a new one. Returns it with the decisions just made.
    """
    cases = gallery.cases
    with gallery.transaction():
        confirming, rejecting = ({t.visit: t for t in gallery.tracklets(ids)} for ids in (same, others))
        if not confirming:
            raise ResightError("At least one sighting must show the person.")
        if both := confirming.keys() & rejecting.keys():
            raise ResightError(f"Tracklet {rejecting[min(both)].id} cannot be both confirmed and rejected.")
        leader = min(confirming.values(), key=lambda t: (t.case is None, t.case_id is None))
        newest = gallery.browsing.newest_decision()
        case = _case_for(gallery, leader, name)
        for t in rejecting.values():
            cases.decide(case, t.id, same=False)
        for t in confirming.values():
            if gallery.tracklet(t.id).case_id != cases.get(case).id:  # a merge may have brought it, or changed the id
                cases.decide(case, t.id, same=True, merge=merge)
        return cases.get(case), [decision for decision in cases.decisions(case) if decision.id > newest]


def _case_for(gallery: Gallery, leader: Tracklet, name: str | None) -> Case:
    """A name that is taken is refused, lest two people end up in one case unnoticed."""
    cases = gallery.cases
    if name is None or name == leader.case:
        return cases.start(leader.id)
    if leader.case:
        raise ResightError(f"Tracklet {leader.id} is already confirmed in '{leader.case}'.")
    if leader.case_id:
        cases.rename(leader.case_id, name)
    elif cases.open(name).confirmed:
        raise ResightError(f"There is already a case '{name}'.")
    return cases.start(leader.id, name)
