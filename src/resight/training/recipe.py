"""Recipes: small TOML files that say how to train. What one leaves out is FCFNet's published value."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from resight.datasets import Dataset
from resight.embedding.frame_policies import POLICY_PATTERN
from resight.errors import ResightError
from resight.files import StrPath
from resight.models.families import FAMILIES
from resight.models.settings import Architecture, FCFNetSettings, Settings
from resight.training.recipe_files import checked, read_toml

BUILT_IN = Path(__file__).parent / "recipes"
ONLY_FOR = {
    "fcfnet": ("identity", "metric", "second_stage", "late_shift", "window_loss", "prune_by", "teacher"),
    "stfmm": ("squared",),
}
ONLY_FOR_TRANSFORMERS = ("frozen_blocks", "rate_decay", "rewind")


class Augment(Settings):
    """Chances, except for `shift` and `colour`, which are strengths."""

    mirror: float = Field(0.5, ge=0, le=1)
    erase: float = Field(0.5, ge=0, le=1)
    shift: float = Field(0, ge=0, le=4)
    colour: float = Field(0, ge=0, le=2)
    blur: float = Field(0, ge=0, le=1)
    low_resolution: float = Field(0, ge=0, le=1)
    grey: float = Field(0, ge=0, le=1)
    background: float = Field(0, ge=0, le=1)
    damage: float = Field(0, ge=0, le=1)


class Optimisation(Settings):
    """What the loop needs to know, whatever it trains."""

    seed: int = Field(0, ge=0)
    epochs: int = Field(200, ge=1)  # in each stage
    optimiser: Literal["adam", "adamw", "sgd"] = "adam"
    rate: float = Field(3.5e-4, gt=0)
    weight_decay: float = Field(5e-4, ge=0)
    schedule: Literal["steps", "cosine", "trapezoid", "constant"] = "steps"
    clamp: float = Field(0, ge=0)  # the limit on each element of the gradient; 0 is none
    average: float = Field(0, ge=0, lt=1)  # the decay of a moving average of the weights; 0 is none

    def rate_share(self, parameter: str) -> float:
        """The share of `rate` at which the parameter of this name learns."""
        return 1


class Recipe(Optimisation):
    model: Architecture = FCFNetSettings()
    augment: Augment = Augment()
    pretrained: bool = True

    people: int | None = Field(None, ge=2)  # in a batch; None takes the paper's value for the dataset
    clips: int | None = Field(None, ge=2)  # for each person
    frames: int = Field(6, ge=1)  # in a clip
    look_alikes: float = Field(0, ge=0, le=1)  # the share of batches that hold one person and those most like them
    prune: int | None = Field(None, ge=0, le=90)
    prune_by: Literal["quality", "chance"] = "quality"
    policy: str = Field("paper", pattern=POLICY_PATTERN)

    second_stage: bool = False  # a model with neither GAM nor PWAM goes on from stage 1 too
    late_shift: bool = False  # `shift` waits for stage 2, so that stage 1 does not learn to ignore it
    localiser_rate: float = Field(0.01, ge=0)  # of GAM's last layer, as a share of `rate`
    frozen_blocks: int = Field(0, ge=0)  # of a transformer, from the input up, with the patch embedding
    rate_decay: float = Field(1, gt=0, le=1)  # each block of a transformer learns at this share of the next one's rate
    rewind: float = Field(0, ge=0, lt=1)  # how far a trained transformer goes back to its published weights

    identity: Literal["classifier", "centres"] = "classifier"
    metric: Literal["triplet", "contrastive"] = "triplet"
    margin: float = Field(0.3, ge=0)  # 0 makes the triplet loss soft
    squared: bool = False  # the Siamese loss takes the distance's square
    temperature: float = Field(0.05, gt=0)  # of the centres and of the contrastive loss
    centre_momentum: float = Field(0.5, gt=0, lt=1)  # the share of a centre that stays when its person is seen
    smoothing: float = Field(0, ge=0, lt=1)
    frame_loss: bool = False  # also score each frame as a clip of its own
    window_loss: float = Field(0, ge=0)  # the weight of GAM's error against the window that undoes `shift`

    teacher: str | None = None  # a model whose descriptors are learned, in place of the labels
    unlabelled: str | None = None  # a folder of more person crops, which make half of each batch
    remix: float = Field(0, ge=0, le=1)  # the chance of another's legs, and that of colours in another order

    compact: bool = False  # ship half-precision weights, and the int8 graph alone
    threshold: float | None = Field(None, gt=0, le=1)  # for a match; None works it out from the training people

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        foreign = [name for family, names in ONLY_FOR.items() if family != self.model.family for name in names]
        if unfit := self.changed(*foreign, *(() if self.model.blocks else ONLY_FOR_TRANSFORMERS)):
            raise ValueError(f"'{unfit[0]}' does not apply to this model")
        if self.frozen_blocks > self.model.blocks:
            raise ValueError(f"the backbone has only {self.model.blocks} blocks to freeze")
        if self.rewind and not self.pretrained:
            raise ValueError("without pretrained weights there is nothing to go back to: set rewind = 0")
        if self.has_scorer and not self.model.scores_frames:
            raise ValueError("pruning needs FQAM's scores: set prune = 0, or fusion = 'attention'")
        if self.model.input.flow and not self.policy.startswith("consecutive"):
            raise ValueError("STFMM needs ordered frames: set policy = 'consecutive:128'")
        if self.look_alikes and self.identity != "centres":
            raise ValueError("look-alikes are found by their centres: set identity = 'centres'")
        if (self.unlabelled or self.remix) and not self.teacher:
            raise ValueError("unlabelled and remix need a teacher")
        if self.teacher and self.model.family == "fcfnet" and self.model.whiten:
            raise ValueError("a teacher's descriptors are learned as they are: set whiten = 0")
        if (self.window_loss or self.late_shift) and not self.augment.shift:
            raise ValueError("window_loss and late_shift need shifted frames: set shift above 0")
        return self

    @property
    def has_scorer(self) -> bool:
        return bool(self.prune) and self.prune_by == "quality"

    def rate_share(self, parameter: str) -> float:
        if block := re.search(r"\.block(\d+)\.", parameter):  # block 0 is the patch embedding
            frozen = self.frozen_blocks and int(block[1]) <= self.frozen_blocks
            return 0 if frozen else self.rate_decay ** (self.model.blocks - int(block[1]))
        return self.localiser_rate if "gam.offsets" in parameter else 1

    def fitted_to(self, dataset: Dataset) -> Recipe:
        """The recipe with what it leaves open set as the paper set it for this dataset."""
        can_prune = self.model.scores_frames or self.prune_by == "chance"
        prune = dataset.prune if can_prune and self.policy == "paper" else 0
        defaults = {"people": dataset.batch[0], "clips": dataset.batch[1], "prune": prune}
        return self.model_copy(update={key: value for key, value in defaults.items() if getattr(self, key) is None})


def gentle_on(model: Architecture) -> dict[str, Any]:
    """The settings that spare a transformer's lower blocks, which serve any site as they are."""
    return {"frozen_blocks": min(2, model.blocks), "rate_decay": 0.85} if model.blocks else {}


