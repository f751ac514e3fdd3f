"""Read a shared pack of rules and skills from git.

Nothing is checked out, so no hook, filter, link or submodule of the pack takes effect.
"""

from __future__ import annotations

import os
import posixpath
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from byheart.formats import instructions, skill, table
from byheart.formats.draft import Reading, Skipped, Source
from byheart.jobs.transfer.gathering import MAX_BYTES, ImportBatch, is_wanted, text_of
from byheart.machine.git import Git, GitFailure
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
        environment = {"GIT_DIR": folder, "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
        git = Git(Path(folder), environment=environment, seconds=_SECONDS, fix="Try again.")
        try:
            git.run("init", "--bare", "--quiet", "--template=")
            git.run("fetch", "--quiet", "--depth=1", "--no-tags", "--", url, ref or "HEAD")
        except GitFailure as failure:
            raise Refusal(
                "pack_unreachable",
                f"{public} could not be fetched. git said: {failure.said}.",
                "Check the URL, any #ref after it, and that git needs no password for it.",
            ) from None
        except Failure as no_git:
            raise Refusal(no_git.code, no_git.message, no_git.fix) from None
        commit = git.run("rev-parse", "FETCH_HEAD^{commit}").decode().strip()
        haul = _read(git, commit)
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


def _read(git: Git, commit: str) -> ImportBatch:
    haul = ImportBatch()
    listing = git.run("ls-tree", "-r", "-l", "-z", commit).decode("utf-8", "replace")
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
                source = Source(path, text_of(git.run("cat-file", "blob", blob)))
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
