"""Connect a brain to a git remote. If that is refused, this machine is left as it was."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import tomllib
from contextlib import ExitStack, suppress
from pathlib import Path

from byheart.jobs.sync.clone import Clone, find_clone
from byheart.machine import places
from byheart.machine.git import Git, GitFailure, without_user
from byheart.machine.settings_files import check_format
from byheart.model import layout
from byheart.model.encoding import decode
from byheart.model.refusal import Failure, Refusal
from byheart.model.secrets import find_credential
from byheart.model.values import checked_text

_STARTING_FILE = re.compile(r"(?i)\..*|(?:readme|licen[cs]e|copying)[^/]*")
_HEADS = "refs/heads/"


def checked_url(url: str, cwd: str) -> str:
    """Return the remote's URL, with a local path made absolute. Refuse one that is unsafe."""
    url = checked_text(url, "The URL").strip()
    if not url or url.startswith(("-", "ext::")) or "\n" in url:
        fix = "Give one that `git clone` takes, such as git@example.com:me/brain.git."
        raise Refusal("invalid_url", "That is not a git remote.", fix)
    if re.search(r"://[^/@]*:[^/@]+@", url) or find_credential(url):
        fix = "Leave it out, and use an SSH key or git's credential helper."
        raise Refusal("credential", "The URL holds a password, which the brain would keep.", fix)
    is_path = not re.match(r"[^/\\]{2,}:", url)
    return places.absolute(os.path.join(cwd, os.path.expanduser(url))) if is_path else url


def unreachable(url: str, failure: GitFailure) -> Failure:
    """Return the error for a remote that git could not reach."""
    message = f"{without_user(url)} cannot be reached: {failure.said}. Nothing is lost."
    fix = "Check the URL, the network and your access, then run `byheart sync` at a terminal."
    return Failure("remote_unreachable", message, failure.fix if failure.is_distrusted else fix)


def refuse_newer(clone: Clone, theirs: str | None) -> None:
    """Refuse if the settings in the remote's commit are unreadable, or of a newer format."""
    data = clone.read(clone.tree(theirs).get(layout.SETTINGS)) or b""
    try:
        check_format("", tomllib.loads(decode(data).text))
    except (Refusal, tomllib.TOMLDecodeError) as error:
        if isinstance(error, Refusal) and error.code == "newer_format":
            message = (
                f"The remote's brain has a newer format than {layout.FORMAT}, which this reads."
            )
            raise Refusal(error.code, message, "Upgrade byheart on this machine.") from None
        message = f"The remote's {layout.SETTINGS} cannot be read, so nothing was brought in."
        raise Refusal("unreadable_settings", message, "Correct it there with git.") from None


def join(root: Path, url: str, may_prompt: bool) -> None:
    """Make `url` the brain's remote, creating a repository for the brain if it needs one."""
    clone = find_clone(root)
    if clone and clone.url == url:
        return
    if clone and clone.prefix and clone.git.run("ls-files", "--", "."):
        raise Refusal(
            "inside_repository",
            f"The brain is part of the repository at {clone.top}, and syncs through its remote.",
            "Run `byheart sync` with no URL, or move the brain out and run `byheart init` on it.",
        )
    branch = _default_branch(url, may_prompt)
    with ExitStack() as rollback:
        if not root.exists():
            root.mkdir(0o700, parents=True)
            rollback.callback(_remove_if_empty, root)
        git = Git(root)
        if clone is None or clone.prefix:
            git.run("init", "-q", f"--initial-branch={branch}")
            rollback.callback(shutil.rmtree, root / ".git", ignore_errors=True)
            (root / ".git").chmod(0o700)  # It will hold every text, and the folder may be open.
        clone = Clone(root)
        clone.refuse_if_busy()
        config = clone.git_folder / "config"
        rollback.callback(config.write_bytes, config.read_bytes())
        wanted = {
            f"remote.{clone.remote}.url": url,
            f"remote.{clone.remote}.fetch": f"+{_HEADS}*:refs/remotes/{clone.remote}/*",
            f"branch.{clone.branch}.remote": clone.remote,
            f"branch.{clone.branch}.merge": _HEADS + branch,
        }
        for name, value in wanted.items():
            git.run("config", "--replace-all", name, value)
        _refuse_unless_brain(Clone(root, may_prompt), url)
        rollback.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _default_branch(url: str, may_prompt: bool) -> str:
    """Return the branch that a plain clone of the remote would check out."""
    with tempfile.TemporaryDirectory() as folder:
        git = Git(Path(folder))
        try:
            command = ("ls-remote", "--symref", "--", url, "HEAD", f"{_HEADS}*")
            refs = os.fsdecode(git.run(*command, may_prompt=may_prompt))
            if not refs:  # Only a clone learns the branch of an empty repository.
                git.run("clone", "-q", "--bare", "--", url, ".", may_prompt=may_prompt)
                # Named outright, as `safe.bareRepository` may demand.
                return git.text("--git-dir=.", "symbolic-ref", "--short", "HEAD")
        except GitFailure as failure:
            raise unreachable(url, failure) from None
    names: list[str] = re.findall(rf"{_HEADS}(\S+)", refs)
    names_its_head = refs.startswith("ref:")
    if names and (names_its_head or "main" not in names):
        return names[0]
    return "main"


def _refuse_unless_brain(clone: Clone, url: str) -> None:
    """Fetch the remote, and refuse unless it holds a brain or is as good as empty."""
    try:
        theirs = clone.fetch()
    except GitFailure as failure:
        raise unreachable(url, failure) from None
    tree = clone.tree(theirs)
    if layout.SETTINGS in tree:
        refuse_newer(clone, theirs)
    elif inner := next((path for path in tree if path.endswith(f"/{layout.SETTINGS}")), None):
        folder = inner.rpartition("/")[0]
        fix = f"Clone it with git, and run `byheart init` on its folder {folder}."
        raise Refusal("not_a_brain", "That repository holds more than a brain.", fix)
    elif not all(_STARTING_FILE.fullmatch(p) or p.split("/")[0] in layout.FOLDERS for p in tree):
        fix = "Name an empty repository, or the one that your other machine syncs with."
        raise Refusal("not_a_brain", "That repository holds other files, and no brain.", fix)
