"""One run through the verbs, with enough in the brain that no answer's lists are empty."""

import json

from byheart.core.caller import LocalCaller as Caller
from byheart.model.changes import Actor
from byheart.server.mcp import schemas, tools
from tests.history.talk import DECISION, Talk, mcp
from tests.jobs.learn.histories import Ran, claude_code
from tests.server import hosting
from tests.world import git, put


def tour(world):
    """Each verb that was run, with its answer in JSON."""

    def ask(*arguments):
        return arguments[0], json.loads(world.run("--json", *arguments).out)

    yield ask("init")
    yield ask("project", "shop")
    yield ask("config", "budget.global", "6")
    yield ask("config")
    yield from writes(ask)
    yield from _enforcing(world, ask)
    yield from _transfers(world, ask)
    yield from _upkeep(world, ask)
    yield ask("recall", "staging database")
    yield ask("open", "staging")
    yield ask("rules")
    yield ask("rules", "--all")
    yield ask("rules", "--health")
    yield ask("log")
    yield ask("log", "--blocked")
    yield ask("log", "--reads")
    yield ask("setup", "claude-code")
    yield ask("adopt")
    yield ask("status")
    yield ask("doctor")
    yield from _tools(world)
    yield from _history(world, ask)
    yield from _team(ask)
    yield "error", ask("open", "nothing-of-the-kind")[1]


def writes(ask):
    pnpm = "Use pnpm here, not npm.", "--id=pnpm", "--forbid-command=npm install"
    yield ask("remember", *pnpm, "--rule", "--reason=Two lock files")
    yield ask("remember", "No debugger lines.", "--rule", "--global", "--forbid-text=debugger")
    yield ask("remember", "Indent with tabs.", "--rule", "--project=atlas")
    yield ask("remember", "Never indent with tabs.", "--rule", "--project=atlas")
    yield ask("remember", "The staging database is reset on Sundays.", "--id=staging", "--tag=db")
    yield ask("remember", "Seed it again after a reset: [[staging]]. 数据库, café.", "--id=seed")
    yield ask("remember", "5432", "--kind=lookup", "--key=db-port")
    yield ask("remember", "Checkout is slow on cold caches.", "--kind=report", "--id=slow")
    yield ask("remember", "The shop's pages are in web/.", "--kind=orientation")
    yield ask("remember", "Refunds take five days.", "--kind=chunk", "--origin=handbook.pdf")
    yield ask("shelve", "Rye needs a longer proof.", "--shelf=baking")
    yield ask("revise", "staging", "The staging database is reset on Mondays.")
    yield ask("retire", "slow")
    yield ask("restore", "slow")
    yield ask("undo")
    yield ask("checkin", "Ship the checkout page.")
    yield ask("remember", "The door code is in the wiki.", "--id=door")
    yield ask("purge", "door", "--yes")


def _enforcing(world, ask):
    yield ask("why", "npm i")
    yield ask("why", "ls")
    yield ask("why", "npm run build", "--branch=main", "--client=codex")
    yield ask("why", "--tool=Bash", '--input={"command": "npm i"}')
    yield ask("why", "--finish")
    yield ask("recipes")
    yield ask("recipes", "add", "conventional-commits")
    yield ask("recipes", "add", "no-commits-on-main", "--set=default_branch=main")
    yield ask("check", "--message", put(world.home / "message", "Stuff\n"))
    world.shell("npm install")
    put(world.project / "app.js", "debugger\n")
    git(world.project, "add", "app.js")
    yield ask("check")
    yield ask("remember", "Keep the licence.", "--rule", "--repo", "--keep-path=LICENSE")
    yield ask("trust", "--yes")
    yield ask("allow", "keep-the-licence")
    yield ask("allow", "conventional-commits", "--once")


