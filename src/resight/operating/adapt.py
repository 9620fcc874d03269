"""Adapting a gallery's model to its own site, with no labels."""

import secrets
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from resight.embedding.config import CARD, CONFIG, ModelConfig, TrainedOn, find_model, read_config
from resight.embedding.embedder import Embedder, load_model
from resight.embedding.policy import evenly
from resight.errors import ResightError
from resight.files import StrPath, entries, write_text
from resight.frames.images import Clip
from resight.gallery.gallery import Gallery
from resight.gallery.learning import UNFINISHED
from resight.matching.audition import FEWEST, Audition, Entrant, audition
from resight.matching.calibration import statistics_of
from resight.progress import counted, log
from resight.reports.card import adapted_card
from resight.training.site import SiteTraining, site_recipe
from resight.vectors import Vectors

MINUTES = 10
TRAINING_SHARE = 0.75  # of the time: exporting and the check take the rest
VISITS_A_MINUTE, LEAST_VISITS = 40, 240  # that it takes, where the gallery has them
FEWEST_PEOPLE = 10  # in each of two cameras
HELD_OUT = 0.15
CROPS, STILLS = 8, 3  # of each visit: to learn from, and to check with


class Plan(BaseModel):
    """What a run was begun with. It is resumed only with the same."""

    parent: str | None  # the model's id
    minutes: float
    tracklets: list[int]


@dataclass(frozen=True)
class Adapted:
    moved: bool
    learned_from: int  # visits
    check: Audition
    out: Path | None

    @property
    def verdict(self) -> str:
        check = self.check
        if check.visits < FEWEST:
            return "Too few held-out visits were found in a second camera to check it, so the gallery keeps its model."
        figures = f"{check.before:.1f} before and {check.after:.1f} after, on {counted(check.visits, 'held-out visit')}"
        if self.moved:
            return f"The gallery now uses the adapted model. Finding people from one crop scores {figures}."
        return f"The adapted model is not clearly better, so the gallery keeps its own. It scores {figures}."

    def to_json(self) -> dict[str, Any]:
        figures = {"checked_on": self.check.visits, "before": self.check.before, "after": self.check.after}
        return {"moved": self.moved, "learned_from": self.learned_from, **figures, "out": self.out and str(self.out)}


def adapt(
    gallery: StrPath | Gallery,
    *,
    start_from: StrPath = "current",
    minutes: float = MINUTES,
    out: StrPath | None = None,
    device: str = "auto",
) -> Adapted:
    """Train on the gallery's own crops for about `minutes`, and move the gallery to the result if that is better.

    `start_from` is "current", "open" (plain DINOv2) or a model. `out` gets the result, better or not.
    Run it again to resume.
    """
    if not 0 < minutes < float("inf"):
        raise ResightError("--minutes is a number above 0.")
    target = None if out is None else Path(out).resolve()
    if target and target.exists() and (not target.is_dir() or entries(target)):
        raise ResightError(f"{out} already holds other files. Choose a new or empty folder for --out.")
    with ExitStack() as held:
        opened = gallery if isinstance(gallery, Gallery) else held.enter_context(Gallery(gallery, create=False))
        held.enter_context(opened.learning.turn())
        return _adapt(opened, _parent(opened, str(start_from)), minutes, target, device)


def _adapt(
    gallery: Gallery, parent: tuple[Path, ModelConfig] | None, minutes: float, out: Path | None, device: str
) -> Adapted:
    recipe = site_recipe(parent[1] if parent else None)
    run, ids = _resumed_or_begun(gallery, parent[1].id if parent else None, minutes)
    known, clips = gallery.learning.known(ids), [evenly(gallery.crops(tracklet), CROPS) for tracklet in ids]
    held_out = np.random.default_rng(0).permutation(len(ids)) < HELD_OUT * len(ids)
    learned, folder = int((~held_out).sum()), run / "adapted"
    log.info("Learning from %s, and holding out %d.", counted(learned, "visit"), held_out.sum())
    if not (folder / CONFIG).exists():
        training = SiteTraining(run, parent, [clips[n] for n in np.flatnonzero(~held_out)], known.take(~held_out))
        training.train(60 * minutes * TRAINING_SHARE, device)
        log.info("Exporting the model.")
        trained_on = [*(parent[1].trained_on if parent else []), TrainedOn.gallery(run.name, training.people)]
        write_text(folder / CARD, adapted_card(recipe, trained_on, learned))
        training.export(folder, trained_on)
    log.info("Checking it.")
    model = load_model(folder)
    old = _entrant(gallery.model, gallery.descriptors(ids).vectors, clips)
    check = audition(old, _entrant(model, model.embed(clips), clips), known, held_out)
    # A gain within the noise is not worth a move, unless the new model is also free of the old one's terms.
    better = check.after - check.before > (check.error if parent else 0)
    if out:
        gallery.record(
            "export", kind="model", to=str(out), runs=[t.marks for t in model.config.trained_on if t.is_gallery]
        )
        shutil.copytree(folder, out, dirs_exist_ok=True)
    if better:
        gallery.reembed(model)
    shutil.rmtree(run.parent)
    return Adapted(better, learned, check, out)


def _parent(gallery: Gallery, name: str) -> tuple[Path, ModelConfig] | None:
    if name == "open":
        return None
    folder = gallery.learning.model_folder if name == "current" else find_model(name)
    return folder, read_config(folder)


def _resumed_or_begun(gallery: Gallery, parent: str | None, minutes: float) -> tuple[Path, list[int]]:
    """The run's folder and its tracklets. An unfinished run is dropped if any of those has been erased."""
    assert gallery.path
    runs = gallery.path / UNFINISHED
    for record in runs.glob("*/plan.json"):
        plan = Plan.model_validate_json(record.read_bytes())
        if not gallery.learning.holds(plan.tracklets):
            log.info("Starting again: the unfinished run learned from tracklets that are gone.")
        elif (plan.parent, plan.minutes) == (parent, minutes):
            return record.parent, plan.tracklets
        else:
            log.info("Starting again: the unfinished run had another --from or --minutes.")
    shutil.rmtree(runs, ignore_errors=True)
    ids = gallery.learning.material(max(LEAST_VISITS, round(VISITS_A_MINUTE * minutes)))
    _require_enough(gallery, ids)
    runs.mkdir(mode=0o700)
    run = runs / secrets.token_hex(8)
    gallery.learning.begin(run.name, ids)
    write_text(run / "plan.json", Plan(parent=parent, minutes=minutes, tracklets=ids).model_dump_json())
    return run, ids


def _require_enough(gallery: Gallery, ids: list[int]) -> None:
    _, cameras, vectors = gallery.descriptors(ids)
    seen = statistics_of(vectors, cameras, gallery.config.points.same_person)
    people = [*sorted((round(camera.people) for camera in seen.values()), reverse=True), 0, 0]
    if people[1] < FEWEST_PEOPLE:
        raise ResightError(
            f"There is too little to learn from. It takes two cameras that have each seen {FEWEST_PEOPLE} different "
            f"people, and the busiest two here have seen about {people[0]} and {people[1]}. Index more footage first."
        )


def _entrant(model: Embedder, visits: Vectors, clips: Sequence[Clip]) -> Entrant:
    stills = model.embed([clip[(2 * n + 1) * len(clip) // (2 * STILLS)]] for clip in clips for n in range(STILLS))
    return Entrant(model.config.points, visits, stills.reshape(len(clips), STILLS, -1))
