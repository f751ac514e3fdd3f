"""Works out the files that a command reads, writes and deletes, from its arguments.

For most programs the table of tools says enough. The others have a function here, in `_HANDLERS`.
"""

from __future__ import annotations

import os

from byheart.guard.action import Write
from byheart.guard.shell.calls import SHELLS
from byheart.guard.shell.matching import matches
from byheart.guard.shell.redirects import copying_write, text_write
from byheart.guard.shell.words import Glob, Unknown, absolute, list_folder, same_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from byheart.guard.shell.compiled import PatternList
    from byheart.guard.shell.step import Step

_WOULD_REMOVE = "Would remove "
_SKIPPED_IN_COPIES = (".git", "node_modules", ".venv", "__pycache__")


def note_files(step: Step, stdin: str | None) -> None:
    """Fill in the step's reads, writes and deletes."""
    call = step.call
    if call.asks_for_help():
        return
    step.reads += step.paths(*call.listed_values("inputs"))
    step.writes += map(Write, step.paths(*call.listed_values("outputs")))
    if handler := _HANDLERS.get(f"{call.program} {call.command}".rstrip()):
        handler(step, stdin)
        return
    if not call.tool or _table_says(step, "reads"):
        step.reads += step.paths(*_words_read(step))
    if step.reads and "env" in " ".join(call.argv):
        _forget_loaded_files(step)
    if call.has("--dry-run", "--check", "--diff", "--cached") or call.has_listed("unless"):
        return
    if _table_says(step, "removes"):
        step.deletes += step.paths(*call.operands)
    if _table_says(step, "edits"):
        edited = step.paths(*_file_operands(step))
        step.writes += [Write(path) for path in edited if path != step.cwd]


def with_earlier_writes(writes: list[Write], earlier: list[Write]) -> list[Write]:
    """Return the writes, where each copy also carries what the line has written to its source.

    After `echo x > a; cp a b`, the text of `b` is `x`, whatever `a` holds on disk now.
    """
    result = []
    for write in writes:
        to_destination = [write]
        for to_source in earlier:
            if to_source.path != write.source:
                continue
            carried = Write(write.path)
            vars(carried).update(vars(to_source), path=write.path)
            rewrites_in_place = to_source.rewrite and not to_source.source
            builds_on_old_text = to_source.appended is not None or to_source.edits
            if rewrites_in_place or builds_on_old_text:
                to_destination = [*to_destination, carried]
            else:
                to_destination = [carried]
        result += to_destination
    return result


def _forget_loaded_files(step: Step) -> None:
    """Take a file that is only loaded, as with `--env-file .env`, out of the step's reads."""
    from byheart.guard.shell.env_files import loaded_unseen

    for path in step.paths(*loaded_unseen(step.call)):
        if path in step.reads:
            step.reads.remove(path)


def _table_says(step: Step, key: PatternList) -> bool:
    """Return whether the step is a command that its tool lists under `key`."""
    return any(matches(pattern, step) for pattern in step.call.tool.get(key, ()))


def _file_operands(step: Step) -> list[str]:
    """Return the operands, less a first one that is a script or a search pattern."""
    call = step.call
    starts_with_script = "script_first" in call.tool and not call.has_listed("script_first")
    return call.operands[1:] if starts_with_script else call.operands


def _words_read(step: Step) -> list[str]:
    """Return the arguments that may name files which the step reads."""
    call = step.call
    words = _file_operands(step)
    if call.program == "git":
        return _without_revisions(words)
    if call.tool:
        return words
    # An unknown program may read any argument. One with a space is prose, unless it is a file.
    words = words + call.values(*call.flags)
    return [
        word for word in words if " " not in word or step.disk.lexists(absolute(word, step.cwd))
    ]


def _without_revisions(words: list[str]) -> list[str]:
    """Return git's operands with `path` for `HEAD:path`. Git expands a quoted glob itself."""
    words = [word for word in words if not word.startswith((":!", ":^", ":(exclude"))]
    names = [word if isinstance(word, Unknown) else word.split(":")[-1] for word in words]
    return [Glob(name) if type(name) is str and "*" in name else name for name in names]


# Copying, moving and linking


def _sources(step: Step) -> list[str]:
    call = step.call
    return step.paths(*(call.operands if call.has("--target-directory") else call.operands[:-1]))


