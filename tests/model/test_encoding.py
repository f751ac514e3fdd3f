import pytest

from byheart.model.codec import read_item
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal

WORDS = "café é naïve Größe „Groß“ ¿qué? £5 €10 — … don’t “x” ½ 20°C œuvre São ÉCOLE µs ™".split()
RULE = "---\nforbid_pattern: '\\b[A-Z]{2}_\\w+$'\n---\nNever write "
TEXTS = [start + word + end for start in ("", "Use ", RULE) for word in WORDS for end in ("", "\n")]
WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def assert_reads_and_saves(data, text):
    saved = decode(data)
    assert (saved.raw, saved.doubt, saved.encode(text)) == (text, "", data)


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_short_western_text_reads_and_saves_the_same(codec):
    for text in ["", "a", *TEXTS]:
        assert_reads_and_saves(text.encode(codec), text)


@pytest.mark.parametrize("codec", ["utf-8", *WIDE])
def test_text_with_a_byte_order_mark_reads_and_saves_the_same(codec):
    for text in ["", "a", "新しい規則。", "Привет", "🙂", *TEXTS]:
        assert_reads_and_saves(f"\ufeff{text}".encode(codec), text)


@pytest.mark.parametrize("codec", WIDE[:2])
def test_utf16_with_no_mark_reads_and_saves_the_same(codec):
    for text in ["{}", "ok", *(RULE + word for word in WORDS)]:
        assert_reads_and_saves(text.encode(codec), text)


@pytest.mark.parametrize("tail", [b"\0", b"x\0", b"\0" * 64, b"x" + b"\0" * 64])
def test_a_rule_with_zero_bytes_is_not_taken_for_utf16(tail):
    with pytest.raises(Refusal, match="not a text file"):
        decode(b"---\nforbid_command: npm\n---\nUse pnpm here.\n" + tail)


@pytest.mark.parametrize("start", ["Say “no”. ", "新しい規則。"])
def test_a_few_stray_bytes_in_utf8_are_read_as_windows_1252(start):
    item = read_item("rules/x.md", start.encode() + "Ann’s".encode("cp1252"))
    assert (item.text, item.problems) == (f"{start}Ann’s", ())


@pytest.mark.parametrize("start", ["Écris. ", "\ufeffWrite. "])
def test_a_mixture_of_encodings_is_reported_and_keeps_its_bytes(start):
    data = start.encode() + "Ann’s".encode("cp1252")
    assert "misread" in read_item("rules/x.md", data).problems[0]
    assert decode(data).encode(decode(data).raw) == data
