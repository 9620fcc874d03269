"""The model card that training leaves in a model's folder."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from resight.embedding.config import TrainedOn
    from resight.training.recipe import Recipe


def model_card(name: str, recipe: Recipe, trained_on: list[TrainedOn]) -> str:
    return _card(name, recipe, trained_on, "`run.json` holds its recipe.")


def adapted_card(recipe: Recipe, trained_on: list[TrainedOn], visits: int) -> str:
    origin = f"`resight adapt` trained it on {visits} visits of one gallery, whose people it told apart by itself."
    if all(t.is_gallery for t in trained_on):
        origin += (
            f" It started from plain `{recipe.model.model_dump()['backbone']}` (Apache-2.0), and owes nothing to"
            " Market-1501 or any other re-identification dataset."
        )
    return _card("An adapted model", recipe, trained_on, f"{origin} Treat its weights as personal data.")


def _card(name: str, recipe: Recipe, trained_on: list[TrainedOn], origin: str) -> str:
    data = "\n".join(f"- {t.dataset}, split {t.split}: {t.people} people. Terms: {t.terms}." for t in trained_on)
    return f"""# {name}

A person re-identification model of the {recipe.model.family} family for resight, with the frame policy \
`{recipe.policy}`. {origin}

## Training data

{data}

The terms of the data, and of any pretrained backbone, carry over to these weights.

## Limits

It matches clothing and build over hours. It fails on changed clothes and on uniforms, and does less well on
cameras unlike those it was trained on. A match is a candidate for a person to review, never proof.
Measure it on people that it never saw with `resight evaluate DATASET --model FOLDER`.
"""
