"""The answer to "where did they go?"."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from resight.gallery.search import Hit
from resight.tracklet import Tracklet

COLUMNS = (
    "id",
    "camera",
    "source",
    "key",
    "start",
    "end",
    "started_at",
    "frames",
    "score",
    "match",
    "confirmed",
    "visit",
    "probability",
    "grade",
)


@dataclass(frozen=True)
class Sighting:
    """One visit: the tracklets of an unbroken passage through a camera, in time order."""

    tracklets: list[Tracklet]

    @property
    def first(self) -> Tracklet:
        return self.tracklets[0]

    @property
    def begins(self) -> float:
        return _begins(self.first)

    @property
    def ends(self) -> float:
        return max(t.ended_at.timestamp() if t.ended_at else t.end or _begins(t) for t in self.tracklets)

    @property
    def seconds(self) -> float:
        return self.ends - self.begins


def sightings(tracklets: Iterable[Tracklet]) -> list[Sighting]:
    """In time order. Those of unknown wall-clock time come last, ordered within each source."""
    visits: dict[int, list[Tracklet]] = {}
    for t in sorted(
        tracklets, key=lambda t: (t.started_at is None, "" if t.started_at else t.source or "", _begins(t), t.id)
    ):
        visits.setdefault(t.visit, []).append(t)
    return [Sighting(own) for own in visits.values()]


def as_csv(hits: Sequence[Hit]) -> str:
    return csv_table(COLUMNS, (hit.to_json() for hit in hits))


def csv_table(columns: Sequence[str], rows: Iterable[dict[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for fields in rows:
        writer.writerow(_inert(fields[column]) for column in columns)
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def _begins(tracklet: Tracklet) -> float:
    return tracklet.started_at.timestamp() if tracklet.started_at else tracklet.start or 0
