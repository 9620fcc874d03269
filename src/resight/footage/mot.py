"""MOTChallenge text: frame, id, left, top, width, height, and more. Frames and pixels count from 1."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from resight.errors import ResightError
from resight.footage.boxes import Boxes, every_frame

MAX_BYTES = 1_000_000_000
NO_ID = -1
CORNER_NAMES = re.compile(r"\b(x2|y2|x_?max|y_?max|right|bottom|[cx]_?(x|c|cent(er|re)))\b", re.IGNORECASE)


def read_mot(path: Path) -> Boxes:
    """(N, 7) rows of frame (from 0), id, left, top, right, bottom and score, ordered by frame."""
    if path.stat().st_size > MAX_BYTES:
        raise ResightError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB for a box file.")
    try:
        with path.open(encoding="utf-8-sig") as lines:
            rows = np.asarray(np.fromiter(_rows(lines, path), np.dtype((float, 7))), float)
    except UnicodeDecodeError:
        raise ResightError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    tracked = rows[rows[:, 1] != NO_ID, :2]
    if 0 < len(tracked) < len(rows):
        raise ResightError(f"{path} mixes tracks with bare detections (id -1). Give one kind.")
    pairs, counts = np.unique(tracked, axis=0, return_counts=True)
    if (counts > 1).any():
        frame, track = pairs[counts.argmax()]
        raise ResightError(f"{path} has id {track:.0f} twice in frame {frame + 1:.0f}. Bare detections have the id -1.")
    return rows


def _rows(lines: Iterable[str], path: Path) -> Iterator[tuple[float, ...]]:
    started = False
    for number, line in enumerate(lines, 1):
        cells = _cells(line)
        if not cells or cells[0].startswith("#"):
            continue
        if not started and not re.match(r"[-+.\d]+(e[-+]?\d+)?$", cells[0], re.IGNORECASE):
            _check_header(cells, path)
            continue
        started = True
        try:
            frame, track, left, top, width, height, *rest = values = [float(cell) for cell in cells]
        except ValueError:
            raise ResightError(
                f"{path}, line {number}: expected frame, id, left, top, width, height as numbers."
            ) from None
        if not np.isfinite(sum(values)) or len(values) > 10 or frame < 1 or frame % 1 or track % 1:
            raise ResightError(f"{path}, line {number}: a row has up to 10 numbers, with whole ids and frames from 1.")
        score = rest[0] if rest and 0 <= rest[0] <= 1 else 1
        # From MOT16 on, ground truth has nine columns: a flag that is 0 for rows to ignore, a class, visibility.
        ignored = len(rest) == 3 and (rest[0] == 0 or rest[1] not in (1, -1))
        if not ignored:
            yield frame - 1, track, left - 1, top - 1, left - 1 + width, top - 1 + height, score
    if not started and path.stat().st_size > 200:
        raise ResightError(f"{path} holds no rows of frame, id, left, top, width, height.")


def _cells(line: str) -> list[str]:
    line = line.replace('"', "").strip(" \t\r\n,;")
    if ";" in line or ("\t" in line and ",\t" not in line):  # a comma can then only be a decimal one
        return [cell.strip().replace(",", ".") for cell in re.split("[;\t]", line)]
    return [cell.strip() for cell in line.split(",")] if "," in line else line.split()


def _check_header(cells: list[str], path: Path) -> None:
    if len(cells) >= 6 and (CORNER_NAMES.search(" ".join(cells[:6])) or "frame" in " ".join(cells[1:6]).lower()):
        raise ResightError(f"{path} has the columns {', '.join(cells[:6])}, not frame, id, left, top, width, height.")


def mot_lines(tracks: Iterable[tuple[int, Boxes]]) -> str:
    """MOT15 text, with a row for every frame of each (id, key rows)."""
    rows = sorted((int(row[0]), track, *row[2:]) for track, keys in tracks for row in every_frame(keys).tolist())
    return "".join(
        f"{frame + 1},{track},{left + 1:.2f},{top + 1:.2f},{right - left:.2f},{bottom - top:.2f},1,-1,-1,-1\n"
        for frame, track, left, top, right, bottom in rows
    )
