"""Lookups, reports, shelves, and what narrows recall."""

import shlex
from datetime import UTC, datetime

from byheart.machine.events import EventLog
from tests.world import put


def found(world, *arguments, cwd=None):
    return {hit["id"] for hit in world.json("recall", *arguments, cwd=cwd)["hits"]}


def test_a_lookup_cascades_from_instance_out_to_global(world):
    scopes = ["--global", "", "--profile review --global", "--profile review", "--instance one"]
    for number, scope in enumerate(scopes):
        world.json("remember", str(number), "--key", "port", *scope.split())
    asked = ["--project blog", "", "--project blog --profile review", "--profile review"]
    asked.append("--profile review --instance one")
    values = [world.json("open", "port", *where.split())["text"] for where in asked]
    assert values == ["0", "1", "2", "3", "4"]
    world.json("remember", "The team's.", "--key", "port", "--repo")
    assert world.json("open", "port")["text"] == "1"
    world.json("retire", "shop-port")
    assert world.json("open", "port")["text"] == "The team's."


def test_one_projects_value_is_never_given_in_another(world):
    id = world.json("remember", "https://shop.example", "--key", "staging-url")["id"]
    blog = world.clone("blog")
    assert "it has one in shop" in world.refused("open", "staging-url", cwd=blog)["message"]
    assert world.json("open", id, cwd=blog)["project"] == "shop"


def test_what_is_no_longer_current_stays_out_unless_asked_for(world):
    today = datetime.now(UTC).date()
    for id, options in {
        "expired": "--kind report --expires 2020-01-01",
        "current": f"--kind report --expires {today}",
        "retired": "",
        "excluded": "",
        "superseded": "",
        "newer": "--supersedes superseded",
    }.items():
        world.json("remember", f"Latency {id}.", "--id", id, *options.split())
    world.json("retire", "retired")
    world.json("exclude", "excluded")
    assert found(world, "latency") == {"current", "newer"}
    for state in ("expired", "retired", "excluded", "superseded"):
        assert found(world, "latency", "--include", state) == {"current", "newer", state}


def test_filters_narrow_recall(world):
    for id, options in {
        "a": "--kind chunk --created 2026-01-10T18:00:00Z",
        "b": "--category fact --tag db,ops --created 2026-02-10",
        "c": "--realm work --tag db --created 2026-03-10",
        "d": "--shelf home --created 2026-04-10",
        "e": "--project blog --created 2026-05-10",
    }.items():
        world.json("remember", f"Backups {id}1.", "--id", id, *options.split())
    for filters, ids in {
        "": "abcd",
        "--all-projects": "abcde",
        "--project blog": "de",
        "--kind Chunk": "a",
        "--category fact": "b",
        "--tag db": "bc",
        "--tag db --tag OPS": "b",
        "--realm Work": "c",
        "--collection home": "d",
        "--until 2026-01-10": "a",
        "--since 2026-02-10 --until 2026-03-10": "bc",
    }.items():
        assert found(world, "backups", *shlex.split(filters)) == set(ids), filters
    assert world.refused("recall", "backups", "--kind", "poem")["code"] == "invalid_field"


def test_detail_and_budget_bound_the_answer(world):
    text = "# Audit\n\n" + "\n\n".join(f"## Part {n}\n\n" + "Filler words. " * 60 for n in range(4))
    text += "\n\n## Caching\n\nThe cache is flushed nightly."
    world.json("remember", text, "--kind", "report")

    def shown(*options):
        answer = world.json("recall", "cache", *options)
        return answer["hits"][0]["text"], answer["notes"]

    assert shown("--detail", "title")[0] == "Audit"
    assert "flushed nightly" in shown()[0] and len(shown()[0]) < 1000
    assert shown("--detail", "full")[0] == text
    cut, notes = shown("--detail", "full", "--budget", "50")
    assert len(cut) <= 200 and any("50 tokens" in note for note in notes)


def test_reads_are_logged_and_feed_ranking(world):
    for id in ("a", "b"):
        put(world.brain / f"memory/{id}.md", "Backups run nightly.")
    last = world.json("recall", "backups")["hits"][-1]["id"]
    for _ in range(3):
        world.json("open", last)
    assert EventLog(str(world.brain)).use()[f"personal:{last}"] == 4
    assert world.json("recall", "backups")["hits"][0]["id"] == last


def test_a_profile_limits_what_is_recalled(world):
    world.json("remember", "Backups are here.", "--id", "own")
    world.json("remember", "Backups are everywhere.", "--id", "all", "--global")
    for memory, ids in {"all": {"own", "all"}, "project": {"own"}, "none": set()}.items():
        world.json("config", "profiles.review.memory", memory)
        assert found(world, "backups", "--profile", "Review") == ids


def test_words_are_found_in_a_language_without_spaces(world):
    id = world.json("remember", "本番環境では毎週火曜日に配備します。")["id"]
    for number in range(5):
        world.json("remember", f"English note {number}.")
    for word in ("配備", "火曜日"):
        answer = world.json("recall", word)
        assert (answer["mode"], answer["hits"][0]["id"]) == ("lexical", id)


def test_open_gives_links_backlinks_and_history(world):
    world.json("remember", "See [[tax]].", "--id", "cart")
    world.json("remember", "Rounds half up.", "--id", "tax", "--reason", "Asked twice.")
    assert world.json("open", "cart")["links"] == ["tax"]
    tax = world.json("open", "tax")
    assert (tax["backlinks"], tax["history"][0]["reason"]) == (["cart"], "Asked twice.")


def test_use_is_counted_alike_before_and_after_the_log_is_folded(world):
    log = EventLog(str(world.brain))
    for count in (1, 2, 3):
        log.add("opened", ["a"])
        log.add("shown", ["a"], padding="x" * 100_000)
        assert log.use() == {"a": count}
    log.compact()
    log.add("blocked", ["a"])
    assert log.use() == {"a": 4}
