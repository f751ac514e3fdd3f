"""What `check` can judge, and which versions of the repository's rules judge it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from byheart.jobs.check.repository import Change, Entry, Message, Repository
from byheart.machine.projects import REPO_BRAIN
from byheart.model.refusal import Refusal

Brain = Sequence[Entry]
"""The files of one version of the repo brain."""

_FETCH_MORE = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


@dataclass(frozen=True)
class Subject:
    """The changes that one run judges, and the versions of the repo brain that it reads."""

    name: str
    changes: Sequence[Change]
    standing: Brain
    """The rules from before the changes, which nothing in them can lift."""
    arriving: Sequence[Brain] = ()
    """Later versions of the rules, each of which applies as well."""
    upcoming: Brain = ()
    """A later version that does not apply yet, and is read only for broken files."""
    is_tree: bool = False
    """Whether each file counts as added, though nobody has touched it."""
    warnings: Sequence[str] = ()
    base: str | None = None
    """The commit that the changes are made to, if there is one."""
    messages: Sequence[Message] = ()


def staged(repository: Repository) -> Subject:
    """Return the staged changes as a subject."""
    head = repository.commit("HEAD")
    changes = repository.staged_changes(head)
    if merging := repository.commit("MERGE_HEAD"):
        # A file taken as it is from the other branch is that branch's change.
        ours = {path for change in repository.staged_changes(merging) for path in change.paths}
        changes = [change for change in changes if change.paths & ours]
    return Subject(
        "the staged changes",
        changes,
        standing=repository.committed(head, REPO_BRAIN) if head else (),
        arriving=(repository.staged(REPO_BRAIN), repository.working(REPO_BRAIN, ignored=True)),
        base=head,
    )


def tree(repository: Repository, revision: str | None) -> Subject:
    """Return every file of a commit, or of the working tree, as a subject."""
    if revision is None:
        files = repository.working()
        brain = repository.working(REPO_BRAIN, ignored=True)
    elif _as_range(revision):
        raise Refusal("usage", "--all judges one tree, not a range.", "Name one commit, or none.")
    else:
        commit = _commit(repository, revision)
        files = repository.committed(commit)
        brain = repository.committed(commit, REPO_BRAIN)
    name = f"the tree of {revision}" if revision else "the working tree"
    return Subject(name, [Change(None, file) for file in files], brain, is_tree=True)


def commits(repository: Repository, revisions: str) -> Subject:
    """Return one commit, or a range of them, as a subject."""
    if not (parts := _as_range(revisions)):
        return _one_commit(repository, revisions)
    base = _commit(repository, parts["base"] or "HEAD")
    end = _commit(repository, parts["end"] or "HEAD")
    # From the fork, or whatever the base has gained since would look like a deletion.
    fork = repository.merge_base(base, end)
    warnings = []
    if fork is None:
        apart = f"The two ends of {revisions} share no history in this clone"
        if parts["dots"] == "...":
            fix = _FETCH_MORE if repository.is_shallow else "Use `..` to compare their trees."
            raise Refusal("no_merge_base", f"{apart}.", fix)
        warnings.append(f"{apart}, so their trees were compared.")
    return Subject(
        revisions,
        repository.changes(fork or base, end),
        standing=repository.committed(base, REPO_BRAIN),
        upcoming=repository.committed(end, REPO_BRAIN),
        warnings=warnings,
        base=fork or base,
        messages=repository.messages(end, f"^{base}") if fork else (),
    )


def message_file(repository: Repository, path: str) -> Subject:
    """Return the message of a commit that is being made, as git's `commit-msg` hook is given it."""
    rules = staged(repository)
    messages = [repository.draft_message(path)]
    return Subject("the commit message", (), rules.standing, rules.arriving, messages=messages)


def of_pre_commit(repository: Repository, environ: Mapping[str, str]) -> Subject:
    """Return the subject that the pre-commit program is asking about."""
    start, end = environ.get("PRE_COMMIT_FROM_REF"), environ.get("PRE_COMMIT_TO_REF")
    if start and end:
        return commits(repository, f"{start}..{end}")
    # It does not tell a hook of `--all-files`. The sign is that nothing is staged and git is not
    # committing, as in CI, where judging the empty diff would always pass.
    subject = staged(repository)
    return subject if subject.changes or "GIT_INDEX_FILE" in environ else tree(repository, None)


def _one_commit(repository: Repository, revision: str) -> Subject:
    commit = _commit(repository, revision)
    own = repository.committed(commit, REPO_BRAIN)
    parent = next(iter(repository.parents(commit)), None)
    name = f"the commit {revision}"
    messages = repository.messages("--no-walk", commit)
    if parent is None:
        changes = repository.changes(None, commit)
        return Subject(name, changes, standing=(), arriving=(own,), messages=messages)
    if repository.commit(parent) is None:
        message = f"This clone is shallow, and lacks the parent of {revision}."
        raise Refusal("shallow_clone", message, _FETCH_MORE)
    before = repository.committed(parent, REPO_BRAIN)
    return Subject(
        name,
        repository.changes(parent, commit),
        before,
        upcoming=own,
        messages=messages,
        base=parent,
    )


def _as_range(revisions: str) -> re.Match[str] | None:
    return re.fullmatch(r"(?P<base>.*?)(?P<dots>\.\.\.?)(?P<end>.*)", revisions)


def _commit(repository: Repository, revision: str) -> str:
    if commit := repository.commit(revision):
        return commit
    fix = "Name a commit, or a range such as `origin/main..HEAD`."
    if repository.is_shallow:
        fix = f"This clone is shallow and may lack it. {_FETCH_MORE}"
    raise Refusal("unknown_revision", f"git knows no commit {revision[:80]!r}.", fix)
