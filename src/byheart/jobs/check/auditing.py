"""Put each change before the evaluator that the hook uses, and gather what it finds."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from byheart.core.caller import Caller
from byheart.guard.candidates import candidates
from byheart.guard.checks import find_breaches, load_check
from byheart.guard.effects import Effects
from byheart.guard.evaluate import is_waived
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook, is_on_its_branches, stated
from byheart.guard.snapshot import Snapshot
from byheart.guard.staleness import stale_checks
from byheart.guard.verdict import Breach, CannotRun
from byheart.jobs.check import subjects
from byheart.jobs.check.editions import Edition, Editions
from byheart.jobs.check.findings import Audit, Finding, Problem
from byheart.jobs.check.repository import Change, Message, Repository, opened
from byheart.jobs.check.subjects import Subject
from byheart.jobs.check.workspace import (
    STAND_IN_REPO_BRAIN,
    BaseCommit,
    CommitWorkspace,
    MessageWorkspace,
    Texts,
    Unreadable,
    stand_in_path,
    texts_of,
)
from byheart.machine import places, signals
from byheart.machine.projects import REPO_BRAIN
from byheart.model.brains import REPO, TEAM
from byheart.model.item import TEXT_CHECKS

_MOST_TIMEOUTS = 8
"""After this many, a rule's slow checks are given up."""


def audit(
    caller: Caller,
    revisions: str | None,
    *,
    whole: bool,
    repo_only: bool,
    branch: str | None = None,
    message_file: str | None = None,
) -> Audit:
    """Judge the staged changes, some commits, or with `whole` every file of a tree.

    `branch` takes the place of the one that is checked out. With a `message_file`, only the commit
    message in it is judged.
    """
    with opened(caller.cwd) as repository:
        if message_file is not None:
            subject = subjects.message_file(repository, os.path.join(caller.cwd, message_file))
        elif whole:
            subject = subjects.tree(repository, revisions)
        elif revisions is not None:
            subject = subjects.commits(repository, revisions)
        elif os.getenv("PRE_COMMIT"):
            subject = subjects.of_pre_commit(repository, os.environ)
        else:
            subject = subjects.staged(repository)
        branch = branch or caller.workspace().branch(repository.root)
        return _Auditor(caller, repository, subject, repo_only, branch).run()


class _FindingKey(NamedTuple):
    """What makes two findings the same, whichever version of the rule gave them."""

    ref: str
    check: str
    path: str
    line: int | None
    detail: str


