"""Everything that one action would do: the commands it runs and the files it touches."""

from __future__ import annotations

import os

from byheart.guard.action import FileAccess
from byheart.guard.workspace import EDITED, READ, Activity
from byheart.machine import places
from byheart.machine.projects import situation_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Protocol

    from byheart.guard.action import Action, Write
    from byheart.guard.rule import Command
    from byheart.guard.shell.cues import Table
    from byheart.guard.shell.step import Step
    from byheart.guard.workspace import Workspace
    from byheart.machine.disk import Disk
    from byheart.machine.projects import Place
    from byheart.model.scope import Situation

    class HasTable(Protocol):
        """What supplies the shell table when it is first needed, as a `Rulebook` does."""

        @property
        def table(self) -> Table: ...


_SEARCHING_TOOLS = ("grep", "rg", "grep_search", "search_file_content")


class Effects:
    """One action in its workspace.

    Its shell line is parsed only when `read_line` is called, which most actions never need.
    """

    def __init__(
        self,
        book: HasTable,
        workspace: Workspace,
        action: Action,
        stated: Situation,
        words: set[str] | None = None,
    ) -> None:
        """`words` are those of the action's line, if the caller has already asked `cues`."""
        self.book = book
        self.workspace = workspace
        self.action = action
        self.stated = stated
        """What the caller says of itself. Each folder and file adds its own project and address."""
        self.place = workspace.place(action.cwd)
        self.situation = situation_at(stated, self.place, action.cwd).on_branches(
            lambda: [self.branch_at(action.cwd)]
        )
        self.words = words or set()
        if action.command and not words:
            from byheart.guard.shell import cues

            self.words = cues.words(action.command)
        self.runs: list[Run] = []
        self.files = [
            *(File(self, write.path, "write", write) for write in action.writes),
            *(File(self, path, "delete") for path in action.deletes),
            *(File(self, path, "read") for path in action.reads),
        ]
        self.moments = {"remember"} if action.mcp == ("byheart", "remember") else set()
        """The moments of the action as a whole, as opposed to one command or file."""
        self.left_names_out = False
        """Whether the line goes through more files than `read_line` lists."""
        self._is_parsed = False
        self._other_files: dict[tuple[str, str, Step | None], File] = {}

    @property
    def table(self) -> Table:
        """What is known of each shell tool."""
        return self.book.table

    @property
    def changes_files(self) -> bool:
        """Whether it writes or deletes a file, as far as its line has been parsed."""
        return any(file.how != "read" for file in self.files)

    @property
    def only_reads(self) -> bool:
        """Whether it is a tool that reads files, and does nothing else."""
        does_more = self.action.command or self.moments or self.changes_files
        return bool(self.files) and not does_more

    @property
    def may_have_gaps(self) -> bool:
        """Whether a limit could have kept a command, a file or a file's text from being seen."""
        return (
            self.left_names_out
            or any(run.step.gaps for run in self.runs)
            or any(file.was_text_asked_for for file in self.files)
        )

    def branch_at(self, path: str) -> str | None:
        """Return the branch that a path's checkout is on before the action, or None."""
        return self.stated.stated_branch or self.workspace.branch(path)

    def read_line(self) -> None:
        """Parse the shell line, once, and add its commands to `runs` and its files to `files`."""
        if self._is_parsed or not self.action.command:
            return
        from byheart.guard.listings import CappedDisk

        disk = CappedDisk(self.workspace)
        self.read_line_against(disk)
        self.left_names_out = disk.left_names_out

    def read_line_against(self, disk: Disk) -> None:
        """Do the work of `read_line`, with the files that this disk lists."""
        from byheart.guard.shell import reading

        line, cwd = self.action.command or "", self.action.cwd
        self._is_parsed = True
        read = reading.read_words if self.action.tool.lower() == "powershell" else reading.read_line
        steps = read(line, cwd, self.table, disk, self.stated.stated_branch)
        self.runs = [Run(self, step) for step in steps]
        self.files += [file for run in self.runs for file in run.files]

    def file(self, path: str, how: str = "write", step: Step | None = None) -> File:
        """Return a file that the action concerns without naming it."""
        key = (path, how, step)
        if key not in self._other_files:  # Many rules may look back on one edit.
            self._other_files[key] = File(self, path, how, None, step)
        return self._other_files[key]

    def places(self) -> list[Place]:
        """Return each checkout that the action starts in, runs a command in or touches."""
        every = [self.place, *(run.place for run in self.runs), *(f.place for f in self.files)]
        return list({place.root: place for place in every}.values())

    def activity_of_tool(self) -> list[Activity]:
        """Return the edits and reads that the tool makes itself. A search makes none."""
        if self.action.tool.lower() in _SEARCHING_TOOLS:
            return []
        return [file.as_activity() for file in self.files if file.step is None]

    def tool_names(self) -> list[str]:
        """Return the client's name for the tool, and those that mean the same in every client."""
        from byheart.guard.tool_names import all_names

        return all_names(self.action)


