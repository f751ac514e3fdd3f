"""Run `byheart setup` for the demo, and answer its questions as the demo's owner would."""

from __future__ import annotations

import io
import sys
from contextlib import redirect_stdout

import click

from byheart.cli.main import run

_AGREED = ("Import them", "Go through them", "Take it", "Take them all")


class _Terminal(io.StringIO):
    """A screen and keyboard. Only questions about the instruction file get a yes."""

    def isatty(self) -> bool:
        return True

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        """Type an answer to the question on the screen's last line."""
        question = self.getvalue().rpartition("\n")[2]
        answer = "y\n" if any(words in question for words in _AGREED) else "n\n"
        self.write(answer)
        return answer


def main() -> int:
    """Run the command in `sys.argv`, and print its screen less the offers that were declined."""
    terminal = sys.stdin = _Terminal()
    with redirect_stdout(terminal):
        status = run(sys.argv[1:])
    paragraphs = click.unstyle(terminal.getvalue()).split("\n\n")
    accepted = "\n".join(part for part in paragraphs if not part.endswith(": n"))
    # Each offer that was declined ends in a line that starts with the command for it.
    lines = [line for line in accepted.splitlines() if not line.startswith("`byheart ")]
    click.echo("\n".join(lines).encode())
    return status


if __name__ == "__main__":
    sys.exit(main())
