"""Rerunning one of the papers' tables, which studies.toml describes."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from resight.datasets import Dataset, load_dataset
from resight.embedding.embedder import load_model
from resight.errors import ResightError
from resight.files import StrPath, digest, replacing
from resight.progress import counted, log
from resight.reports.study import Row, write_study
from resight.runtime import device_name
from resight.studies.embedded import Embedded, check_scorable, embed_protocol
from resight.studies.train import train_recipe
from resight.times import clock
from resight.training.estimate import seconds_left
from resight.training.loop import start_accelerator
from resight.training.recipe import Recipe, load_recipe

STUDIES: dict[str, Any] = tomllib.loads((Path(__file__).parent / "studies.toml").read_text())


def variant_recipe(study: str, variant: str, recipe: StrPath | None = None, changes: Sequence[str] = ()) -> Recipe:
    """The user's `changes` go over the study's, and under those that make the variant what it is."""
    table = STUDIES[study]
    every = [*table.get("common", []), *changes, *table["variants"][variant]["set"]]
    return load_recipe(recipe or table["recipe"], every)


def stitched(parts: Sequence[Embedded], gains: Sequence[float]) -> Embedded:
    """Unit descriptors, each weighted by its model's share of the gains, and joined."""
    shares = np.maximum(gains, 0) if max(gains) > 0 else np.ones(len(gains))
    weights = (shares / shares.sum()).tolist()
    queries = np.concatenate([weight * part.queries for weight, part in zip(weights, parts, strict=True)], axis=2)
    gallery = np.concatenate([weight * part.gallery for weight, part in zip(weights, parts, strict=True)], axis=2)
    return Embedded(parts[0].protocol, queries, gallery)


class Reproduction:
    """Every variant is scored at its last epoch. Finished stages and descriptors stay in `out`, for any study."""

    def __init__(
        self,
        study: str,
        dataset: StrPath,
        out: Path,
        splits: int | None = None,
        only: Sequence[str] = (),
        test_on: StrPath | None = None,
        recipe: StrPath | None = None,
        changes: Sequence[str] = (),
        protocol: str | None = None,
        device: str = "auto",
    ) -> None:
        """`protocol` is that of the dataset which is scored."""
        if study not in STUDIES:
            raise ResightError(f"There is no study '{study}'. Choose from: {', '.join(STUDIES)}.")
        if (study == "cross-dataset") != (test_on is not None):
            raise ResightError("The study cross-dataset, and no other, takes a second dataset with --test-on.")
        self.name, self.study, self.out, self.changes = study, STUDIES[study], out, changes
        self.variants: dict[str, Any] = self.study["variants"]
        if unknown := [name for name in only if name not in self.variants]:
            raise ResightError(f"{study} has no variant '{unknown[0]}'. It has: {', '.join(self.variants)}.")
        self.chosen, self.recipe = list(only or self.variants), recipe or self.study["recipe"]
        self.device, self.accelerator = device, start_accelerator(device)
        self.training = self.testing = _splits(dataset, splits, None if test_on else protocol)
        if test_on:
            others = _splits(test_on, len(self.training), protocol)
            self.testing = [others[n % len(others)] for n in range(len(self.training))]
        for tested in self.testing:
            check_scorable(tested)
        self._models: set[Path] = set()

    def estimate(self) -> str:
        runs = [(data, self._recipe(name, data)) for data, name in self._runs()]
        seconds = seconds_left(runs, self.out / "checkpoints", self.accelerator)
        size = f"{counted(len(self.chosen), 'variant')} on {counted(len(self.training), 'split')}"
        return f"{size}: about {clock(seconds)} of training to do on {device_name(str(self.accelerator.device))}."

    def run(self) -> str | None:
        """Train and score what is left, write the table and its plots, and return the table.

        Several processes train everything first, so that none waits while the main one scores. The others get None.
        """
        if self.accelerator.num_processes > 1:
            for data, name in self._runs():
                self._model(name, data)
        if not self.accelerator.is_main_process:
            return None
        train, test = self.training[0], self.testing[0]
        title = train.name if train is test else f"{train.name} to {test.name}"
        rows = [Row(name, self._control(name), self.variants[name].get(title), [], []) for name in self.chosen]
        for trained, tested in zip(self.training, self.testing, strict=True):
            for row in rows:
                embedded = self._embedded(row.name, trained, tested)
                row.scores.append(scores := embedded.scores())
                row.people.extend(embedded.people(scores))
                log.info("Split %s, %s: %r", trained.split, row.name, scores)
        splits, recipe = counted(len(self.training), "split"), ", ".join([str(self.recipe), *self.changes])
        method = (
            f"{title}, protocol {test.protocol()[0]}, {splits} ({test.split_origin}); recipe {recipe}. "
            f"The paper's figures are from {self.study['source']}."
        )
        return write_study(self.out, self.name, method, rows)

    def _control(self, variant: str) -> str | None:
        """The row that a variant is compared with: the one that it names, if that is run, or else the first."""
        named = self.variants[variant].get("against")
        control: str = named if named in self.chosen else self.chosen[0]
        return None if control == variant else control

    def _runs(self) -> Iterator[tuple[Dataset, str]]:
        for data in self.training:
            for name in self.chosen:
                joined = self.variants[name].get("join")
                yield from ((data, part) for part in joined or [name])
                yield from ((data.for_validation(), part) for part in (["Baseline", *joined] if joined else []))

    def _recipe(self, variant: str, data: Dataset) -> Recipe:
        return variant_recipe(self.name, variant, self.recipe, self.changes).fitted_to(data)

    def _model(self, variant: str, data: Dataset) -> Path:
        recipe = self._recipe(variant, data)
        pictures = digest([(t.images[0], t.images[-1]) for t in data.train], data.protocol()[1].flawed)
        folder = self.out / "models" / digest(recipe.model.family, recipe.model_dump(exclude_defaults=True), pictures)
        if folder not in self._models:
            log.info("%s is in %s.", variant, folder)
            self._models.add(train_recipe(data, folder, recipe, self.accelerator, shared=self.out / "checkpoints"))
        return folder

    def _embedded(self, variant: str, trained: Dataset, tested: Dataset) -> Embedded:
        if joined := self.variants[variant].get("join"):
            held = trained.for_validation()
            baseline, *others = (self._embedded(part, held, held).scores().map for part in ["Baseline", *joined])
            parts = [self._embedded(part, trained, tested) for part in joined]
            return stitched(parts, [other - baseline for other in others])
        folder, protocol = self._model(variant, trained), tested.protocol()[1]
        saved = folder / f"descriptors-{digest([t.images for t in protocol.queries + protocol.gallery])}.npz"
        if not saved.exists():
            device = "cpu" if self.device == "mps" else self.device
            made = embed_protocol(load_model(folder, device=device, precision="float"), protocol)
            with replacing(saved) as draft:
                np.savez(draft, queries=made.queries, gallery=made.gallery)
        with np.load(saved) as arrays:
            return Embedded(protocol, arrays["queries"], arrays["gallery"])


def _splits(path: StrPath, most: int | None, protocol: str | None) -> list[Dataset]:
    """Under `protocol`, or else the papers'."""
    first = load_dataset(path, 0, protocol)
    protocol = protocol or first.paper_protocol
    rest = range(1, min(first.splits, most or first.splits))
    return [first.under(protocol), *(load_dataset(path, n, protocol) for n in rest)]
