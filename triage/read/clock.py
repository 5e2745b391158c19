"""Parses the wall-clock times that loggers print."""

from datetime import UTC, datetime
from functools import lru_cache

from triage.read.regex import regex

# How each month's name starts in English, German, French, Spanish, Italian, Portuguese, Dutch,
# Polish and Russian. Longer starts are tried first: `juil` before `jui`.
_MONTHS = (
    "jan ene gen sty янв", "feb fév fev lut фев", "mar mär mrt mrz мар", "apr avr abr kwi апр",
    "may mai mag mei maj мая май", "jun juin giu cze июн", "jul juil lug lip июл", "aug aoû aou ago sie авг",
    "sep set wrz сен", "oct okt ott out paź окт", "nov lis ноя", "dec dez déc dic gru дек",
)  # fmt: skip
_CLOCK = r"(\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?"


@lru_cache(maxsize=4096)
def wall_seconds(printed: str, year: int = 2000) -> float | None:
    """Returns seconds since 1970. `year` is for syslog, which prints none; a time with no zone is UTC."""
    if regex(r"\d{10}\.\d+").fullmatch(printed):
        return float(printed)
    clock = regex(rf"{_CLOCK}(?: ?([+-])(\d\d):?(\d\d))?").search(printed)
    date = _date(printed[: clock.start()] + " " + printed[clock.end() :], year) if clock else None
    if not clock or not date:
        return None
    try:
        moment = datetime(*date, int(clock[1]), int(clock[2]), min(int(clock[3] or 0), 59), tzinfo=UTC)
    except ValueError:
        return None
    zone = int(f"{clock[5]}1") * (int(clock[6]) * 3600 + int(clock[7]) * 60) if clock[5] else 0
    return moment.timestamp() + float(f"0.{clock[4] or 0}") - zone


def _date(text: str, year: int) -> tuple[int, int, int] | None:
    if iso := regex(r"(\d{2,4})[-/](\d\d)[-/](\d\d)").match(text):
        return int(iso[1]) if len(iso[1]) == 4 else 2000 + int(iso[1]) % 100, int(iso[2]), int(iso[3])
    if numbered := regex(r"(\d{1,2})[月월] *(\d{1,2})").search(text):
        return year, int(numbered[1]), int(numbered[2])
    # The last name that fits is the month: `mar` is also Tuesday in French, Spanish and Italian.
    months = [
        number
        for word in regex(r"[^\W\d]+").findall(text.lower())
        for number, starts in enumerate(_MONTHS, 1)
        if word.startswith(tuple(starts.split()))
    ]
    day, printed_year = regex(r"(?<!\d)\d{1,2}(?!\d)").search(text), regex(r"\d{4}").search(text)
    if not months or not day:
        return None
    return int(printed_year[0]) if printed_year else year, months[-1], int(day[0])
