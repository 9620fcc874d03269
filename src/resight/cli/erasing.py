"""forget and audit."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from resight.cli.cases import named_case
from resight.cli.common import GalleryPath, Json, existing, print_json, print_table, print_tracklets
from resight.errors import ResightError

app = typer.Typer()


@app.command()
def forget(
    gallery: GalleryPath,
    more: Annotated[list[int] | None, Argument(metavar="", hidden=True)] = None,
    tracklet: Annotated[list[int] | None, Option(metavar="ID...", help="These tracklets, with their visits.")] = None,
    person: Annotated[int | None, Option(metavar="ID", help="A person, as 'resight people' numbered them.")] = None,
    case: Annotated[str | None, Option(metavar="NAME", help="A case, with what it has confirmed.")] = None,
    source: Annotated[Path | None, Option(metavar="PATH", help="Everything from this file or folder.")] = None,
    older_than: Annotated[str | None, Option(metavar="30d", help="By recording time, else indexing time.")] = None,
    spare: Annotated[list[int] | None, Option(metavar="ID", help="Keep this tracklet; may be repeated.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Erase tracklets for good. Source files are never touched."""
    from resight.progress import counted
    from resight.times import parse_span, shown

    if more and not tracklet:
        raise ResightError("Put --tracklet before the ids.")
    with existing(gallery) as opened:
        plan = opened.plan_erasure(
            [*(tracklet or []), *(more or [])],
            person=person,
            case=None if case is None else named_case(opened, case),
            source=source,
            older_than=None if older_than is None else parse_span(older_than, bare_seconds=False),
            spare=spare or (),
        )
        print_tracklets("To be erased:", plan.tracklets)
        print_tracklets("Near matches that will stay:", plan.staying)
        print_tracklets("Held back by open cases:", plan.held)
        if plan.unchecked:
            print(f"The last {plan.unchecked} tracklets were too many to look for near matches of.")
        if plan.horizon:
            print(f"This gallery will take no footage from before {shown(plan.horizon)} again.")
        if not yes:
            print(f"Erase {counted(len(plan.tracklets), 'tracklet')} for good? [y/N] ", end="", flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise ResightError("Nothing was erased. Answer y, or add --yes.")
        receipt = opened.forget(plan)
    print(f"Erased {counted(len(receipt.tracklets), 'tracklet')}: receipt {receipt.id}, of {shown(receipt.at)}.")
    if receipt.model_note:
        print(receipt.model_note)
    if showing := [(t.source, t.when) for t in plan.tracklets if t.source]:
        print("These source files were not touched, and still show them:")
        print_table(showing)


@app.command()
def audit(gallery: GalleryPath, json: Json = False) -> None:
    """Show each search, decision, correction, export and erasure."""
    with existing(gallery) as opened:
        events = opened.audit()
    if json:
        print_json(events)
    else:
        heads = [(event.pop("id"), event.pop("at"), event.pop("action")) for event in events]
        details = [", ".join(f"{name}: {value}" for name, value in event.items() if value) for event in events]
        print_table([(*head, detail) for head, detail in zip(heads, details, strict=True)])
