"""The files that a command reads, writes and deletes."""

from __future__ import annotations

import os

from byheart.guard.action import Write
from byheart.guard.shell.matching import asks_for_help, matches
from byheart.guard.shell.step import SHELLS, Partial, Unknown, absolute, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from byheart.guard.shell.step import Step

_MOST_CARRIED = 8
_MOST_COPIED = 300
_NEVER_JUDGED = (".git", "node_modules", ".venv", "__pycache__")


def note_files(step: Step, stdin: str | None) -> None:
    """Fill in the step's reads, writes and deletes from its arguments."""
    call = step.call
    if asks_for_help(call):
        return
    step.reads += _paths(step, call.values(*call.tool.get("inputs", ())))
    step.writes += map(Write, _paths(step, call.values(*call.tool.get("outputs", ()))))
    if special := _SPECIAL.get(f"{call.program} {call.command}".rstrip()):
        special(step, stdin)
        return
    if _under(step, "reads") or not call.tool:
        step.reads += _paths(step, _named(step))
    if call.has("--dry-run", "--check", "--diff", "--cached", *call.tool.get("unless", ())):
        return
    if _under(step, "removes"):
        step.deletes += _paths(step, call.operands)
    if _under(step, "edits"):
        edited = _paths(step, _file_operands(step))
        step.writes += [Write(path) for path in edited if path != step.cwd]


def written(path: str, text: str | None, append: bool) -> Write:
    """A write of a command's output, which may be known in whole, in part or not at all."""
    if text is None:
        return Write(path)
    if append or isinstance(text, Partial):
        return Write(path, appended=str(text))
    return Write(path, content=str(text))


def copied(step: Step, path: str, append: bool) -> Write | None:
    """A write of the step's output, where that is one file's text, as it is or through `sed`."""
    call, rewrite = step.call, None
    if len(step.reads) != 1 or call.has("--in-place"):
        return None
    if step.program in ("sed", "perl"):
        from byheart.guard.shell.rewriting import rewriter

        rewrite = rewriter(call, call.values("--expression") or call.operands[:1])
    if rewrite or (step.program == "cat" and len(step.argv) == 2):
        return Write(path, source=step.reads[0], rewrite=rewrite, appended="" if append else None)
    return None


def through(write: Write, earlier: list[Write]) -> list[Write]:
    """A copy or move, in the light of what the same line has already written to its source."""
    found = [write]
    for each in (each for each in earlier if each.path == write.source):
        carried = Write(write.path)
        vars(carried).update(vars(each), path=write.path)
        in_place = each.appended is not None or each.edits or (each.rewrite and not each.source)
        found = [*found[-_MOST_CARRIED:], carried] if in_place else [carried]
    return found


def _paths(step: Step, words: list[str]) -> list[str]:
    return [path for word in words for path in step.paths(word)]


def _under(step: Step, key: str) -> bool:
    return any(matches(pattern, step) for pattern in step.call.tool.get(key, ()))


def _file_operands(step: Step) -> list[str]:
    """The operands, less a first one that is a script or a search pattern."""
    instead = step.call.tool.get("script_first")
    return step.call.operands[instead is not None and not step.call.has(*instead) :]


def _named(step: Step) -> list[str]:
    call = step.call
    words = _file_operands(step)
    if call.program == "git":
        return [word if isinstance(word, Unknown) else word.split(":")[-1] for word in words]
    if not call.tool:
        words = words + [value for values in call.flags.values() for value in values]
    return [word for word in words if call.tool or " " not in word or _exists(step, word)]


def _exists(step: Step, word: str) -> bool:
    return step.disk.lexists(absolute(word, step.cwd))


def _pairs(step: Step) -> list[tuple[str | None, str]]:
    """Each source of a copy, move or link, if it is known, with the file that it becomes."""
    call = step.call
    operands, folders = call.operands, call.values("--target-directory")
    if not folders and len(operands) < 2:
        return []
    target, words = (folders[-1], operands) if folders else (operands[-1], operands[:-1])
    sources = _paths(step, words)
    places = step.paths(target)
    if not places:
        return []
    into = folders or target.endswith("/") or len(sources) > 1 or step.disk.isdir(places[-1])
    if not into or call.has("--no-target-directory"):
        return [(sources[0] if sources else None, places[-1])]
    whole = ("/.", "/") if call.program == "rsync" else ("/.",)
    return [
        (source, absolute("." if word.endswith(whole) else os.path.basename(source), places[-1]))
        for word in words
        for source in step.paths(word)
    ]


def _sources(step: Step) -> list[str]:
    operands = step.call.operands
    return _paths(step, operands if step.call.has("--target-directory") else operands[:-1])


def _copy(step: Step, _: str | None) -> None:
    if step.call.has("--dry-run", "--directory"):
        return
    step.reads += _sources(step)
    remote = step.program != "cp" and ":" in "".join(step.call.operands[-1:]).partition("/")[0]
    pairs = [] if remote else _pairs(step)
    for source, path in pairs:  # A folder's contents join the list as it is walked.
        step.writes.append(Write(path, source=source))
        if source and step.disk.isdir(source) and not step.disk.islink(source):
            names = listed(source, step.disk)
            if step.call.has("--delete") and not step.call.has("--exclude"):
                step.deletes += [
                    absolute(n, path) for n in {*listed(path, step.disk)}.difference(names)
                ]
            names = [name for name in names if name not in _NEVER_JUDGED]
            room = max(_MOST_COPIED - len(pairs), 0)
            pairs += [(absolute(name, source), absolute(name, path)) for name in names[:room]]