def _sources_and_destinations(step: Step) -> list[tuple[str | None, str]]:
    """Return each source, or None if it is not known, with the path that it is given."""
    call = step.call
    if folders := call.values("--target-directory"):
        source_words, target_word = call.operands, folders[-1]
    elif len(call.operands) >= 2:
        *source_words, target_word = call.operands
    else:
        return []
    targets = step.paths(target_word)
    if not targets:
        return []
    target = targets[-1]
    sources = step.paths(*source_words)
    must_be_folder = bool(folders) or target_word.endswith("/") or len(sources) > 1
    if call.has("--no-target-directory") or not (must_be_folder or step.disk.isdir(target)):
        return [(sources[0] if sources else None, target)]
    # A source with such an ending stands for the folder's contents.
    contents_endings = ("/.", "/") if call.program == "rsync" else ("/.",)
    pairs: list[tuple[str | None, str]] = []
    for word in source_words:
        for source in step.paths(word):
            name = "." if word.endswith(contents_endings) else os.path.basename(source)
            pairs.append((source, absolute(name, target)))
    return pairs


def _note_copy(step: Step, stdin: str | None) -> None:
    call, disk = step.call, step.disk
    if call.has("--dry-run", "--directory"):
        return
    step.reads += _sources(step)
    target = call.operands[-1] if call.operands else ""
    if step.program != "cp" and ":" in target.partition("/")[0]:  # It is on another machine.
        return
    pairs = _sources_and_destinations(step)
    for source, destination in pairs:  # The list grows as folders are entered.
        step.writes.append(Write(destination, source=source))
        if not source or not disk.isdir(source) or disk.islink(source):
            continue
        names = list_folder(source, disk)
        if call.has("--delete") and not call.has("--exclude"):
            present = list_folder(destination, disk)
            surplus = [name for name in present if not disk.lexists(absolute(name, source))]
            step.deletes += [absolute(name, destination) for name in surplus]
        names = [name for name in names if name not in _SKIPPED_IN_COPIES]
        pairs += [(absolute(name, source), absolute(name, destination)) for name in names]


def _note_move(step: Step, stdin: str | None) -> None:
    if step.call.has("--dry-run"):
        return
    step.deletes += _sources(step)
    for source, destination in _sources_and_destinations(step):
        step.writes.append(Write(destination, source=source))


def _note_link(step: Step, stdin: str | None) -> None:
    operands = step.call.operands
    step.writes += [Write(destination) for _, destination in _sources_and_destinations(step)]
    if len(operands) == 1 and not step.dynamic:  # The link is made in the working folder.
        step.writes += map(Write, step.paths(os.path.basename(operands[0])))


# Writing text


def _note_tee(step: Step, stdin: str | None) -> None:
    append = step.call.has("--append")
    for path in step.paths(*step.call.operands):
        copy = copying_write(step.upstream[0], path, append) if len(step.upstream) == 1 else None
        step.writes.append(copy or text_write(path, stdin, append))


def _note_touch(step: Step, stdin: str | None) -> None:
    step.writes += [Write(path, appended="") for path in step.paths(*step.call.operands)]


def _note_truncate(step: Step, stdin: str | None) -> None:
    content = "" if step.call.values("--size") == ["0"] else None
    step.writes += [Write(path, content=content) for path in step.paths(*step.call.operands)]


def _note_dd(step: Step, stdin: str | None) -> None:
    writes_its_input = not any(word.startswith(("if=", "conv=", "seek=")) for word in step.argv)
    text = stdin if writes_its_input else None
    for word in step.argv:
        if word.startswith("if="):
            step.reads += step.paths(same_kind(word, word.removeprefix("if=")))
        elif word.startswith("of="):
            paths = step.paths(same_kind(word, word.removeprefix("of=")))
            step.writes += [text_write(path, text, append=False) for path in paths]


def _note_sed_or_perl(step: Step, stdin: str | None) -> None:
    call = step.call
    operands = call.operands
    if call.has("--in-place") and operands[:1] in ([""], [".bak"]):
        operands = operands[1:]  # The BSD form, where the backup suffix is a word of its own.
    scripts = call.values("--expression")
    if not call.has("--expression", "--file"):
        scripts, operands = operands[:1], operands[1:]
    paths = step.paths(*operands)
    if not call.has("--in-place"):
        step.reads += paths
        return
    from byheart.guard.shell.rewriting import rewriter

    rewrite = rewriter(step, scripts)
    step.writes += [Write(path, rewrite=rewrite) for path in paths]
    if any("/dev/" in script or "STD" in script for script in scripts):  # It prints as well.
        step.reads += paths


def _note_patch(step: Step, stdin: str | None) -> None:
    call = step.call
    if call.program == "git":
        step.reads += step.paths(*call.operands)
    if call.has("--dry-run", "--check", "--stat", "--cached"):
        return
    if stdin and not call.has("--reverse"):
        from byheart.guard.shell.diffs import note_diff

        note_diff(step, stdin)
    if call.program == "patch" and not step.writes:
        step.writes += map(Write, step.paths(*call.operands[:1]))


# Others


def _note_find(step: Step, stdin: str | None) -> None:
    if step.call.has("--delete"):
        from byheart.guard.shell.find_command import selected_paths

        step.deletes += selected_paths(step)