class Run:
    """One command of a shell line."""

    def __init__(self, effects: Effects, step: Step) -> None:
        self.step = step
        self.place = effects.workspace.place(step.cwd)
        stated = effects.stated
        if not self.place.root:
            # Only another project takes a command out of this one's rules, and `/tmp` is none.
            stated = stated.but(project=effects.situation.project)
        self.situation = situation_at(stated, self.place, step.cwd).on_branches(self._branches)
        self.files = [
            *(File(effects, write.path, "write", write, step) for write in step.writes),
            *(File(effects, path, "delete", None, step) for path in step.deletes),
            *(File(effects, path, "read", None, step) for path in step.reads),
        ]
        self._table = effects.table
        self._moments: set[str] | None = None

    def matches(self, command: Command) -> bool:
        """Return whether this is a run of a rule's command, in any spelling."""
        from byheart.guard.shell.reading import matches

        return matches(command["pattern"], self.step)

    def moments(self) -> set[str]:
        """Return the moments that this command amounts to."""
        if self._moments is None:
            from byheart.guard.shell.reading import moments

            self._moments = moments(self.step, self._table)
            if self.step.program == "byheart" and "remember" in self.step.argv:
                self._moments.add("remember")
        return set(self._moments)

    def _branches(self) -> Sequence[str | None]:
        from byheart.guard.shell.reading import branches

        return branches(self.step)


class File(FileAccess):
    """One file that an action reads, writes or deletes, with its project and its names."""

    def __init__(
        self,
        effects: Effects,
        path: str,
        how: str,
        write: Write | None = None,
        step: Step | None = None,
    ) -> None:
        self.place = effects.workspace.place(path)
        real_path = _real_path(effects.workspace, path, how)
        super().__init__(path, how, write, self.place.root or effects.action.cwd, real_path)
        self.step = step
        """The shell command that touches it, or None if the tool itself does."""
        self._workspace = effects.workspace
        self._effects = effects
        self.situation = situation_at(effects.stated, self.place, path).on_branches(self._branches)
        self.names = self._names()
        """What globs are matched against."""
        self.name = self.names[0]
        """What messages call it."""
        self._texts: tuple[str, str] | None = None

    @property
    def is_shown(self) -> bool:
        """Whether the action says anything of what it writes."""
        write = self.write
        if write is None:
            return False
        is_partly_shown = write.appended or write.edits or write.source or write.rewrite
        return write.content is not None or bool(is_partly_shown)

    @property
    def was_text_asked_for(self) -> bool:
        """Whether `before_and_after` has been called."""
        return self._texts is not None

    def before_and_after(self) -> tuple[str, str]:
        """Return its text before and after the action. The workspace is asked only once."""
        if self._texts is None:
            self._texts = self._workspace.before_and_after(self)
        return self._texts

    def moments(self) -> set[str]:
        """Return the moments that touching this file amounts to."""
        from byheart.guard.path_moments import path_moments

        moments = path_moments(self.path, self.how != "read")
        if self.how == "delete" and self.step is None:  # A command has moments of its own.
            moments.add("delete")
        return moments

    def as_activity(self) -> Activity:
        """Return the read or the edit that a conversation's record keeps of it."""
        return Activity(READ if self.how == "read" else EDITED, self.path, self.place.root or "")

    def _branches(self) -> Sequence[str | None]:
        """Return the branch that it is on when it is touched.

        A file that a line only concerns, such as one edited before a push, goes with the line.
        """
        if self.step is not None:
            return [self.step.checkouts.branch(self.path)]
        of_line = [name for run in self._effects.runs for name in run.situation.branches()]
        return of_line or [self._effects.branch_at(self.path)]

    def _names(self) -> list[str]:
        """Return its path from the project's root, as given and with links followed.

        A file outside the project is named from the home folder and from the top of the disk.
        """
        disk, path, real = self._workspace, self.path, self.real_path
        from_root = [places.inside(path, self.root), places.inside(real, disk.realpath(self.root))]
        names = [name for name in from_root if name is not None]
        home = disk.home()
        from_home = [f"~/{name}" for form in (path, real) if (name := places.inside(form, home))]
        if not names:
            names = [*from_home, path.replace(os.sep, "/").lstrip("/")]
        elif self.root == home:  # The home folder is the working folder, or is kept in git.
            names += from_home
        if not path.isascii():
            import unicodedata

            names = [unicodedata.normalize("NFC", name) for name in names]
        return list(dict.fromkeys(names))


def _real_path(workspace: Workspace, path: str, how: str) -> str:
    """Return a path with its links followed. Deleting a link leaves its target alone."""
    if how == "delete":
        folder, name = os.path.split(path)
        return os.path.join(workspace.realpath(folder), name)
    return workspace.realpath(path)
