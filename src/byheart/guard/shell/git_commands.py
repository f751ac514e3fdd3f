"""What a git command means beyond its words: what it implies, and where it switches."""

from __future__ import annotations

import os

from byheart.guard.shell.words import Unknown, absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.checkouts import Checkouts
    from byheart.guard.shell.step import Step

_NEW_BRANCH_FLAGS = ("-b", "-B", "--create", "--force-create", "--orphan")
_SHORTEST_HASH = 7


def add_implied_arguments(step: Step) -> None:
    """Give a step the arguments that git takes for granted, so that a rule can name them.

    `git restore` has `--worktree` unless it only unstages. `git checkout` has `--` exactly when it
    overwrites files, and does not switch. `git pull` and `git fetch` go to the upstream. A
    setting that comes from variables counts as given by `-c`.
    """
    call = step.call
    if call.program == "git" and (step.assigns or call.has("--config-env")):
        from byheart.guard.shell.git_settings import settings_from_variables

        if settings := settings_from_variables(step):
            call.flags["-c"] = settings + call.values("-c")
    if call.command == "restore" and not call.has("--staged"):
        call.flags.setdefault("--worktree", [])
    elif call.command == "checkout" and _checks_out_files(step):
        call.flags.setdefault("--", [])
    elif call.command == "checkout":
        call.flags.pop("--", None)
    elif call.program == "git" and call.command in ("pull", "fetch") and not call.has("--all"):
        remote, upstream = _upstream(step)
        call.operands = call.operands or [remote]
        if call.command == "pull" and upstream and call.operands == [remote]:
            call.operands = [remote, upstream]


def _upstream(step: Step) -> tuple[str, str]:
    """Return the remote that the current branch follows, and its branch there, if any."""
    branch = step.checkouts.branch(step.cwd)
    git = step.disk.git_files(step.cwd)
    settings = git.settings() if git else {}
    remote = settings.get(f"branch.{branch}.remote", ["origin"])[-1]
    return remote, settings.get(f"branch.{branch}.merge", [""])[-1].removeprefix("refs/heads/")


def checkouts_after(step: Step) -> Checkouts:
    """Return the checkouts as a `git` or `gh` step leaves them."""
    call, checkouts = step.call, step.checkouts
    if call.asks_for_help():
        return checkouts
    root = checkouts.root(step.cwd)
    operands = call.operands
    match f"{call.program} {call.command}":
        case "git checkout" if _checks_out_files(step):
            pass
        case "git checkout" | "git switch":
            return checkouts.switched(root, _branch_switched_to(step))
        case "git branch" if call.has("--move") and operands:
            *old_name, new_name = operands
            if old_name in ([], [checkouts.branch(step.cwd)]):
                return checkouts.switched(root, new_name)
        case "git rebase" if len(operands) == 2:
            return checkouts.switched(root, _branch_named(operands[1], step))
        case "git stash branch" if operands:
            return checkouts.switched(root, operands[0])
        case "git worktree add" if operands:
            return checkouts.switched(absolute(operands[0], step.cwd), _branch_of_worktree(step))
        case "git init":
            folder = absolute(operands[0] if operands else ".", step.cwd)
            if folder != checkouts.root(folder):
                return checkouts.switched(folder, call.last_value("--initial-branch") or None)
        case "gh pr checkout":
            return checkouts.switched(root, call.last_value("--branch") or None)
    return checkouts


def _checks_out_files(step: Step) -> bool:
    """Return whether a `git checkout` overwrites files, as opposed to switching branch."""
    call = step.call
    if call.has(*_NEW_BRANCH_FLAGS, "--detach", "--track"):
        return False
    if call.has("--patch", "--ours", "--theirs", "--pathspec-from-file"):
        return True
    gets_more_operands = any(outer.program == "xargs" for outer in step.outers())
    if "--" in step.argv:
        return step.argv[-1] != "--" or gets_more_operands
    lists_files = any({"--name-only", "ls-files"}.intersection(up.argv) for up in step.upstream)
    if step.dynamic and lists_files:  # As in `git checkout $(git diff --name-only)`.
        return True
    if len(call.operands) != 1:
        return bool(call.operands)
    return _is_path(call.operands[0], step)


def _is_path(word: str, step: Step) -> bool:
    """Return whether the lone operand of `git checkout` names files. A branch comes first."""
    if isinstance(word, Unknown):
        return False
    is_no_branch_name = word.startswith((".", "/", ":")) or word.endswith("/") or "*" in word
    if is_no_branch_name:
        return True
    if not (step.disk.lexists(absolute(word, step.cwd)) or _may_be_missing_file(word, step)):
        return False
    return not step.checkouts.has_branch(step.cwd, word)


def _may_be_missing_file(word: str, step: Step) -> bool:
    """Return whether a word looks like a file that was deleted, or is on no disk that we see."""
    _, extension = os.path.splitext(word)
    if not extension[1:].isalpha() or extension == ".x":  # `2.x` is a line of releases.
        return False
    # `bump/next.js` may be a branch that the line has just fetched, but has no folder `bump`.
    folder = os.path.dirname(absolute(word, step.cwd))
    return step.disk.isdir(folder) or not step.disk.isdir(step.cwd)


def _branch_switched_to(step: Step) -> str | None:
    """Return the branch after `git switch` or `git checkout`, or None for a detached HEAD."""
    call = step.call
    if new_branch := call.last_value(*_NEW_BRANCH_FLAGS):
        return new_branch
    if call.has("--detach"):
        return None
    target = call.operands[0] if call.operands else "HEAD"
    if call.has("--track"):  # `origin/fix` makes the branch `fix`.
        return target.partition("/")[2] or target
    return _branch_named(target, step)


def _branch_of_worktree(step: Step) -> str | None:
    """Return the branch that `git worktree add` checks out."""
    call = step.call
    folder, *start = call.operands
    if new_branch := call.last_value(*_NEW_BRANCH_FLAGS):
        return new_branch
    if call.has("--detach"):
        return None
    return _branch_named(start[0], step) if start else os.path.basename(folder.rstrip("/"))


def _branch_named(word: str, step: Step) -> str | None:
    """Return the branch that a word names, or None if it names a commit in some other way."""
    checkouts = step.checkouts
    if word in ("HEAD", "@"):
        return checkouts.branch(step.cwd)
    if word in ("-", "@{-1}"):
        return checkouts.previous_branch(step.cwd)
    if checkouts.has_branch(step.cwd, word):
        return word
    is_hash = len(word) >= _SHORTEST_HASH and not word.strip("0123456789abcdef")
    if is_hash or "~" in word or "^" in word or word.startswith(("origin/", "refs/")):
        return None
    git = step.disk.git_files(step.cwd)
    is_tag = git is not None and git.has_ref(f"refs/tags/{word}")
    return None if is_tag else word
