"""A number with its noun, for messages."""


def count(number: int, noun: str) -> str:
    """Return "1 rule" or "1,200 rules". The noun must take a plain "s"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
