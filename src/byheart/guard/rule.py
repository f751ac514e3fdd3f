"""A rule in the form that the evaluator runs.

It is stored with `marshal`, so its parts are plain data: dicts with named keys, lists and strings.
"""

from __future__ import annotations

from byheart.model.brains import PERSONAL, REPO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, TypedDict

    from byheart.guard.globs import Glob
    from byheart.guard.shell.cues import Pattern, Table

    class Command(TypedDict):
        """A command that a rule names."""

        written: str
        pattern: Pattern

    class Watches(TypedDict, total=False):
        """The signs of an action that could break a check.

        An action is judged if it shows one of them, or one of the rule's own triggers or `paths`.
        """

        commands: Sequence[Command]
        """A line that may run one of these. A prompt that names one is shown the rule."""
        recorded_commands: Sequence[Command]
        """A line that may run one of these. Each run goes into `Workspace.activity`."""
        changed_paths: Sequence[Glob]
        """A write or delete that may be in these globs."""
        read_paths: Sequence[Glob]
        """A read that may be in these globs."""
        texts: Sequence[str]
        """A write whose text, in lower case, holds one of these. `paths` take their place."""
        tools: Sequence[str]
        """A call of one of these tools, named in lower case, or of any tool for `*`."""
        moments: Sequence[str]
        """An action that may be one of these moments."""
        changes: bool
        """Any write or delete."""
        changes_outside: bool
        """A write or delete that may be outside the project in which the action starts."""
        deletes: bool
        """Any delete."""
        moves: bool
        """Any move."""
        contents: bool
        """No sign, but a need: the check reads the text of the files that are changed."""
        working_tree: bool
        """No sign, but a need: the check asks which files the conversation has changed."""


class Rule:
    """A compiled rule. It is made from a dict, which leaves out whatever has its default here."""

    id: str
    path: str
    version: str
    text: str
    """The first paragraph, and for an imported rule what that leads into."""
    lane: str
    """`pinned`, `standing` or `triggered`."""
    brain: str = PERSONAL
    kind: str = "rule"
    title: str | None = None
    project: str | None = None
    realm: str | None = None
    origin: str | None = None
    enabled: bool = True
    blocks: bool = False
    priority: int = 0
    created: float = 0
    changed: float = 0
    is_imported: bool = False
    """Whether it comes from an instruction file. Only then has it a firmness and a position."""
    firmness: int = 0
    position: int = 0
    conditions: Mapping[str, str] = {}
    overrides: Sequence[str] = ()
    paths: Sequence[Glob] = ()
    except_paths: Sequence[Glob] = ()
    branches: Sequence[str] = ()
    except_branches: Sequence[str] = ()
    commands: Sequence[Command] = ()
    except_commands: Sequence[Command] = ()
    moments: Sequence[str] = ()
    tools: Sequence[str] = ()
    mentions: Sequence[str] = ()
    error_texts: Sequence[str] = ()
    quotes: Sequence[str] = ()
    """What its text has in backticks, where it has no check and no trigger but `paths`."""
    checks: Mapping[str, Sequence[Any]] = {}
    """The compiled values of each of its checks, by name."""
    is_broken: bool = False
    """Whether it has checks, and none of them can run."""
    action_checks: Sequence[str] = ()
    """The names of the checks that judge an action, cheapest first."""
    content_checks: Sequence[str] = ()
    """Those that read a file's text. The hook also runs them on what has really changed."""
    path_checks: Sequence[str] = ()
    """Those that protect paths. What they find among the real changes is only named."""
    is_slow: bool = False
    """Whether one of its checks can run out of time."""
    watches: Watches = {}  # noqa: RUF012
    """What its checks watch, all together."""
    text_of: Sequence[str] = ()
    checked_by: Sequence[str] = ("hook", "check")
    action: str = "block"
    severity: str | None = None

    def __init__(self, compiled: dict[str, Any]) -> None:
        self.__dict__ = compiled

    def but(self, **changes: object) -> Rule:
        """Return a copy with some fields changed."""
        return Rule(vars(self) | changes)

    @property
    def ref(self) -> str:
        """`brain:id`, which tells it from a rule of the same id in another brain."""
        return f"{self.brain}:{self.id}"

    @property
    def rank(self) -> tuple[bool, int, bool, tuple[float, ...], str]:
        """The sort key: by priority, with a repository's rules after the owner's.

        Then come written rules, newest first, and imported ones by firmness and their file's order.
        """
        order: tuple[float, ...] = (-self.created, -self.changed)
        if self.is_imported:  # With no position, the order in which their files were written tells.
            order = (-self.firmness, self.position, self.changed)
        return self.brain == REPO, -self.priority, self.is_imported, order, self.id

    @property
    def judges_files(self) -> bool:
        """Whether its checks on text look at what is written to files."""
        return not self.text_of or "files" in self.text_of

    @property
    def judges_new_files(self) -> bool:
        """Whether what it requires must be in each new file of its `paths`."""
        return bool(self.paths) and self.judges_files

    @property
    def named_commands(self) -> list[Command]:
        """The commands that it is about: those that a check watches, and those that trigger it."""
        return [*self.watches.get("commands", ()), *self.commands]

    @property
    def named_globs(self) -> list[Glob]:
        """The globs that it is about: its `paths`, and those that a check watches."""
        watches = self.watches
        return [*self.paths, *watches.get("changed_paths", ()), *watches.get("read_paths", ())]

    @property
    def branch_scope(self) -> str:
        """Its branches in words, such as `on main or release/*`. Empty if it holds on all."""
        phrases = []
        if self.branches:
            phrases.append("on " + " or ".join(self.branches))
        if self.except_branches:
            phrases.append("off " + " and ".join(self.except_branches))
        return ", ".join(phrases)

    @property
    def comes_with_scope(self) -> bool:
        """Whether entering its scope, in the middle of a conversation, is reason to show it."""
        if self.lane == "triggered":
            return not self.paths and bool(self.conditions.keys() & {"agent", "skill"})
        return bool(self.conditions.keys() - {"project", "profile"} or self.branch_scope)

    def is_due(self, seen: Mapping[str, tuple[int, str]], now: int, gap: int) -> bool:
        """Return whether it is unseen as it now stands, or is triggered and was seen long ago.

        `seen` gives, by ref, the action at which a rule was shown and its version then. `now` and
        `gap` are counted in actions.
        """
        if self.ref not in seen:
            return True
        shown_at, version = seen[self.ref]
        return version != self.version or (self.lane == "triggered" and now - shown_at > gap)

    def __repr__(self) -> str:
        return f"Rule({self.ref})"


def compile_command(written: str, table: Table) -> Command:
    """Compile a command as a rule writes it."""
    from byheart.guard.shell.patterns import compile_pattern

    return {"written": written, "pattern": compile_pattern(written, table)}
