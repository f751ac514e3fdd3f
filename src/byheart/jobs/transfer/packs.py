"""Read a shared pack of rules and skills from git.

Nothing is checked out, so no hook, filter, link or submodule of the pack takes effect.
"""

from __future__ import annotations

import os
import posixpath
import re
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from byheart.formats import instructions, skill, table
from byheart.formats.draft import Reading, Skipped, Source
from byheart.jobs.transfer.gathering import MAX_BYTES, ImportBatch, is_wanted, text_of
from byheart.model.refusal import Failure, Refusal

_URL = re.compile(r"(?:https?|ssh|git|file)://.+|[\w.-]+@[\w.-]+:.+")
_SECONDS = 120


def address(given: str, cwd: str, project_root: str | None) -> str | None:
    """The pack that an argument names, if it is a git URL or the folder of another repository."""
    if _URL.fullmatch(given):
        return given
    path, mark, ref = given.partition("#")
    folder = Path(os.path.normpath(os.path.join(cwd, os.path.expanduser(path))))
    is_bare = os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")
    is_own = project_root and os.path.realpath(folder) == os.path.realpath(project_root)
    is_repository = is_bare or os.path.exists(folder / ".git")
    return f"{folder}{mark}{ref}" if is_repository and not is_own else None


def fetch(given: str) -> ImportBatch:
    """The drafts of `URL` or `URL#REF`, each with the commit and its file as its origin."""
    url, _, ref = given.partition("#")
    public = without_credentials(url)
    with tempfile.TemporaryDirectory(prefix="byheart-pack-", ignore_cleanup_errors=True) as folder:
        _git(folder, "init", "--bare", "--quiet", "--template=")
        try:
            _git(folder, "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, ref or "HEAD")
        except Failure as failure:
            raise Refusal(
                "pack_unreachable",
                f"{public} could not be fetched. {failure.message.replace(url, public)}",
                "Check the URL, any #ref after it, and that git needs no password for it.",
            ) from None
        commit = _git(folder, "rev-parse", "FETCH_HEAD^{commit}").decode().strip()
        haul = _read(folder, commit)
    if not haul.files:
        raise Refusal(
            "nothing_to_import",
            f"{public} holds no rules or skills.",
            "A pack keeps them in rules/, in SKILL.md files, or in any client's instruction files.",
        )
    prefix = f"{public.rstrip('/')}#{commit}:"
    drafts = [replace(draft, origin=prefix + draft.origin) for draft in haul.drafts]
    return ImportBatch([prefix + name for name in haul.files], drafts, haul.skipped)


def without_credentials(url: str) -> str:
    """Over HTTP even a bare user name may be a token."""
    return re.sub(r"^(https?://)[^/]*@|^(\w+://)[^/@]*:[^/]*@", r"\1\2", url)


def _read(folder: str, commit: str) -> ImportBatch:
    haul = ImportBatch()
    listing = _git(folder, "ls-tree", "-r", "-l", "-z", commit).decode("utf-8", "replace")
    rows = {path: facts.split() for facts, path in re.findall(r"([^\t\0]+)\t([^\0]+)", listing)}
    wanted = [path for path in rows if is_wanted(path) and "node_modules/" not in path]
    skills = tuple(p[: -len("SKILL.md")] for p in wanted if skill.claims(Source(p, "")))
    for path, (mode, _, blob, size) in rows.items():
        companion = path.startswith(tuple(filter(None, skills))) and path not in wanted
        try:
            if companion and not path.lower().endswith(".md"):
                raise Refusal("not_text", "A skill's scripts and assets are not installed.", "")
            if companion or path in wanted:
                if not mode.startswith("100") or int(size) > MAX_BYTES:
                    raise Refusal("not_text", "It is a link, or over 4 MiB.", "")
                source = Source(path, text_of(_git(folder, "cat-file", "blob", blob)))
                _take(source, companion, wanted, haul)
        except Refusal as problem:
            haul.skipped.append(Skipped(path, problem.message))
    return haul


def _take(source: Source, companion: bool, wanted: list[str], haul: ImportBatch) -> None:
    pulled = Reading(pushed=False)
    reading = instructions.read(source, table.PLAIN, pulled) if companion else table.read(source)
    haul.add(source.path, reading)
    for spelled in filter(instructions.names_a_file, reading.includes):
        if posixpath.normpath(posixpath.join(source.path, "..", spelled)) not in wanted:
            haul.skipped.append(Skipped(source.path, f"`{spelled}` is not followed in a pack."))


def _git(folder: str, *arguments: str) -> bytes:
    """Git with no way to ask a question."""
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
    quiet |= {"SSH_ASKPASS_REQUIRE": "never", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    # Inside a git hook these would point at the caller's repository.
    theirs = ("GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
    kept = {name: value for name, value in os.environ.items() if name not in theirs}
    try:
        done = subprocess.run(
            ["git", *arguments],
            env=kept | quiet | {"GIT_DIR": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            start_new_session=True,  # With no terminal, ssh cannot prompt either.
        )
    except FileNotFoundError:
        raise Refusal(
            "no_git", "A pack is fetched with git, which is missing.", "Install it."
        ) from None
    except subprocess.TimeoutExpired:
        raise Failure("git_failed", f"git took over {_SECONDS} seconds.", "Try again.") from None
    if done.returncode:
        said = done.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
        raise Failure("git_failed", f"git said: {said}", "Mend that and try again.")
    return done.stdout
