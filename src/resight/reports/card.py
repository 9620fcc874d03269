"""The model card that training leaves in a model's folder."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from resight.embedding.config import TrainedOn
    from resight.training.recipe import Recipe


def model_card(name: str, recipe: "Recipe", trained_on: list["TrainedOn"]) -> str:
    data = "\n".join(f"- {t.dataset}, split {t.split}: {t.people} people. Terms: {t.terms}." for t in trained_on)
    return f"""# {name}

A person re-identification model of the {recipe.model.family} family for resight, with the frame policy \
`{recipe.policy}`. `run.json` holds its recipe.

## Training data

{data}

The terms of the data, and of any pretrained backbone, carry over to these weights.

## Limits

It matches clothing and build over hours. It fails on changed clothes and on uniforms, and does less well on
cameras unlike those it was trained on. A match is a candidate for a person to review, never proof.
Measure it on people that it never saw with `resight evaluate DATASET --model FOLDER`.
"""
