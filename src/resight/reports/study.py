"""A study's results: a Markdown table, the same as JSON, and two plots."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from resight.evaluation.bootstrap import Difference, paired_difference
from resight.evaluation.metrics import Scores
from resight.files import write_text
from resight.reports.plots import cmc_figure, save

COLUMNS = {"rank1": "rank-1", "rank5": "rank-5", "rank10": "rank-10", "rank20": "rank-20", "map": "mAP"}
INTERVALS = "A gain is over the row named beside it, with a 95% interval from a paired bootstrap over people."
DERIVED = "A star marks a figure that is derived from the paper's text, and not printed in it."


class Row(NamedTuple):
    name: str
    control: str | None  # the row that it is compared with
    published: str | None  # the paper's figures in the order of COLUMNS, such as "62*/-/-/-/-"
    scores: list[Scores]  # one for each split
    people: list[str]  # whom each scored query asks for, split after split

    def summary(self, column: str) -> tuple[float, float]:
        """The mean over splits, and the sample's standard deviation."""
        values = [scores.to_json()[column] for scores in self.scores]
        return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else 0

    def gains_over(self, control: Row) -> dict[str, Difference]:
        """A person who is scored in several splits is still one draw."""
        rank1 = [np.concatenate([scores.found_by(1) for scores in row.scores]) for row in (self, control)]
        precisions = [np.concatenate([scores.precisions for scores in row.scores]) for row in (self, control)]
        figures = {"rank1": rank1, "map": precisions}
        return {column: paired_difference(own, other, self.people) for column, (own, other) in figures.items()}


def write_study(folder: Path, study: str, method: str, rows: Sequence[Row]) -> str:
    """Returns the table."""
    named = {row.name: row for row in rows}
    gains = {row.name: row.gains_over(named[row.control]) for row in rows if row.control}
    notes = [INTERVALS] if gains else []
    if any("*" in (row.published or "") for row in rows):
        notes.append(DERIVED)
    table = f"{' '.join([method, *notes])}\n\n{_markdown(rows, gains)}"
    write_text(folder / f"{study}.md", f"# {study}\n\n{table}\n")
    record = {
        "method": method,
        "variants": {row.name: [scores.to_json() for scores in row.scores] for row in rows},
        "gains": {
            name: {"over": named[name].control} | {column: gain._asdict() for column, gain in found.items()}
            for name, found in gains.items()
        },
    }
    write_text(folder / f"{study}.json", json.dumps(record, indent=2) + "\n")
    curves = {row.name: [float(np.mean([s.rank(k) for s in row.scores])) for k in range(1, 21)] for row in rows}
    save(cmc_figure(curves), folder / f"{study}-cmc.png")
    save(_comparison(rows), folder / f"{study}.png")
    return table


def _markdown(rows: Sequence[Row], gains: dict[str, dict[str, Difference]]) -> str:
    """A column with nothing in it is left out."""
    cell = "{:.1f} ± {:.1f}" if len(rows[0].scores) > 1 else "{:.1f}"
    columns: dict[str, list[str | None]] = {"Variant": [row.name for row in rows]}
    columns |= {title: [cell.format(*row.summary(column)) for row in rows] for column, title in COLUMNS.items()}
    for column in ("rank1", "map"):
        columns[f"Gain in {COLUMNS[column]}"] = [row.control and str(gains[row.name][column]) for row in rows]
    columns["Over"] = [row.control for row in rows]
    columns["Paper's rank-1/5/10/20/mAP"] = [row.published for row in rows]
    filled = [[title, "---", *(text or "-" for text in cells)] for title, cells in columns.items() if any(cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*filled, strict=True))


def _comparison(rows: Sequence[Row]) -> Figure:
    figure = Figure(figsize=(8, 1.2 + 0.35 * len(rows)), layout="constrained")
    over_splits = ", mean and standard deviation" if len(rows[0].scores) > 1 else ""
    for axes, column in zip(figure.subplots(1, 2, sharey=True), ("rank1", "map"), strict=True):
        means, spreads = zip(*(row.summary(column) for row in rows), strict=True)
        axes.errorbar(means, [row.name for row in rows], xerr=spreads, fmt="o", capsize=3)
        axes.set(xlabel=f"{COLUMNS[column]} (%){over_splits}", ylim=(len(rows) - 0.5, -0.5))
        axes.grid(alpha=0.3)
    return figure
