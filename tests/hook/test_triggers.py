"""When a triggered rule is shown."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from byheart.machine.conversation import Conversation
from tests.hook.test_start import ids, old_rules
from tests.world import git, put


def test_a_path_rule_arrives_with_the_first_file_even_in_a_folder_that_is_not_there(world):
    world.rule("result", paths=["api/**/*.py"], except_paths=["**/legacy/**"])
    assert world.write("app.py", "x").raw == {}
    assert world.write("api/legacy/a.py", "x").raw == {}
    said = world.write("api/v1/orders.py", "x")
    assert ids(said.context) == ["result"]
    assert not said.decision
    assert world.write("api/v1/carts.py", "x").raw == {}


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.sql", "db/v2/a.sql", "db/a.sqlite"),
        ("/setup.py", "setup.py", "sub/setup.py"),
        ("docs", "docs/a/b.md", "docsite/a.md"),
        ("src/*", "src/a.py", "src/a/b.py"),
        ("**/*.{ts,tsx}", ".config/a.tsx", "a.js"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("café/**", "cafe\u0301/a", "cafe/a"),
    ],
)
def test_globs_run_from_the_project_root(world, glob, inside, outside):
    world.rule("here", paths=[glob])
    assert world.read(outside).raw == {}
    assert ids(world.read(inside).context) == ["here"]


def test_reading_a_file_through_the_shell_fires_its_paths(world):
    world.rule("sql", paths=["db/*.sql"])
    put(world.project / "db/a.sql", "")
    for n, line in enumerate(["cat db/a.sql", "cd db && head a.sql", "cat d*/*"]):
        assert ids(world.shell(line, session=str(n)).context) == ["sql"]
    assert world.shell("echo db/a.sql").raw == {}


@pytest.mark.parametrize("moment", ["credentials", "configure", "delete"])
def test_a_file_fires_its_moment_when_no_rule_has_another(world, moment):
    world.rule("only", moments=[moment])
    patch = "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch"
    deleted = world.shell(f"apply_patch <<'END'\n{patch}\nEND")
    said = deleted if moment == "delete" else world.write(".env", "A=1")
    assert ids(said.context) == ["only"]


def test_each_sort_of_trigger_fires_alone_and_approves_nothing(world):
    world.rule("command", commands=["make clean"])
    world.rule("moment", moments=["push"])
    world.rule("secrets", moments=["credentials"])
    world.rule("tool", tools=["WebFetch"])
    world.rule("server", tools=["mcp__github"])
    world.rule("mention", mentions=["api.stripe.com", "OrderId"])
    world.rule("noting", moments=["remember"])
    assert world.shell("make test && echo 'git push' OrderIds").raw == {}
    fired = {
        "command": world.shell("cd x && make -j4 clean"),
        "moment": world.shell("git -C x push"),
        "secrets": world.read(".env"),
        "tool": world.tool("WebFetch", {"url": "https://example.com"}),
        "server": world.tool("mcp__github__create_issue", {"title": "x"}),
        "mention": world.edit("a.py", "x", "class OrderId:"),
        "noting": world.tool("mcp__byheart__remember", {"text": "x"}),
    }
    for id, said in fired.items():
        assert (ids(said.context), said.decision) == ([id], "")


def test_a_skills_rules_hold_from_when_it_starts(world):
    world.rule("release", skill="release", forbid_command=["git rebase"])
    assert world.shell("git rebase main").raw == {}
    assert ids(world.tool("Skill", {"skill": "release"}).context) == ["release"]
    assert world.shell("git rebase main").decision == "deny"
    assert world.shell("git rebase main", session="other").raw == {}
    assert ids(world.prompt("/release now", session="other").context) == ["release"]
    assert world.shell("git rebase main", session="other").decision == "deny"


def test_a_subtrees_rules_arrive_on_entering_it(world):
    world.rule("web", subtree="web")
    world.rule("spec", instance="docs/spec.md")
    assert ids(world.start().context) == []
    assert ids(world.read("web/a.ts").context) == ["web"]
    assert ids(world.read("docs/spec.md").context) == ["spec"]


def test_a_rule_returns_after_compaction_fifty_actions_or_a_revision_and_in_a_subagent(world):
    world.rule("make", commands=["make"])

    def is_shown(**more):
        return ids(world.shell("make", **more).context) == ["make"]

    assert is_shown()
    assert is_shown(agent_id="a1", agent_type="Explore")
    assert not is_shown()
    world.start("resume")
    assert not is_shown()
    world.start("compact")
    assert is_shown()
    for _ in range(48):
        Conversation("one").count_action()
    assert not is_shown()
    Conversation("one").count_action()
    assert is_shown()
    world.rule("make", "Changed.", commands=["make"])
    assert is_shown()


def test_an_action_brings_four_rules_at_most_and_the_unseen_come_next(world):
    for n in range(10):
        world.rule(f"r{n}", commands=["make"], priority=n)
    turns = [world.shell("make").context for _ in range(4)]
    assert ids(turns[0]) == ["r9", "r8", "r7", "r6"]
    assert "4 of 10 that apply here" in turns[0]
    assert [len(ids(turn)) for turn in turns] == [4, 4, 2, 0]
    assert len({id for turn in turns for id in ids(turn)}) == 10


def test_an_action_brings_no_more_characters_than_its_budget(world):
    world.json("config", "budget.action_characters", "600")
    for n in range(3):
        world.rule(f"r{n}", f"{n}" * 290, commands=["make"])
    assert len(ids(world.shell("make").context)) == 2


def test_no_rule_is_starved_when_its_action_happens_once_a_conversation(world):
    for n in range(10):
        world.rule(f"r{n}", moments=["commit"], priority=n)
    turns = [ids(world.shell("git commit", session=str(n)).context) for n in range(4)]
    assert all("r9" in turn for turn in turns)
    assert len({id for turn in turns for id in turn}) == 10


@pytest.mark.cold
def test_twenty_parallel_calls_deliver_a_rule_once(world):
    world.rule("make", commands=["make"])
    world.shell("ls")
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda _: world.shell("make"), range(20)))
    assert sum(bool(said.context) for said in answers) == 1


def test_a_withheld_rule_arrives_when_a_prompt_or_an_action_is_about_it(world):
    withhold_standing_rules(world)
    old_rules(world, "global", 12)
    world.rule("migrations", "Never edit a migration that has been merged.")
    world.rule("terraform", "Terraform state lives in the shared bucket.")
    assert ids(world.start().context) == []
    assert world.prompt("Please fix the failing check, and never mind the rest.").raw == {}
    assert ids(world.prompt("Add a column in the last migrations.").context) == ["migrations"]
    assert ids(world.shell("terraform plan").context) == ["terraform"]
    assert world.shell("terraform plan").raw == {}


def withhold_standing_rules(world):
    world.json("config", "budget.global", "0")
    world.json("config", "budget.project", "0")


def test_a_rule_with_no_trigger_arrives_at_an_action_that_holds_what_it_quotes(world):
    withhold_standing_rules(world)
    world.rule("effects", "Fetch in a loader, not in `useEffect()`.")
    world.rule("adding", "Pin it: `go get <module>`.", paths=["go.mod"])
    world.rule("typed", "Give `useState` a type.", paths=["*.tsx"])
    world.rule("folder", f"Leave `{world.home.name}` alone.")
    world.rule("told", "Mind `useEffect`.", commands=["make"])
    world.rule("blog", "Mind `useEffect`.", project="blog")
    assert world.edit("a.js", "x", "useEffects(); useeffect(); useState()").raw == {}
    assert world.shell("go getter").raw == {}
    said = world.edit("a.js", "x", "React.useEffect(() => {})")
    assert (ids(said.context), said.decision) == (["effects"], "")
    assert world.edit("b.js", "x", "useEffect()").raw == {}
    assert ids(world.shell("cd api && go get example.com/x").context) == ["adding"]
    assert ids(world.prompt("Why does useState lag?").context) == ["typed"]
    [found] = world.json("why", "--path", "a.js", "--text", "useEffect(f)")["rules"]
    assert (found["id"], found["cause"]) == ("effects", "it quotes `useEffect`")


def test_a_quote_comes_after_a_trigger_and_before_a_glob_which_is_not_starved(world):
    withhold_standing_rules(world)
    world.rule("mention", mentions=["useEffect"])
    world.rule("vague", "Never `return` early.")
    for n in range(4):
        world.rule(f"glob{n}", paths=["*.tsx"], priority=90)
        world.rule(f"quote{n}", "Mind `useEffect`.", paths=["*.tsx"] * (n % 2), priority=n)

    def shown(session):
        return set(ids(world.edit("a.tsx", "x", "return useEffect()", session=session).context))

    assert shown("first") == {"mention", "quote3", "quote2", "quote1"}
    later = [shown(str(n)) for n in range(6)]
    assert all({"mention", "quote3", "quote2"} < turn for turn in later)
    assert len(set.union(*later)) == 9


def test_a_prompt_that_names_a_moment_or_a_command_brings_its_rules_early(world):
    world.rule("commits", moments=["commit"])
    world.rule("cleaning", commands=["make clean"])
    world.rule("blog", moments=["commit"], project="blog")
    assert world.prompt("Make it faster.").raw == {}
    assert ids(world.prompt("When it works, try committing it.").context) == ["commits"]
    assert ids(world.prompt("Run make clean first.").context) == ["cleaning"]


def test_a_prompt_brings_a_clearly_relevant_lesson_once_and_is_otherwise_silent(world):
    world.json("remember", "The staging database is reset every Monday.", "--id", "staging")
    world.json("remember", "Invoices round half up, to the cent.")
    question = "Why is the staging database empty after the reset?"
    assert world.prompt("Rename this function.").raw == {}
    assert ids(world.prompt(question).context) == ["staging"]
    assert world.prompt(question).raw == {}
    assert world.prompt(question, session="two", cwd=world.clone("blog")).raw == {}


def test_a_finish_rule_is_shown_once_before_the_agent_stops(world):
    world.rule("summary", "End with a summary.", moments=["finish"])
    assert "End with a summary." in world.hook("Stop").reason
    assert world.hook("Stop").raw == {}


def test_gemini_is_shown_rules_after_the_tool_at_later_prompts_and_in_a_subagents_prompt(world):
    world.rule("pin", always=True)
    world.rule("make", commands=["make"])
    world.rule("yarn", "Avoid yarn.", forbid_command=["yarn"], action="warn", tools=["none"])
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "make && yarn"}}
    assert world.hook("BeforeTool", **call).raw == {}
    after = world.hook("AfterTool", **call).context
    assert ids(after) == ["make"]
    assert "Avoid yarn." in after
    assert world.hook("BeforeAgent", prompt="Hello.").raw == {}
    assert ids(world.hook("BeforeAgent", prompt="Go on.").context) == ["pin"]
    spawn = {"tool_name": "invoke_agent", "tool_input": {"agent_name": "a", "prompt": "Look."}}
    assert "[pin]" in json.dumps(world.hook("BeforeTool", **spawn).raw)


def test_a_rule_with_paths_is_shown_only_at_a_commit_that_concerns_them(world):
    world.rule("it", "Add a migration.", paths=["schema.prisma"], moments=["commit"])
    for name in ("schema.prisma", "app.js"):
        put(world.project / name, "a\n")

    def is_shown(line, session):
        return "Add a migration." in world.shell(line, session=session).context

    assert not is_shown("git add app.js && git commit -m x", "unrelated")
    assert is_shown("git add -A && git commit -m x", "all")
    assert is_shown("git add . && git commit -m x", "folder")
    git(world.project, "add", "schema.prisma")
    assert is_shown("git commit -m x", "staged")


def test_a_rule_that_the_client_loads_is_left_out_at_the_start_only(world):
    text = "Fetch in a loader, not in `useEffect`."
    put(world.project / "CLAUDE.md", f"## Data\n- {text}\n")
    world.json("import")
    assert text not in world.start().context
    assert text in world.write("cart.tsx", "useEffect(load)").context
