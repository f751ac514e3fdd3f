"""The day that a check-in is of. The hook imports this, so it imports nothing."""

from __future__ import annotations


def day_of(text: str) -> str:
    """The day in a page's `date` or in the heading that it starts with; else nothing."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    end = lines.index("---", 1) + 1 if lines[:1] == ["---"] and "---" in lines[1:] else 0
    fields = (line.partition(":") for line in lines[:end])
    said = [value for key, _, value in fields if key.strip().lower() == "date"]
    said += [line for line in lines[end : end + 1] if line.startswith("#")]
    for word in " ".join(said).split():
        day = word.strip("([\"'")[:10]
        if [len(part) for part in day.split("-") if part.isdigit()] == [4, 2, 2]:
            return day
    return ""
