"""A study's results: a Markdown table, the same as JSON, and two plots."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from resight.evaluation.metrics import Scores
from resight.files import write_text
from resight.reports.plots import cmc_figure, save

COLUMNS = {"rank1": "rank-1", "rank5": "rank-5", "rank10": "rank-10", "rank20": "rank-20", "map": "mAP"}


class Row(NamedTuple):
    name: str
    scores: list[Scores]  # one for each split
    published: Sequence[float]  # rank-1 and mAP, as far as the paper gives them

    def summary(self, column: str) -> tuple[float, float]:
        """The mean over splits, and the sample's standard deviation."""
        values = [scores.to_json()[column] for scores in self.scores]
        return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else 0


def write_study(folder: Path, study: str, method: str, rows: Sequence[Row]) -> str:
    """Returns the table."""
    table = f"{method}\n\n{_markdown(rows)}"
    write_text(folder / f"{study}.md", f"# {study}\n\n{table}\n")
    splits = {row.name: [scores.to_json() for scores in row.scores] for row in rows}
    write_text(folder / f"{study}.json", json.dumps({"method": method, "variants": splits}, indent=2) + "\n")
    curves = {row.name: [float(np.mean([s.rank(k) for s in row.scores])) for k in range(1, 21)] for row in rows}
    save(cmc_figure(curves), folder / f"{study}-cmc.png")
    save(_comparison(rows), folder / f"{study}.png")
    return table


def _markdown(rows: Sequence[Row]) -> str:
    cell = "{:.1f} ± {:.1f}" if len(rows[0].scores) > 1 else "{:.1f}"
    lines = [["Variant", *COLUMNS.values(), "Paper's rank-1 / mAP"], ["---"] * (len(COLUMNS) + 2)]
    for row in rows:
        published = " / ".join(f"{value:g}" for value in row.published) or "-"
        lines.append([row.name, *(cell.format(*row.summary(column)) for column in COLUMNS), published])
    width = None if any(row.published for row in rows) else -1
    return "\n".join(f"| {' | '.join(line[:width])} |" for line in lines)


def _comparison(rows: Sequence[Row]) -> Figure:
    figure = Figure(figsize=(8, 1.2 + 0.35 * len(rows)), layout="constrained")
    for axes, column in zip(figure.subplots(1, 2, sharey=True), ("rank1", "map"), strict=True):
        means, spreads = zip(*(row.summary(column) for row in rows), strict=True)
        axes.errorbar(means, [row.name for row in rows], xerr=spreads, fmt="o", capsize=3)
        axes.set(xlabel=f"{COLUMNS[column]} (%), mean and standard deviation", ylim=(len(rows) - 0.5, -0.5))
        axes.grid(alpha=0.3)
    return figure
