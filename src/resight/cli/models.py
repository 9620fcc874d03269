"""Commands that train and measure models."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import resight
from resight.cli.common import Device, GalleryPath, Json, Model, Report, print_json, print_table
from resight.errors import ResightError, require_extra

app = typer.Typer()

DatasetPath = Annotated[Path, Argument(metavar="DATASET", help="A known benchmark, or PERSON/CAMERA/TRACKLET/frames.")]
Protocol = Annotated[str | None, Option(metavar="NAME", help="Default: the dataset's own.")]
TrainingDevice = Annotated[str, Option(metavar="D", help="auto, cpu, cuda, cuda:N or mps.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one value of the recipe.")]


@app.command()
def train(
    dataset: DatasetPath,
    out: Annotated[Path, Option(metavar="DIR", help="The model's folder. Run again to resume.")],
    recipe: Annotated[
        str | None, Option(metavar="NAME|FILE.toml", help="Default: fcfnet; with --from, fine-tune.")
    ] = None,
    split: Annotated[str, Option(metavar="N|all", help="Which people train; 'all' holds nobody out.")] = "0",
    protocol: Protocol = None,
    start_from: Annotated[str | None, Option("--from", metavar="MODEL", help="Fine-tune this, or 'bundled'.")] = None,
    changes: Changes = None,
    device: TrainingDevice = "auto",
) -> None:
    """Train a model."""
    folder = resight.train(
        dataset,
        out,
        recipe=recipe,
        split=_split(split),
        protocol=protocol,
        start_from=start_from,
        changes=changes or (),
        device=device,
    )
    _say_once(f"The model is in {folder}.")


@app.command()
def adapt(
    gallery: GalleryPath,
    start_from: Annotated[
        str, Option("--from", metavar="current|open|MODEL", help="'open' is plain DINOv2, free of research-only terms.")
    ] = "current",
    minutes: Annotated[float, Option(metavar="N", help="About how long it may take.")] = 10,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the model here, better or not.")] = None,
    device: TrainingDevice = "auto",
    json: Json = False,
) -> None:
    """Train on a gallery's own crops, and move it to the result if that is better. Run it again to resume."""
    result = resight.adapt(gallery, start_from=start_from, minutes=minutes, out=out, device=device)
    if json:
        print_json(result.to_json())
        return
    print(result.verdict)
    if out and result.moved:
        print(f"The model is also in {out}.")
    elif out:
        print(f"The model is in {out}. To use it all the same: resight reembed GALLERY --model {out}")


@app.command()
def train_detector(
    pictures: Annotated[Path, Argument(metavar="PICTURES", help="The folder that holds the recipe's picture sets.")],
    out: Annotated[Path, Option(metavar="DIR", help="The detector's folder. Run again to resume.")],
    recipe: Annotated[Path | None, Option(metavar="FILE.toml", help="Default: the bundled detector's.")] = None,
    device: TrainingDevice = "auto",
) -> None:
    """Train a person detector."""
    _say_once(f"The detector is in {resight.train_detector(pictures, out, recipe=recipe, device=device)}.")


@app.command()
def evaluate(
    dataset: DatasetPath,
    model: Model = None,
    protocol: Protocol = None,
    split: Annotated[str | None, Option(metavar="N|all", help="Default: the model's own, or all people.")] = None,
    rerank: Annotated[bool, Option("--rerank", help="Use k-reciprocal re-ranking.")] = False,
    device: Device = "auto",
    json: Json = False,
    report: Report = None,
) -> None:
    """Score a model on a labelled dataset."""
    from resight.files import write_text

    result = resight.evaluate(
        dataset, model, protocol=protocol, split=None if split is None else _split(split), rerank=rerank, device=device
    )
    if report:
        write_text(report, result.to_html())
    if json:
        print_json(result.to_json())
    else:
        print(result.heading)
        print_table(result.table)
        print(result.decisions)
    if result.overlap:
        print(result.overlap, file=sys.stderr if json else sys.stdout)


@app.command()
def explain(
    path: Annotated[Path, Argument(metavar="PATH", help="A folder of one tracklet's crops, or one crop.")],
    out: Annotated[Path, Option(metavar="FILE.png", help="The picture to write.")],
    model: Model = None,
) -> None:
    """Draw what a model sees in a tracklet."""
    require_extra("torch", "Explaining")
    from resight.studies.explain import explain as draw

    draw(path, out, model)
    print(f"Wrote {out}.")


@app.command()
def reproduce(
    study: Annotated[str, Argument(metavar="STUDY", help="fusion, pruning, modules, fcfnet, parts or cross-dataset.")],
    dataset: DatasetPath,
    out: Annotated[Path, Option(metavar="DIR", help="Studies that share it share their training.")],
    splits: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N. Default: all.")] = None,
    only: Annotated[list[str] | None, Option(metavar="VARIANT", help="Only this row; may be repeated.")] = None,
    test_on: Annotated[Path | None, Option(metavar="DATASET", help="The second dataset of cross-dataset.")] = None,
    recipe: Annotated[str | None, Option(metavar="NAME|FILE.toml", help="Default: the paper's.")] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="The scored dataset's. Default: the paper's.")] = None,
    changes: Changes = None,
    device: TrainingDevice = "auto",
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the time.")] = False,
) -> None:
    """Rerun one of the papers' tables. Run it again to resume."""
    require_extra("torch", "Training")
    from resight.studies.reproduce import Reproduction

    job = Reproduction(study, dataset, out, splits, only or (), test_on, recipe, changes or (), protocol, device)
    job.accelerator.print(job.estimate(), flush=True)
    if not dry_run:
        job.accelerator.print(job.run())


def _say_once(line: str) -> None:
    """However many processes have trained."""
    from accelerate import PartialState

    PartialState().print(line)


def _split(text: str) -> int | Literal["all"]:
    if text != "all" and not text.isdecimal():
        raise ResightError(f"--split is a number or 'all', not '{text}'.")
    return "all" if text == "all" else int(text)
