"""Put each change before the evaluator that the hook uses, and gather what it finds."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from byheart.core.caller import Caller
from byheart.guard.candidates import candidates
from byheart.guard.effects import Case, Effects
from byheart.guard.evaluate import breaches
from byheart.guard.rule import Rule
from byheart.guard.rulebook import stated
from byheart.guard.snapshot import Snapshot
from byheart.guard.staleness import stale_checks
from byheart.guard.verdict import Breach, CannotRun
from byheart.jobs.check import effects, subjects
from byheart.jobs.check.editions import Edition, Editions
from byheart.jobs.check.findings import Audit, Finding, Problem
from byheart.jobs.check.repository import Change, Repository, opened
from byheart.jobs.check.subjects import Subject
from byheart.machine import signals
from byheart.machine.projects import REPO_BRAIN
from byheart.model.brains import REPO

_ON_TEXT = frozenset({"forbid_text", "forbid_pattern", "keep_text", "require"})
_ON_FILES = _ON_TEXT | {"keep_path", "read_only"}
_MOST_TIMEOUTS = 8


def audit(caller: Caller, revisions: str | None, *, whole: bool, repo_only: bool) -> Audit:
    """Judge the staged changes, some commits, or with `whole` every file of a tree."""
    with opened(caller.cwd) as repository:
        if whole:
            subject = subjects.tree(repository, revisions)
        elif revisions is not None:
            subject = subjects.commits(repository, revisions)
        elif os.getenv("PRE_COMMIT"):
            subject = subjects.of_pre_commit(repository, os.environ)
        else:
            subject = subjects.staged(repository)
        return _Auditor(caller, repository, subject, repo_only).run()


class _Auditor:
    def __init__(
        self, caller: Caller, repository: Repository, subject: Subject, repo_only: bool
    ) -> None:
        self._repository = repository
        self._subject = subject
        self._changed = {path for change in subject.changes for path in change.paths}
        self._place = caller.book.projects.locate(repository.root)
        self._given = stated()
        self._warnings = [*subject.warnings, *(() if repo_only else caller.settings.warnings())]

        editions = Editions(repository)
        self._standing = editions.of(subject.standing)
        self._arriving = [editions.of(brain) for brain in subject.arriving]
        self._upcoming = editions.of(subject.upcoming)
        personal = team = editions.of(()).snapshot
        self._waived: Collection[str] = ()
        if not (repo_only or self._place.off):
            if os.path.isdir(caller.settings.brain):
                caller.refuse_if("newer_format")
                personal = caller.book.personal
            team = caller.book.team or team
            self._waived = signals.waivers(caller.settings.brain)
        self._own = (personal, team)

        # Each version of the rules has a book of its own, so one cannot override another's.
        distinct = {edition.versions: edition for edition in (self._standing, *self._arriving)}
        self._books = [
            (effects.rulebook(caller.settings, self._place, *self._own, e.snapshot), e.snapshot)
            for e in distinct.values()
        ]
        self._stood = self._standing.versions
        self._findings: dict[tuple[object, ...], Finding] = {}
        self._problems: list[Problem] = []
        self._timeouts: Counter[str] = Counter()

    def run(self) -> Audit:
        rules = self._in_force()
        on_text = [rule for rule in rules if _ON_TEXT & rule.checks.keys()]
        for change in self._subject.changes if rules else ():
            self._judge(change, on_text)
        findings = sorted(self._findings.values(), key=lambda f: (f.path, f.line or 0, f.id))
        problems = [*self._broken(), *self._stale(rules), *self._problems]
        return Audit(
            subject=self._subject.name,
            files=len(self._subject.changes),
            rules=len({rule.ref for rule in rules}),
            findings=findings,
            problems=list(dict.fromkeys(problems)),
            warnings=list(dict.fromkeys(self._warnings)),
        )

    def _in_force(self) -> list[Rule]:
        """Those with a check on files, less any that another project's name rules out."""
        here = self._given.but(project=self._given.project or self._place.project)
        snapshots = (*self._own, *(repo for _, repo in self._books))
        return [
            rule
            for found in snapshots
            for rule in found.rules()
            if rule.enabled
            and _checks_files(rule)
            and not here.unmet({k: v for k, v in rule.conditions.items() if k == "project"})
        ]

    def _judge(self, change: Change, on_text: Sequence[Rule]) -> None:
        texts, trouble = effects.Texts(), None
        try:
            texts = effects.texts_of(self._repository, change) if on_text else texts
        except effects.Unreadable as cause:
            trouble = cause
        for book, repo in self._books:
            scene = effects.scene_of(book, change, texts, self._given)
            if trouble and any(any(Case(r, scene).files("write", "delete")) for r in on_text):
                path = change.path
                message = f"The text of {path} was not checked: {trouble}."
                self._problems.append(Problem("cannot_run", message, path))
            for found in (*self._own, repo):
                self._judge_by(found, scene, change)

    def _judge_by(self, found: Snapshot, scene: Effects, change: Change) -> None:
        for rule in candidates(found, scene):
            if self._timeouts[rule.version] >= _MOST_TIMEOUTS:
                checks = {k: v for k, v in rule.checks.items() if k != "forbid_pattern"}
                rule = Rule(vars(rule) | {"checks": checks})
            try:
                for breach in breaches(Case(rule, scene)):
                    if self._counts(breach, change):
                        self._record(breach, change)
            except CannotRun as cause:
                self._timeouts[rule.version] += 1
                path = change.path
                gave_up = self._timeouts[rule.version] == _MOST_TIMEOUTS
                where = f"{path} or any later file" if gave_up else path
                message = f"The rule {rule.id} could not be checked on {where}: {cause}."
                self._problems.append(Problem("cannot_run", message, path))

    def _counts(self, breach: Breach, change: Change) -> bool:
        """`read_only` forbids neither that a file exists, nor adding it along with the rule."""
        if breach.check != "read_only" or change.before:
            return True
        rule = breach.rule
        comes_with_it = self._is_changed(rule) and (rule.path, rule.version) not in self._stood
        return not (self._subject.is_tree or comes_with_it)

    def _is_changed(self, rule: Rule) -> bool:
        return _file_of(rule) in self._changed

    def _record(self, breach: Breach, change: Change) -> None:
        rule, detail = breach.rule, breach.detail
        # The evaluator composes accents, and an annotation must name the file as git does.
        path = next(p for p in change.paths if unicodedata.normalize("NFC", p) == breach.path)
        is_let_off = rule.ref in self._waived or "*" in self._waived
        level = "warning" if rule.action == "warn" or is_let_off else "error"
        if is_let_off:
            self._warnings.append(f"The owner has let the rule {rule.id} off for now.")
        stood = (rule.path, rule.version) in self._stood
        if stood and self._is_changed(rule) and not self._subject.is_tree:
            self._warnings.append(f"The rule {rule.id} applies as it stood before this change.")
        message = f"{rule.text} ({detail}.)"
        lines: Sequence[int | None] = breach.lines or [None]
        for line in lines:
            key = (rule.ref, breach.check, path, line, detail)
            if key not in self._findings or self._findings[key].level == "warning":
                self._findings[key] = Finding(
                    rule.id, rule.brain, breach.check, level, path, line, message, rule.text
                )

    def _broken(self) -> Iterator[Problem]:
        yield from (Problem("broken_rule", p) for found in self._own for p in found.problems)
        # The change that mends a file is not told that it used to be broken.
        mended = () if self._subject.is_tree else self._changed
        yield from _problems_of(self._standing, but_for=mended)
        for edition in (*self._arriving, self._upcoming):
            yield from _problems_of(edition)

    def _stale(self, rules: Sequence[Rule]) -> Iterator[Problem]:
        failed = {key[0] for key in self._findings}
        for rule in {rule.ref: rule for rule in rules}.values():
            # A global rule keeps its file wherever there is one, and is stale in no one project.
            is_about_here = rule.brain == REPO or rule.project
            if is_about_here and rule.ref not in failed and not self._is_retired(rule):
                for sentence in stale_checks(rule, self._repository.root):
                    message = f"The rule {rule.id} is stale. {sentence}"
                    yield Problem("stale_check", message, _file_of(rule))

    def _is_retired(self, rule: Rule) -> bool:
        file = _file_of(rule)
        return file is not None and not os.path.exists(os.path.join(self._repository.root, file))


def _checks_files(rule: Rule) -> bool:
    checks = _ON_FILES if rule.paths else _ON_FILES - {"require"}
    return bool(checks & rule.checks.keys())


def _file_of(rule: Rule) -> str | None:
    return f"{REPO_BRAIN}/{rule.path}" if rule.brain == REPO else None


def _problems_of(edition: Edition, but_for: Collection[str] = ()) -> Iterator[Problem]:
    for path, problem in edition.problems.items():
        if path not in but_for:
            yield Problem("broken_rule", f"{path}: {problem}", path)
