"""Follows redirections: where a command's input comes from, and what its output writes."""

from __future__ import annotations

from byheart.guard.action import Write
from byheart.guard.shell.step import Input
from byheart.guard.shell.words import Partial, Piped, absolute, joined, named_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.expansion import Expander
    from byheart.guard.shell.state import ShellState
    from byheart.guard.shell.step import Step
    from byheart.guard.shell.syntax import Redirect

    Redirections = list[tuple[Redirect, str]]
    """Each redirection of a command, with its expanded target."""

_HEREDOCS = ("<<", "<<-", "<<<")
"""The operators whose target is text, and not the name of a file."""


def expand_targets(
    redirects: list[Redirect], expander: Expander, state: ShellState
) -> Redirections:
    """Return each redirection with the file name or the text that its target expands to."""
    redirections = []
    for redirect in redirects:
        if redirect.operator in _HEREDOCS:
            target = expander.text(redirect.target, state)
        else:
            target = joined(expander.arguments([redirect.target], state))
        redirections.append((redirect, target))
    return redirections


def redirected_input(redirections: Redirections, stdin: Input, cwd: str) -> Input:
    """Return a command's input: from its last input redirection, or else `stdin`."""
    for redirect, target in redirections:
        if redirect.operator[0] != "<" or redirect.descriptor not in ("", "0"):
            continue
        if redirect.operator == "<<<":
            stdin = Input(joined([target, "\n"], ""))
        elif redirect.operator in _HEREDOCS:
            stdin = Input(target)
        elif isinstance(target, Piped):
            stdin = Input(target.text)
        else:
            stdin = Input(file=absolute(target, cwd))
    return stdin


def note_redirections(
    step: Step, redirections: Redirections, output: str | None, cwd: str
) -> str | None:
    """Add the files that are read and written to the step, and return the output that is left.

    `cwd` is the shell's folder, which an option such as `git -C` does not change.
    """
    for redirect, target in redirections:
        operator = redirect.operator
        if operator in _HEREDOCS:
            continue
        takes_output = ">" in operator and operator != "<>" and redirect.descriptor in ("", "1")
        names_descriptor = operator[-1] == "&" and not target.strip("-0123456789")
        if names_descriptor:
            if takes_output and target != "1":
                output = ""
            continue
        for path in named_paths(target, cwd, step.disk):
            if operator[0] == "<":
                step.reads.append(path)
            if takes_output:
                step.writes.append(_output_write(step, path, output, append=">>" in operator))
            elif ">" in operator:
                step.writes.append(Write(path))
        if takes_output:
            output = ""
    return output


def _output_write(step: Step, path: str, output: str | None, append: bool) -> Write:
    if step.program == "cat" and step.argv[1:] == ["/dev/null"]:
        return text_write(path, "", append)
    return copying_write(step, path, append) or text_write(path, output, append)


def text_write(path: str, text: str | None, append: bool) -> Write:
    """Return a write of text that is known in whole, in part or not at all."""
    if text is None:
        return Write(path)
    if append or isinstance(text, Partial):
        return Write(path, appended=str(text))
    return Write(path, content=str(text))


def copying_write(step: Step, path: str, append: bool) -> Write | None:
    """Return a write of the step's output if that is one file, by `cat`, `sed` or `perl`."""
    call = step.call
    if len(step.reads) != 1 or call.has("--in-place"):
        return None
    rewrite = None
    if step.program in ("sed", "perl"):
        from byheart.guard.shell.rewriting import rewriter

        rewrite = rewriter(step, call.values("--expression") or call.operands[:1])
    is_plain_cat = step.program == "cat" and len(step.argv) == 2
    if not (rewrite or is_plain_cat):
        return None
    return Write(path, source=step.reads[0], rewrite=rewrite, appended="" if append else None)