def _transfers(world, ask):
    put(world.home / "vault/Deploys.md", "# Deploys\n\nThey go out after lunch.\n")
    put(world.home / "vault/Diary.md", "Private.\n")
    put(world.home / "vault/Picture.md", b"\x89PNG\0\0")
    yield ask("link", world.home / "vault")
    yield ask("exclude", world.home / "vault/Diary.md")
    yield ask("reindex")
    put(world.project / "build.sh", "make clean\n")
    lines = ["Never run `git gc`.", "Never run `make clean`.", "Commit messages must say why."]
    listed = "".join(f"- {line}\n" for line in lines)
    put(world.project / "AGENTS.md", f"{listed}- Always be brief.\n\n@missing.md\n")
    yield ask("import")
    yield ask("enforce", "--yes")
    put(world.project / "AGENTS.md", listed)
    yield ask("import", "--prune")
    yield ask("export", "--format=cursor")
    git(world.home, "init", "-q", "--bare", "remote.git")
    yield ask("sync", world.home / "remote.git")


def _upkeep(world, ask):
    said = "From now on, never run `rm -rf build` in this repository."
    claude_code(world.home, world.project, said, Ran("npm install"))
    yield ask("learn")
    yield ask("replay")
    for name in ("first", "second"):
        yield ask("remember", f"The {name} proposal.", f"--id={name}", "--propose")
    yield ask("rules", "--all")
    listed = ask("proposals")
    yield listed
    waiting = {each["id"] for each in listed[1]["proposals"]} & {"first", "second"}
    for verb, id in zip(("confirm", "reject"), sorted(waiting), strict=True):
        yield ask(verb, id)
    yield ask("consolidate")
    put(world.brain / "rules/typo.md", "---\nforbid_comand: yarn\n---\nNo yarn.\n")
    yield ask("lint")


def _history(world, ask):
    def history(verb, *arguments):
        return f"history/{verb}", ask("history", verb, *arguments)[1]

    talk = Talk(world, "invoices").owner("Move the invoices.").agent(DECISION).wrote("db.py")
    talk.call("TaskCreate", subject="Port").ran("pytest", "1 failed", 1)
    yield history("add", talk.file)
    yield history("search", "invoices")
    yield history("list")
    yield history("show", "invoices")
    yield history("show", "invoices#1")
    yield ask("resume")
    yield ask("recall", "invoices")
    yield "mcp/recall", mcp(world, "recall")
    yield "mcp/recall", mcp(world, "recall", query="invoices")
    yield "mcp/lookup", mcp(world, "lookup", key="history:invoices#1")
    yield history("forget", "invoices")


def _tools(world):
    actor = Actor("mcp:test", "one", agent=True, remote=True)
    for tool, arguments in {
        "remember": {"text": "Releases are cut on Tuesdays.", "id": "releases"},
        "revise": {"id": "releases", "text": "Releases are cut on Fridays."},
        "recall": {"query": "releases"},
        "lookup": {"key": "db-port"},
        "rules": {},
        "shelve": {"text": "Spelt takes less water.", "shelf": "baking"},
        "retire": {"id": "releases"},
        "undo": {},
        "proposals": {},
    }.items():
        if schemas.TOOLS[tool].writes:
            arguments["reason"] = "The owner said so."
        caller = Caller(cwd=str(world.project), actor=actor)
        yield f"mcp/{tool}", tools.call(caller, tool, arguments)


def _team(ask):
    server = hosting.shared()

    def admin(verb, *arguments):
        answer = ask("admin", *verb.split("/"), *arguments, "--database", server.database_url)[1]
        return f"admin/{verb}", answer

    yield admin("tenant/add", "tour")
    yield admin("tenant/list")
    added = admin("token/add", "--tenant=tour", "--role=admin")
    yield added
    yield ask("login", server.url, "--token", added[1]["token"])
    yield ask("status")
    yield ask("logout")
    yield admin("log", "--tenant=tour")
    yield admin("token/list", "--tenant=tour")
    yield admin("token/revoke", added[1]["id"], "--tenant=tour")
