"""What an agent is about to do, in terms that no client owns.

This is on the hook's path, where `dataclasses` and `typing` cost more to import than all the
rest, so these are plain classes.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    Edit = tuple[str, str, bool]
    """Old text, new text, and whether every occurrence is replaced."""


class Write:
    """A write to the file at an absolute `path`, with as much of its effect as is known.

    With no keyword, the file changes in a way that the action does not show, as with
    `make > build.log`. Give at most one keyword, except with `source`: its text is put through
    `rewrite`, and comes after the file's own if `appended` is given.
    """

    def __init__(
        self,
        path: str,
        *,
        content: str | None = None,
        appended: str | None = None,
        edits: Sequence[Edit] = (),
        source: str | None = None,
        rewrite: Callable[[str], str] | None = None,
    ) -> None:
        self.path = path
        self.content = content
        """The whole new text."""
        self.appended = appended
        self.edits = edits
        self.source = source
        """The absolute path of a file that is copied or moved here."""
        self.rewrite = rewrite
        """Gives the new text from the old, as for `sed -i`."""

    def __repr__(self) -> str:
        known = {key: value for key, value in vars(self).items() if value not in (None, ())}
        return f"Write({known})"


class FileAccess:
    """One read, write or delete of one file."""

    def __init__(self, path: str, how: str, write: Write | None, root: str, real_path: str) -> None:
        self.path = path
        self.real_path = real_path
        """The path with its links followed."""
        self.how = how
        """`read`, `write` or `delete`."""
        self.write = write
        self.root = root
        """The root of its project, or the action's folder if it is in none."""


class Action:
    """One tool call. Every path is absolute and normalised."""

    def __init__(
        self,
        tool: str,
        cwd: str,
        *,
        command: str | None = None,
        writes: Sequence[Write] = (),
        deletes: Sequence[str] = (),
        reads: Sequence[str] = (),
        skill: str | None = None,
        spawns: str | None = None,
        mcp: tuple[str, str] | None = None,
        arguments: Mapping[str, object] | None = None,
    ) -> None:
        self.tool = tool
        """The client's own name for the tool."""
        self.cwd = cwd
        self.command = command
        """The shell line, whose own writes, deletes and reads are found by reading it."""
        self.writes = writes
        self.deletes = deletes
        self.reads = reads
        self.searches: Sequence[str] = ()
        """The files and folders that a search tool looks in."""
        self.has_unknown_arguments = False
        """Whether it is a shell or file tool whose command or file could not be found."""
        self.skill = skill
        """The skill that this call starts."""
        self.spawns = spawns
        """The type of the subagent that this call starts."""
        self.mcp = mcp
        """The server and the tool, for an MCP call."""
        self.arguments = arguments or {}

    def argument_texts(self, except_for: str = "") -> list[str]:
        """Return each text among its arguments, however deeply it is nested, in order."""
        texts = []
        pending = [value for name, value in self.arguments.items() if name != except_for][::-1]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                texts.append(value)
            elif isinstance(value, dict):
                pending += reversed(value.values())
            elif isinstance(value, list):
                pending += reversed(value)
        return texts

    def all_text(self) -> str:
        """Return all the text of the action, in which mentions and quotes are looked for."""
        texts = [self.command or ""]
        for write in self.writes:
            texts += [write.path, write.content or "", write.appended or ""]
            for old, new, _ in write.edits:
                texts += [old, new]
        texts += self.argument_texts(except_for="description")
        return "\n".join([*texts, *self.reads, *self.deletes])

    def summary(self) -> str:
        """Return its shell line, or else its tool and files, for a log or a report."""
        files = [*(write.path for write in self.writes), *self.deletes, *self.reads]
        return self.command or " ".join([self.tool, *files])