def _note_search(step: Step, stdin: str | None) -> None:
    call = step.call
    if call.has("--files"):  # It only lists names.
        return
    has_pattern_elsewhere = call.has("--regexp", "-e", "--file", "-f")
    operands = call.operands if has_pattern_elsewhere else call.operands[1:]
    step.reads += step.paths(*_without_revisions(operands) if call.program == "git" else operands)
    if call.has("--include", "--glob", "--iglob"):
        from byheart.guard.shell.searches import aimed_at

        step.reads += aimed_at(step)


def _note_git_clean(step: Step, stdin: str | None) -> None:
    """Note the untracked files that `git clean` removes, by asking git for a dry run."""
    call = step.call
    if call.has("--dry-run") or not call.has("--force", "--interactive") or step.dynamic:
        return
    step.partly_deletes = [path for path in step.paths(*call.operands) if path != step.cwd]
    options = [flag for flag in ("-d", "-x", "-X") if call.has(flag)]
    options += [f"--exclude={pattern}" for pattern in call.values("--exclude")]
    report = step.disk.ask_git(step.cwd, "clean", "--dry-run", *options, "--", *call.operands)
    if report is None and step.disk.isdir(step.cwd):
        step.gaps.append("git did not say what `git clean` would remove")
    lines = [line for line in (report or "").splitlines() if line.startswith(_WOULD_REMOVE)]
    removed = step.paths(*(line.removeprefix(_WOULD_REMOVE) for line in lines))
    step.partly_deletes = [path for path in step.partly_deletes if path not in removed]
    step.deletes += [*removed, *filter(step.disk.isdir, step.partly_deletes)]


def _note_download(step: Step, stdin: str | None) -> None:
    """Note the files that `curl` or `wget` sends as `@file`, or saves under the URL's own name."""
    call = step.call
    for value in call.values("--data", "--data-binary", "--form", "--json", "--header"):
        if " " not in value:
            step.reads += step.paths(same_kind(value, value.partition("@")[2]))
    is_plain_wget = call.program == "wget" and not call.has("-O", "--spider")
    if not (is_plain_wget or call.has("--remote-name")):
        return
    folder = call.last_value("--output-dir", "-P")
    for url in call.operands:
        host_and_path = url.partition("?")[0].partition("://")[2]
        name = host_and_path.rpartition("/")[2] if "/" in host_and_path else ""
        if name and not isinstance(url, Unknown):
            step.writes += map(Write, step.paths(os.path.join(folder, name)))


def _note_git_restore(step: Step, stdin: str | None) -> None:
    """Note the files that `git restore` or `git checkout` overwrites."""
    call = step.call
    only_unstages = call.has("--staged") and not call.has("--worktree")
    if only_unstages or call.has("-b", "-B"):
        return
    # An operand of `checkout` may be a branch, and a folder often has a branch's name.
    names_only_paths = call.command == "restore" or call.has("--")
    is_restored = step.disk.exists if names_only_paths else step.disk.isfile
    paths = step.paths(*call.operands)
    step.writes += [Write(path) for path in paths if is_restored(path) and path != step.cwd]


def _note_shell_script(step: Step, stdin: str | None) -> None:
    if not step.call.has("-c"):
        step.reads += step.paths(*step.call.operands[:1])


_HANDLERS: dict[str, Callable[[Step, str | None], None]] = {
    **dict.fromkeys(("cp", "install", "rsync", "scp"), _note_copy),
    **dict.fromkeys(("mv", "git mv"), _note_move),
    **dict.fromkeys(("sed", "perl"), _note_sed_or_perl),
    **dict.fromkeys(("curl", "wget"), _note_download),
    **dict.fromkeys(("git restore", "git checkout"), _note_git_restore),
    **dict.fromkeys((*SHELLS, "source"), _note_shell_script),
    **dict.fromkeys(("patch", "git apply"), _note_patch),
    **dict.fromkeys(("grep", "rg", "git grep"), _note_search),
    "git clean": _note_git_clean,
    "ln": _note_link,
    "tee": _note_tee,
    "touch": _note_touch,
    "truncate": _note_truncate,
    "dd": _note_dd,
    "find": _note_find,
}
"""By program and subcommand, the function that is given the step and its input."""

CHANGING_COMMANDS = (
    *("cp", "install", "rsync", "scp", "mv", "git mv", "sed -i", "perl -i", "curl -O", "wget"),
    *("git restore", "git checkout", "ln", "tee", "touch", "truncate", "dd", "find -delete"),
    *("patch", "git apply", "git clean"),
)
"""The commands for which a handler finds a write or a delete. The cues are made from these, so a
line whose command is missing here may never be parsed."""
