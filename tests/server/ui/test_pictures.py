"""The README's terminal picture can be drawn again, and stands alone."""

import re
from xml.etree import ElementTree

from tests.server.ui import pictures


def test_the_terminal_picture_shows_a_block_and_names_no_address_or_folder():
    for svg in (pictures.terminal(), (pictures.FOLDER / "demo.svg").read_text(encoding="utf-8")):
        words = " ".join("".join(ElementTree.fromstring(svg).itertext()).split())
        assert "cd web && npm i Blocked" in words and not re.search(r"\s/\w+/", words)
        assert "$ byheart setup" in words and "2 enforced" in words
        assert re.findall(r"https?://[^\"']*", svg) == ["http://www.w3.org/2000/svg"]
