"""The day that a check-in is about. The hook imports this, so it imports nothing slow."""

from __future__ import annotations

from byheart.model.plain_frontmatter import split_page


def day_of(text: str) -> str:
    """Return the YYYY-MM-DD in a page's `date` field or its opening heading, or else ""."""
    fields, lines = split_page(text)
    places = [value for key, value in fields.items() if key.strip() == "date"]
    first_line = "\n".join(lines).strip().partition("\n")[0]
    if first_line.startswith("#"):
        places.append(first_line)
    for word in " ".join(places).split():
        day = word.strip("([\"'")[:10]
        if [len(part) for part in day.split("-") if part.isdigit()] == [4, 2, 2]:
            return day
    return ""
