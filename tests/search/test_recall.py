from datetime import UTC, datetime

import pytest

from byheart.model.scope import Situation
from byheart.search import recall
from byheart.search.query import Query
from byheart.search.ranking import Pool, parse, text_to_embed
from byheart.search.recall import search

LESSONS = {
    "a": "Store money as integer cents.",
    "b": "No deploys after 15:00 on Friday.",
    "c": "Docker images built on Apple Silicon need --platform linux/amd64.",
    "d": "Passwords are hashed with Argon2id.",
    "e": "Squash a branch before merging.",
}


@pytest.fixture
def lessons(brain):
    for name, text in LESSONS.items():
        brain.write(f"memory/{name}.md", text)
    return brain


def test_a_lesson_is_found_from_other_words(lessons, model):
    question = "which data type for prices and currency"
    assert lessons.found(question) == []
    assert lessons.found(question, model)[0] == "a"


def test_the_answer_says_how_it_was_searched(lessons, model):
    hybrid, lexical = lessons.ranking("money", model), lessons.ranking("money")
    assert (hybrid.mode, hybrid.notice, lexical.mode) == ("hybrid", None, "lexical")
    assert "words only" in lexical.notice


@pytest.mark.parametrize("query", ["symptoms of vitamin D deficiency", "", "  ", "?!"])
def test_an_unrelated_query_finds_nothing(lessons, model, query):
    assert lessons.found(query, model) == []


@pytest.mark.parametrize("query", ["配備", "火曜日"])
def test_japanese_is_found_by_words(lessons, query):
    lessons.write("memory/ja.md", "本番環境では毎週火曜日に配備します。")
    assert lessons.found(query) == ["ja"]


@pytest.mark.parametrize(
    "query", ['"cents', "cents AND NOT", "NEAR(cents", "terms:cents*", "-cents ^", "cents\0\udc80"]
)
def test_a_query_is_never_search_syntax(lessons, model, query):
    assert lessons.found(query) == ["a"]
    assert lessons.found(query, model)[0] == "a"


def test_a_query_full_of_dates_is_answered(lessons):
    assert lessons.found("cents " + " ".join(f"May {day}," for day in range(1, 32)) * 3)[0] == "a"


def test_a_word_that_is_everywhere_is_not_embedded():
    pool = Pool(passages=200, frequencies={"ada": 120, "paint": 3})
    assert (
        text_to_embed(parse("What did Ada paint?", datetime.now(UTC)), [pool]) == "What did paint?"
    )
    assert text_to_embed(parse("Who is Ada?", datetime.now(UTC)), [pool]) == "Who is Ada?"


def test_a_query_of_small_words_alone_is_still_searched(lessons):
    assert lessons.found("before") == ["e"]


def test_a_backlog_is_found_by_words_and_named(lessons, model, monkeypatch):
    monkeypatch.setattr(recall, "_SMALL_BACKLOG", 2)
    monkeypatch.setattr(recall, "_LARGE_BACKLOG_SECONDS", 0)
    ranking = lessons.ranking("cents", model)
    assert [match.path for match in ranking.matches] == ["memory/a.md"]
    assert "5 items are not embedded" in ranking.notice


def test_only_what_holds_in_the_situation_is_found(brain):
    brain.write("memory/everywhere.md", "tabs")
    brain.write("memory/shop/shop.md", "tabs")
    brain.write("memory/blog/blog.md", "tabs")
    brain.write("library/blog/its-library.md", "tabs")
    brain.write("library/papers/shared.md", "tabs")
    brain.write("rules/review.md", "tabs", profile="review")
    here = {"situation": Situation(project="Shop"), "hidden_collections": {"blog"}}
    assert set(brain.found("tabs", **here)) == {"everywhere", "shop", "shared"}
    assert set(brain.found("tabs", **here, global_lessons=False)) == {"shop", "shared"}
    assert len(brain.found("tabs")) == 6


def test_other_projects_cannot_crowd_out_this_one(brain, model, monkeypatch):
    monkeypatch.setattr("byheart.search.shortlist._MANY_POSTINGS", 10)
    for n in range(450):
        brain.write(f"memory/blog/{n}.md", "Money.")
    brain.write("memory/shop/ours.md", "Store money as integer cents, whatever else happens.")
    shop = Situation(project="shop")
    assert brain.found("money", situation=shop) == ["ours"]
    assert brain.found("currency", model, situation=shop) == ["ours"]


