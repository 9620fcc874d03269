"""Commands for cases."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from resight.cli.common import GalleryPath, Json, existing, print_json, print_table, print_tracklets
from resight.errors import ResightError

if TYPE_CHECKING:
    from resight.gallery.cases import Case
    from resight.gallery.gallery import Gallery

app = typer.Typer()


@app.command()
def case(
    gallery: GalleryPath,
    name: Annotated[str, Argument(metavar="NAME", help="It is made if need be. #7 is the case with the id 7.")],
    confirm: Annotated[list[int] | None, Option(metavar="ID", help="This tracklet shows the person.")] = None,
    reject: Annotated[list[int] | None, Option(metavar="ID", help="This tracklet shows someone else.")] = None,
    clear: Annotated[list[int] | None, Option(metavar="ID", help="Take back what was decided about it.")] = None,
    undo: Annotated[list[int] | None, Option(metavar="DECISION", help="Take back one decision.")] = None,
    merge: Annotated[bool, Option("--merge", help="Let a confirmation merge another case into this one.")] = False,
    note: Annotated[str | None, Option(metavar="TEXT", help="Add a note.")] = None,
    rename: Annotated[str | None, Option(metavar="NEW")] = None,
    close: Annotated[bool | None, Option("--close/--reopen", help="Only an open case holds off retention.")] = None,
    json: Json = False,
) -> None:
    """Follow one person: confirm and reject sightings, and take notes."""
    from resight.gallery.cases import WouldMerge

    if both := set(confirm or ()) & set(reject or ()):
        raise ResightError(f"Tracklet {min(both)} cannot be both confirmed and rejected.")
    with existing(gallery) as opened, opened.transaction():
        cases = opened.cases
        own = named_case(opened, name, create=True)
        for decision in undo or ():
            if cases.undo(decision).case != own.id:
                raise ResightError(f"Decision {decision} belongs to another case.")
        for tracklet in clear or ():
            cases.clear(own, tracklet)
        for tracklet in reject or ():
            cases.decide(own, tracklet, same=False)
        for tracklet in confirm or ():
            try:
                cases.decide(own, tracklet, same=True, merge=merge)
            except WouldMerge as error:
                raise ResightError(f"{error} To merge them, add --merge.") from None
        if note is not None:
            cases.note(own, note)
        if rename is not None:
            cases.rename(own, rename)
        if close is not None:
            cases.close(own, close)
        _show(opened, cases.get(own), json)


@app.command()
def cases(gallery: GalleryPath, json: Json = False) -> None:
    """List the cases."""
    with existing(gallery) as opened:
        found = opened.cases.all()
    if json:
        print_json([one.to_json() for one in found])
    else:
        rows = [
            (f"#{c.id}", c.name or "-", _standing(c), len(c.confirmed), len(c.rejected), len(c.notes)) for c in found
        ]
        print_table([("id", "name", "", "confirmed", "rejected", "notes"), *rows])


def named_case(gallery: Gallery, name: str, create: bool = False) -> Case:
    """'#7' is how a case without a name is typed, unless another case has that very name."""
    if name[:1] == "#" and name[1:].isdecimal() and all(one.name != name for one in gallery.cases.all()):
        return gallery.cases.get(int(name[1:19]))
    return gallery.cases.open(name) if create else gallery.cases.get(name)


def _standing(own: Case) -> str:
    return "closed" if own.closed_at else "open, holds its sightings" if own.holds else "open"


def _show(gallery: Gallery, own: Case, json: bool) -> None:
    from resight.times import shown

    decisions = gallery.cases.decisions(own)
    if json:
        print_json(own.to_json() | {"decisions": [decision.to_json() for decision in decisions]})
        return
    print_table([[f"{own.title}: {_standing(own)}"], *([f"{shown(n.at)}  {n.by or '-'}: {n.text}"] for n in own.notes)])
    print_tracklets("Confirmed:", gallery.tracklets(own.confirmed))
    print_tracklets("Rejected:", gallery.tracklets(own.rejected))
    if decisions:
        print("Decisions:")
        merges = {d.id: f"merged with {d.merged}" if d.merged else "" for d in decisions}
        print_table(
            [
                (d.id, shown(d.at), d.by or "-", "confirm" if d.same else "reject", d.candidate, merges[d.id])
                for d in decisions
            ]
        )
