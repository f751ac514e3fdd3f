"""Where an item holds. The hook imports this on every call, so it imports nothing itself."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

GLOBAL = "global"

PRIORITIES = {
    "project": 10,
    "profile": 14,
    "subtree": 15,
    "agent_class": 17,
    "agent": 20,
    "skill": 30,
    "paths": 40,
    "instance": 50,
}
"""Each condition, widest first, with the priority that it gives a rule."""


def fold(name: str) -> str:
    """The form in which names are compared."""
    if not name.isascii():
        import unicodedata

        name = unicodedata.normalize("NFC", name)
    return name.strip().casefold()


def slug(name: str) -> str:
    """A project's or a shelf's name as a folder; names with one slug are one name."""
    kept = "".join(c if c.isalnum() or c in "._+#" else " " for c in fold(name))
    folder = "-".join(kept.split()).strip(".-") or fold(name).encode(errors="replace").hex()
    folder = folder.encode()[:200].decode(errors="ignore")
    return f"{folder}-" if is_device(folder) else folder


def is_device(name: str) -> bool:
    """Whether Windows reserves this file name."""
    stem = name.partition(".")[0]
    numbered = len(stem) == 4 and stem[:3] in ("com", "lpt") and stem[3].isdigit()
    return numbered or stem in ("con", "prn", "aux", "nul")


def address(name: str) -> str:
    """An address with `/` after each segment, so that a prefix is a run of whole segments."""
    parts = fold(name).replace("\\", "/").replace(".", "/").split("/")
    return "".join(f"{part}/" for part in parts if part)


def key(condition: str, name: str) -> str:
    """The value of a condition in the form that a `Situation` holds it."""
    return {"project": slug, "subtree": address}.get(condition, fold)(name)


class Situation:
    """Who is asking, and where. It may have several values of one condition, as with skills."""

    def __init__(self, **names: str | Iterable[str] | None) -> None:
        self.names: dict[str, list[str]] = {}
        for condition, given in names.items():
            if values := [v for v in ([given] if isinstance(given, str) else given or ()) if v]:
                self.names[condition] = values
        self.keys = {c: {key(c, name) for name in values} for c, values in self.names.items()}

    @property
    def project(self) -> str | None:
        return self.names["project"][0] if "project" in self.names else None

    def but(self, **names: str | Iterable[str] | None) -> Situation:
        return Situation(**{**self.names, **names})

    def unmet(self, conditions: Mapping[str, str]) -> str | None:
        """The first condition that does not hold here. Its values come from `key`."""
        for condition, wanted in conditions.items():
            present = self.keys.get(condition, ())
            if wanted not in present and not (
                condition == "subtree" and any(here.startswith(wanted) for here in present)
            ):
                return condition
        return None
