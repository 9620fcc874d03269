"""From a dataset and a recipe to a model folder."""

import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from accelerate import Accelerator

from resight.datasets import Dataset, Split, load_dataset
from resight.datasets.records import people_of
from resight.embedding.config import CARD, CONFIG, ModelConfig, find_model, read_config
from resight.embedding.weights import load_weights
from resight.errors import ResightError
from resight.files import StrPath, write_text
from resight.models.families import FAMILIES, build_network
from resight.progress import log
from resight.reports.card import model_card
from resight.reports.plots import plot_losses
from resight.runtime import device_name
from resight.training.cache import cached
from resight.training.export import export_model, history_of
from resight.training.folder import export_fusion
from resight.training.loop import start_accelerator
from resight.training.recipe import Recipe, changed, gentle_on, load_recipe
from resight.training.run import claimed
from resight.training.stages import Stages


def train(
    dataset: StrPath,
    out: StrPath,
    *,
    recipe: StrPath | None = None,
    split: Split = 0,
    protocol: str | None = None,
    start_from: StrPath | None = None,
    changes: Sequence[str] = (),
    device: str = "auto",
) -> Path:
    """Train a model into the folder `out`, or resume the same run there.

    `recipe` is a built-in name or a TOML file ("fcfnet", or "fine-tune" with `start_from`).
    Each of `changes` is KEY=VALUE. `protocol` matters only where it has its own splits.
    `device` is "auto", "cpu", "cuda[:N]" or "mps". Returns the model's folder.
    """
    parent = None if start_from is None else find_model(start_from)
    if parent:
        settings = _inheriting(load_recipe(recipe or "fine-tune"), read_config(parent), changes)
    else:
        settings = load_recipe(recipe or "fcfnet", changes)
    return train_recipe(load_dataset(dataset, split, protocol), Path(out), settings, start_accelerator(device), parent)


def train_recipe(
    dataset: Dataset,
    out: Path,
    recipe: Recipe,
    accelerator: Accelerator,
    parent: Path | None = None,
    shared: Path | None = None,
) -> Path:
    """Checkpoints go into `out` until the run ends.

    A study's runs keep theirs in `shared`, to reuse each other's stages, and skip the graphs: torch runs them.
    """
    recipe = recipe.fitted_to(dataset)
    _announce(dataset, recipe)
    precision = "float32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision
    log.info("Training on %s, in %s.", device_name(str(accelerator.device)), precision)
    if recipe.model.own_fusion:
        _check_exportable(recipe)
    data = cached(dataset, recipe.model.input)
    inherited = read_config(parent) if parent else None
    teacher = read_config(find_model(recipe.teacher)) if recipe.teacher else None
    with ExitStack() as held:
        if accelerator.is_main_process:
            settings = {"split": dataset.split, "dataset content": data.fingerprint, "from": inherited and inherited.id}
            settings |= {"processes": accelerator.num_processes} | recipe.model_dump()
            settings["teacher"] = teacher and teacher.id
            defaults = Recipe.model_construct(model=type(recipe.model)()).model_dump()
            held.enter_context(claimed(out, settings, defaults))
        accelerator.wait_for_everyone()
        if (out / CONFIG).exists():
            log.info("%s is already trained.", out)
            return out
        stages = Stages(data, shared or out / "checkpoints", accelerator)
        model = stages.run(recipe, load_weights(parent, inherited, run_code=True) if parent and inherited else None)
        if accelerator.is_main_process:
            log.info("Exporting the model.")
            plot_losses(stages.losses, out / "loss.png")
            earlier = [run for source in (inherited, teacher) if source for run in source.trained_on]
            trained_on = list(dict.fromkeys([*earlier, history_of(dataset)]))
            write_text(out / CARD, model_card(out.resolve().name, recipe, trained_on))
            export_model(model, data, recipe, trained_on, out, inherited, graphs=not shared)
            shutil.rmtree(out / "checkpoints", ignore_errors=True)
        accelerator.wait_for_everyone()
    return out


def _inheriting(recipe: Recipe, parent: ModelConfig, changes: Sequence[str]) -> Recipe:
    """The recipe with the parent's architecture and frame policy."""
    architecture = parent.architecture
    if architecture.own_fusion and changed(recipe.model_dump(), changes).model.own_fusion != architecture.own_fusion:
        raise ResightError(f"That model's fusion is code. If you trust it, add --set fusion={architecture.own_fusion}")
    if architecture.family != recipe.model.family:
        raise ResightError(f"That model is an {architecture.family}: add --recipe {architecture.family}.")
    fixed = {
        "model": architecture.model_dump(),
        "policy": parent.policy,
        "prune": parent.prune,
        "prune_by": parent.prune_by,
    }
    if parent.policy == "paper":
        fixed["frames"] = parent.clip_frames
    if not recipe.changed("frozen_blocks", "rate_decay"):
        fixed |= gentle_on(architecture)
    inheriting = changed(recipe.model_dump() | fixed, changes)
    at_its_size = inheriting.model.model_copy(update={"height": architecture.height, "width": architecture.width})
    if (at_its_size, inheriting.has_scorer) != (architecture, parent.has_scorer):
        raise ResightError("--from keeps the model's architecture, and whether it prunes: --set changes only its size.")
    return inheriting


def _announce(dataset: Dataset, recipe: Recipe) -> None:
    """Say before training whatever could otherwise be a surprise after it."""
    people = len(people_of(dataset.train))
    if people < 2:
        advice = "Add people." if dataset.split == "all" else "Add people, or train on everyone with --split all."
        raise ResightError(f"Training needs 2 people or more, and split {dataset.split} has {people}. {advice}")
    name, protocol = dataset.protocol()
    held_out = "Nobody is held out for scoring."
    if dataset.split != "all":
        held_out = f"{len(people_of(protocol.queries))} people are held out, for the protocol '{name}'."
    split = "everyone" if dataset.split == "all" else f"split {dataset.split} ({dataset.split_origin})"
    log.info(
        "%s, %s: training on %d tracklets of %d people. %s", dataset.name, split, len(dataset.train), people, held_out
    )
    if name == "leave-one-out":
        log.warning("Nobody to be scored appears in two cameras, so only 'leave-one-out', within one camera, fits.")
        if max(Counter(t.person for t in protocol.queries).values(), default=0) < 2:
            log.warning("Nobody to be scored has two tracklets either, so this dataset cannot be scored at all.")
    if recipe.people and people < recipe.people and FAMILIES[recipe.model.family].objective == "clips":
        log.info("A batch holds all %d people, in place of the recipe's %d.", people, recipe.people)


def _check_exportable(recipe: Recipe) -> None:
    network = build_network(recipe.model, run_code=True)
    with TemporaryDirectory() as scratch:
        try:
            export_fusion(network, recipe.frames if recipe.policy == "paper" else None, Path(scratch, "fusion.onnx"))
        except (RuntimeError, TypeError) as error:
            raise ResightError(f"The fusion module must map (B, T, C) to (B, C) and export to ONNX: {error}") from error
