"""Searching by a tracklet or by a picture, and what each result says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from resight.embedding.points import MATCH, SURE, Grade
from resight.gallery import tracklets, verdicts
from resight.gallery.appearance import Appearance
from resight.gallery.contest import Asker, Scored, contest
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.filter import Filter, as_mask
from resight.gallery.snapshot import Snapshot
from resight.gallery.tracklets import Rows
from resight.matching.looks import NO_CAMERA, Looks
from resight.tracklet import Tracklet
from resight.vectors import unit

LONE_PHOTO = 0.02  # what one frame's noise takes off a score, a stranger's too


@dataclass(frozen=True)
class Hit:
    tracklet: Tracklet  # the best of its visit
    score: float  # the calibrated cosine, less how strong the rivals are; from -1 to 1, and 1 if confirmed
    probability: float  # that it shows the person asked for
    confirmed: bool = False

    @property
    def grade(self) -> Grade:
        return Grade.of(self.probability)

    @property
    def match(self) -> bool:
        return self.grade is Grade.MATCH

    @property
    def chance(self) -> str:
        """The probability as people read it. It is rounded down, so that only a confirmed sighting shows 100%."""
        return "100%" if self.confirmed else f"{min(int(100 * self.probability), 99)}%"

    def to_json(self) -> dict[str, Any]:
        figures = {"score": round(self.score, 6), "probability": round(self.probability, 4)}
        verdict = {"grade": self.grade.value, "match": self.match, "confirmed": self.confirmed}
        return self.tracklet.to_json() | figures | verdict


def search_by_tracklet(snapshot: Snapshot, asked: Tracklet, where: Filter, top: int, itself: bool = False) -> list[Hit]:
    """Its visit and its case sharpen the query, and the case leads the results. Whoever it rejects stays out."""
    asker, own = asker_of(snapshot, asked)
    known = _firsts(snapshot, own.take((own.visits != asked.visit) | itself), where)
    leading = [Hit(t, 1, 1, confirmed=True) for t in tracklets.by_id(snapshot.store, known)]
    return [*leading, *_hits(snapshot, contest(snapshot, asker, where, top))][:top]


def search_by_vector(snapshot: Snapshot, seen: Appearance, camera: int, where: Filter, top: int) -> list[Hit]:
    """A sure match, with its case, joins the picture as the query, and so carries it on to views unlike its own."""
    cameras, points = np.array([camera]), snapshot.rivalry.points
    vectors = snapshot.calibration.apply(seen.vector[None], cameras)
    credit = LONE_PHOTO if len(seen.crops) == 1 and camera == NO_CAMERA else 0
    picture = Asker(Looks(np.zeros(1, np.int64), cameras, np.array([seen.flaws]), vectors), credit=credit)
    anywhere = contest(snapshot, picture, Filter(), top)
    if not anywhere or (sureness := points.probability(anywhere[0].score)) < SURE:
        return _hits(snapshot, contest(snapshot, picture, where, top) if where.narrows else anywhere)
    best = anywhere[0]
    asker, own = asker_of(snapshot, tracklets.by_id(snapshot.store, [best.tracklet])[0])
    asker = asker._replace(looks=asker.looks._replace(vectors=unit(asker.looks.vectors + vectors)))
    known = _firsts(snapshot, own.take(np.argsort(own.ids != best.tracklet, kind="stable")), where)
    carried = [
        Scored(tracklet, min(best.score, float(points.score_at(sureness * points.probability(score)))))
        for tracklet, score in contest(snapshot, asker, where, top)
    ]
    return _hits(snapshot, [*(Scored(tracklet, best.score) for tracklet in known), *carried][:top])


def matches_of(snapshot: Snapshot, ids: Sequence[int]) -> dict[int, set[int]]:
    """For each of these tracklets, one of every visit that matches it, however many there are."""
    least = float(snapshot.rivalry.points.score_at(MATCH))

    def matches(asker: Asker, top: int) -> set[int]:
        found = {tracklet for tracklet, score in contest(snapshot, asker, Filter(), top) if score >= least}
        return found if len(found) < top else matches(asker, 8 * top)

    return {t.id: matches(asker_of(snapshot, t)[0], 10) for t in tracklets.by_id(snapshot.store, ids)}


def asker_of(snapshot: Snapshot, asked: Tracklet) -> tuple[Asker, Rows]:
    """The tracklet with all that is known to be the same person, as one query, and as their rows."""
    store = snapshot.store
    visits = verdicts.same_person(store, asked.visit)
    own = snapshot.calibrated(tracklets.rows(store, f"t.visit {IN_LIST} ORDER BY +t.id", as_json(visits)))
    each = own.looks.by_visit()
    looks = each.take(each.visits == asked.visit)._replace(vectors=unit(each.vectors.sum(0, keepdims=True)))
    return Asker(looks, visits, verdicts.someone_else(store, visits, asked.case_id)), own


def _firsts(snapshot: Snapshot, rows: Rows, where: Filter) -> list[int]:
    """The first tracklet of each visit that passes the filter, in the rows' order."""
    rows = rows.take(as_mask(snapshot.store, where, rows))
    return list(rows.ids[np.sort(np.unique(rows.visits, return_index=True)[1])].tolist())


def _hits(snapshot: Snapshot, scored: list[Scored]) -> list[Hit]:
    found = tracklets.by_id(snapshot.store, [tracklet for tracklet, _ in scored])
    scores = np.array([score for _, score in scored])
    figures = zip(scores.clip(-1, 1).tolist(), snapshot.rivalry.points.probability(scores).tolist(), strict=True)
    return [Hit(tracklet, *pair) for tracklet, pair in zip(found, figures, strict=True)]