def load_recipe(name: StrPath, changes: Iterable[str] = ()) -> Recipe:
    """A built-in recipe or a TOML file, with each KEY=VALUE of `changes` applied."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(str(name), Path(name))
    if not path.is_file():
        raise ResightError(f"There is no recipe '{name}'. Name a TOML file, or one of: {', '.join(built_in)}.")
    return changed(read_toml(path), changes)


def changed(values: dict[str, Any], changes: Iterable[str]) -> Recipe:
    """Check a recipe's values after applying each KEY=VALUE. A key needs no table's name before it."""
    of_models = [name for family in FAMILIES.values() for name in family.settings.model_fields]
    tables = {"model": of_models, "augment": [*Augment.model_fields]}
    for table in tables:
        if not isinstance(values.setdefault(table, {}), dict):
            raise ResightError(f"In a recipe, '{table}' is a table: write [{table}] above its settings.")
    for change in changes:
        key, equals, text = (piece.strip() for piece in change.partition("="))
        if not equals:
            raise ResightError(f"'{change}' is not of the form KEY=VALUE.")
        home = next((t for t, keys in tables.items() if key.removeprefix(f"{t}.") in keys), None)
        (values[home] if home else values)[key.removeprefix(f"{home}.")] = _toml_value(text)
    values["model"].setdefault("family", "fcfnet")
    return checked(Recipe, values)


def _toml_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text  # a word needs no quotes on the command line