def _move(step: Step, _: str | None) -> None:
    if not step.call.has("--dry-run"):
        step.deletes += _sources(step)
        step.writes += [Write(path, source=source) for source, path in _pairs(step)]


def _link(step: Step, _: str | None) -> None:
    step.writes += [Write(path) for _, path in _pairs(step)]
    if len(step.call.operands) == 1 and not step.dynamic:
        step.writes += map(Write, step.paths(os.path.basename(step.call.operands[0])))


def _tee(step: Step, stdin: str | None) -> None:
    append = step.call.has("--append")
    for path in _paths(step, step.call.operands):
        copy = copied(step.upstream[0], path, append) if len(step.upstream) == 1 else None
        step.writes.append(copy or written(path, stdin, append))


def _patch(step: Step, stdin: str | None) -> None:
    call = step.call
    if call.program == "git":
        step.reads += _paths(step, call.operands)
    if call.has("--dry-run", "--check", "--stat", "--cached"):
        return
    if stdin and not call.has("--reverse"):
        from byheart.guard.shell.diffs import note_diff

        note_diff(step, stdin)
    if call.program == "patch" and not step.writes:
        step.writes += map(Write, _paths(step, call.operands[:1]))


def _touch(step: Step, _: str | None) -> None:
    step.writes += [Write(path, appended="") for path in _paths(step, step.call.operands)]


def _truncate(step: Step, _: str | None) -> None:
    content = "" if step.call.values("--size") == ["0"] else None
    step.writes += [Write(path, content=content) for path in _paths(step, step.call.operands)]


def _dd(step: Step, stdin: str | None) -> None:
    def named(key: str) -> list[str]:
        return _paths(step, [type(word)(word[3:]) for word in step.argv if word.startswith(key)])

    step.reads += named("if=")
    from_input = not any(word.startswith(("if=", "conv=", "seek=")) for word in step.argv)
    step.writes += [written(path, stdin if from_input else None, False) for path in named("of=")]


def _edit_in_place(step: Step, _: str | None) -> None:
    call = step.call
    operands = call.operands
    if call.has("--in-place") and operands[:1] in ([""], [".bak"]):
        operands = operands[1:]  # The BSD form, where the backup suffix is a word of its own.
    scripts = call.values("--expression")
    if not call.has("--expression", "--file"):
        scripts, operands = operands[:1], operands[1:]
    files = _paths(step, operands)
    step.reads += files
    if call.has("--in-place"):
        from byheart.guard.shell.rewriting import rewriter

        rewrite = rewriter(call, scripts)
        step.writes += [Write(path, rewrite=rewrite) for path in files]


def _find(step: Step, _: str | None) -> None:
    if "-delete" in step.argv:
        from byheart.guard.shell.find_command import found_by

        step.deletes += found_by(step)


def _download(step: Step, _: str | None) -> None:
    call = step.call
    sent = call.values("--data", "--data-binary", "--form", "--json", "--header")
    step.reads += _paths(step, [type(v)(v.partition("@")[2]) for v in sent if " " not in v])
    if call.has("--remote-name") or (call.program == "wget" and not call.has("-O", "--spider")):
        folder = (call.values("--output-dir", "-P") or [""])[-1]
        for url in call.operands:
            name = url.partition("?")[0].partition("://")[2].partition("/")[2].rpartition("/")[2]
            if name and not isinstance(url, Unknown):
                step.writes += map(Write, step.paths(os.path.join(folder, name)))


def _restore(step: Step, _: str | None) -> None:
    """`git restore` and `git checkout`, whose operands may also be branches."""
    call = step.call
    if (call.has("--staged") and not call.has("--worktree")) or call.has("-b", "-B"):
        return
    exists = step.disk.exists if call.command == "restore" or call.has("--") else step.disk.isfile
    named = _paths(step, call.operands)
    step.writes += [Write(path) for path in named if exists(path) and path != step.cwd]


def _script(step: Step, _: str | None) -> None:
    if not step.call.has("-c"):
        step.reads += _paths(step, step.call.operands[:1])


_SPECIAL: dict[str, Callable[[Step, str | None], None]] = {
    **dict.fromkeys(("cp", "install", "rsync", "scp"), _copy),
    **dict.fromkeys(("mv", "git mv"), _move),
    **dict.fromkeys(("sed", "perl"), _edit_in_place),
    **dict.fromkeys(("curl", "wget"), _download),
    **dict.fromkeys(("git restore", "git checkout"), _restore),
    **dict.fromkeys((*SHELLS, "source"), _script),
    **dict.fromkeys(("patch", "git apply"), _patch),
    "ln": _link,
    "tee": _tee,
    "touch": _touch,
    "truncate": _truncate,
    "dd": _dd,
    "find": _find,
}
CHANGERS = (
    *("cp", "install", "rsync", "scp", "mv", "git mv", "sed -i", "perl -i", "curl -O", "wget"),
    *("git restore", "git checkout", "ln", "tee", "touch", "truncate", "dd", "find -delete"),
    *("patch", "git apply"),
)
"""The commands above that change files, for the cues."""
