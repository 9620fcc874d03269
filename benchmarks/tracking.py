"""Tracking quality on PETS 2009 S2L1, scored by motmetrics: python benchmarks/tracking.py DATA"""

import sys
from collections import Counter
from pathlib import Path

import motmetrics
import numpy as np

import resight
from resight.footage.boxes import every_frame, iou
from resight.footage.mot import read_mot


def score(gallery: resight.Gallery, truth_file: Path) -> dict[str, float]:
    """IDF1, MOTA, and the share of matched boxes that lie on their track's main person, at IoU 0.5."""
    truth, tracklets = read_mot(truth_file), [t for t in gallery.tracklets() if not t.fixture]
    found = np.array([[row[0], t.id, *row[2:]] for t in tracklets for row in every_frame(gallery.store.boxes(t.id))])
    events = motmetrics.MOTAccumulator(auto_id=True)
    for frame in range(int(truth[-1, 0]) + 1):
        real, ours = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        overlap = iou(real[:, 2:6], ours[:, 2:6])
        events.update(real[:, 1].astype(int), ours[:, 1].astype(int), np.where(overlap >= 0.5, 1 - overlap, np.nan))
    figures = motmetrics.metrics.create().compute(events, metrics=["idf1", "mota"]).iloc[0]
    matched = events.mot_events.query("Type in ('MATCH', 'SWITCH')")
    on_main = sum(max(Counter(people).values()) for _, people in matched.groupby("HId")["OId"])
    percent = {"IDF1": figures["idf1"], "MOTA": figures["mota"], "purity": on_main / len(matched)}
    return {name: round(100 * float(value), 1) for name, value in percent.items()} | {"tracks": len(tracklets)}


if __name__ == "__main__":
    pets = Path(sys.argv[1], "pets2009")
    with resight.Gallery() as gallery:
        resight.index(gallery, [pets / "view1.avi"])
        print(score(gallery, pets / "gt.txt"))
