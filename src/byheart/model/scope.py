"""Scope: the conditions under which an item holds, and the situation that meets them.

The hook imports this on every call, so it imports nothing itself.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

GLOBAL = "global"
"""The project of an item that holds in every project."""


class Condition:
    """One way to narrow where an item holds. `Item` has a scope field of the same name."""

    def __init__(
        self,
        name: str,
        priority: int,
        *,
        variable: str = "",
        spellings: tuple[str, ...] = (),
        help: str = "",
        exclusive: bool = False,
    ) -> None:
        self.name = name
        self.priority = priority
        """The priority of a rule whose narrowest condition this is."""
        self.variable = variable
        """The environment variable that gives the caller's value. Empty if no caller has one."""
        self.spellings = spellings or (name,)
        """What a flag or a remote argument calls the caller's value, the usual name first."""
        self.help = help
        """What the caller's value means."""
        self.exclusive = exclusive
        """Whether a conversation has only one value of it, so that two values never both hold."""

    @property
    def flags(self) -> list[str]:
        """The command-line flags that give the caller's value."""
        return ["--" + spelling.replace("_", "-") for spelling in self.spellings]


CONDITIONS = (
    Condition(
        "project",
        10,
        variable="BYHEART_PROJECT",
        spellings=("project", "scope"),
        help="The caller's project.",
        exclusive=True,
    ),
    Condition(
        "profile", 14, variable="BYHEART_PROFILE", help="The caller's working mode.", exclusive=True
    ),
    Condition(
        "subtree",
        15,
        variable="BYHEART_ADDRESS",
        spellings=("address", "subtree"),
        help="Where in the project the caller is.",
        exclusive=True,
    ),
    Condition(
        "agent_class",
        17,
        variable="BYHEART_AGENT_CLASS",
        help="The caller's type of agent.",
        exclusive=True,
    ),
    Condition("agent", 20, variable="BYHEART_AGENT", help="The caller's name.", exclusive=True),
    Condition("skill", 30, variable="BYHEART_SKILL", help="The skill in use."),
    Condition("paths", 40),
    Condition("instance", 50, variable="BYHEART_INSTANCE", help="The artifact or running agent."),
)
"""Every scope condition, widest first."""

CALLER_CONDITIONS = tuple(condition for condition in CONDITIONS if condition.variable)
"""The conditions that a `Situation` has values for. `paths` is matched against files instead."""

PRIORITIES = {condition.name: condition.priority for condition in CONDITIONS}
"""Each condition's priority by its name, widest first."""


def fold(name: str) -> str:
    """Return a name in the form in which names are compared: trimmed, composed, without case."""
    if not name.isascii():
        import unicodedata

        name = unicodedata.normalize("NFC", name)
    return name.strip().casefold()


def slug(name: str) -> str:
    """Return the folder name for a project or a shelf. Names with the same slug are one name."""
    folded = fold(name)
    words = [folded]
    if not folded.isalnum():
        words = "".join(c if c.isalnum() or c in "._+#" else " " for c in folded).split()
    folder = "-".join(words).strip(".-")
    if not folder:  # The name is all punctuation or emoji.
        folder = folded.encode(errors="replace").hex()
    folder = folder.encode()[:200].decode(errors="ignore")
    return f"{folder}-" if is_device(folder) else folder


def is_device(name: str) -> bool:
    """Return whether Windows reserves this file name for a device."""
    stem = name.partition(".")[0]
    is_port = len(stem) == 4 and stem[:3] in ("com", "lpt") and stem[3].isdigit()
    return is_port or stem in ("con", "prn", "aux", "nul")


def address(name: str) -> str:
    """Return an address with `/` after each segment, so that a prefix is whole segments."""
    parts = fold(name).replace("\\", "/").replace(".", "/").split("/")
    return "".join(f"{part}/" for part in parts if part)


def key(condition: str, name: str) -> str:
    """Return a condition's value in the form in which it is compared."""
    if condition == "project":
        return slug(name)
    if condition == "subtree":
        return address(name)
    return fold(name)


class Situation:
    """Who is asking, and where. It may have several values of one condition, as with skills.

    Besides the conditions, a caller may state its `branch`.
    """

    _find_branches: Callable[[], Iterable[str | None]] | None = None

    def __init__(self, **names: str | Iterable[str] | None) -> None:
        self.names: dict[str, list[str]] = {}
        """Each condition's values, as they were given."""
        self.keys: dict[str, set[str]] = {}
        """The same values, as `key` returns them."""
        for condition, one_or_many in names.items():
            listed = [one_or_many] if isinstance(one_or_many, str) else one_or_many
            values = [value for value in listed or () if value]
            if values:
                self.names[condition] = values
                self.keys[condition] = {key(condition, value) for value in values}

    @property
    def project(self) -> str | None:
        """The caller's project, or None outside one."""
        return self.names["project"][0] if "project" in self.names else None

    @property
    def profile(self) -> str | None:
        """The caller's profile, or None if it has none."""
        return self.names["profile"][0] if "profile" in self.names else None

    @property
    def stated_branch(self) -> str | None:
        """The branch that the caller says is checked out, or None."""
        return self.names["branch"][0] if "branch" in self.names else None

    def branches(self) -> list[str]:
        """Return the branches that count here: one, or none if detached, or several for a push."""
        names = self._find_branches() if self._find_branches else [self.stated_branch]
        return [name for name in names if name]

    def on_branches(self, find: Callable[[], Iterable[str | None]]) -> Situation:
        """Return a copy that calls `find` for its branches, which few rules ask for."""
        copy = self.but()
        copy._find_branches = find
        return copy

    def but(self, **names: str | Iterable[str] | None) -> Situation:
        """Return a copy in which these conditions have other values."""
        copy = Situation(**{**self.names, **names})
        copy._find_branches = self._find_branches
        return copy

    def unmet(self, conditions: Mapping[str, str]) -> str | None:
        """Return the first condition that does not hold here, or None if all do.

        The values in `conditions` must come from `key`.
        """
        for condition, wanted in conditions.items():
            present = self.keys.get(condition, ())
            if wanted in present:
                continue
            if condition == "subtree" and any(here.startswith(wanted) for here in present):
                continue
            return condition
        return None
