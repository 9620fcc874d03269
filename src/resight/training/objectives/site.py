"""Learning a site from its unlabelled visits: guess who is who, train on the surest guesses, and guess again."""

import time
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from resight.embedding.policy import evenly
from resight.matching.guessing import Known, guess_people
from resight.models.fcfnet.network import FCFNet
from resight.models.network import Model, OnPixels
from resight.runtime import Array
from resight.training.augment import augment
from resight.training.cache import TrainingSet
from resight.training.losses import camera_contrastive_loss
from resight.training.objectives.base import IdentityObjective
from resight.training.recipe import Recipe
from resight.training.sampler import Indices, random_frames

FIRST_SHARE, LAST_SHARE = 0.3, 0.9  # of the mutual best matches that are believed, in the first round and the last
LOOKED_AT = 4  # crops of each visit, when guessing
BATCH = 64  # crops
CHANCE = 0.1  # added at random to cosines, so that no two batches of look-alikes are the same


class SiteBatch(NamedTuple):
    crops: Array  # (B, 1, H, W, 3)
    people: Indices
    cameras: Indices


class SiteObjective(IdentityObjective):
    """An epoch is a round: a guess, then `steps` batches. Each batch comes from two cameras."""

    network: FCFNet
    guesses: Tensor
    cosines: Tensor
    doubtful: Tensor
    done: Tensor

    def __init__(self, network: FCFNet, recipe: Recipe, data: TrainingSet, known: Known) -> None:
        super().__init__(network, recipe, data)
        self.known, self.steps = known, 1
        self.register_buffer("guesses", torch.tensor(known.people))
        self.register_buffer("cosines", torch.zeros(known.apart.shape))
        self.register_buffer("doubtful", torch.zeros(known.apart.shape, dtype=torch.bool))
        self.register_buffer("done", torch.tensor(0))

    def epoch(self, rng: np.random.Generator) -> list[Indices]:
        return [np.array([step]) for step in range(self.steps)]

    def load(self, batch: Indices, rng: np.random.Generator) -> SiteBatch:  # type: ignore[override]
        people, cameras, seed = self.guesses.cpu().numpy(), self.known.cameras, int(rng.integers(len(self.guesses)))
        elsewhere = cameras != cameras[seed]
        linked = elsewhere & np.isin(people, people[~elsewhere])
        pair = cameras[[seed, int(rng.choice(np.flatnonzero(linked if linked.any() else elsewhere)))]]
        alike = self.cosines[seed].cpu().numpy() * (rng.random() < self.recipe.look_alikes)
        order = np.argsort(-alike - CHANCE * rng.random(len(alike)))
        rows, visits, doubtful = list[int](), list[int](), self.doubtful.cpu().numpy()
        for person in dict.fromkeys(people[order[np.isin(cameras[order], pair)]].tolist()):
            for own in (np.flatnonzero((people == person) & (cameras == camera)) for camera in pair):
                if len(own) and len(rows) < BATCH and not doubtful[own][:, np.isin(people, people[visits])].any():
                    crops = np.concatenate([self.data.rows[visit] for visit in own])
                    rows += random_frames(crops, self.recipe.frames, rng).tolist()
                    visits += [int(own[0])] * self.recipe.frames
        return SiteBatch(self.data.pixels[rows][:, None], people[visits], cameras[visits])

    def forward(self, batch: SiteBatch, rng: np.random.Generator) -> Tensor:
        rounds, step = divmod(int(self.done), self.steps)
        if not step:
            self._guess(float(np.interp(rounds, [0, self.recipe.epochs - 1], [FIRST_SHARE, LAST_SHARE])))
        self.done += 1
        return self._loss(batch)

    def steps_within(self, seconds: float) -> int:
        """How many steps a round may have, by timing one. The first pass only warms up."""
        rng = np.random.default_rng(0)
        batch = self.load(np.empty(0, np.intp), rng)
        for _ in range(2):
            began = time.perf_counter()
            loss = self._loss(batch)
            forward = time.perf_counter() - began
            loss.backward()
            loss.item()  # waits for a GPU
            whole = time.perf_counter() - began
        self.zero_grad()
        guessing = forward * LOOKED_AT * len(self.guesses) / len(batch.crops)
        return max(1, int((seconds / self.recipe.epochs - guessing) / whole))

    def _loss(self, batch: SiteBatch) -> Tensor:
        frames = augment(batch.crops, self.recipe.augment, self.network.mean).frames
        vectors = self.network.describe(self.network.encode(frames)[:, None])
        people, cameras = (torch.from_numpy(labels).to(self.device) for labels in (batch.people, batch.cameras))
        return camera_contrastive_loss(vectors, people, cameras, self.recipe.temperature)

    @torch.no_grad()
    def _guess(self, share: float) -> None:
        encode = OnPixels(Model(self.network.eval()), "frames")
        rows = np.array([np.sort(np.resize(evenly(list(own), LOOKED_AT), LOOKED_AT)) for own in self.data.rows])
        parts = []
        for some in np.array_split(rows, -(-rows.size // BATCH)):
            features = encode(torch.from_numpy(self.data.pixels[some.ravel()]).to(self.device))
            parts.append(self.network.describe(features.unflatten(0, (-1, LOOKED_AT // 2))).float().cpu().numpy())
        self.network.train()
        halves = np.concatenate(parts).reshape(len(rows), 2, -1)
        guess = guess_people(halves, self.known, share)
        for buffer, values in zip((self.guesses, self.cosines, self.doubtful), guess, strict=True):
            buffer.copy_(torch.from_numpy(values))
