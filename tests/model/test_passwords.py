import pytest

from byheart.model.secrets import find_credential, redact
from tests.model.password_shapes import HARMLESS, PASSWORDS, SHAPES


@pytest.mark.parametrize("shape", SHAPES)
def test_no_part_of_a_password_is_left(shape):
    for password in PASSWORDS:
        redacted = redact(shape.format(password))
        assert "[redacted]" in redacted
        assert password[:4] not in redacted.replace("assword", "")
        assert password[-4:] not in redacted
        assert redact(redacted) == redacted


@pytest.mark.parametrize("text", HARMLESS)
def test_text_about_passwords_is_neither_changed_nor_refused(text):
    assert (redact(text), find_credential(text)) == (text, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("İ DB_PASS='two words' make", "İ DB_PASS='[redacted]' make"),
        ("sshpass -p a1b2 ssh -p 22 host", "sshpass -p [redacted] ssh -p 22 host"),
        ('deploy --password "cut-short', 'deploy --password "[redacted]'),
        ("Log in with password hunter2, always.", "Log in with password [redacted], always."),
        ("a -----BEGIN PRIVATE KEY-----\nMII\n-----END PRIVATE KEY----- b", "a [redacted] b"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nMII", "a [redacted]"),
    ],
)
def test_only_the_password_goes(text, expected):
    assert redact(text) == expected


def test_the_gate_lets_the_owner_write_down_a_local_login():
    assert find_credential("Connect with mysql -uroot -proot, or set DB_PASS=dev.") is None
