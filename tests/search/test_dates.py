from datetime import UTC, datetime

import pytest

from byheart.search.dates import periods

NOW = datetime(2026, 3, 11, 15, tzinfo=UTC)


def days(text):
    return [
        " ".join(datetime.fromtimestamp(end, UTC).date().isoformat() for end in period)
        for period in periods(text, NOW)
    ]


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("on 2025-05-07", "2025-05-07 2025-05-08"),
        ("on 7 May, 2025", "2025-05-07 2025-05-08"),
        ("May 7th 2025", "2025-05-07 2025-05-08"),
        ("2025年5月7日", "2025-05-07 2025-05-08"),
        ("in December 2024", "2024-12-01 2025-01-01"),
        ("during 2024", "2024-01-01 2025-01-01"),
        ("yesterday", "2026-03-10 2026-03-11"),
        ("last week", "2026-03-02 2026-03-09"),
        ("last month", "2026-02-01 2026-03-01"),
    ],
)
def test_a_named_period_is_read(text, period):
    assert days(text) == [period]


def test_a_month_alone_is_that_month_of_any_year():
    assert {"2025-06-01 2025-07-01", "2019-06-01 2019-07-01"} <= set(days("in June"))


@pytest.mark.parametrize("text", ["you may retry", "port 2020", "2025-13-45", "31 February 2025"])
def test_other_words_and_numbers_name_none(text):
    assert days(text) == []
