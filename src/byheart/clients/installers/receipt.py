"""What setup found and made, which a removal needs in order to leave things as they were.

It is one small file in the client's folder. Without it a removal still takes byheart out, but
cannot tell an empty `"hooks": {}` or file that was the user's from one that setup made.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from byheart.clients.installers.installer import Memo

NAME = ".byheart-setup"


@dataclass
class Receipt:
    """The files and folders that setup made, and each config file's memo by the file's name."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    memos: dict[str, Memo] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str | None) -> Receipt:
        """Return the receipt in a text; an empty one if the text is missing or damaged."""
        try:
            return cls(**json.loads(text or "{}"))
        except (TypeError, ValueError):
            return cls()

    def render(self) -> str | None:
        """Return the receipt's text, or None if there is nothing to remember."""
        self.memos = {name: memo for name, memo in self.memos.items() if memo}
        return json.dumps(asdict(self)) + "\n" if any(asdict(self).values()) else None
