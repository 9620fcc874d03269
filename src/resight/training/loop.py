"""The one training loop, for any number of processes."""

import math
import os
import time
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from resight.errors import ResightError
from resight.progress import log, progress
from resight.training.checkpoint import load_checkpoint, save_checkpoint
from resight.training.objectives import Objective
from resight.training.schedule import build_optimiser, learning_rate

SECONDS_BETWEEN_CHECKPOINTS = 30


def start_accelerator() -> Accelerator:
    """Mixed precision wherever the hardware has it, unless ACCELERATE_MIXED_PRECISION says otherwise."""
    if torch.cuda.is_available():
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    else:
        precision = "bf16" if torch.cpu._is_avx512_bf16_supported() else "no"
    return Accelerator(
        cpu=not torch.cuda.is_available(),  # else several processes on a CPU would not find each other
        mixed_precision=os.environ.get("ACCELERATE_MIXED_PRECISION", precision),
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
    )


def fit(objective: Objective, checkpoint: Path, title: str, accelerator: Accelerator) -> list[float]:
    """Train in place, or go on from `checkpoint`, and return each step's loss.

    Every random draw follows from the seed and the step's number, so a resumed run ends as an unbroken one does.
    """
    recipe = objective.recipe
    objective.to(accelerator.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    state = nn.ModuleDict({"objective": objective})
    average = None
    if recipe.average:
        update = get_ema_multi_avg_fn(recipe.average)
        state["average"] = average = AveragedModel(objective.network, multi_avg_fn=update, use_buffers=True)
    optimiser = build_optimiser(objective, recipe)
    losses = load_checkpoint(checkpoint, state, optimiser) if checkpoint.exists() else []
    epochs = [objective.epoch(np.random.default_rng([recipe.seed, 0, epoch])) for epoch in range(recipe.epochs)]
    steps = [
        (epoch, i / len(batches), batch) for epoch, batches in enumerate(epochs) for i, batch in enumerate(batches)
    ]
    if 0 < len(losses) < len(steps):
        log.info("%s: resuming at step %d of %d.", title, len(losses), len(steps))

    model, stepper = accelerator.prepare(objective, optimiser)
    saved = time.monotonic()
    with progress(title, len(steps), len(losses)) as advance:
        for step in range(len(losses), len(steps)):
            epoch, within, batch = steps[step]
            rng = np.random.default_rng([recipe.seed, 1, step])
            torch.manual_seed(int(rng.integers(2**62)) + accelerator.process_index)
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(recipe, epoch, within) * group["share"]
            loss = model(batch, rng)
            accelerator.backward(loss)
            losses.append(accelerator.reduce(loss.detach(), "mean").item())
            if not math.isfinite(losses[-1]):
                raise _diverged(title, step)
            if recipe.clamp:
                accelerator.clip_grad_value_(objective.parameters(), recipe.clamp)
            stepper.step()
            stepper.zero_grad()
            if average:
                average.update_parameters(objective.network)
            last = step + 1 == len(steps)
            if accelerator.is_main_process and (last or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS):
                if not all(value.isfinite().all() for value in state.state_dict().values()):
                    raise _diverged(title, step)
                save_checkpoint(checkpoint, state, None if last else optimiser, losses)
                saved = time.monotonic()
            advance(1)
    accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    accelerator.free_memory()
    if average:
        objective.network.load_state_dict(average.module.state_dict())
    objective.eval()
    return losses


def _diverged(title: str, step: int) -> ResightError:
    return ResightError(
        f"{title} stopped at step {step + 1}: the loss or the weights are no longer finite. "
        "The last good checkpoint is untouched. Try a lower 'rate'."
    )
