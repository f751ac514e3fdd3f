"""One version of a repository's rules, compiled from git and not from the disk."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from byheart.guard.compiling import assemble, compile_rule
from byheart.guard.rule import Rule
from byheart.guard.shell.table import load_table
from byheart.guard.snapshot import Snapshot
from byheart.jobs.check.repository import Entry, Repository
from byheart.machine.projects import REPO_BRAIN
from byheart.machine.settings_files import check_format
from byheart.model import layout, sync_copies
from byheart.model.brains import REPO
from byheart.model.codec import read_item
from byheart.model.encoding import decode
from byheart.model.item import MAX_BYTES, MAX_RULES
from byheart.model.refusal import Refusal, cause_and_fix

_RULES = f"{REPO_BRAIN}/rules"
_SETTINGS = f"{REPO_BRAIN}/{layout.SETTINGS}"


@dataclass(frozen=True)
class Edition:
    """One version of the repository's rules, compiled."""

    snapshot: Snapshot
    problems: Mapping[str, str] = field(default_factory=dict)
    """What is wrong with each broken file, by its path in the repository."""

    @property
    def versions(self) -> frozenset[tuple[str, str]]:
        """The path and version of each rule."""
        return frozenset((rule.path, rule.version) for rule in self.snapshot.rules())


class Editions:
    """Compiles versions of the repo brain, and each file once however many of them hold it."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._table = load_table({})
        self._compiled: dict[Entry, tuple[Rule | None, str]] = {}

    def of(self, brain: Sequence[Entry]) -> Edition:
        """Return the edition that these files of a repo brain make."""
        problems = {}
        files = [entry for entry in brain if _is_rule(entry)]
        for entry in brain:
            if not entry.is_file and (entry.path in (REPO_BRAIN, _RULES) or _is_rule(entry)):
                problems[entry.path] = "It is a symlink or a submodule, and is not followed."
            elif entry.is_file and entry.path == _SETTINGS and (newer := self._too_new(entry)):
                problems[entry.path] = newer
                files = []
        if len(files) > MAX_RULES:
            problems[_RULES] = f"It holds over {MAX_RULES:,} rules; the rest do not apply."

        rules = []
        paths = {_in_brain(entry) for entry in brain}
        for entry in sorted(files, key=lambda entry: entry.path)[:MAX_RULES]:
            if sync_copies.is_ignored_copy(_in_brain(entry), paths.__contains__):
                cause = "It is a sync tool's copy, so it does not apply."
                problems[entry.path] = f"{cause} {sync_copies.FIX}"
            elif entry.is_file:
                if entry not in self._compiled:
                    self._compiled[entry] = self._compile(entry)
                rule, problem = self._compiled[entry]
                if rule:
                    rules.append(rule)
                if problem:
                    problems[entry.path] = problem
        return Edition(Snapshot(assemble(rules) | {"table": self._table}), problems)

    def _compile(self, entry: Entry) -> tuple[Rule | None, str]:
        """Return a file's rule, if it has one, and what is wrong with it."""
        try:
            data = self._repository.read(entry, MAX_BYTES + 1)
            item = read_item(_in_brain(entry), data, REPO)
        except Refusal as problem:
            return None, cause_and_fix(problem)
        except OSError as error:
            return None, f"It cannot be read: {error.strerror}."
        rule, problems = compile_rule(item, self._table)
        return rule, " ".join([*item.problems, *map(cause_and_fix, problems)])

    def _too_new(self, settings: Entry) -> str | None:
        """Return why the brain cannot be read, if its settings name a newer format."""
        try:
            table = tomllib.loads(decode(self._repository.read(settings, MAX_BYTES)).text)
        except (OSError, Refusal, tomllib.TOMLDecodeError, RecursionError):
            return None  # It holds nothing else that counts, so the rules can do without it.
        try:
            check_format(settings.path, table)
        except Refusal as problem:
            return cause_and_fix(problem)
        return None


def _in_brain(entry: Entry) -> str:
    """Return a file's path from the root of the repo brain."""
    return entry.path.removeprefix(f"{REPO_BRAIN}/")


def _is_rule(entry: Entry) -> bool:
    inside = entry.path.removeprefix(REPO_BRAIN)
    is_markdown = inside.lower().endswith((".md", ".markdown"))
    return inside.startswith("/rules/") and is_markdown and "/." not in inside
