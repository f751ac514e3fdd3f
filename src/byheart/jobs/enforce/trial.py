"""Try a candidate before it is offered: on its examples, the project, and past conversations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from byheart.core.caller import Caller
from byheart.enforce.candidate import WORDING, Candidate
from byheart.enforce.suggesting import sure_check
from byheart.guard.checks import load_check
from byheart.guard.compiling import compile_rule
from byheart.guard.examples import Trial
from byheart.guard.globs import compile_glob, first_match
from byheart.jobs.enforce.prescribed import Prescribed, prescribed_in, read_text
from byheart.jobs.learn import sources
from byheart.jobs.replay import replaying
from byheart.jobs.transfer.discovery import files_under
from byheart.model import secrets
from byheart.model.item import CHECKS, Item, checks_in
from byheart.model.plurals import count
from byheart.model.refusal import Refusal, cause_and_fix
from byheart.verbs import gate
from byheart.verbs.revise import Revise, revise

if TYPE_CHECKING:
    from byheart.clients.transcripts.table import Transcript
    from byheart.guard.shell.cues import Table
    from byheart.verbs.store import Store

_MOST_FILES_LISTED = 20_000
_MOST_FILES_READ = 1500
_FILES_OF_A_HABIT = 5
"""Code that is in more files than this is the project's habit, whatever one sentence says."""
_STOPS_OF_A_HABIT = 20
_SHARE_OF_A_HABIT = 0.05


@dataclass(frozen=True)
class Offer:
    """A candidate for a rule, after its trial."""

    rule: Item
    candidate: Candidate
    """With any doubts that the trial raised."""
    evidence: tuple[str, ...] = ()
    """What the trial found, a line each."""
    objections: tuple[str, ...] = ()
    """Why the gate would refuse it, such as an example that it gets wrong. It cannot be taken."""

    @property
    def is_sure_check(self) -> bool:
        """Whether it is a check, as opposed to a trigger, and nothing puts it in doubt."""
        return self.candidate.is_check and self.candidate.is_sure


def in_order(offers: Iterable[Offer]) -> list[Offer]:
    """Return offers with the checks before the triggers, and the sure ones of each first."""
    return sorted(
        offers, key=lambda offer: (not offer.candidate.is_check, not offer.candidate.is_sure)
    )


@dataclass
class _Findings:
    evidence: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def add(self, line: str, *, is_doubt: bool) -> None:
        if is_doubt:
            self.doubts.append(line)
        else:
            self.evidence.append(line)


