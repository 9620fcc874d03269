"""Which tracklets a search or a list covers."""

import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.errors import ResightError
from resight.gallery.cameras import Camera, Cameras
from resight.gallery.database import as_json
from resight.gallery.places import Places
from resight.gallery.store import Store
from resight.gallery.tracklets import Rows
from resight.times import as_moment

EVER = 1e12  # seconds, beyond any date


class Window(NamedTuple):
    after: float
    before: float


@dataclass(frozen=True)
class Filter:
    """Tracklets from any of `cameras` that pass `area`, and are on screen at some time between `after` and `before`.

    A time that states no zone is read in each camera's own, which is the one that its times are shown in.
    """

    cameras: Sequence[str] = ()
    after: datetime | str | None = None
    before: datetime | str | None = None
    area: str | None = None
    _windows: dict[str, Window] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self.window(UTC, check=False)

    @property
    def timed(self) -> bool:
        return self.after is not None or self.before is not None

    @property
    def narrows(self) -> bool:
        return bool(self.cameras or self.timed or self.area)

    def window(self, zone: tzinfo, check: bool = True) -> Window:
        """In Unix seconds. It is worked out once, so that '2h' is one moment for a whole search."""
        if str(zone) not in self._windows:
            after, before = as_moment(self.after, zone), as_moment(self.before, zone)
            self._windows[str(zone)] = Window(
                after.timestamp() if after else -EVER, before.timestamp() if before else EVER
            )
        window = self._windows[str(zone)]
        if check and window.after > window.before:
            raise ResightError(f"Nothing can be both after {self.after} and before {self.before}.")
        return window

    def to_json(self) -> dict[str, Any]:
        return {"cameras": list(self.cameras), "after": self.after, "before": self.before, "area": self.area}


def chosen_cameras(store: Store, where: Filter) -> list[Camera]:
    cameras = Cameras(store)
    return list({c.id: c for c in map(cameras.named, where.cameras)}.values()) or cameras.all()


def as_sql(store: Store, where: Filter) -> str:
    """A condition on the tracklets `t`."""
    columns = map(_Sql, ("t.id", "t.camera_id", "t.started_at", "t.ended_at"))
    return str(_passing(store, where, _Sql("1"), _Sql.among, *columns))


def as_mask(store: Store, where: Filter, rows: Rows) -> NDArray[np.bool_]:
    """Which of the rows pass."""

    def among(column: NDArray[Any], values: list[int]) -> NDArray[np.bool_]:
        return np.isin(column, np.array(values, column.dtype), kind="sort")  # which, for a few, just compares

    everyone = np.ones(len(rows.ids), bool)
    return np.asarray(_passing(store, where, everyone, among, rows.ids, rows.cameras, rows.begins, rows.ends))


def _passing(store: Store, where: Filter, passing: Any, among: Callable[[Any, list[int]], Any], *columns: Any) -> Any:
    """The one statement of the filter, over arrays or over SQL's columns."""
    ids, cameras, begins, ends = columns
    chosen = chosen_cameras(store, where) if where.narrows else []
    if where.cameras:
        passing &= among(cameras, [camera.id for camera in chosen])
    if where.area:
        passing &= among(ids, Places(store).passers_by(where.area, [camera.id for camera in chosen]))
    if where.timed and chosen:
        lanes = defaultdict(list)
        for camera in chosen:
            lanes[where.window(camera.zone)].append(camera.id)
        during = [(ends >= window.after) & (begins <= window.before) for window in lanes]
        if len(lanes) > 1:
            during = [within & among(cameras, own) for within, own in zip(during, lanes.values(), strict=True)]
        passing &= reduce(operator.or_, during)
    return passing


@dataclass(frozen=True)
class _Sql:
    """An expression that combines as an array does. Only numbers ever enter it."""

    text: str

    def __str__(self) -> str:
        return self.text

    def __ge__(self, number: float) -> _Sql:
        return _Sql(f"{self} >= {float(number)!r}")

    def __le__(self, number: float) -> _Sql:
        return _Sql(f"{self} <= {float(number)!r}")

    def __and__(self, other: _Sql) -> _Sql:
        return _Sql(f"{self} AND {other}")

    def __or__(self, other: _Sql) -> _Sql:
        return _Sql(f"({self} OR {other})")

    def among(self, values: list[int]) -> _Sql:
        return _Sql(f"{self} IN (SELECT value FROM json_each('{as_json(values)}'))")
