"""The review, in a real pseudo-terminal."""

import os
import pty
import select
import shlex
import subprocess
import sys
import termios
import time

import click
import pytest

from tests.world import put


class Terminal:
    def __init__(self, *arguments, **environment):
        self.side, own = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "byheart", *arguments],
            stdin=own,
            stdout=own,
            stderr=own,
            env=os.environ | environment,
        )
        os.close(own)

    def until(self, ending):
        seen = b""
        while not click.unstyle(seen.decode(errors="replace")).rstrip().endswith(ending):
            assert select.select([self.side], [], [], 60)[0], seen
            seen += os.read(self.side, 4096)
        return click.unstyle(seen.decode())

    def answer(self, key):
        """Wait for a question, press a key, and give what was on the screen."""
        screen, deadline = self.until("[q]uit?"), time.monotonic() + 30
        while termios.tcgetattr(self.side)[3] & termios.ICANON and time.monotonic() < deadline:
            time.sleep(0.01)
        os.write(self.side, key.encode())
        return screen

    def end(self):
        screen = self.until("waiting.")
        assert self.process.wait(60) == 0
        return screen


@pytest.fixture
def terminal():
    opened = []

    def start(*arguments, **environment):
        opened.append(Terminal(*arguments, **environment))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.side)


def editor(world, *replacements):
    """An editor that makes one replacement each time it is opened: the first that it can."""
    script = (
        "import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\ntext = file.read_text()\n"
        f"file.write_text(next(text.replace(a, b) for a, b in {replacements!r} if a in text))\n"
    )
    return shlex.join([sys.executable, str(put(world.home / "editor.py", script))])


def test_one_key_decides_each_proposal(world, terminal):
    for id in "abcde":
        world.json("remember", f"Lesson {id}\x1b[2J.", "--id", id, "--propose")
    review = terminal("confirm")
    screen = review.answer("y")
    assert "1 of 5" in screen and "Lesson a\ufffd" in screen
    for key in "Nsq":
        review.answer(key)
    assert "1 confirmed, 1 rejected, 3 waiting." in review.end()
    assert (world.brain / "memory/shop/a.md").exists()
    assert (world.brain / "archive/proposals/b.md").exists()


def test_an_edit_is_shown_before_it_is_confirmed_and_a_slip_is_not_lost(world, terminal):
    world.json("remember", "Use pnpm.", "--rule", "--id", "pnpm", "--propose")
    slip = ("---\nUse pnpm.", "forbid_comand: yarn\n---\nUse pnpm, not yarn.")
    review = terminal("proposals", "--review", EDITOR=editor(world, slip, ("comand", "command")))
    review.answer("e")
    assert "Did you mean `forbid_command`?" in review.answer("e")
    screen = review.answer("y")
    assert "Use pnpm, not yarn." in screen and "Blocks `yarn`" in screen
    review.end()
    assert world.json("why", "yarn add x")["decision"] == "block"


def test_a_yes_covers_the_change_that_was_shown_and_no_later_one(world, terminal):
    world.json("remember", "Use pnpm.", "--rule", "--id", "pnpm")
    world.json("retire", "pnpm", "--propose")
    world.json("revise", "pnpm", "Use bun.")
    review = terminal("confirm")
    screen = review.until("[q]uit?")
    assert "+Use bun." in screen and "[e]dit" not in screen
    world.json("revise", "pnpm", "Use deno.")
    os.write(review.side, b"y")
    assert "+Use deno." in review.answer("y")
    assert "1 confirmed" in review.end()


def test_a_failing_editor_and_an_interrupt_lose_nothing(world, terminal):
    world.json("remember", "Use pnpm.", "--rule", "--propose")
    review = terminal("confirm", EDITOR="false")
    review.answer("e")
    assert "Set $EDITOR" in review.answer("\x03")
    assert "0 confirmed, 0 rejected, 1 waiting." in review.end()
