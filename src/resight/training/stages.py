"""The order of training: stage 1, frame scores, pruning, stage 2."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from accelerate import Accelerator

from resight.files import digest
from resight.models.families import build_network, resized
from resight.models.network import Model, Network
from resight.training.cache import TrainingSet
from resight.training.loop import fit
from resight.training.objectives import objective_for
from resight.training.objectives.base import IdentityObjective
from resight.training.pruning import pruned, pruned_at_random, stored_scores
from resight.training.recipe import Recipe
from resight.training.rewinding import rewind

STAGE_TWO_ONLY = ("second_stage", "late_shift", "window_loss", "localiser_rate")


def stage_recipes(recipe: Recipe) -> list[Recipe]:
    """One recipe for each stage, cut down to what affects its weights, so that variants share a stage."""
    recipe = recipe.reset("threshold", "compact", "rewind")
    augment = recipe.augment.reset("shift") if recipe.late_shift else recipe.augment
    plain = recipe.reset(*STAGE_TWO_ONLY).model_copy(update={"model": recipe.model.baseline(), "augment": augment})
    first = plain.reset("prune_by").model_copy(update={"prune": 0})
    if recipe.model.has_modules or recipe.second_stage:
        return [first, recipe.model_copy(update={"model": recipe.model.as_trained(), "second_stage": True})]
    # Without modules, the paper trains the baseline anew on the pruned frames.
    return [first, plain] if recipe.has_scorer else [plain if recipe.prune else first]


def checkpoint_name(stage: Recipe, data: TrainingSet) -> str:
    """Defaults are left out, so that a setting added later renames nothing."""
    return f"{digest(stage.model.family, stage.model_dump(exclude_defaults=True), data.fingerprint)}.safetensors"


@dataclass
class Stages:
    data: TrainingSet
    checkpoints: Path
    accelerator: Accelerator
    losses: dict[str, list[float]] = field(default_factory=dict)

    def run(self, recipe: Recipe, parent: Model | None = None) -> Model:
        final, scorer = self._fine_tune(recipe, parent) if parent else self._from_scratch(recipe)
        final.network.settings = recipe.model
        if recipe.rewind:
            rewind(final.network, recipe.rewind)
        final.finish(self.data)
        return Model(final.network, scorer)

    def _from_scratch(self, recipe: Recipe) -> tuple[IdentityObjective, Network | None]:
        first, *later = stage_recipes(recipe)
        baseline = self._fit("Stage 1" if later else "Training", self._fresh(first, self._kept(first, None, first)))
        if not later:
            return baseline, None
        scorer = baseline.network if recipe.has_scorer else None
        final = self._fresh(later[0], self._kept(recipe, scorer, first))
        if later[0].second_stage:
            final.start_from(baseline)
        return self._fit("Stage 2", final), scorer

    def _fine_tune(self, recipe: Recipe, parent: Model) -> tuple[IdentityObjective, Network | None]:
        """One stage from the parent's weights. Its frame scorer learns nothing more."""
        size = recipe.model.height, recipe.model.width
        network, scorer = resized(parent.network, *size), parent.scorer and resized(parent.scorer, *size)
        torch.manual_seed(recipe.seed)
        return self._fit("Fine-tuning", objective_for(network, recipe, self._kept(recipe, scorer, recipe))), scorer

    def _fresh(self, recipe: Recipe, data: TrainingSet) -> IdentityObjective:
        torch.manual_seed(recipe.seed)
        return objective_for(build_network(recipe.model, recipe.pretrained, run_code=True), recipe, data)

    def _fit(self, title: str, objective: IdentityObjective) -> IdentityObjective:
        self.losses[title] = fit(objective, self._checkpoint(objective.recipe), title, self.accelerator, objective.load)
        return objective

    def _kept(self, recipe: Recipe, scorer: Network | None, scored_by: Recipe) -> TrainingSet:
        """The frames that `recipe` trains on. Scores are stored beside the checkpoint of the stage `scored_by`."""
        if not recipe.prune:
            return self.data
        if scorer is None:
            return pruned_at_random(self.data, recipe.prune)
        path = self._checkpoint(scored_by).with_suffix(".scores.npy")
        return pruned(self.data, stored_scores(path, scorer, self.data, self.accelerator), recipe.prune)

    def _checkpoint(self, stage: Recipe) -> Path:
        return self.checkpoints / checkpoint_name(stage, self.data)
