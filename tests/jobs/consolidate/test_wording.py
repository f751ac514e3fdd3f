import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart.jobs.consolidate.wording.claims import claims_of
from byheart.jobs.consolidate.wording.clashes import clash_between


def clash(one, other):
    ones, others = claims_of(one), claims_of(other)
    return any(clash_between(mine, theirs, ones, others) for mine in ones for theirs in others)


@pytest.mark.parametrize(
    "pair",
    [
        "Staging uses PostgreSQL 16. | Staging does not use PostgreSQL 16.",
        "Use pnpm here, not npm. | Install dependencies with npm.",
        "Ask before deleting files. | Delete files without asking.",
        "Code review is mandatory. | Code review is not required.",
        "Keep answers short. | Give long, detailed answers.",
        "Sign all commits. | Commits should be unsigned.",
        "Use structlog for logging. | Use loguru for logging.",
        "Limit lines to 80 characters. | The maximum line length is 120.",
        "Write the tests first, then the code. | Write tests after the code.",
        "Run lint before tests. | Run tests before lint.",
        "Merge develop into main. | Merge main into develop.",
        "Put components in src/components. | Components live in app/ui.",
        "Strip trailing whitespace. | Preserve trailing whitespace.",
        "Style > Indentation: Indent with tabs | Use spaces.",
        "Never use npm or yarn. | Install packages with npm.",
        "Controllers call services. | Services call controllers.",
        "Sessions expire after 15 minutes. | Sessions last 24 hours.",
    ],
)
def test_what_cannot_both_be_followed_clashes(pair):
    assert clash(*pair.split(" | "))


@pytest.mark.parametrize(
    "pair",
    [
        "Use pnpm. | Never use npm.",
        "Never skip the tests. | Always run the tests.",
        "Never merge without a review. | Get a review before merging.",
        "Time out after 60 seconds. | The timeout is one minute.",
        "Use tabs in Makefiles. | Use spaces in Python files.",
        "Go: Indent with tabs | Python: Indent with spaces",
        "Write tests. | Do not write tests for generated code.",
        "Write unit tests with Jest. | Write integration tests with Vitest.",
        "Passwords have at least 12 characters. | Passwords have at most 128 characters.",
        "Keep files under 400 lines. | Keep functions under 40 lines.",
        "Validate input on the client. | Validate input on the server too.",
        "Support Python 3.9. | Support Python 3.12.",
        "Jobs must stay idempotent in production. | Jobs must stay idempotent in staging.",
        "Ticket 12 is about login. | Ticket 13 is about login.",
        "Give the full command, not just the message. | Write clear messages.",
    ],
)
def test_paraphrases_exceptions_and_separate_cases_do_not(pair):
    assert not clash(*pair.split(" | "))


WORDS = "use not never npm pnpm before then without only 2 3.9 days , . : ` in for with is x é"
texts = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=12).map(" ".join)


@settings(max_examples=100)
@given(texts, texts)
def test_any_text_agrees_with_itself_and_order_is_of_no_account(one, other):
    assert not clash(one, one)
    assert clash(one, other) == clash(other, one)


@pytest.mark.parametrize(
    "pair",
    [
        "Never skip verification. | Skipping verification is a violation.",
        "Never skip verification. | Skipping verification counts as a violation of this policy.",
        "Never skip verification. | Violations: Skipping verification",
        "Never mock the clock. | Mocking the clock is an anti-pattern.",
        "Never commit secrets. | It is a mistake to commit secrets.",
        "Never push to main. | Pushing to main will get your PR rejected.",
        "Never push to main. | Pushing to main can break the build.",
        "Do not mock the database. | Mocking the database hides bugs, so use a real one.",
        "Avoid using `any`. | Using `any` is a code smell.",
        "Never use `any`. | Using `any` is bad.",
        "Never skip tests. | Skipping tests leads to regressions.",
        "Never force push. | Force pushing is dangerous.",
        "Never push to main. | If you push to main, the build breaks.",
        "Never push to main. | It is dangerous to push to main.",
        "Never use globals. | Globals are bad.",
        "Never use globals. | Globals are considered harmful.",
        "Run `make compile`, not `make build`. | If it is missing, build it: `make build:sdk`",
    ],
)
def test_rules_that_agree_in_other_words_do_not_clash(pair):
    assert not clash(*pair.split(" | "))


def test_what_one_rule_calls_a_violation_clashes_with_an_order_to_do_it():
    assert clash("Mocking the clock is a violation.", "Mock the clock.")


@pytest.mark.parametrize("verdict", ["required", "fine", "encouraged"])
def test_an_act_that_one_rule_approves_of_clashes_with_a_ban(verdict):
    assert clash("Never squash commits.", f"Squashing commits is {verdict}.")
