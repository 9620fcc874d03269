"""demo, find and search."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from resight.cli.cases import named_case
from resight.cli.common import (
    TRACKLET_COLUMNS,
    After,
    Area,
    Before,
    Boxes,
    Cameras,
    Csv,
    Detector,
    Device,
    Fps,
    GalleryPath,
    Json,
    Model,
    Paths,
    Pattern,
    Report,
    Timezone,
    existing,
    print_json,
    print_table,
    require_one_format,
    tracklet_cells,
)
from resight.cli.indexing import exit_status
from resight.errors import ResightError

if TYPE_CHECKING:
    from resight.gallery.filter import Filter
    from resight.gallery.gallery import Gallery
    from resight.operating.query import Query
    from resight.operating.search import Answer

app = typer.Typer()

QUERY_HELP = "A tracklet id, a photo, a folder of crops, or a video."
QueryText = Annotated[str, Argument(metavar="QUERY", help=QUERY_HELP)]
At = Annotated[str | None, Option(metavar="T", help="The moment of a video query, such as 1:05.")]
Pick = Annotated[int | None, Option(metavar="N", help="Which of several people in the query.")]
Top = Annotated[int | None, Option(metavar="N", min=1, help="How many results. Default: 10; in CSV, every match.")]
USUAL_TOP = 10
PICK_PICTURE = Path("resight-pick.jpg")


@app.command()
def demo(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("resight-demo")) -> None:
    """Draw a small scene, index it, search it, and hand a case over."""
    from resight.operating import demo as drawn

    answer, handover = drawn.demo(folder)
    print(drawn.NOTE)
    _print_hits(answer)
    print(f"Report: {folder / 'report.html'}")
    if handover:
        print(f"The case '{handover.case.title}', handed over with bystanders blurred: {handover.page}")
    print(f"Review it in the browser: resight serve {folder / 'demo.gallery'}")


@app.command()
def find(
    query: QueryText,
    paths: Paths,
    keep: Annotated[Path | None, Option(metavar="GALLERY", help="Keep the gallery, to search it again.")] = None,
    report: Annotated[Path, Option(metavar="FILE.html", help="Where to write the report.")] = Path(
        "resight-report.html"
    ),
    at: At = None,
    pick: Pick = None,
    top: Top = None,
    pattern: Pattern = None,
    timezone: Timezone = None,
    after: After = None,
    before: Before = None,
    boxes: Boxes = None,
    fps: Fps = None,
    model: Model = None,
    detector: Detector = None,
    device: Device = "auto",
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Index, search and write a report, in one line."""
    from resight.gallery.filter import Filter
    from resight.gallery.gallery import Gallery
    from resight.operating.index import index as run_index
    from resight.operating.query import read_query, recognised

    where = Filter((), after, before)
    require_one_format(json, csv)
    with _showing_people():
        asked = read_query(None, query, at, pick, detector)  # first: indexing can take hours
    with Gallery(keep, model) as gallery:
        done = run_index(
            gallery,
            paths,
            pattern=pattern,
            timezone=timezone,
            after=after,
            before=before,
            boxes=boxes,
            fps=fps,
            detector=None if boxes else detector,  # with boxes, it only finds the person in the query
            device=device,
        )
        _show(gallery, recognised(gallery, asked), where, top, json, csv, report)
    raise typer.Exit(exit_status(done))


@app.command()
def search(
    gallery: GalleryPath,
    query: Annotated[str | None, Argument(metavar="[QUERY]", help=QUERY_HELP)] = None,
    case: Annotated[str | None, Option(metavar="NAME", help="Search from all that this case has confirmed.")] = None,
    at: At = None,
    pick: Pick = None,
    top: Top = None,
    camera: Cameras = None,
    after: After = None,
    before: Before = None,
    area: Area = None,
    detector: Detector = None,
    json: Json = False,
    csv: Csv = False,
    report: Report = None,
) -> None:
    """Rank a gallery's visits for one person."""
    from resight.gallery.filter import Filter
    from resight.operating.query import Query, read_query

    where = Filter(camera or (), after, before, area)
    require_one_format(json, csv)
    if (query is None) == (case is None) or (case is not None and (at or pick is not None)):
        raise ResightError("Give either a QUERY or --case.")
    with existing(gallery) as opened, _showing_people():
        asked = (
            read_query(opened, query or "", at, pick, detector)
            if case is None
            else Query.of_case(named_case(opened, case))
        )
        _show(opened, asked, where, top, json, csv, report)


@contextmanager
def _showing_people() -> Iterator[None]:
    from resight.footage.photos import SeveralPeople
    from resight.frames.drawing import with_boxes
    from resight.frames.images import to_jpeg

    try:
        yield
    except SeveralPeople as several:
        PICK_PICTURE.write_bytes(to_jpeg(with_boxes(several.scene, several.boxes, numbered=True)))
        raise ResightError(f"{several} Give it as --pick N; they are numbered in {PICK_PICTURE}.") from None


def _show(
    gallery: Gallery, query: Query, where: Filter, top: int | None, json: bool, csv: bool, report: Path | None
) -> None:
    from resight.operating.search import Answer
    from resight.reports.sightings import as_csv

    answer = Answer.to(gallery, query, where, top or USUAL_TOP)
    if csv and top is None:
        answer = answer.with_every_match()
    remarks = [f"Left out: {line}" for line in answer.left_out]
    if answer.is_cut:
        remarks.insert(0, f"More may match than these {answer.top}. Raise --top to see them.")
    if report:
        answer.write_report(report)
        remarks.append(f"Report: {report}")
    if json:
        print_json(answer.to_json())
    elif csv:
        sys.stdout.write(as_csv(answer.hits))
    else:
        _print_hits(answer)
    for line in remarks:
        print(line, file=sys.stderr if json or csv else sys.stdout)


def _print_hits(answer: Answer) -> None:
    print(answer.verdict)
    rows = [[hit.chance, hit.grade, *tracklet_cells(hit.tracklet)] for hit in answer.hits]
    print_table([["chance", "grade", *TRACKLET_COLUMNS], *rows] if rows else [])
