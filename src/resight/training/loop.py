"""The one training loop, for any number of processes."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from resight.errors import ResightError
from resight.progress import log, progress
from resight.training.checkpoint import load_checkpoint, save_checkpoint, seconds_between
from resight.training.devices import deterministic, mixed_precision, training_device
from resight.training.recipe import Optimisation
from resight.training.sampler import Indices
from resight.training.schedule import build_optimiser, learning_rate

Loader = Callable[[Indices, np.random.Generator], Any]
UNREAD = 20  # steps: to read a loss is to wait for the GPU, which then waits for the next step


class Objective(Protocol):
    """A torch module that holds a network and whatever else its loss learns."""

    @property
    def network(self) -> nn.Module: ...

    @property
    def recipe(self) -> Optimisation: ...

    def epoch(self, rng: np.random.Generator) -> list[Indices]:
        """What makes each batch."""

    def forward(self, batch: Any, rng: np.random.Generator) -> Tensor:
        """The loss."""


class Step(NamedTuple):
    epoch: int
    within: float  # the share of the epoch that is done
    batch: Indices


def start_accelerator(device: str = "auto") -> Accelerator:
    chosen = training_device(device)
    accelerator = Accelerator(
        cpu=chosen == "cpu",  # else several processes on a CPU would not find each other
        mixed_precision=mixed_precision(chosen),
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
    )
    if accelerator.device.type != chosen:
        raise ResightError(f"accelerate has tied this process to '{accelerator.device}', so it cannot use '{chosen}'.")
    return accelerator


def fit(
    objective: Objective, checkpoint: Path, title: str, accelerator: Accelerator, load: Loader = lambda batch, _: batch
) -> list[float]:
    """Train in place, or go on from `checkpoint`, and return each step's loss.

    Every random draw follows from the seed and the step's number, so a resumed run ends as an unbroken one does.
    `load` turns the next batch into the objective's input, on another thread, during the backward pass. So it may
    read what `forward` writes, but neither the weights nor torch's random state.
    """
    assert isinstance(objective, nn.Module)
    recipe = objective.recipe
    objective.to(accelerator.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    state = nn.ModuleDict({"objective": objective})
    average = None
    if recipe.average:
        update = get_ema_multi_avg_fn(recipe.average)
        state["average"] = average = AveragedModel(objective.network, multi_avg_fn=update, use_buffers=True)
    optimiser = build_optimiser(objective, recipe)
    losses = load_checkpoint(checkpoint, state, optimiser) if checkpoint.exists() else []
    steps = _steps(objective)
    if 0 < len(losses) < len(steps):
        log.info("%s: resuming at step %d of %d.", title, len(losses), len(steps))

    def prepared(step: int) -> tuple[int, Any, np.random.Generator]:
        rng = np.random.default_rng([recipe.seed, 1, step])
        return int(rng.integers(2**62)), load(steps[step].batch, rng), rng

    model, stepper = accelerator.prepare(objective, optimiser)
    saved, unread = time.monotonic(), list[Tensor]()
    ahead: Future[tuple[int, Any, np.random.Generator]] | None = None
    with (
        deterministic(accelerator.device),
        ThreadPoolExecutor(1) as loader,
        progress(title, len(steps), len(losses)) as advance,
    ):
        for step in range(len(losses), len(steps)):
            seed, batch, rng = ahead.result() if ahead else prepared(step)
            torch.manual_seed(seed + accelerator.process_index)
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(recipe, steps[step].epoch, steps[step].within) * group["share"]
            loss, last = model(batch, rng), step + 1 == len(steps)
            ahead = None if last else loader.submit(prepared, step + 1)
            accelerator.backward(loss)
            unread.append(accelerator.reduce(loss.detach(), "mean"))
            if recipe.clamp:
                accelerator.clip_grad_value_(objective.parameters(), recipe.clamp)
            stepper.step()
            stepper.zero_grad()
            if average:
                average.update_parameters(objective.network)
            advance(1)
            if not (last or accelerator.device.type == "cpu" or len(unread) == UNREAD):
                continue
            for value in torch.stack(unread).tolist():
                if not math.isfinite(value):
                    raise _diverged(title, len(losses))
                losses.append(value)
            unread.clear()
            if accelerator.is_main_process and (last or time.monotonic() - saved > seconds_between(checkpoint)):
                if not all(value.isfinite().all() for value in state.state_dict().values()):
                    raise _diverged(title, step)
                save_checkpoint(checkpoint, state, None if last else optimiser, losses)
                saved = time.monotonic()
    accelerator.wait_for_everyone()  # the next stage or variant may read this checkpoint
    accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    accelerator.free_memory()
    if average:
        objective.network.load_state_dict(average.module.state_dict())
    objective.eval()
    return losses


def _steps(objective: Objective) -> list[Step]:
    recipe = objective.recipe
    epochs = [objective.epoch(np.random.default_rng([recipe.seed, 0, epoch])) for epoch in range(recipe.epochs)]
    return [Step(n, i / len(batches), batch) for n, batches in enumerate(epochs) for i, batch in enumerate(batches)]


def _diverged(title: str, step: int) -> ResightError:
    return ResightError(
        f"{title} stopped at step {step + 1}: the loss or the weights are no longer finite. "
        "The last good checkpoint is untouched. Try a lower 'rate'."
    )
