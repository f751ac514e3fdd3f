"""Everything that one action would do: the commands it runs and the files it touches."""

from __future__ import annotations

import os

from byheart.guard.rulebook import situation_at
from byheart.guard.shell import cues
from byheart.machine import disk, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from byheart.guard.action import Action, Write
    from byheart.guard.rule import Rule
    from byheart.guard.rulebook import Rulebook
    from byheart.guard.shell.cues import Pattern
    from byheart.guard.shell.reading import Step
    from byheart.machine.projects import Place
    from byheart.model.scope import Situation

    Activity = tuple[str, str, str]
    """`edited` and a file, or `ran` and a command as a rule spells it; then the project's root."""

_LONGEST_WORD_SCAN = 200_000


class File:
    """One file that is read, written or deleted."""

    def __init__(
        self,
        scene: Effects,
        path: str,
        how: str,
        write: Write | None = None,
        step: Step | None = None,
    ) -> None:
        self.path = path
        self.how = how
        self.write = write
        self.step = step
        self.place = scene.book.projects.locate(path)
        self.situation = situation_at(scene.given, self.place, path)
        self.root = self.place.root or scene.action.cwd
        self.names = _names(path, self.root, resolve=how != "delete")
        """What globs are matched against. The first is the one to show."""
        self.texts: tuple[str, str] | None = None
        """Its text before and after, once a check has worked that out."""
        self.is_new: bool | None = None
        """Set, with `texts`, for a change that has already been made; else the disk tells."""

    @property
    def is_shown(self) -> bool:
        """Whether the action says anything of what it writes."""
        write = self.write
        if write is None:
            return False
        known = write.appended or write.edits or write.source or write.rewrite
        return write.content is not None or bool(known)


class Run:
    """One command of a shell line."""

    def __init__(self, scene: Effects, step: Step) -> None:
        self.step = step
        self.place = scene.book.projects.locate(step.cwd)
        # Only another project takes a command out of this one's rules, and `/tmp` is none.
        given = scene.given if self.place.root else scene.given.but(project=scene.situation.project)
        self.situation = situation_at(given, self.place, step.cwd)
        self.files = [
            *(File(scene, write.path, "write", write, step) for write in step.writes),
            *(File(scene, path, "delete", None, step) for path in step.deletes),
            *(File(scene, path, "read", None, step) for path in step.reads),
        ]

    def matches(self, pattern: Pattern) -> bool:
        from byheart.guard.shell.reading import matches

        return matches(pattern, self.step)


def _names(path: str, root: str, resolve: bool) -> list[str]:
    real = disk.realpath(path if resolve else os.path.dirname(path))
    real = real if resolve else os.path.join(real, os.path.basename(path))
    found = [places.inside(path, root), places.inside(real, disk.realpath(root))]
    names = [name for name in found if name is not None] or [path.replace(os.sep, "/").lstrip("/")]
    home = disk.home()
    from_home = [f"~/{name}" for each in (path, real) if (name := places.inside(each, home))]
    if found == [None, None]:
        names = from_home + names
    elif root == home:  # It is the working folder, or is kept in git.
        names += from_home
    if not path.isascii():
        import unicodedata

        names = [unicodedata.normalize("NFC", name) for name in names]
    return list(dict.fromkeys(names))


