"""Find the days, months and years that a query names."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

Period = tuple[float, float]
"""From one POSIX time up to another."""

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = f"(?P<month>{'|'.join((*_MONTHS.split(), 'sept', *_MONTH_NUMBERS))})\\b\\.?"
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
_MAY_HOLD_DATE = re.compile(rf"\d\d|\b(?:{'|'.join(_MONTH_NUMBERS)})")
_RELATIVE = re.compile(r"\b(?:today|yesterday|(?:this|last) (?:week|month|year))\b")
_YEARS_BACK = 30


def periods(text: str, now: datetime) -> list[Period]:
    """Return the periods named in a text. A date with no year counts in every recent year."""
    text = text.lower()
    named = [_relative(phrase, now) for phrase in _RELATIVE.findall(text)]
    if not _MAY_HOLD_DATE.search(text):
        return named
    recent_years = range(now.year - _YEARS_BACK, now.year + 1)
    for form in _FORMS:
        for match in re.finditer(form, text):
            parts = match.groupdict()
            day = int(parts.get("day") or 0)
            month_text = parts.get("month") or "0"
            month = int(month_text) if month_text.isdigit() else _MONTH_NUMBERS[month_text[:3]]
            years = [int(parts["year"])] if parts.get("year") else recent_years
            for year in years:
                try:
                    named.append(_period(year, month, day))
                except ValueError:
                    continue
        text = re.sub(form, " ", text)  # So that a vaguer form does not match it again.
    return named


def _period(year: int, month: int = 0, day: int = 0) -> Period:
    """Return a day, or with no day a month, or with no month a year."""
    start = datetime(year, month or 1, day or 1, tzinfo=UTC)
    if day:
        end = start + timedelta(days=1)
    else:
        end = (start + timedelta(days=31 if month else 366)).replace(day=1)
    return start.timestamp(), end.timestamp()


def _relative(phrase: str, now: datetime) -> Period:
    """Return the period that a phrase such as "yesterday" or "this month" means."""
    periods_back = int(phrase.startswith(("last", "yesterday")))
    if phrase.endswith("year"):
        return _period(now.year - periods_back)
    if phrase.endswith("month"):
        day = now.replace(day=1) - timedelta(days=periods_back)
        return _period(day.year, day.month)
    days = 7 if phrase.endswith("week") else 1
    start = now.replace(hour=0, minute=0, second=0, microsecond=0)
    start -= timedelta(days=periods_back * days + now.weekday() % days)
    return start.timestamp(), (start + timedelta(days=days)).timestamp()
