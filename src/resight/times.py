"""Times, zones and spans of time, as people type and read them."""

import os
import re
import warnings
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from resight.errors import ResightError

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
UNIT_WORDS = r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
SPAN_PART = rf"\s*(\d+(?:\.\d+)?)\s*({UNIT_WORDS})"
LONGEST_SPAN = timedelta(days=200 * 366)
YEARS = range(1971, 2201)
DAYS_AGO = {"today": 0, "yesterday": 1}
EXAMPLES = "Write it like '2026-03-14 09:30', '2026-03-14T09:30+01:00', 'yesterday 09:30' or '2h'."


def local_zone() -> tzinfo:
    """This machine's zone, with its IANA name where it has one."""
    return _machine_zone(os.environ.get("TZ"))


@cache
def _machine_zone(setting: str | None) -> tzinfo:
    import tzlocal
    from dateutil import tz

    try:
        with warnings.catch_warnings(action="ignore"):  # a machine with no zone set is in UTC
            return tzlocal.reload_localzone()
    except LookupError, ValueError:  # TZ holds a POSIX rule, which only the C library follows
        return tz.tzlocal()


def as_zone(name: str) -> tzinfo:
    """'Europe/Berlin', 'UTC', or an offset such as '+01:00' or 'UTC-5'. It reads back `str(zone)`."""
    typed = name.strip().replace(" ", "_").lower()
    if offset := re.fullmatch(r"(?:utc|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", typed):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if typed not in _zone_names():
        raise ResightError(f"'{name}' is not a time zone. Name one like Europe/Berlin, or an offset like +01:00.")
    return ZoneInfo(_zone_names()[typed])


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """The moment on `zone`'s clock. Its offset is fixed, so that sums and comparisons hold when the clocks change."""
    there = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    offset, name = there.utcoffset() or timedelta(), there.tzname()
    return there.replace(tzinfo=timezone(offset, name) if name else timezone(offset), fold=0)


def readings(wall: datetime, zone: tzinfo) -> list[datetime]:
    """The moments at which `zone`'s clocks show `wall`: two in the hour that repeats, none in the one skipped."""
    moments = {in_zone(wall.replace(fold=fold), zone) for fold in (0, 1)}
    return sorted(moment for moment in moments if moment.astimezone(zone).replace(tzinfo=None) == wall)


def shown(moment: datetime) -> str:
    """'2026-03-14 09:30:05 CET', or '... UTC+01:00' where the zone has no name."""
    name = moment.tzname() or ""
    return f"{moment:%Y-%m-%d %H:%M:%S} {name if name.isalpha() else timezone(moment.utcoffset() or timedelta())}"


def as_moment(value: datetime | str | None, zone: tzinfo | None = None) -> datetime | None:
    """A time with its zone, which is `zone` or this machine's unless stated. Nothing ambiguous is guessed."""
    if value is None:
        return None
    zone = zone or local_zone()
    moment = as_stated(value, zone)
    if moment.tzinfo:
        return in_zone(moment, moment.tzinfo)
    if isinstance(value, str) and moment.time() != time() and len(both := readings(moment, zone)) > 1:
        choices = " or ".join(f"'{one.isoformat(' ')}'" for one in both)
        raise ResightError(f"'{value}' came twice, as the clocks went back. Write {choices}.")
    return in_zone(moment, zone)


def as_stated(value: datetime | str, zone: tzinfo) -> datetime:
    """Like `as_moment`, but a time that states no zone is left without one."""
    moment = value if isinstance(value, datetime) else _parse(str(value).strip(), datetime.now(UTC), zone)
    if moment.year not in YEARS:
        raise ResightError(f"'{value}' lies outside the years {YEARS[0]} to {YEARS[-1]}.")
    return moment


def _parse(text: str, now: datetime, zone: tzinfo) -> datetime:
    from dateutil import parser

    if ago := re.fullmatch(rf"(now)|-?((?:{SPAN_PART})+)(?: ago)?", text, re.IGNORECASE):
        return in_zone(now if ago[1] else now - parse_span(ago[2]), zone)
    # dateutil takes GMT+1 as POSIX does, which is the opposite of what people mean.
    spelled = re.sub(r"\s*(?:UTC|GMT)(?=[+-]\d)", " ", text, flags=re.IGNORECASE)
    if day := re.match("|".join(DAYS_AGO), text, re.IGNORECASE):
        spelled = f"{now.astimezone(zone).date() - timedelta(DAYS_AGO[day[0].lower()])}{spelled[day.end() :]}"
    year_first = bool(re.match(r"\d{4}", spelled))
    seasons = [in_zone(datetime(now.year, month, 1), zone) for month in (1, 7)]
    names = {season.tzname() or "": season.tzinfo for season in seasons}  # so that what `shown` wrote can be typed
    try:
        with warnings.catch_warnings(action="error"):  # an unknown zone is only a warning there
            found = {
                parser.parse(spelled, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=names)
                for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), not year_first))
            }
    except ValueError, OverflowError, Warning:
        raise ResightError(f"'{text}' is not a time, or names a zone without its offset. {EXAMPLES}") from None
    if len(found) > 1:
        raise ResightError(f"'{text}' leaves the date open, or could be day or month first. {EXAMPLES}")
    return found.pop()


def parse_span(text: str, bare_seconds: bool = True) -> timedelta:
    """'30d', '1h30m', '-90s', '1:02:03' or, if `bare_seconds`, '12.5'."""
    typed = text.strip().lower()
    body, sign = typed.lstrip("+-"), -1 if typed.startswith("-") else 1
    if re.fullmatch(f"(?:{SPAN_PART})+", body):
        seconds = sum(float(number) * UNITS[unit[0]] for number, unit in re.findall(SPAN_PART, body))
    elif bare_seconds and re.fullmatch(r"(\d+:){0,2}\d+(\.\d+)?", body):
        seconds = sum(float(number) * 60**power for power, number in enumerate(reversed(body.split(":"))))
    else:
        raise ResightError(f"'{text}' is not a span of time. Write it like 30d, 12h, 1h30m or 90s.")
    if seconds > LONGEST_SPAN.total_seconds():
        raise ResightError(f"'{text}' is too long: a span of time is at most 200 years.")
    return timedelta(seconds=sign * seconds)


def clock(seconds: float) -> str:
    """Seconds as 1:02:03, or 2:03."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