class Effects:
    """The shell line is parsed only when `read_line` is called, which most actions never need."""

    def __init__(
        self,
        book: Rulebook,
        action: Action,
        given: Situation,
        earlier: Callable[[], Sequence[Activity]] = tuple,
    ) -> None:
        self.book = book
        self.action = action
        self.given = given
        self.earlier = earlier
        """Gives what the conversation has done so far."""
        self.place = book.projects.locate(action.cwd)
        self.situation = situation_at(given, self.place, action.cwd)
        self.words = cues.words(action.command) if action.command else set()
        self.runs: list[Run] = []
        self.files = [
            *(File(self, write.path, "write", write) for write in action.writes),
            *(File(self, path, "delete") for path in action.deletes),
            *(File(self, path, "read") for path in action.reads),
        ]
        self.moments = {"remember"} if action.mcp == ("byheart", "remember") else set()
        """Those of the action as a whole, as opposed to one command or file."""
        self._parsed = not action.command

    def read_line(self) -> None:
        if self._parsed:
            return
        from byheart.guard.shell import reading

        self._parsed = True
        line, cwd, table = self.action.command or "", self.action.cwd, self.book.personal.table
        if self.action.tool.lower() == "powershell":
            steps = reading.read_words(line, cwd, table, disk.Disk())
        else:
            steps = reading.read_line(line, cwd, table, disk.Disk())
        self.runs = [Run(self, step) for step in steps]
        self.files += [file for run in self.runs for file in run.files]

    def file(self, path: str, how: str = "write", step: Step | None = None) -> File:
        """A file that the action concerns without naming it."""
        return File(self, path, how, None, step)

    def places(self) -> list[Place]:
        every = [self.place, *(r.place for r in self.runs), *(f.place for f in self.files)]
        return list({place.root: place for place in every}.values())

    def all_text(self) -> str:
        """All the text of the action, for `mentions`."""
        pending: list[object] = [v for k, v in self.action.arguments.items() if k != "description"]
        texts = [self.action.command or ""]
        for write in self.action.writes:
            texts += [write.path, write.content or "", *(t for e in write.edits for t in e[:2])]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                texts.append(value[:_LONGEST_WORD_SCAN])
            elif isinstance(value, dict | list):
                pending += value.values() if isinstance(value, dict) else value
        return "\n".join([*texts, *self.action.reads, *self.action.deletes])


class Case:
    """One rule before one scene. A repository's rule sees only what happens in that repository."""

    def __init__(self, rule: Rule, scene: Effects, only: Place | None = None) -> None:
        self.rule = rule
        self.scene = scene
        self._only = only

    def holds(self, place: Place, situation: Situation, names: Sequence[str] = ()) -> bool:
        if self._only and place.root != self._only.root:
            return False
        return self.scene.book.holds(self.rule, place, situation, names)

    def holds_here(self) -> bool:
        return self.holds(self.scene.place, self.scene.situation)

    def covers(self, file: File) -> bool:
        if file.step is not None and self._exempts(file.step):
            return False
        at_home = any(name[:2] == "~/" for name in file.names) and self._names_home()
        situation = self.scene.situation if at_home else file.situation
        return self.holds(file.place, situation, file.names)

    def _names_home(self) -> bool:
        """A project's rule about `~/.aws` is about the agents that work in that project."""
        checks = self.rule.checks
        guarded = (g for n in ("keep_path", "read_only", "forbid_read") for g in checks.get(n, ()))
        return any(glob[0].startswith("~/") for glob in (*self.rule.paths, *guarded))

    def files(self, *hows: str) -> Iterator[File]:
        return (file for file in self.scene.files if file.how in hows and self.covers(file))

    def runs(self) -> Iterator[Run]:
        """The commands that the rule covers. Its globs count only for one that names a file."""
        for run in self.scene.runs:
            if self._exempts(run.step):
                continue
            narrow = self.rule.paths or self.rule.except_paths
            named = [f for f in run.files if narrow and (f.how != "read" or disk.exists(f.path))]
            if any(map(self.covers, named)) if named else self.holds(run.place, run.situation):
                yield run

    def triggering_runs(self) -> Iterator[Run]:
        """The commands that are one of the rule's `commands` or `moments`."""
        if not self.scene.runs:
            return
        from byheart.guard.shell import reading

        rule, table = self.rule, self.scene.book.personal.table
        for run in self.runs():
            moments = reading.moments(run.step, table) if rule.moments else set()
            if run.step.program == "byheart" and "remember" in run.step.argv:
                moments = {*moments, "remember"}
            if moments.intersection(rule.moments) or any(
                run.matches(pattern) for _, pattern in rule.commands
            ):
                yield run

    def _exempts(self, step: Step) -> bool:
        from byheart.guard.shell import reading

        return any(reading.exempts(pattern, step) for _, pattern in self.rule.except_commands)
