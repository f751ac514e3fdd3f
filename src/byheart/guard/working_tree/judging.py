"""Run the checks on text and on paths over what has really changed, before a commit or a finish."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from byheart.guard import wording
from byheart.guard.action import Action, FileAccess, Write
from byheart.guard.candidates import candidates
from byheart.guard.checks import find_breaches
from byheart.guard.effects import Effects
from byheart.guard.evaluate import is_waived
from byheart.guard.rulebook import Rulebook
from byheart.guard.verdict import Breach, CannotRun, Verdict
from byheart.guard.working_tree.changes import FileChange, TreeChanges
from byheart.guard.working_tree.commits import commits_of, taken_in
from byheart.guard.working_tree.history import History
from byheart.guard.workspace import DiskWorkspace
from byheart.machine.conversation import asked_at_commit, let_through
from byheart.model.refusal import Failure

_MOST_LINES = 3


class _ChangeWorkspace(DiskWorkspace):
    """This machine, as if one change that has been made were about to be."""

    def __init__(self, book: Rulebook, tree: TreeChanges, change: FileChange) -> None:
        super().__init__(book.settings.brain, book.projects)
        self._tree = tree
        self._change = change

    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        return self._change.before, self._change.after

    def is_new(self, file: FileAccess) -> bool:
        return self._change.is_new

    def is_committed(self, file: FileAccess) -> bool:
        return not self._change.is_new and super().is_committed(file)

    def read_text(self, path: str, root: str) -> str | None:
        return self._change.before if path == self._change.path else super().read_text(path, root)

    def replaced_texts(self) -> Iterator[tuple[str, str]]:
        for path, text in self._tree.base_texts.items():
            if text and path != self._change.path:
                yield path, text


class TreeJudge:
    """Adds what the working tree shows to the verdict on a line that commits, or on a finish."""

    def __init__(
        self, book: Rulebook, effects: Effects, waived: Collection[str], verdict: Verdict
    ) -> None:
        assert isinstance(effects.workspace, DiskWorkspace)
        self._book = book
        self._effects = effects
        self._workspace = effects.workspace
        self._history = History(effects.workspace.conversation)
        self._waived = waived
        self._verdict = verdict
        self._is_finish = "finish" in effects.moments

    def judge(self) -> None:
        """Judge what each commit would take in, or at a finish all that has changed."""
        try:
            if self._is_finish:
                for checkout in self._workspace.visited(self._effects.place.root):
                    tree = TreeChanges(checkout, self._history, with_own_commits=True)
                    self._judge_files(tree, dict.fromkeys(tree.paths, True))
            for commit in commits_of(self._effects):
                if target := self._workspace.checkout(commit.place.root):
                    tree = TreeChanges(target, self._history, with_own_commits=False)
                    self._judge_files(tree, taken_in(self._effects, commit, target.status))
        except Failure as failure:
            self._verdict.troubles.append(f"The changed files were not checked: {failure.message}")

    def _judge_files(self, tree: TreeChanges, is_on_disk: dict[str, bool]) -> None:
        # What the line itself rewrites has been judged, and is not on disk yet.
        rewritten = {file.path for file in self._effects.files if file.how != "read"}
        files = {path: on_disk for path, on_disk in is_on_disk.items() if path not in rewritten}
        for change in tree.changes_to(files):
            if breaches := self._made_here(tree, change):
                by_the_agent = self._by_the_agent(tree, change, breaches)
                for breach in breaches:
                    self._add(breach, breach in by_the_agent)

    def _made_here(self, tree: TreeChanges, change: FileChange) -> list[Breach]:
        """Return a change's breaches, less those that git or a rename brought from elsewhere."""
        breaches = self._breaches(tree, change)
        if not breaches:
            return []
        for text in tree.texts_from_elsewhere(change):
            breaches = self._remaining(tree, breaches, change, text)
        if breaches and change.is_deleted and tree.may_have_moved(change):
            return [breach for breach in breaches if breach.check in breach.rule.path_checks]
        return breaches

    def _by_the_agent(
        self, tree: TreeChanges, change: FileChange, breaches: list[Breach]
    ) -> list[Breach]:
        """Return those of a change's breaches that the conversation's own calls made."""
        if not self._history.changed_in_a_call(change.path):
            return []
        outside = tree.text_from_outside(change)
        return breaches if outside is None else self._remaining(tree, breaches, change, outside)

    def _remaining(
        self, tree: TreeChanges, breaches: list[Breach], change: FileChange, text: str
    ) -> list[Breach]:
        """Return the breaches that a change would still have, had the file started as `text`."""
        if not breaches or (text == change.after and not change.is_deleted):
            return []
        from_text = replace(change, before=text, is_new=False)
        others = {(b.rule, b.check, b.detail): b for b in self._breaches(tree, from_text)}
        remaining = []
        for breach in breaches:
            if other := others.get((breach.rule, breach.check, breach.detail)):
                breach.lines = [n for n in breach.lines if n in other.lines] or breach.lines
                remaining.append(breach)
        return remaining

    def _breaches(self, tree: TreeChanges, change: FileChange) -> list[Breach]:
        """Return how one change fails the checks, less what the hook has knowingly let through."""
        breaches = []
        for breach in self._evaluate(tree, change):
            excuses = [let_through(breach.rule.ref, path) for path in (breach.path, None)]
            if self._is_finish:
                excuses.append(asked_at_commit(breach.rule.ref, breach.path))
            if not any(map(self._history.has_noted, excuses)):
                breaches.append(breach)
        return breaches

    def _evaluate(self, tree: TreeChanges, change: FileChange) -> Iterator[Breach]:
        """Yield what the checks find in the action that would have made a change."""
        book, cwd = self._book, self._effects.action.cwd
        action = Action("", cwd, writes=[Write(change.path, content=change.after)])
        if change.is_deleted:
            action = Action("", cwd, deletes=[change.path])
        workspace = _ChangeWorkspace(book, tree, change)
        effects = Effects(book, workspace, action, self._effects.stated)
        for snapshot in book.snapshots(effects.files[0].place):
            for rule in candidates(snapshot, effects):
                on_tree = rule.but(action_checks=[*rule.content_checks, *rule.path_checks])
                try:
                    for breach in find_breaches(book.case(on_tree, effects)):
                        breach.rule = rule
                        yield breach
                except CannotRun as cause:
                    trouble = f"The rule {rule.id} could not be checked: {cause}."
                    if trouble not in self._verdict.troubles:
                        self._verdict.troubles.append(trouble)

    def _add(self, breach: Breach, is_by_the_agent: bool) -> None:
        """Add a breach to the verdict, or only a remark where the agent may not be at fault."""
        verdict, rule = self._verdict, breach.rule
        places = ", ".join(f"{breach.path}:{line}" for line in breach.lines[:_MOST_LINES])
        breach.detail = f"a change in the working tree, at {places or breach.path}: {breach.detail}"
        breach.is_in_tree = True
        is_agents_fault = is_by_the_agent and breach.check in rule.content_checks
        if is_waived(rule, self._waived):
            if is_agents_fault:
                verdict.waived.append(breach)
        elif is_agents_fault:
            verdict.breaches.append(breach)
        else:
            verdict.remarks.append(wording.remark(breach, is_by_the_agent))
