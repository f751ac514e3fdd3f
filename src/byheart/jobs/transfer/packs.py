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
from byheart.formats.delivery import Delivery
from byheart.formats.draft import Skipped, Source
from byheart.formats.includes import names_a_file
from byheart.jobs.transfer.batch import ImportBatch, is_wanted
from byheart.jobs.transfer.sources import MAX_BYTES, text_of
from byheart.machine.git import Git, GitFailure
from byheart.model.refusal import Failure, Refusal

_URL = re.compile(r"(?:https?|ssh|git|file)://.+|[\w.-]+@[\w.-]+:.+")
_SECONDS = 120


def address(argument: str, cwd: str, project_root: str | None) -> str | None:
    """Return the pack's address if an argument is a git URL or another repository, else None."""
    if _URL.fullmatch(argument):
        return argument
    path, mark, ref = argument.partition("#")
    folder = Path(os.path.normpath(os.path.join(cwd, os.path.expanduser(path))))
    is_bare = os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")
    is_own = project_root and os.path.realpath(folder) == os.path.realpath(project_root)
    is_repository = is_bare or os.path.exists(folder / ".git")
    return f"{folder}{mark}{ref}" if is_repository and not is_own else None


def fetch(pack: str) -> ImportBatch:
    """Fetch `URL` or `URL#REF` and return its drafts, each with its commit and file as origin."""
    url, _, ref = pack.partition("#")
    safe_url = without_credentials(url)
    with tempfile.TemporaryDirectory(prefix="byheart-pack-", ignore_cleanup_errors=True) as folder:
        environment = {"GIT_DIR": folder, "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
        git = Git(Path(folder), environment=environment, seconds=_SECONDS, fix="Try again.")
        try:
            git.run("init", "--bare", "--quiet", "--template=")
            git.run("fetch", "--quiet", "--depth=1", "--no-tags", "--", url, ref or "HEAD")
        except GitFailure as failure:
            raise Refusal(
                "pack_unreachable",
                f"{safe_url} could not be fetched. git said: {failure.said}.",
                "Check the URL, any #ref after it, and that git needs no password for it.",
            ) from None
        except Failure as no_git:
            raise Refusal(no_git.code, no_git.message, no_git.fix) from None
        commit = git.run("rev-parse", "FETCH_HEAD^{commit}").decode().strip()
        batch = _read_commit(git, commit)
    if not batch.files:
        raise Refusal(
            "nothing_to_import",
            f"{safe_url} holds no rules or skills.",
            "A pack keeps them in rules/, in SKILL.md files, or in any client's instruction files.",
        )
    prefix = f"{safe_url.rstrip('/')}#{commit}:"
    drafts = [replace(draft, origin=prefix + draft.origin) for draft in batch.drafts]
    return ImportBatch([prefix + name for name in batch.files], drafts, batch.skipped)


def without_credentials(url: str) -> str:
    """Return a URL without its password. Over HTTP the user name goes too: it may be a token."""
    return re.sub(r"^(https?://)[^/]*@|^(\w+://)[^/@]*:[^/]*@", r"\1\2", url)


def _read_commit(git: Git, commit: str) -> ImportBatch:
    """Read the rules and skills of a commit, and the Markdown files in each skill's folder."""
    batch = ImportBatch()
    listing = git.run("ls-tree", "-r", "-l", "-z", commit).decode("utf-8", "replace")
    entries = {path: facts.split() for facts, path in re.findall(r"([^\t\0]+)\t([^\0]+)", listing)}
    wanted = [path for path in entries if is_wanted(path) and "node_modules/" not in path]
    skill_folders = tuple(
        path[: -len("SKILL.md")] for path in wanted if skill.claims(Source(path, ""))
    )
    for path, (mode, _, blob, size) in entries.items():
        belongs_to_skill = (
            path.startswith(tuple(filter(None, skill_folders))) and path not in wanted
        )
        try:
            if belongs_to_skill and not path.lower().endswith(".md"):
                raise Refusal("not_text", "A skill's scripts and assets are not installed.", "")
            if belongs_to_skill or path in wanted:
                if not mode.startswith("100") or int(size) > MAX_BYTES:
                    raise Refusal("not_text", "It is a link, or over 4 MiB.", "")
                source = Source(path, text_of(git.run("cat-file", "blob", blob)))
                _add_file(source, belongs_to_skill, wanted, batch)
        except Refusal as problem:
            batch.skipped.append(Skipped(path, problem.message))
    return batch


def _add_file(
    source: Source, belongs_to_skill: bool, wanted: list[str], batch: ImportBatch
) -> None:
    """Parse one file into the batch, and record each of its includes that is not imported."""
    if belongs_to_skill:  # Like the skill itself, it is loaded only on request.
        reading = instructions.read(source, table.PLAIN, Delivery(pushed=False))
    else:
        reading = table.read(source)
    batch.add(source.path, reading)
    for include in filter(names_a_file, reading.includes):
        if posixpath.normpath(posixpath.join(source.path, "..", include)) not in wanted:
            batch.skipped.append(Skipped(source.path, f"`{include}` is not followed in a pack."))
