"""An evaluation's result, as JSON, as lines and as a page."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from resight.evaluation.metrics import RANKS, Scores
from resight.matching.trial import Trial
from resight.tracklet import Tracklet


class Failure(NamedTuple):
    query: Tracklet
    truth: Tracklet
    rank: int
    rivals: list[Tracklet]


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    split: int | str
    split_origin: str
    protocol: str
    model: str
    policy: str
    rerank: bool
    scores: Scores  # the standard figures
    calibrated: Scores  # with each camera's mean taken off, as in a gallery: not comparable with published figures
    trial: Trial | None  # of a gallery's decisions; None if too few people are in several cameras
    overlap: str | None  # says so, if the model trained on people who are scored
    failures: list[Failure]

    @property
    def heading(self) -> str:
        split = "all people" if self.split == "all" else f"split {self.split} ({self.split_origin})"
        reranked = ", re-ranked" if self.rerank else ""
        return (
            f"{self.dataset}, {split}, protocol {self.protocol}{reranked}; model {self.model}, "
            f"frame policy {self.policy}; {self.scores.queries} queries scored, {self.scores.skipped} skipped"
        )

    @property
    def table(self) -> list[list[str]]:
        rows = [["", *(f"rank-{k}" for k in RANKS), "mAP", "mINP"]]
        for label, scores in (("standard", self.scores), ("with camera calibration (non-standard)", self.calibrated)):
            rows.append([label, *(f"{value:.1f}" for value in (*map(scores.rank, RANKS), scores.map, scores.minp))])
        return rows

    @property
    def decisions(self) -> str:
        if self.trial is None:
            return "Found and false rates need two people or more who are each in several cameras."
        return (
            f"Searching by id with half of the people absent: {self.trial.found:.1f}% of the others are found, "
            f"and {self.trial.false:.1f}% of the absent get a false match."
        )

    def to_json(self) -> dict[str, Any]:
        facts = {
            name: getattr(self, name)
            for name in ("protocol", "dataset", "split", "model", "policy", "rerank", "overlap")
        }
        rates = {"found": self.trial and self.trial.found, "false": self.trial and self.trial.false}
        return facts | self.scores.to_json() | rates | {"calibrated": self.calibrated.to_json()}

    def to_html(self) -> str:
        from resight.reports.pages import data_uri, render, strip
        from resight.reports.plots import cmc_figure, png

        curves = {"standard": self.scores, "with camera calibration": self.calibrated}
        figure = cmc_figure({label: [scores.rank(k) for k in range(1, 21)] for label, scores in curves.items()})
        return render("evaluation.html", result=self, cmc=data_uri(png(figure), "png"), strip=strip)
