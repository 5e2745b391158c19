"""Puts logs that print their times in different ways on one timeline.

A time here is the seconds since 1970 that a wall clock in the logs' own zone would show.
"""

import time
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from kb.errors import TriageError
from triage.read.clock import wall_seconds
from triage.read.regex import regex

YEARLESS, DATED, ZONED, DERIVED = range(4)  # DERIVED is `dmesg -T`, which drifts from the true time
DAY = 86400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_STAND_IN_YEAR = 2000  # a leap year, so that 29 February can be read


class Printed(NamedTuple):
    seconds: float
    style: int
    zone: int = 0  # seconds east of UTC


def read_wall(wall: str) -> Printed | None:
    """Parses a printed time. The slow part is cached for each minute."""
    found = regex(r"(.*?\d\d:\d\d):([0-5]\d(?:[.,]\d+)?)(.*)").match(wall)
    minute = read_minute(found[1] + found[3] if found else wall)
    if not found or not minute:
        return minute
    return Printed(minute.seconds + float(found[2].replace(",", ".")), minute.style, minute.zone)


@lru_cache(maxsize=4096)
def read_minute(wall: str) -> Printed | None:
    seconds = wall_seconds(wall, _STAND_IN_YEAR) if wall else None
    if seconds is None or not 0 <= seconds < 1 << 33:
        return None
    if zone := regex(r":\d\d ?([+-])(\d\d):?(\d\d)$").search(wall):
        east = int(f"{zone[1]}1") * (int(zone[2]) * 3600 + int(zone[3]) * 60)
        return Printed(seconds + east, ZONED, east)
    if wall.endswith(("Z", "UTC")) or ":" not in wall:
        return Printed(seconds, ZONED)
    if seconds != wall_seconds(wall, _STAND_IN_YEAR + 4):
        return Printed(seconds, YEARLESS)
    return Printed(seconds, DERIVED if regex(r"\w{3} \w{3} .* \d{4}$").match(wall) else DATED)


def with_year(seconds: float, latest: float) -> float:
    """Moves a yearless time into the last year that does not put it after `latest`."""
    return seconds + _days_to_add(int(seconds // DAY), int(latest // DAY)) * DAY


@lru_cache(maxsize=4096)
def _days_to_add(day: int, latest_day: int) -> int:
    date, latest = (datetime.fromtimestamp(number * DAY, UTC) for number in (day, latest_day))
    year = latest.year - ((date.month, date.day) > (latest.month, latest.day))
    while (date.month, date.day) == (2, 29) and (year % 4 or (year % 100 == 0 and year % 400)):
        year -= 1
    return (date.replace(year=year) - date).days


class Bound(NamedTuple):
    """A --since or --until value. It resolves to a time once the logs' year and zone are known."""

    printed: Printed
    width: int = 0  # `--until 2025-03-09` takes in all of that day
    time_only: bool = False

    def resolve(self, latest: float, zone: int | None, upper: bool) -> float:
        seconds, style, east = self.printed
        if self.time_only:
            seconds += latest // DAY * DAY
        elif style == YEARLESS:
            seconds = with_year(seconds, latest + 183 * DAY)
        elif style == ZONED and zone is not None:
            seconds += zone - east
        return seconds + (self.width - 1e-6 if upper and self.width else 0)


def read_bound(option: str, text: str) -> Bound:
    text = text.strip()
    if ago := regex(r"-?(\d{1,5}) ?(s|m|h|d|w)(?:ec|econd|in|inute|our|ay|eek)?s?(?: ago)?").fullmatch(text):
        east = time.localtime().tm_gmtoff
        return Bound(Printed(time.time() + east - int(ago[1]) * _UNITS[ago[2]], ZONED, east))
    width = 1 if regex(r"\d:\d\d:\d\d").search(text) else 60 if ":" in text else DAY
    padded = regex(r"(?<![\d:+-])(?=\d:\d\d)").sub("0", text) if ":" in text else f"{text} 00:00"
    time_only = bool(regex(r"[\d:]+").fullmatch(padded))
    if printed := read_wall(f"1970-01-01 {padded}" if time_only else padded):
        return Bound(printed, width, time_only)
    raise TriageError(f"{option} takes a time such as '2025-03-09 14:00', 'Mar 9', 14:00 or 2h, not {text!r}")


def clock_text(seconds: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.strftime(form, time.gmtime(seconds))


def zone_text(zone: int | None) -> str:
    return (
        "" if zone is None else f"{'-' if zone < 0 else '+'}{abs(zone) // 3600:02}:{abs(zone) // 60 % 60:02}"
    )


def span_text(seconds: float) -> str:
    seconds = abs(seconds)
    for unit, size in (("days", DAY), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"
