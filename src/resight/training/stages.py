"""The order of training: stage 1, frame scores, pruning, stage 2."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from resight.embedding.policy import quality_scores, unpruned
from resight.files import digest
from resight.models.build import Model, Network, OnPixels, build_network
from resight.models.fcfnet.network import FCFNet
from resight.models.settings import FCFNetSettings
from resight.progress import progress
from resight.training.cache import TrainingSet
from resight.training.loop import fit
from resight.training.objectives import ClipObjective, Objective, objective_for
from resight.training.recipe import Recipe
from resight.training.whitening import fit_whitening


def stage_recipes(recipe: Recipe) -> list[Recipe]:
    """One recipe for each stage, cut down to what affects its weights, so that variants share a stage."""
    recipe = recipe.model_copy(update={"threshold": None, "compact": False})
    if not isinstance(recipe.model, FCFNetSettings):
        return [recipe]
    first = recipe.model_copy(update={"model": recipe.model.baseline(), "prune": 0})
    second = recipe.model_copy(update={"model": recipe.model.model_copy(update={"retrieve": "both", "whiten": 0.0})})
    return [first] if first == second else [first, second]


def checkpoint_name(stage: Recipe, data: TrainingSet) -> str:
    return f"{digest(stage.model_dump(), data.fingerprint)}.safetensors"


@dataclass
class Stages:
    data: TrainingSet
    checkpoints: Path
    accelerator: Accelerator
    losses: dict[str, list[float]] = field(default_factory=dict)

    def run(self, recipe: Recipe, parent: Model | None = None) -> Model:
        model = self._fine_tune(recipe, parent) if parent else self._from_scratch(recipe)
        if isinstance(model.network, FCFNet) and isinstance(recipe.model, FCFNetSettings):
            model.network.settings = recipe.model
            if recipe.model.whiten:
                fit_whitening(model.network, self.data, recipe)
        return model

    def _from_scratch(self, recipe: Recipe) -> Model:
        first, *later = stage_recipes(recipe)
        baseline = self._fit("Stage 1" if later else "Training", self._fresh(first, self.data))
        if not later:
            return Model(baseline.network)
        assert isinstance(baseline, ClipObjective)
        scorer = baseline.network if recipe.prune else None
        final = self._fresh(later[0], self._pruned(scorer, recipe.prune))
        assert isinstance(final, ClipObjective) and isinstance(recipe.model, FCFNetSettings)
        if recipe.model.has_modules:  # without them, the paper trains the baseline anew on the pruned frames
            final.network.start_from(baseline.network)
            final.classifiers[0].data.copy_(baseline.classifiers[0])
        self._fit("Stage 2", final)
        return Model(final.network, scorer)

    def _fine_tune(self, recipe: Recipe, parent: Model) -> Model:
        """One stage from the parent's weights. Its frame scorer stays as it is."""
        torch.manual_seed(recipe.seed)
        self._fit("Fine-tuning", objective_for(parent.network, recipe, self._pruned(parent.scorer, recipe.prune)))
        return parent

    def _fresh(self, recipe: Recipe, data: TrainingSet) -> Objective:
        torch.manual_seed(recipe.seed)
        network: Network = build_network(recipe.model, recipe.pretrained, run_code=True)
        return objective_for(network, recipe, data)

    def _fit(self, title: str, objective: Objective) -> Objective:
        checkpoint = self.checkpoints / checkpoint_name(objective.recipe, self.data)
        self.losses[title] = fit(objective, checkpoint, title, self.accelerator)
        return objective

    def _pruned(self, scorer: FCFNet | None, percent: int | None) -> TrainingSet:
        if scorer is None or not percent:
            return self.data
        device, kept = self.accelerator.device, []
        weigh = OnPixels(Model(scorer), "quality").to(device).eval()
        with torch.no_grad(), progress("Scoring frames", len(self.data.pixels)) as advance:
            for rows in self.data.rows:
                batches = (
                    torch.from_numpy(self.data.pixels[part]) for part in np.array_split(rows, -(-len(rows) // 64))
                )
                weights = torch.cat([weigh(batch.to(device)) for batch in batches]).cpu().numpy()
                kept.append(rows[unpruned(quality_scores(weights), percent)])
                advance(len(rows))
        return replace(self.data, rows=kept)
