"""Each shortcut past a slow library gives the answer that the library would."""

import json
import random
import re

import pytest
import regex

from byheart.machine import quickjson
from byheart.model import frontmatter, values


def test_simple_values_read_as_yaml_reads_them(monkeypatch):
    chance = random.Random(1)
    pieces = [*"ab1é -*#:,'\"\\[]{}!&", "git push", "null", "--", "  ", "\\n"]

    def value():
        text = "".join(chance.choices(pieces, k=chance.randint(0, 3)))
        return chance.choice([f"a{text}", text, json.dumps(text), f"'{text}'"])

    def source():
        members = [value() for _ in range(chance.randint(1, 3))]
        block = "".join(f"\n{chance.choice(['  ', '  ', ''])}- {member}" for member in members)
        return chance.choice([f" {members[0]}", f" [{', '.join(members)}]", block]) + "\n"

    sources = [source() for _ in range(5000)]
    sources += [" 2026-01-02T03:04:05Z\n", " null\n"]
    files = [f"---\nkey:{text}other: a\n---\nText.\n" for text in sources]
    quick = [frontmatter.parse(text) for text in files]
    assert sum(bool(frontmatter._parse_simple(text)) for text in files) > 500
    assert sum(bool(frontmatter._SIMPLE_LIST.fullmatch(s.strip(" ")[:-1])) for s in sources) > 500
    for name in ("_SIMPLE_VALUE", "_SIMPLE_LIST"):
        monkeypatch.setattr(frontmatter, name, re.compile("(?!)"))
    monkeypatch.setattr(frontmatter, "_parse_simple", lambda raw: None)
    for text, read in zip(files, quick, strict=True):
        assert read == frontmatter.parse(text), text


def test_a_pattern_that_is_taken_for_plain_compiles():
    chance = random.Random(1)
    pieces = [*"ab. \\|^$*+?()[]{}-é\n", r"\b", r"\w", r"\(", "(?i)"]
    patterns = ["".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(4000)]
    plain = list(filter(values._PLAIN_PATTERN.fullmatch, patterns))
    assert len(plain) > 300
    for pattern in plain:
        regex.compile(pattern)


@pytest.mark.parametrize("parser", [None, lambda text: {}], ids=["missing", "changed"])
def test_json_is_read_whatever_becomes_of_the_private_parser(monkeypatch, parser):
    monkeypatch.setattr(quickjson, "_scan", parser)
    assert quickjson.loads('{"a": [1, "b"]}') == {"a": [1, "b"]}
    with pytest.raises(ValueError):
        quickjson.loads('{"a": ')
