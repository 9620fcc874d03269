"""Dates and times as names spell them. No digit is read twice, and nothing ambiguous is chosen."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from resight.times import as_zone

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
_YEAR = r"(?P<Y>1970|20\d\d)"
_THEN_A_TIME = r"(?=(?:\d\d|\d{4}|\d{6}|\d{9}|\d{12})?(?!\d))"
DATES = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"(?<!\d){_YEAR}_?(?P<m>[01]\d)(?P<d>[0-3]\d){_THEN_A_TIME}",
        rf"(?<!\d){_YEAR}[-_. Y年](?:(?P<m>\d\d?)|(?P<b>{MONTH}))[-_. M月](?P<d>\d\d?)(?:日|D(?=\d)|(?!\d))",
        rf"(?<!\d)(?P<first>\d\d?)(?P<gap>[-_. ])(?P<second>\d\d?)(?P=gap){_YEAR}(?!\d)",
        rf"(?<!\d)(?P<first>\d\d)(?P<second>\d\d){_YEAR}{_THEN_A_TIME}",
        rf"(?<!\d)(?P<d>\d\d?)[-_. ]?(?P<b>{MONTH})[-_. ]?{_YEAR}(?!\d)",
        rf"(?<![a-z])(?P<b>{MONTH})[-_. ](?P<d>\d\d?),?[-_. ]{_YEAR}(?!\d)",
    )
]
_HALF = r"(?:[-_ \u202f]?(?P<p>[ap]\.?m\.?)(?![a-z]))?"
# A minus sign often leads to the end's time or a counter. It is an offset only if some zone has it.
_WEST = r"-(?:0[1-9]|1[0-2])(?:[:_]?[03]0|(?<=:\d\d-\d\d))(?![_:.]\d)"
_OFFSET = rf"(?:[_ ]?(?:UTC|GMT)| )?(?:\+[01]\d(?:[-_.:]?[034][05])?|{_WEST})|[_ ]?(?:UTC|GMT)[+-]\d\d?"
_NO_END = r"(?:(?!-\d)|(?<=T\d\d:\d\d)|(?<=[.:]\d\d)(?=-\d{4}))"  # without seconds, 0900-1000 is an hour
_ZONE_NAMES = r"(?-i:[ECMP][SD]T|[CE]ES?T|[BIJ]ST|A[ECW][SD]T|NZ[SD]T)"
_ZONE = rf"(?:(?P<z>{_OFFSET}|Z|[-_ ]?(?:UTC|GMT))(?![a-z\d])|[-_ ](?P<Z>{_ZONE_NAMES})(?![a-z]))?"
_SECONDS = r"(?P<S>[0-5]\d)(?:s|[.,]\d{1,6}|\d{3}|\d{6})?(?!\d)"
_CLOCKS = (
    rf"(?P<H>[012]?\d)(?P<mark>[-_.: ])(?P<M>[0-5]\d)(?P=mark){_SECONDS}{_HALF}{_ZONE}",
    rf"(?P<H>[012]\d)h?(?P<M>[0-5]\d)m?{_SECONDS}{_HALF}{_ZONE}",
    rf"(?P<H>[012]\d|\d(?=[.:h]))[-_.:h]?(?P<M>[0-5]\d)m?(?!\d){_HALF}(?:{_NO_END}{_ZONE})?",
    rf"(?P<H>[012]\d|\d(?= ?[ap]m))h?{_HALF}$",
)
AFTER_A_DATE = [re.compile(rf"(?:[-_ .,T@]{{0,3}}| at ){clock}", re.IGNORECASE) for clock in _CLOCKS]
ALONE = [re.compile(rf"(?<![^\W_]){clock}", re.IGNORECASE) for clock in _CLOCKS]
UNIX_TIME = re.compile(r"(?<![\dA-Z])(?P<s>1[3-9]\d{8})(?:\d{3}|\d{6}|\.\d{1,6})?(?![\dA-Za-z])")
# With two digits for the year, any of the three numbers could be the day.
SHORT_DATE = re.compile(r"(?<!\d)(?:\d\d?([-_.])\d\d?\1\d\d(?:[-_ .,T]+\d[-_.:\d]*)?|\d{6}[-_T]\d{4,6})(?!\d)")


class Stamp(NamedTuple):
    """What a path says of its time."""

    days: tuple[date, ...] = ()  # two, month first and day first, where it could be either
    clock: time | None = None  # with a zone if the path states an offset
    zone_name: str | None = None  # such as CET
    day_first: bool | None = None  # known where the year comes last, and only one order is a date
    is_end: bool = False
    summer: bool | None = None  # known where the recorder marks summer time

    @property
    def moment(self) -> datetime | None:
        return datetime.combine(self.days[0], self.clock) if len(self.days) == 1 and self.clock else None


class Spelled(NamedTuple):
    """A stamp, and where it stands in a name."""

    stamp: Stamp
    matches: tuple[re.Match[str], ...]

    @property
    def span(self) -> tuple[int, int]:
        return self.matches[0].start(), self.matches[-1].end()

    @property
    def has_seconds(self) -> bool:
        return "S" in self.matches[-1].groupdict()

    @property
    def pattern(self) -> str:
        """The same text with fields for its numbers, and the day first where that is open."""
        text, (start, end), pieces = self.matches[0].string, self.span, []
        for match in self.matches:
            for name in sorted(filter(match.group, match.groupdict()), key=match.start):
                if name not in ("gap", "mark", "Z"):
                    pieces += [text[start : match.start(name)], "%", {"first": "d", "second": "m"}.get(name, name)]
                    start = match.end(name)
        return "".join(pieces) + text[start:end]


def stamp_of(*matches: re.Match[str]) -> Stamp:
    """From groups that are named like strftime's fields."""
    field = {name: value for match in matches for name, value in match.groupdict().items() if value}
    days, clock = _days(field), _clock(field)
    if "s" in field:
        exact = datetime.fromtimestamp(int(field["s"]), UTC)
        wall = datetime.combine(days[0], clock, UTC) if days and clock else exact
        if is_zone_apart(wall - exact):  # else the number is something other than this time
            return Stamp((exact.date(),), exact.timetz())
    day_first = int(field["first"]) > 12 if "first" in field and field["first"] != field["second"] else None
    return Stamp(days, clock, field.get("Z"), day_first if len(days) == 1 else None)


