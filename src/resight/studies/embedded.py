"""A protocol's tracklets as descriptors, and their scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from resight.datasets import Dataset, Protocol
from resight.datasets.records import people_of
from resight.embedding.embedder import Embedder
from resight.embedding.points import OperatingPoints
from resight.errors import ResightError
from resight.evaluation.metrics import Scores, match_ranks
from resight.evaluation.scoring import distance_rows
from resight.matching.calibration import calibrated
from resight.matching.trial import Trial, trial
from resight.progress import log, progress
from resight.reports.evaluation import Failure
from resight.runtime import device_name
from resight.tracklet import Tracklet
from resight.vectors import Vectors, unit

WORST_SHOWN, RIVALS_SHOWN = 10, 3


@dataclass(frozen=True)
class Embedded:
    """A protocol's tracklets as (N, V, D) views."""

    protocol: Protocol
    queries: Vectors
    gallery: Vectors

    def rounds(self) -> Iterator[tuple[list[int], list[int]]]:
        """Which queries are ranked against which of the gallery."""
        asked, held = self.protocol.queries, self.protocol.gallery
        if self.protocol.rule != "camera-pairs":
            yield list(range(len(asked))), list(range(len(held)))
            return
        for first, second in permutations(sorted({t.camera for t in held}), 2):
            yield (
                [i for i, t in enumerate(asked) if t.camera == first],
                [i for i, t in enumerate(held) if t.camera == second],
            )

    def scores(self, rerank: bool = False) -> Scores:
        ranks = []
        for asked, held in self.rounds():
            rows = distance_rows(self.queries[asked], self.gallery[held], rerank)
            people = (
                [self.protocol.queries[i].person or "" for i in asked],
                [self.protocol.gallery[i].person or "" for i in held],
            )
            ranks += match_ranks(
                rows, *people, self._places(self.protocol.queries, asked), self._places(self.protocol.gallery, held)
            )
        return Scores(ranks, self.protocol.trapezoid)

    def people(self, scores: Scores) -> list[str]:
        """Whom each scored query asks for."""
        queries = [self.protocol.queries[i] for asked, _ in self.rounds() for i in asked]
        return [str(query.person) for query, ranks in zip(queries, scores.ranks, strict=True) if len(ranks)]

    def failures(self, scores: Scores) -> list[Failure]:
        """The queries whose first true match came latest, with who came before it."""
        cases = [(query, held) for asked, held in self.rounds() for query in asked]
        missed = sorted((-ranks[0], n) for n, ranks in enumerate(scores.ranks) if len(ranks) and ranks[0] > 1)
        failures = []
        for rank, n in missed[:WORST_SHOWN]:
            (i, held), tracklets = cases[n], self.protocol.gallery
            query, [row] = self.protocol.queries[i], distance_rows(self.queries[i : i + 1], self.gallery[held])
            ranked = [tracklets[held[j]] for j in np.argsort(row, kind="stable")]
            elsewhere = self.protocol.rule == "leave-one-out"
            truth = next(
                t for t in ranked if t.person == query.person and t != query and (elsewhere or t.camera != query.camera)
            )
            failures.append(
                Failure(query, truth, int(-rank), [t for t in ranked if t.person != query.person][:RIVALS_SHOWN])
            )
        return failures

    def calibrated(self, same_person: float) -> Embedded:
        """As a gallery of all the protocol's tracklets would have them."""
        every, raw = self._each_once()
        found = dict(zip(every, calibrated(raw, [t.camera for t in every], same_person)[:, None], strict=True))
        return Embedded(
            self.protocol,
            *(np.array([found[t] for t in side]) for side in (self.protocol.queries, self.protocol.gallery)),
        )

    def trial(self, points: OperatingPoints) -> Trial | None:
        every, raw = self._each_once()
        asked = {t.person for t in self.protocol.queries}  # a distractor's label is no one person's
        named = [n for n, t in enumerate(every) if t.person in asked]
        return trial(raw[named], [every[n].person for n in named], [every[n].camera for n in named], points)

    def _each_once(self) -> tuple[list[Tracklet], Vectors]:
        vectors = dict(zip(self.protocol.queries + self.protocol.gallery, [*self.queries, *self.gallery], strict=True))
        return list(vectors), unit(np.array([views.mean(0) for views in vectors.values()]))

    def _places(self, tracklets: list[Tracklet], chosen: list[int]) -> list[Any]:
        """A true match in the query's own place does not count."""
        return chosen if self.protocol.rule == "leave-one-out" else [tracklets[i].camera for i in chosen]


def check_scorable(data: Dataset) -> None:
    """With nobody to be mistaken for, any model would score 100."""
    if len(people := people_of(data.protocol()[1].gallery)) == 1:
        raise ResightError(f"Scoring needs 2 people or more, and {data.root} has only '{people[0]}' to score.")


def embed_protocol(model: Embedder, protocol: Protocol) -> Embedded:
    """Each tracklet once. Under `consecutive`, a long one shows its first frames as a query, else its last."""
    ordered = model.config.reads_motion
    keys = [(t, False) for t in protocol.queries] + [
        (t, ordered and t.frames > model.config.frames_kept) for t in protocol.gallery
    ]
    unique, found = dict.fromkeys(keys), {}
    log.info("Embedding %d tracklets on %s.", len(unique), device_name(model.device))
    with progress("Embedding", len(unique)) as advance:
        for from_end in (False, True):
            tracklets = [t for t, end in unique if end == from_end]
            for t, views in zip(tracklets, model.views([t.images for t in tracklets], from_end), strict=True):
                found[t, from_end] = views
                advance(1)
    views = np.array([found[key] for key in keys])
    return Embedded(protocol, views[: len(protocol.queries)], views[len(protocol.queries) :])
