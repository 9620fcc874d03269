"""Times and spans of time, as people type them."""

import re
import warnings
from datetime import datetime, timedelta

from resight.errors import ResightError

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
UNIT_WORDS = r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"


def as_moment(value: datetime | str | None) -> datetime | None:
    """A wall-clock time with its zone, which is this machine's unless stated. Nothing ambiguous is guessed."""
    if value is None:
        return None
    moment = value if isinstance(value, datetime) else _parse(str(value).strip())
    return moment if moment.tzinfo else moment.astimezone()


def _parse(text: str) -> datetime:
    from dateutil import parser

    example = "Write it like '2026-03-14 09:30', or '2026-03-14T09:30:00+01:00'."
    # dateutil takes GMT+1 as POSIX does, which is the opposite of what people mean.
    spelled = re.sub(r"\s*(?:UTC|GMT)(?=[+-]\d)", " ", text, flags=re.IGNORECASE)
    year_first = bool(re.match(r"\d{4}", text))
    try:
        with warnings.catch_warnings(action="error"):  # an unknown zone is only a warning there
            readings = {
                parser.parse(spelled, default=default, dayfirst=day_first and not year_first, yearfirst=year_first)
                for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), True))
            }
    except (ValueError, OverflowError, Warning):
        raise ResightError(f"'{text}' is not a time, or names a zone without its offset. {example}") from None
    if len(readings) > 1:
        raise ResightError(f"'{text}' leaves the date open, or could be day or month first. {example}")
    return readings.pop()


def parse_span(text: str, bare_seconds: bool = True) -> timedelta:
    """'30d', '1h30m', '-90s', '1:02:03' or, if `bare_seconds`, '12.5'."""
    typed = text.strip().lower()
    body, sign = typed.lstrip("+-"), -1 if typed.startswith("-") else 1
    part = rf"\s*(\d{{1,8}}(?:\.\d+)?)\s*({UNIT_WORDS})"
    if re.fullmatch(f"(?:{part})+", body):
        seconds = sum(float(number) * UNITS[unit[0]] for number, unit in re.findall(part, body))
    elif bare_seconds and re.fullmatch(r"(\d{1,4}:){0,2}\d{1,8}(\.\d+)?", body):
        seconds = sum(float(number) * 60**power for power, number in enumerate(reversed(body.split(":"))))
    else:
        raise ResightError(f"'{text}' is not a span of time. Write it like 30d, 12h, 1h30m or 90s.")
    return timedelta(seconds=sign * seconds)


def clock(seconds: float) -> str:
    """Seconds as 1:02:03, or 2:03."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