class _Auditor:
    """One run of `check`."""

    def __init__(
        self,
        caller: Caller,
        repository: Repository,
        subject: Subject,
        repo_only: bool,
        branch: str | None,
    ) -> None:
        self._caller = caller
        self._repository = repository
        self._subject = subject
        self._base = BaseCommit(repository, subject.base)
        self._changed_paths = {path for change in subject.changes for path in change.paths}
        together = () if subject.is_tree else self._changed_paths
        self._checked_together = [stand_in_path(path) for path in together]
        self._place = caller.book.projects.locate(repository.root)
        self._brain = places.inside(os.path.realpath(caller.settings.brain), repository.root)
        self._stated = stated(branch=branch)
        self._warnings = list(subject.warnings)
        if not repo_only:
            self._warnings += caller.settings.warnings()

        editions = Editions(repository)
        self._standing = editions.of(subject.standing)
        self._standing_versions = self._standing.versions
        self._arriving = [editions.of(brain) for brain in subject.arriving]
        self._upcoming = editions.of(subject.upcoming)
        personal = team = editions.of(()).snapshot
        self._waived: list[str] = []
        if not (repo_only or self._place.off):
            if os.path.isdir(caller.settings.brain):
                caller.refuse_if("newer_format")
                personal = caller.book.personal
            team = caller.book.team or team
            self._waived = list(signals.waivers(caller.settings.brain))
            if "GIT_INDEX_FILE" in os.environ:  # Git is making the commit that was allowed once.
                self._waived += signals.just_used_waivers(caller.settings.brain)
        self._owners_rules = (personal, team)

        # Each version of the rules has a book of its own, so one cannot override another's.
        distinct = {edition.versions: edition for edition in (self._standing, *self._arriving)}
        self._repo_rules = [edition.snapshot for edition in distinct.values()]
        self._books = [
            Rulebook(caller.settings, {None: personal, TEAM: team, STAND_IN_REPO_BRAIN: repo})
            for repo in self._repo_rules
        ]
        self._findings: dict[_FindingKey, Finding] = {}
        self._problems: list[Problem] = []
        self._timeouts: Counter[str] = Counter()

    def run(self) -> Audit:
        rules = self._rules_in_force()
        if rules:
            text_rules = [rule for rule in rules if rule.watches.get("contents")]
            for change in self._subject.changes:
                self._judge(change, text_rules)
            if any("commit" in rule.text_of for rule in rules):
                for message in self._subject.messages:
                    self._judge_message(message)
        findings = sorted(self._findings.values(), key=lambda f: (f.path, f.line or 0, f.id))
        problems = [*self._broken_rules(), *self._stale_rules(rules), *self._problems]
        return Audit(
            subject=self._subject.name,
            files=len(self._subject.changes),
            rules=len({rule.ref for rule in rules}),
            findings=findings,
            problems=list(dict.fromkeys(problems)),
            warnings=list(dict.fromkeys(self._warnings)),
        )

    def _rules_in_force(self) -> list[Rule]:
        """Return the rules with a check on commits, less those of another project or branch."""
        here = self._stated.but(project=self._stated.project or self._place.project)
        rules = []
        for snapshot in (*self._owners_rules, *self._repo_rules):
            for rule in snapshot.rules():
                project = rule.conditions.get("project")
                is_elsewhere = project and here.unmet({"project": project})
                if not rule.enabled or is_elsewhere or not _commit_checks(rule):
                    continue
                if is_on_its_branches(rule, here):
                    rules.append(rule)
                elif not here.branches():
                    self._warnings.append(
                        f"The rule {rule.id} was skipped: it holds only {rule.branch_scope}, and"
                        " no branch is checked out. Name one with --branch."
                    )
        return rules

    def _judge(self, change: Change, text_rules: Sequence[Rule]) -> None:
        """Judge one change by every version of the rules. It is read only for `text_rules`."""
        texts = Texts()
        trouble = None
        if text_rules:
            try:
                texts = texts_of(self._repository, change)
            except Unreadable as cause:
                trouble = f"The text of {change.path} was not checked: {cause}."
        workspace = CommitWorkspace(self._base, change, texts, self._place.project, self._brain)
        workspace.checked_together = self._checked_together
        for book in self._books:
            effects = Effects(book, workspace, workspace.action(), self._stated)
            if trouble and any(_covers_change(book, rule, effects) for rule in text_rules):
                self._problems.append(Problem("cannot_run", trouble, change.path))
            for snapshot in book.snapshots(effects.place):
                self._judge_by(book, snapshot, effects, change)

    def _judge_by(
        self, book: Rulebook, snapshot: Snapshot, effects: Effects, change: Change
    ) -> None:
        for rule in candidates(snapshot, effects):
            checks = _commit_checks(rule)
            if self._timeouts[rule.version] >= _MOST_TIMEOUTS:
                checks = [name for name in checks if not load_check(name).SLOW]
            try:
                for breach in find_breaches(book.case(rule.but(action_checks=checks), effects)):
                    if not self._is_spared(breach, change):
                        self._record(breach, _path_in_git(breach, change))
            except CannotRun as cause:
                self._timeouts[rule.version] += 1
                gave_up = self._timeouts[rule.version] == _MOST_TIMEOUTS
                where = f"{change.path} or any later file" if gave_up else change.path
                message = f"The rule {rule.id} could not be checked on {where}: {cause}."
                self._problems.append(Problem("cannot_run", message, change.path))

    def _judge_message(self, message: Message) -> None:
        """Judge one commit's message by every version of the rules that are about messages."""
        workspace = MessageWorkspace(message, self._place.project)
        for book in self._books:
            effects = Effects(book, workspace, workspace.action(), self._stated)
            for snapshot in book.snapshots(effects.place):
                for rule in candidates(snapshot, effects):
                    if "commit" not in rule.text_of:
                        continue
                    checks = [name for name in _commit_checks(rule) if name in TEXT_CHECKS]
                    case = book.case(rule.but(action_checks=checks, text_of=["commit"]), effects)
                    try:
                        for breach in find_breaches(case):
                            self._record(breach, "", message.commit)
                    except CannotRun as cause:
                        trouble = f"The rule {rule.id} could not be checked on a message: {cause}."
                        self._problems.append(Problem("cannot_run", trouble))

    def _is_spared(self, breach: Breach, change: Change) -> bool:
        """Return whether the check allows this file, as merely there or added with its rule."""
        if change.before or not load_check(breach.check).SPARES_EXISTING_FILES:
            return False
        rule_arrives = self._is_changed(breach.rule) and not self._was_standing(breach.rule)
        return self._subject.is_tree or rule_arrives

    def _is_changed(self, rule: Rule) -> bool:
        return _file_of(rule) in self._changed_paths

    def _was_standing(self, rule: Rule) -> bool:
        return (rule.path, rule.version) in self._standing_versions

    def _record(self, breach: Breach, path: str, commit: str | None = None) -> None:
        rule = breach.rule
        is_rule_waived = is_waived(rule, self._waived)
        level = "warning" if rule.action == "warn" or is_rule_waived else "error"
        if is_rule_waived:
            self._warnings.append(f"The owner has waived the rule {rule.id} for now.")
        if self._was_standing(rule) and self._is_changed(rule) and not self._subject.is_tree:
            self._warnings.append(f"The rule {rule.id} applies as it stood before this change.")
        detail = f"in {commit[:7]}, {breach.detail}" if commit else breach.detail
        message = f"{rule.text} ({detail}.)"
        lines: Sequence[int | None] = breach.lines or [None]
        for line in lines:
            key = _FindingKey(rule.ref, breach.check, commit or path, line, breach.detail)
            if key not in self._findings or self._findings[key].level == "warning":
                self._findings[key] = Finding(
                    rule.id, rule.brain, breach.check, level, path, line, message, rule.text, commit
                )

    def _broken_rules(self) -> Iterator[Problem]:
        for snapshot in self._owners_rules:
            yield from (Problem("broken_rule", problem) for problem in snapshot.problems)
        # The change that repairs a file is not told that it used to be broken.
        repaired = () if self._subject.is_tree else self._changed_paths
        yield from _problems_of(self._standing, except_in=repaired)
        for edition in (*self._arriving, self._upcoming):
            yield from _problems_of(edition)

    def _stale_rules(self, rules: Sequence[Rule]) -> Iterator[Problem]:
        failed = {key.ref for key in self._findings}
        for rule in {rule.ref: rule for rule in rules}.values():
            # A global rule keeps its file wherever there is one, and is stale in no one project.
            is_about_here = rule.brain == REPO or rule.project
            if is_about_here and rule.ref not in failed and not self._is_retired(rule):
                for sentence in stale_checks(rule, self._caller.workspace(), self._repository.root):
                    message = f"The rule {rule.id} is stale. {sentence}"
                    yield Problem("stale_check", message, _file_of(rule))

    def _is_retired(self, rule: Rule) -> bool:
        file = _file_of(rule)
        return file is not None and not os.path.exists(os.path.join(self._repository.root, file))


def _commit_checks(rule: Rule) -> list[str]:
    """Return the names of the rule's checks that `check` runs."""
    if "check" not in rule.checked_by:
        return []
    return [name for name in rule.action_checks if load_check(name).judges_commits(rule)]


def _path_in_git(breach: Breach, change: Change) -> str:
    """Return the file of a breach as git spells it. The evaluator composes accents."""
    spellings = {unicodedata.normalize("NFC", path): path for path in change.paths}
    return spellings.get(breach.path or "", change.path)


def _covers_change(book: Rulebook, rule: Rule, effects: Effects) -> bool:
    return any(book.case(rule, effects).files("write", "delete"))


def _file_of(rule: Rule) -> str | None:
    """Return the path in the repository of a repo brain's rule."""
    return f"{REPO_BRAIN}/{rule.path}" if rule.brain == REPO else None


def _problems_of(edition: Edition, except_in: Collection[str] = ()) -> Iterator[Problem]:
    for path, problem in edition.problems.items():
        if path not in except_in:
            yield Problem("broken_rule", f"{path}: {problem}", path)
