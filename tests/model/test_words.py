"""Judgements on a text: its id, its twins, its secrets."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.model import layout, likeness, secrets
from byheart.model.codec import read_item
from byheart.model.item import FIELDS
from byheart.model.refusal import Refusal
from byheart.model.scope import slug
from byheart.model.values import clean


@given(st.text(st.characters(codec="utf-8"), min_size=1) | st.sampled_from(["con", "Memory", ".."]))
def test_any_text_gives_a_legal_id_and_folder(text):
    assert layout.is_valid_id(layout.id_from(text))
    assert not set(slug(text)) & set('/\\:*?"<>|') and slug(text) not in (".", "..", "con")


def test_an_id_keeps_latin_letters_that_have_no_accent_to_drop():
    assert layout.id_from("Grüße aus Łódź og Tromsø") == "grusse-aus-lodz-og-tromso"


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("Use pnpm, not npm.", "Always use pnpm instead of npm", True),
        ("Never force push.", "Don't force push!", True),
        ("Run the linter before you commit.", "run linter before commit", True),
        ("Use tabs.", "Never use tabs.", False),
        ("Use pnpm, not npm.", "Use npm, not pnpm.", False),
        ("Staging uses PostgreSQL 16.", "Staging uses PostgreSQL 17.", False),
        ("Clean up with git branch -d.", "Clean up with git branch -D.", False),
        ("Clone over http.", "Clone over https.", False),
        ("Compare with ==.", "Compare with ===.", False),
        ("Turn logging on.", "Turn logging off.", False),
        (
            "Workers retry failed export jobs nightly.",
            "Workers never retry failed export jobs nightly.",
            False,
        ),
        ("Copy from staging to production.", "Copy to staging from production.", False),
    ],
)
def test_only_near_identical_wording_is_a_duplicate(one, other, alike):
    assert likeness.is_near_duplicate(one, other) == alike


@given(
    st.lists(st.sampled_from("red green blue cyan pink grey".split()), max_size=12),
    st.integers(0, 12),
)
def test_the_index_finds_every_near_duplicate(words, at):
    short, long = " ".join(words), " ".join([*words[:at], "teal", *words[at:]])
    assert likeness.is_near_duplicate(short, long) == (len(words) >= 6)
    if len(words) >= 6:
        assert set(likeness.probes(short)) & set(likeness.keys(long))
        assert set(likeness.probes(long)) & set(likeness.keys(short))


@pytest.mark.parametrize(
    "secret",
    [
        "AKIA" + "Q7" * 8,
        "ghp_" + "aB3" * 12,
        "sk-ant-" + "api03-" + "Zx9" * 10,
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "postgres://app:" + "s3cr3tpw@db/shop",
        "password=" + "Tr0ub4dor3x",
        "AWS_SECRET_ACCESS_KEY = " + "wJalr7UtnFEMI/K7MDENG/bPxRfiCY9",
        "Authorization: Bearer " + "aB3dE5" * 5,
    ],
)
def test_a_credential_is_found_and_can_be_redacted(secret):
    text = f"Connect with {secret} first."
    assert secrets.find_credential(text)
    assert not secrets.find_credential(secrets.redact(text))


@pytest.mark.parametrize(
    "text",
    [
        "The token is in GITHUB_TOKEN_2.",
        "Use postgres://app:${PASSWORD}@db/shop or postgres://postgres:postgres@localhost.",
        "The token is base64-encoded, the password is argon2id-hashed and the secret is 32-bytes.",
        "password: <your password>",
        'apiKey: "sk_live_abc123xyz789"',
        "The secret is stored in vault/prod/db1.",
        "Revert 5f2c9a01b7e3d45f2c9a01b7e3d45f2c9a01b7e3 and use task-queue-worker-scheduler.",
    ],
)
def test_talk_about_secrets_is_no_secret(text):
    assert secrets.find_credential(text) is None


def test_a_sealed_phrase_is_recognised_and_cannot_be_read():
    sealed = secrets.seal("Project Falcon")
    assert "falcon" not in sealed.lower() and sealed != secrets.seal("Project Falcon")
    assert secrets.holds_phrase("See PROJECT-falcon's plan.", sealed)
    assert not secrets.holds_phrase("The falcon project.", sealed)


@pytest.mark.parametrize(
    ("name", "raw", "value"),
    [
        ("tags", '["db", "ops"]', ("db", "ops")),
        ("tags", '[\n  "db"\n]', ("db",)),
        ("tags", "['db', 'ops']", ("db", "ops")),
        ("tags", "[db, #ops]", ("db", "ops")),
        ("tags", "[]", None),
        ("tags", "db", ("db",)),
        ("moments", ["Commit", ""], ("commit",)),
        ("paths", "*.{ts,tsx}, src\\a.py", ("*.{ts,tsx}", "src/a.py")),
        ("paths", "[id].tsx", ("[id].tsx",)),
        ("forbid_text", "a, b", ("a, b",)),
        ("forbid_text", "[]", ("[]",)),
        ("expires", "20260331", "2026-03-31"),
        ("expires", "31 March 2026", "2026-03-31"),
        ("expires", "31/03/2026", "2026-03-31"),
        ("expires", "03/31/2026", "2026-03-31"),
        ("forbid_command", "npm\xa0install", ("npm install",)),
        ("confidence", "0,8", 0.8),
    ],
)
def test_a_value_has_one_clean_form(name, raw, value):
    assert clean(FIELDS[name], raw) == value


def test_a_date_that_reads_two_ways_is_refused():
    with pytest.raises(Refusal, match="01/02/2026"):
        clean(FIELDS["expires"], "01/02/2026")


def test_pasted_spaces_read_as_spaces_unless_they_are_quoted():
    pasted = "---\nforbid_command: [npm install, npm ci]\ntags:\n  - a\n---\nNo.".replace(
        " ", "\xa0"
    )
    item = read_item("rules/r.md", pasted.encode())
    assert (item.forbid_command, item.tags, item.problems) == (
        ("npm install", "npm ci"),
        ("a",),
        (),
    )
    quoted = read_item("rules/r.md", '---\nforbid_text: ["a\xa0b"]\n---\nNo.'.encode())
    assert quoted.forbid_text == ("a\xa0b",)