class ProjectTrial:
    """Tries candidates against one project, whose files it reads once."""

    def __init__(self, caller: Caller, root: str | None) -> None:
        """`root` is the project's checkout, or None if its files are not at hand."""
        self._caller = caller
        self._root = Path(root) if root else None
        self.has_files = bool(root)
        self._texts: dict[str, str] = {}

    def offer(self, store: Store, rule: Item, candidate: Candidate, seconds: float = 1) -> Offer:
        """Try a candidate for a rule. Past conversations are replayed for `seconds`."""
        candidate = self._anchored(candidate)
        if objections := self._objections(store, rule, candidate):
            return Offer(rule, candidate.doubting(*objections), objections=objections)
        if not candidate.is_check:
            return Offer(rule, candidate)
        checked = candidate.applied_to(rule)
        findings = _Findings(evidence=list(_example_lines(checked)))
        self._try_on_prescribed(checked, findings)
        self._try_on_tree(store, checked, candidate, findings)
        self._try_on_history(checked, seconds, findings)
        doubts = map(secrets.redact, findings.doubts)
        return Offer(rule, candidate.doubting(*doubts), tuple(findings.evidence))

    def sure_check(self, store: Store, rule: Item) -> Candidate | None:
        """Return the check that a rule's words call for beyond doubt. No conversation is read."""
        check = sure_check(rule, store.shell_table, str(self._root) if self._root else None)
        check = check and self.offer(store, rule, check, seconds=0).candidate
        return check if check and check.is_sure else None

    def prescription_stopped_by(self, rule: Item) -> str | None:
        """Return a phrase that names a command which the project prescribes and a rule stops."""
        trial = _trial(self._caller.book.table, rule)
        for command in self._commands_to_try(rule):
            # A rule for `main` is tried as if on it, which a plain `git commit` need not be.
            if rule.branches and not any(name.strip("*") in command.text for name in rule.branches):
                continue
            if trial.stops_command(command.text):
                return secrets.redact(f"`{command.text[:100]}`, which {command.file} prescribes")
        return None

    def _commands_to_try(self, rule: Item) -> list[Prescribed]:
        """Return the prescribed commands that a rule must not stop."""
        if any(load_check(name).ONLY_DELAYS for name in checks_in(rule)):
            return []
        return [
            entry
            for entry in self._prescribed
            if entry.is_command and not (entry.said_in and entry.said_in in rule.text)
        ]

    @cached_property
    def _prescribed(self) -> list[Prescribed]:
        return prescribed_in(self._root) if self._root else []

    @cached_property
    def _files(self) -> list[str]:
        if not (root := self._root):
            return []
        paths = islice(files_under(root), _MOST_FILES_LISTED)
        return [path.relative_to(root).as_posix() for path in paths]

    @cached_property
    def _transcripts(self) -> list[Transcript]:
        return sources.transcripts(self._caller) if self._caller.sees_files else []

    def _files_in(self, *written: str) -> list[str]:
        globs = [glob for text in written for glob in compile_glob(text)]
        return [name for name in self._files if first_match(globs, [name])]

    def _anchored(self, candidate: Candidate) -> Candidate:
        """Return a candidate whose globs match at any depth, if nothing matches at the top."""
        if candidate.source != WORDING:
            return candidate
        for name in (*_protecting_checks(), "paths", "except_paths"):
            globs = [self._at_its_depth(glob) for glob in candidate.values(name)]
            candidate = candidate.adding({name: globs})
        return candidate

    def _at_its_depth(self, glob: str) -> str:
        if "/" not in glob or glob.startswith(("**", "~")) or self._files_in(glob):
            return glob
        return f"**/{glob}" if self._files_in(f"**/{glob}") else glob

    def _objections(self, store: Store, rule: Item, candidate: Candidate) -> tuple[str, ...]:
        """Return what the gate has against the revised rule. It runs the examples."""
        if not rule.version:  # It is yet to be stored.
            problems = gate.of_rule(store, candidate.applied_to(rule))
            return tuple(map(cause_and_fix, problems))
        request = Revise(path=rule.path, fields=candidate.fields, here=self._caller.project)
        try:
            with store.planning():
                revise(store, request, self._caller.actor, datetime.now(UTC))
        except Refusal as refusal:
            return (cause_and_fix(refusal),)
        return ()

    def _try_on_prescribed(self, rule: Item, findings: _Findings) -> None:
        """Doubt a check that stops a command which the project tells people to run."""
        if stopped := self.prescription_stopped_by(rule):
            findings.doubts.append(f"It would stop {stopped}.")
        elif commands := self._commands_to_try(rule):
            total = count(len(commands), "command")
            findings.evidence.append(f"Stops none of the {total} in instructions, scripts and CI.")

    def _try_on_tree(
        self, store: Store, rule: Item, candidate: Candidate, findings: _Findings
    ) -> None:
        """Count the files that a check covers, and doubt a ban on what the project's code does."""
        if globs := [glob for name in _protecting_checks() for glob in candidate.values(name)]:
            findings.evidence.append(f"Covers {count(len(self._files_in(*globs)), 'file')} today.")
        judges_files = not rule.text_of or "files" in rule.text_of
        if not (judges_files and (rule.forbid_pattern or rule.forbid_text)):
            return
        trial = _trial(store.shell_table, rule)
        names = self._files_in(*rule.paths) if rule.paths else self._files
        left_out = set(self._files_in(*rule.except_paths))
        names = [name for name in names if name not in left_out][:_MOST_FILES_READ]
        holding = [name for name in names if trial.stops_text(self._text(name))]
        is_read_from_wording = candidate.source == WORDING
        if holding:
            line = f"Already in {count(len(holding), 'file')}, such as {holding[0]}."
            is_habit = is_read_from_wording and len(holding) > _FILES_OF_A_HABIT
            findings.add(line, is_doubt=is_habit)
        elif names:
            findings.evidence.append(f"In none of {count(len(names), 'file')} today.")
        if is_read_from_wording:
            self._try_on_example_code(trial, findings)

    def _try_on_example_code(self, trial: Trial, findings: _Findings) -> None:
        """Doubt a check that stops code which the project's instructions hold up as an example."""
        for code in self._prescribed:
            if not code.is_command and trial.stops_text(code.text):
                findings.doubts.append(f"It would stop `{code.text[:100]}`, as {code.file} has it.")
                break

    def _text(self, name: str) -> str:
        if name not in self._texts and self._root:
            self._texts[name] = read_text(self._root / name)
        return self._texts[name]

    def _try_on_history(self, rule: Item, seconds: float, findings: _Findings) -> None:
        """Replay past conversations, and doubt a check that stops everyday work."""
        if not (seconds and self._transcripts):
            return
        report = replaying.summary(self._caller, rule, seconds, self._transcripts)
        stops = report["blocked"] + report["asked"] + report["warned"]
        line = f"Would have fired at {stops:,} of {count(report['actions'], 'past action')}"
        examples = [event["action"] for event in report["events"] if event["effect"] != "show"]
        if examples and examples[0]:
            line += f", such as `{' '.join(examples[0].split())[:80]}`"
        is_habit = stops >= max(_STOPS_OF_A_HABIT, _SHARE_OF_A_HABIT * report["actions"])
        findings.add(f"{line}.", is_doubt=is_habit)


def _protecting_checks() -> list[str]:
    """Return the checks whose values are globs of files that should exist."""
    return [name for name in CHECKS if load_check(name).PROTECTS_FILES]


def _trial(table: Table, rule: Item) -> Trial:
    compiled, _ = compile_rule(rule, table)
    return Trial(compiled, table)


def _example_lines(rule: Item) -> Iterator[str]:
    for verb, examples in (("Stops", rule.must_stop), ("Allows", rule.must_allow)):
        if examples:
            shown = (re.sub(r"\s*\n\s*", " ⏎ ", example.strip())[:60] for example in examples[:2])
            yield f"{verb} {' and '.join(f'`{example}`' for example in shown)}."
