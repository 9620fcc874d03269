"""Searches from a tracklet, a case or a photo. A decision changes its row and nothing else: no row ever moves."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request
from fastapi import Query as Parameter
from fastapi.responses import HTMLResponse

from resight.gallery.cases import Case, Decision
from resight.gallery.gallery import Gallery
from resight.operating.query import Query
from resight.operating.search import Answer
from resight.reports.pages import data_uri, strip
from resight.reports.sightings import sightings
from resight.tracklet import Tracklet
from resight.web.inputs import Id, Ids, Json, Number, Opened, OwnCase, Photo, Searcher, Swept, Top
from resight.web.pages.narrowing import Narrowed, Narrowing
from resight.web.rendering import page

router = APIRouter()
USUAL_TOP = 20
PHOTO_GONE = (
    "This photo is no longer here. The latest photos are held in memory only, until the server stops or anything "
    "is erased. Search with it again."
)


@dataclass(frozen=True)
class Standing:
    """What has been decided about the person searched for. A tracklet has no case until its first decision."""

    own: Tracklet | None
    case: Case | None
    last: Decision | None = None
    last_judged: Tracklet | None = None

    @classmethod
    def of(cls, gallery: Gallery, own: Tracklet | None, case: int | None) -> Standing:
        if case is None:
            return cls(own, None)
        decisions = gallery.cases.decisions(case)
        if not decisions:
            return cls(own, gallery.cases.get(case))
        return cls(own, gallery.cases.get(case), decisions[-1], gallery.tracklet(decisions[-1].candidate))


@router.get("/tracklets/{tracklet}")
def by_tracklet(
    request: Request, gallery: Searcher, tracklet: Id, narrowed: Narrowed, top: Top = USUAL_TOP
) -> HTMLResponse:
    own = gallery.tracklet(tracklet)
    standing, [asked] = Standing.of(gallery, own, own.case_id), sightings(gallery.visit(tracklet))
    return _results(request, gallery, Query(f"tracklet {tracklet}", tracklet), narrowed, top, standing, asked=asked)


@router.get("/cases/{case}/search")
def by_case(
    request: Request, gallery: Searcher, case: OwnCase, narrowed: Narrowed, top: Top = USUAL_TOP
) -> HTMLResponse:
    asked = next(iter(sightings(gallery.tracklets(case.confirmed))), None)
    standing = Standing.of(gallery, None, case.id)
    return _results(request, gallery, Query.of_case(case), narrowed, top, standing, asked=asked)


@router.post("/photos")
def upload(workspace: Swept, photo: Photo) -> Json:
    return {"key": workspace.uploads.add(photo)}


@router.get("/photos/{key}")
def by_photo(
    request: Request,
    workspace: Swept,
    gallery: Searcher,
    key: str,
    narrowed: Narrowed,
    top: Top = USUAL_TOP,
    pick: Annotated[int | None, Parameter(ge=1)] = None,
) -> HTMLResponse:
    if (photo := workspace.uploads.get(key)) is None:
        raise HTTPException(404, PHOTO_GONE)
    if (pick is None and photo.boxes) or (pick or 1) > len(photo.crops):
        return page(request, "pick.html", photo=photo, scene=data_uri(photo.scene))
    frames = [photo.crops[(pick or 1) - 1]]
    shown = {"photo": strip(frames), "several": bool(photo.boxes), "now": datetime.now()}
    return _results(request, gallery, Query("your photo", frames=frames), narrowed, top, None, **shown)


@router.get("/standing")
def standing(
    request: Request, gallery: Opened, row: Ids, tracklet: Number | None = None, case: Number | None = None
) -> HTMLResponse:
    """The parts of a page of results that a decision can change. It searches nothing."""
    own = gallery.tracklet(tracklet) if tracklet else None
    current = Standing.of(gallery, own, own.case_id if own else case)
    return page(request, "standing.html", standing=current, rows=gallery.browsing.remaining(row))


def _results(
    request: Request,
    gallery: Gallery,
    query: Query,
    narrowed: Narrowing,
    top: int,
    standing: Standing | None,
    **values: Any,
) -> HTMLResponse:
    confirmed = len(standing.case.confirmed) if standing and standing.case else 0  # these lead, and need no review
    answer = Answer.to(gallery, query, narrowed.where, top + confirmed) if narrowed.where else None
    found = sightings(gallery.browsing.whole_visits(hit.tracklet for hit in answer.hits)) if answer else []
    values |= {"query": query, "answer": answer, "visits": {s.first.visit: s for s in found}, "top": top}
    return page(request, "results.html", narrowed=narrowed, standing=standing, **values)