def is_zone_apart(difference: timedelta) -> bool:
    """Whether two clocks differ by what two zones can, give or take a minute."""
    return abs(difference) < timedelta(hours=15) and (difference.total_seconds() + 60) % 900 <= 120


def _days(field: dict[str, str]) -> tuple[date, ...]:
    days: dict[date, None] = {}
    with suppress(KeyError):
        year = int(field.get("Y") or "20" + field["y"])
        if "first" in field:
            orders = [(int(field["first"]), int(field["second"])), (int(field["second"]), int(field["first"]))]
        else:
            named = [name[:3] for name in MONTHS].index(field["b"][:3].lower()) + 1 if "b" in field else None
            orders = [(named or int(field["m"]), int(field["d"]))]
        for month, day in orders:
            with suppress(ValueError):
                days[date(year, month, day)] = None
    return tuple(days)


def _clock(field: dict[str, str]) -> time | None:
    try:
        hour = int(field.get("I") or field["H"])
        if "p" in field and hour <= 12:
            hour = hour % 12 + (12 if field["p"][0] in "pP" else 0)
        stated = re.sub(r"^[-_ ]?(?:UTC|GMT)|^[Z ]|(?<=\d)[-_.]", "", field.get("z", "").upper())
        zone = as_zone(stated or "+0") if "z" in field else None
        return time(hour, int(field.get("M", 0)), int(field.get("S", 0)), tzinfo=zone)
    except KeyError, ValueError:
        return None


def find_stamp(name: str) -> Spelled | None:
    """The first date with a time in a name, or else a Unix time, or else the first date."""
    dates = []
    for spelled in _dates(name):
        if spelled.stamp.clock and spelled.matches[-1].groupdict().get("M"):
            return spelled
        dates.append(spelled)
    if unix := UNIX_TIME.search(name):
        return Spelled(stamp_of(unix), (unix,))
    return next(iter(dates), None)


def _dates(name: str) -> Iterator[Spelled]:
    for spelling in DATES:
        for day in spelling.finditer(name):
            clock = next(filter(None, (clock.match(name, day.end()) for clock in AFTER_A_DATE)), None)
            matches = (day, clock) if clock else (day,)
            if (stamp := stamp_of(*matches)).days:
                yield Spelled(stamp, matches)


def without_date(name: str, day: date) -> str:
    """A name in the folder of `day`, without that date if it stands again before the time, with a short year."""
    again = re.search(r"(?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[_ T](?=\d{4}|\d\d[-_.:]\d\d)", name)
    if again and sorted(map(int, again.groups())) == sorted([day.year % 100, day.month, day.day]):
        return f"{name[: again.start()]}_{name[again.end() :]}"
    return name


def find_clock(name: str) -> Spelled | None:
    """The time in a name that has no date."""
    for spelling in ALONE:
        for match in spelling.finditer(name):
            mark = match.groupdict().get("mark")
            if mark and re.match(rf"{re.escape(mark)}\d\d(?![-_.]?\d)", name[match.end() :]):
                return Spelled(Stamp(), (match,))  # of four numbers, the first or the last is something else
            if (stamp := stamp_of(match)).clock:
                return Spelled(stamp, (match,))
    return None
