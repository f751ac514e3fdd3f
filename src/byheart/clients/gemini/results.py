"""How Gemini CLI reports the end of a shell command: in the text that it gives the model."""

from __future__ import annotations

from byheart.guard.result import FAILED, REFUSED, RUNNING, UNKNOWN, Result, exited

_CLOSING_LABELS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
"""The labels of the lines that may follow the output, last first."""


def of_report(report: str, is_error: bool) -> Result:
    """Return the result in the text for the model. `is_error` says that the tool itself failed."""
    report = report.strip().removeprefix("<untrusted_context>")
    if "</untrusted_context>" in report:  # What a hook has added may follow it.
        report, _, _ = report.rpartition("</untrusted_context>")
    report = report.strip()
    if report.startswith(("Command moved to background", "Command is running in background")):
        return Result(RUNNING)
    if report.startswith(("Command was cancelled", "Command was automatically cancelled")):
        return Result(FAILED, report)

    lines = report.split("\n")
    closing = {}
    for label in _CLOSING_LABELS:
        if lines and lines[-1].startswith(f"{label}: "):
            closing[label] = lines.pop().removeprefix(f"{label}: ")
    output = "\n".join(lines).removeprefix("Output: ")
    if "Exit Code" in closing:
        return exited(closing["Exit Code"], output)
    if not closing and not report.startswith("Output: "):
        return Result(REFUSED if is_error else UNKNOWN, report)
    if is_error or "Signal" in closing:
        return Result(FAILED, output)
    return exited(0, output)
