"""Commands that train and measure models."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import resight
from resight.cli.common import Json, Model, Report, print_json, print_table
from resight.errors import ResightError

app = typer.Typer()

DatasetPath = Annotated[Path, Argument(metavar="DATASET", help="A known benchmark, or PERSON/CAMERA/TRACKLET/frames.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one value of the recipe.")]


@app.command()
def train(
    dataset: DatasetPath,
    out: Annotated[Path, Option(metavar="DIR", help="The model's folder. Run again to resume.")],
    recipe: Annotated[
        str | None, Option(metavar="NAME|FILE.toml", help="Default: fcfnet; with --from, fine-tune.")
    ] = None,
    split: Annotated[str, Option(metavar="N|all", help="Which people train; 'all' holds nobody out.")] = "0",
    start_from: Annotated[str | None, Option("--from", metavar="MODEL", help="Fine-tune this, or 'bundled'.")] = None,
    changes: Changes = None,
) -> None:
    """Train a model."""
    folder = resight.train(
        dataset, out, recipe=recipe, split=_split(split), start_from=start_from, changes=changes or ()
    )
    print(f"The model is in {folder}.")


@app.command()
def evaluate(
    dataset: DatasetPath,
    model: Model = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="Default: the dataset's own.")] = None,
    split: Annotated[str | None, Option(metavar="N|all", help="Default: the model's own, or all people.")] = None,
    rerank: Annotated[bool, Option("--rerank", help="Use k-reciprocal re-ranking.")] = False,
    json: Json = False,
    report: Report = None,
) -> None:
    """Score a model on a labelled dataset."""
    from resight.files import write_text

    result = resight.evaluate(
        dataset, model, protocol=protocol, split=None if split is None else _split(split), rerank=rerank
    )
    if report:
        write_text(report, result.to_html())
    if json:
        print_json(result.to_json())
    else:
        print(result.heading)
        print_table(result.table)
    if result.overlap:
        print(result.overlap, file=sys.stderr if json else sys.stdout)


def _split(text: str) -> int | Literal["all"]:
    if text != "all" and not text.isdecimal():
        raise ResightError(f"--split is a number or 'all', not '{text}'.")
    return "all" if text == "all" else int(text)
