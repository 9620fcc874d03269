"""What each family trains for: its batches, its classifier and its loss."""

from collections.abc import Callable
from typing import Any

from resight.models.families import FAMILIES
from resight.models.network import Network
from resight.training.cache import TrainingSet
from resight.training.objectives.base import IdentityObjective
from resight.training.objectives.clips import ClipObjective
from resight.training.objectives.imitation import ImitationObjective
from resight.training.objectives.pairs import PairObjective
from resight.training.recipe import Recipe

OBJECTIVES: dict[str, Callable[[Any, Recipe, TrainingSet], IdentityObjective]] = {
    "clips": ClipObjective,
    "pairs": PairObjective,
    "imitation": ImitationObjective,
}


def objective_for(network: Network, recipe: Recipe, data: TrainingSet) -> IdentityObjective:
    name = "imitation" if recipe.teacher else FAMILIES[network.settings.family].objective
    return OBJECTIVES[name](network, recipe, data)