@pytest.mark.parametrize(
    "filters",
    [
        {"kinds": ["report"]},
        {"categories": ["fact"]},
        {"tags": ["#Work"]},
        {"tags": ["inline", "work/q1"]},
        {"realm": "HOME"},
        {"collection": "Papers"},
        {"since": datetime(2025, 1, 1, tzinfo=UTC), "until": datetime(2025, 12, 31, tzinfo=UTC)},
    ],
)
def test_each_filter_narrows(brain, filters):
    fields = {"kind": "report", "category": "fact", "tags": ["work/q1"], "realm": "home"}
    brain.write("library/papers/wanted.md", "tabs #inline", created="2025-06-01", **fields)
    brain.write("memory/other.md", "tabs", created="2024-06-01", tags=["workshop"])
    assert brain.found("tabs", **filters) == ["wanted"]


@pytest.mark.parametrize("state", ["retired", "superseded", "expired", "excluded"])
def test_what_is_out_of_use_shows_only_when_asked_for(brain, state):
    brain.write("memory/new.md", "tabs", supersedes=["superseded"])
    brain.write("memory/superseded.md", "tabs")
    brain.write("archive/memory/retired.md", "tabs", supersedes=["new"])
    brain.write("library/x/expired.md", "tabs", kind="report", expires="2020-01-01")
    brain.write("library/private/excluded.md", "tabs")
    brain.write("rules/disabled.md", "tabs", enabled=False, supersedes=["new"])
    brain.write("proposals/proposal.md", "tabs")
    brain.write("memory/MEMORY.md", "- [tabs](new.md)")
    brain.write("memory/hub-style.md", "- [tabs](new.md)")
    assert brain.found("tabs", excluded=["library/private"]) == ["new"]
    assert set(brain.found("tabs", excluded=["library/private"], include={state})) == {"new", state}


def test_a_long_note_answers_once_with_its_matching_section(vault):
    vault.write("Guide.md", "# Guide\nHello.\n## Backups\nRestic runs nightly.\n## Mail\nNightly.")
    [match] = vault.ranking("restic nightly").matches
    assert (match.heading, match.passage) == ("Guide > Backups", "Restic runs nightly.")


@pytest.mark.parametrize("query", ["kubernetes", "k8s", "infra"])
def test_a_note_is_found_by_its_name_alias_or_tag(vault, query):
    vault.write("Kubernetes.md", "Nodes and pods.", aliases=["K8s"], tags=["infra"])
    assert vault.found(query) == ["Kubernetes"]


def test_an_answer_is_found_through_the_question_before_it(brain):
    turns = ["Which broker did we pick?", "NATS, for its size.", "Fine.", "Lunch.", "Yes.", "Bye."]
    for position, (name, text) in enumerate(zip("qacbde", turns, strict=True)):
        brain.write(f"library/chat/{name}.md", text, origin="call", position=position)
    brain.write("library/chat/r.md", "Unrelated.", origin="another call")
    assert brain.found("broker") == ["q", "a", "c"]
    assert brain.found("broker", excluded=["library/chat/q.md"]) == []


def test_lessons_from_one_file_do_not_lend_each_other_words(brain):
    brain.write("memory/a.md", "Use tabs.", origin="CLAUDE.md")
    brain.write("memory/b.md", "Sign commits.", origin="CLAUDE.md")
    assert brain.found("tabs") == ["a"]


def test_a_date_in_the_query_favours_notes_of_that_time(vault):
    for day in ("2025-03-02", "2025-06-10", "2025-09-20"):
        vault.write(f"{day}.md", "An outage.")
    assert vault.found("outage in June")[0] == "2025-06-10"
    assert vault.found("yesterday", now=datetime(2025, 9, 21, tzinfo=UTC)) == ["2025-09-20"]


def test_use_settles_a_tie_but_not_a_clear_lead(brain):
    brain.write("memory/a.md", "Use tabs in Makefiles.")
    brain.write("memory/b.md", "Use tabs in Go.")
    assert brain.found("tabs", use={"personal:b": 3}) == ["b", "a"]
    assert brain.found("tabs makefile", use={"personal:b": 10**6}) == ["a", "b"]


def test_brains_are_ranked_on_one_scale(brain, vault):
    brain.write("memory/weak.md", "Backups matter.")
    vault.fill(20)
    vault.write("strong.md", "Restic backups run nightly.")
    matches = search([brain.index, vault.index], Query("restic backups"), None, {}).matches
    assert [match.brain for match in matches] == ["vault", "personal"]
