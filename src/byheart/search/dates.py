"""The days, months and years that a query names."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

Period = tuple[float, float]
"""From one POSIX time up to another."""

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = f"(?P<month>{'|'.join((*_MONTHS.split(), 'sept', *_NUMBERS))})\\b\\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = (
    rf"{_YEAR}[-/.年](?P<month>\d\d?)(?:[-/.月](?P<day>\d\d?))?(?!\d)",
    rf"\b{_DAY} ?(?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?",
    rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR}\b)?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
    rf"\b(?:in|during|of|last|since|early|late|mid)[ -]{_MONTH}",
    rf"\b(?:in|during|of|from|summer|winter|spring|autumn|fall) {_YEAR}\b",
)
_SIGN = re.compile(rf"\d\d|\b(?:{'|'.join(_NUMBERS)})")
_RELATIVE = re.compile(r"\b(?:today|yesterday|(?:this|last) (?:week|month|year))\b")
_YEARS_BACK = 30


def periods(text: str, now: datetime) -> list[Period]:
    """A day or month without a year stands for that one in any recent year."""
    text = text.lower()
    found = [_relative(phrase, now) for phrase in _RELATIVE.findall(text)]
    for form in _FORMS if _SIGN.search(text) else ():
        for match in re.finditer(form, text):
            parts = match.groupdict()
            named, day = parts.get("month") or "0", int(parts.get("day") or 0)
            month = int(named) if named.isdigit() else _NUMBERS[named[:3]]
            recent = range(now.year - _YEARS_BACK, now.year + 1)
            for year in [int(parts["year"])] if parts.get("year") else recent:
                try:
                    found.append(_period(year, month, day))
                except ValueError:
                    continue
        text = re.sub(form, " ", text)
    return found


def _period(year: int, month: int = 0, day: int = 0) -> Period:
    start = datetime(year, month or 1, day or 1, tzinfo=UTC)
    if day:
        end = start + timedelta(days=1)
    else:
        end = (start + timedelta(days=31 if month else 366)).replace(day=1)
    return start.timestamp(), end.timestamp()


def _relative(phrase: str, now: datetime) -> Period:
    back = int(phrase.startswith(("last", "yesterday")))
    if phrase.endswith("year"):
        return _period(now.year - back)
    if phrase.endswith("month"):
        day = now.replace(day=1) - timedelta(days=back)
        return _period(day.year, day.month)
    days = 7 if phrase.endswith("week") else 1
    start = now.replace(hour=0, minute=0, second=0, microsecond=0)
    start -= timedelta(days=back * days + now.weekday() % days)
    return start.timestamp(), (start + timedelta(days=days)).timestamp()
