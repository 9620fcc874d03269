"""A search with all that its reader needs: the hits, the way that the person went, and what was not looked at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from resight.embedding.points import Grade
from resight.files import write_text
from resight.gallery.filter import Filter
from resight.gallery.gallery import Gallery
from resight.gallery.search import Hit
from resight.operating.query import Query
from resight.reports.coverage import covered, left_out
from resight.reports.sightings import sightings


@dataclass(frozen=True)
class Answer:
    gallery: Gallery
    query: Query
    where: Filter
    hits: list[Hit]
    top: int

    @classmethod
    def to(cls, gallery: Gallery, query: Query, where: Filter, top: int) -> Answer:
        return cls(gallery, query, where, gallery.ranking(query.subject, where, top), top)

    @property
    def is_cut(self) -> bool:
        """Whether more may match than were asked for."""
        return len(self.hits) == self.top and self.hits[-1].match

    def with_every_match(self) -> Answer:
        answer = self
        while answer.is_cut:
            top = 8 * answer.top
            answer = replace(
                self, hits=self.gallery.ranking(self.query.subject, self.where, top, record=False), top=top
            )
        return replace(answer, hits=[hit for n, hit in enumerate(answer.hits) if hit.match or n < self.top])

    @cached_property
    def left_out(self) -> list[str]:
        return left_out(self.gallery, self.where)

    @cached_property
    def covered(self) -> list[str]:
        return covered(self.gallery, self.where)

    @property
    def verdict(self) -> str:
        grades = Counter(hit.grade for hit in self.hits)
        matches, possible = grades[Grade.MATCH], grades[Grade.POSSIBLE]
        if matches:
            more = " or more" if self.is_cut else f", and {possible} possible" if possible else ""
            return f"{matches} {'match' if matches == 1 else 'matches'}{more}."
        if possible:
            return f"{possible} possible {'match' if possible == 1 else 'matches'}, and nothing surer."
        if self.hits:
            return "No match. The closest candidates are probably other people."
        return (
            "No match."
            if self.covered
            else "Nothing was searched: the gallery has no footage of these cameras and times."
        )

    def to_json(self) -> dict[str, Any]:
        return {"results": [hit.to_json() for hit in self.hits], "searched": self.covered, "left_out": self.left_out}

    def write_report(self, path: Path, notes: Sequence[str] = ()) -> None:
        from resight.operating.person import film
        from resight.reports.pages import render, strip

        gallery, where, query = self.gallery, self.where, self.query
        matches = [hit for hit in self.with_every_match().hits if hit.match]
        cameras = [
            c
            for c in where.cameras or gallery.cameras()
            if where.area in (None, *(a.name for a in gallery.places.areas(c)))
        ]
        lanes = [replace(where, cameras=[camera]) for camera in cameras]
        own = [gallery.tracklet(query.tracklet)] if query.tracklet else []
        page = render(
            "search.html",
            answer=self,
            notes=notes,
            own=own,
            query_strip=strip(gallery.jpegs(query.tracklet) if query.tracklet else query.frames),
            matches={hit.tracklet.visit: hit for hit in matches},
            sightings=sightings(gallery.browsing.whole_visits([*own, *(hit.tracklet for hit in matches)])),
            best=[hit for lane in lanes for hit in gallery.ranking(query.subject, lane, 1, record=False)],
            covered=self.covered,
            config=gallery.config,
            film=partial(film, gallery),
        )
        write_text(path, page)
        gallery.record("export", kind="report", to=str(path.resolve()))
