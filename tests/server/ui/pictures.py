"""The README's two pictures, for `scripts/pictures`."""

import io
import os
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

from click.testing import CliRunner
from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.padding import Padding
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from byheart.cli.main import byheart
from tests.server.ui import brains, browser
from tests.server.ui.serving import served
from tests.world import World

FOLDER = Path(__file__).resolve().parents[3] / "docs/pictures"

_STEPS = 4
_BLUE = (147, 189, 227)
_THEME = TerminalTheme((32, 31, 28), (235, 231, 224), [_BLUE] * 8)
# Rich's own frame fetches a font.
_FRAME = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{
    font: {char_height}px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def terminal():
    ran = CliRunner().invoke(byheart, ["demo"], color=True, catch_exceptions=False)
    assert ran.exit_code == 0, ran.output
    console = Console(record=True, width=104, file=io.StringIO())
    console.print(" $ byheart demo\n", highlight=False)
    for line in "\n\n".join(ran.stdout.split("\n\n")[:_STEPS]).splitlines():
        words = line.lstrip()
        console.print(Padding(Text.from_ansi(words), (0, 1, 0, 1 + len(line) - len(words))))
    console.line()
    return console.export_svg(title="", theme=_THEME, code_format=_FRAME, unique_id="demo")


def screenshot(chromium, world):
    brains.small(world)
    with chdir(world.project), served() as local:
        page = chromium.new_page(viewport={"width": 1080, "height": 880}, device_scale_factor=1.5)
        page.goto(local.address.replace("/?", "/rules?"), timeout=120_000)
        return page.screenshot()


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home:
        chromium = browser.launch(playwright)
        scratch = {"HOME": home, "PATH": os.environ["PATH"], "HF_HUB_OFFLINE": "1"}
        with mock.patch.dict(os.environ, scratch, clear=True):
            (FOLDER / "demo.svg").write_text(terminal(), encoding="utf-8")
            (FOLDER / "ui.png").write_bytes(screenshot(chromium, World(Path(home).resolve())))


if __name__ == "__main__":
    main()
