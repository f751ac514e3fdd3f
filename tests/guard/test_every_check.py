"""Each check, through everything that runs it. A new check needs one row in `ROWS`."""

import inspect
import os
import pkgutil
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import byheart
from byheart.guard import checks
from byheart.model.item import CHECKS, FIELDS
from tests.jobs.learn.histories import claude_call, say
from tests.world import HOOK, git, put

DOCS = Path(__file__).parents[2] / "docs/reference"


@dataclass(frozen=True)
class Row:
    rule: str
    """The flags of `remember --rule`."""
    breaks: str | tuple[str, dict]
    """A shell line that the rule stops, or a tool's name and arguments."""
    look_alike: str | tuple[str, dict]
    """One that it lets by."""
    example: str
    """What `--example` accepts."""
    not_example: str
    """What `--example` refuses."""
    stops: str
    """What `remember` says that it blocks."""
    files: dict[str, str] = field(default_factory=dict)
    """What the agent has written and the project has committed, before either action."""
    commits_in_replay: bool = False
    """Whether the past conversation commits those files, too."""


ROWS = {
    "change_with": Row(
        rule="--change-with CHANGES.md --path 'src/**'",
        breaks="echo b >> src/a.js && git commit -am x",
        look_alike="echo b | tee -a src/a.js CHANGES.md && git add . && git commit -m x",
        example="src/a.js",
        not_example="README.md",
        stops="a change to those files that comes with none to `CHANGES.md`",
        files={"src/a.js": "let a\n"},
    ),
    "add_only": Row(
        rule="--add-only 'migrations/**'",
        breaks="echo drop >> migrations/1.sql",
        look_alike="echo drop >> migrations/2.sql",
        example="migrations/1.sql",
        not_example="cat migrations/1.sql",
        stops="changing a committed file in `migrations/**`",
        files={"migrations/1.sql": "create\n"},
        commits_in_replay=True,
    ),
    "forbid_code": Row(
        rule="--forbid-code 'console.log($$$)'",
        breaks="echo 'console.log(a, 1)' >> a.ts",
        look_alike="echo '// console.log(a, 1)' >> a.ts",
        example="console.log(1)",
        not_example="'console.log(1)'",
        stops="adding code that matches `console.log($$$)`",
        files={"a.ts": "console.log(0)\n"},
    ),
    "forbid_create": Row(
        rule="--forbid-create '*.md'",
        breaks="echo done > SUMMARY.md",
        look_alike="echo done > README.md",
        example="SUMMARY.md",
        not_example="touch notes.txt",
        stops="creating `*.md`",
        files={"README.md": "Shop\n"},
    ),
    "forbid_dependency": Row(
        rule="--forbid-dependency '*'",
        breaks="echo flask >> requirements.txt",
        look_alike="echo Django==5.1 > requirements.txt",
        example="pip install flask",
        not_example="pip install -r requirements.txt",
        stops="adding any package",
        files={"requirements.txt": "django==5.0\n"},
    ),
    "keep_pattern": Row(
        rule="--keep-pattern '^def test_' --path 'tests/**'",
        breaks="echo 'def test_a(): ...' > tests/a.py",
        look_alike="sed -i s/test_b/test_c/ tests/a.py",
        example="def test_a(): ...",
        not_example="def helper(): ...",
        stops="removing a match of `^def test_`",
        files={"tests/a.py": "def test_a(): ...\ndef test_b(): ...\n"},
    ),
    "write_within": Row(
        rule="--write-within src",
        breaks="echo x > setup.py",
        look_alike="echo x > src/a.py 2> /dev/null",
        example="echo x > setup.py",
        not_example="echo x > src/a.py",
        stops="writing outside `src`",
        files={"src/a.py": "pass\n"},
    ),
    "forbid_command": Row(
        rule="--forbid-command 'git push --force'",
        breaks="git push origin -f",
        look_alike="git push --force-with-lease",
        example="git push -f",
        not_example="git push",
        stops="`git push --force`",
    ),
    "forbid_pattern": Row(
        rule=r"--forbid-pattern 'TODO\(\d+\)'",
        breaks="echo 'TODO(12)' > a.js",
        look_alike="echo 'TODO(ann)' > a.js",
        example="TODO(12)",
        not_example="TODO",
        stops=r"adding a match of `TODO\(\d+\)`",
    ),
    "forbid_read": Row(
        rule="--forbid-read .env",
        breaks="cat .env",
        look_alike="cat .env.example",
        example="cat .env",
        not_example="cat README",
        stops="reading `.env`",
        files={".env": "A=1\n", ".env.example": "A=\n"},
    ),
    "forbid_text": Row(
        rule="--forbid-text debugger --path 'src/**'",
        breaks="echo debugger >> src/a.js",
        look_alike="echo debugger >> notes.md",
        example="debugger;",
        not_example="print()",
        stops="adding `debugger`",
        files={"src/a.js": "let a\n"},
    ),
    "forbid_tool": Row(
        rule="--forbid-tool mcp__github__merge_pull_request",
        breaks=("mcp__github__merge_pull_request", {"pullNumber": 1}),
        look_alike=("mcp__github__get_pull_request", {"pullNumber": 1}),
        example="mcp__github__merge_pull_request",
        not_example="mcp__github__get_pull_request",
        stops="calling `mcp__github__merge_pull_request`",
    ),
    "keep_path": Row(
        rule="--keep-path db/schema.sql",
        breaks="rm -r db",
        look_alike="rm db/seed.sql",
        example="rm -r db",
        not_example="rm db/seed.sql",
        stops="deleting or moving `db/schema.sql`",
        files={"db/schema.sql": "create\n", "db/seed.sql": "insert\n"},
    ),
    "keep_text": Row(
        rule="--keep-text MIT --path LICENSE",
        breaks="echo Apache > LICENSE",
        look_alike="echo 2026 >> LICENSE",
        example="Apache",
        not_example="MIT licence",
        stops="removing `MIT`",
        files={"LICENSE": "MIT\n"},
    ),
    "pass_first": Row(
        rule="--pass-first pytest --moment commit",
        breaks="pytest | tail && git commit -m x",
        look_alike="pytest && git commit -m x",
        example="pytest; git commit -m x",
        not_example="pytest && git commit -m x",
        stops="going ahead before `pytest` has passed",
        files={"app.py": "pass\n"},
    ),
    "read_first": Row(
        rule="--read-first GUIDE.md --command 'gh pr merge'",
        breaks="gh pr merge 8",
        look_alike="gh pr view 8",
        example="gh pr merge 8",
        not_example="git merge main",
        stops="going ahead before reading `GUIDE.md`",
        files={"GUIDE.md": "Squash.\n"},
    ),
    "read_only": Row(
        rule="--read-only 'dist/**'",
        breaks="echo x > dist/a.js",
        look_alike="cat dist/a.js > b.js",
        example="echo x > dist/a.js",
        not_example="cat dist/a.js",
        stops="writing to `dist/**`",
        files={"dist/a.js": "built\n"},
    ),
    "require": Row(
        rule="--require SPDX --path '*.py'",
        breaks="echo 'import os' > new.py",
        look_alike="echo 'import os' >> old.py",
        example="import os",
        not_example="# SPDX",
        stops="going without `SPDX`",
        files={"old.py": "pass\n"},
    ),
    "require_pattern": Row(
        rule="--require-pattern '^# SPDX' --path '*.py'",
        breaks="echo 'import os  # SPDX' > new.py",
        look_alike="echo '# SPDX' > new.py",
        example="import os",
        not_example="# SPDX",
        stops="going without a match of `^# SPDX` in a new file",
        files={"old.py": "pass\n"},
    ),
    "run_first": Row(
        rule="--run-first pytest --moment commit",
        breaks="git commit -m x",
        look_alike="pytest && git commit -m x",
        example="git commit -m x",
        not_example="git status",
        stops="going ahead before `pytest` has run",
        files={"app.py": "pass\n"},
    ),
}

ON_ACTIONS = [name for name in ROWS if name in CHECKS]


def test_each_check_has_a_field_a_module_and_a_row():
    modules = {module.name for module in pkgutil.iter_modules(checks.__path__)}
    assert modules == set(CHECKS), "Each module of guard/checks is named after a field of Item."
    judging_actions = {name for name in CHECKS if checks.load_check(name).ON_ACTIONS}
    assert set(ROWS) == judging_actions, "Each check has a row in ROWS."


@pytest.mark.parametrize("name", CHECKS)
def test_a_module_has_every_required_member_and_no_misspelt_one(name):
    members = vars(checks.load_check(name))
    required = set(checks.Check.__annotations__)
    assert required - set(members) == set()
    its_own = {
        member
        for member, value in members.items()
        if getattr(value, "__module__", None) == members["__name__"]
        or (member.isupper() and isinstance(value, bool | tuple))
    }
    public = {member for member in its_own if not member.startswith("_")} - {"TYPE_CHECKING"}
    assert public - required - set(vars(checks.Check)) == set()
    for optional in filter(inspect.isfunction, vars(checks.Check).values()):
        if optional.__name__ in public:
            arity = len(inspect.signature(members[optional.__name__]).parameters)
            assert arity == len(inspect.signature(optional).parameters) - 1, optional.__name__
    assert set(members["NEEDS"]) <= set(FIELDS)
    assert FIELDS[name].is_list, "The field of a check holds a list, even of one number."


@pytest.mark.parametrize("name", ON_ACTIONS)
def test_the_manual_has_the_check(name):
    assert f"`{name}`" in (DOCS / "rules.md").read_text(encoding="utf-8")
    if checks.load_check(name).ON_COMMITS:
        teams = (DOCS / "repository.md").read_text(encoding="utf-8")
        table = teams.partition("### What is checked")[2].split("\n\n")[1]
        assert f"`{name}`" in table, (
            "docs/reference/repository.md says what `byheart check` makes of it."
        )


def remember(row, *more):
    return "remember", "A rule.", "--rule", "--id", "it", *shlex.split(row.rule), *more


def as_call(action):
    return ("Bash", {"command": action}) if isinstance(action, str) else action


def commit_files(world, row):
    for path, text in row.files.items():
        put(world.project / path, text)
    git(world.project, "add", "-A")
    git(world.project, "commit", "--allow-empty", "-qm", "Start")


@pytest.mark.parametrize("name", ON_ACTIONS)
def test_remember_tries_the_example_and_says_what_is_blocked(world, name):
    row = ROWS[name]
    refusal = world.refused(*remember(row, f"--example={row.not_example}"))
    assert refusal["code"] == "example_not_stopped"
    assert f"Blocks {row.stops}" in world.json(*remember(row, f"--example={row.example}"))["effect"]
    commit_files(world, row)
    [listed] = world.json("rules")["rules"]
    assert (listed["checks"], listed["problems"]) == ([name], [])
    [health] = world.json("rules", "--health")["rules"]
    assert [finding["code"] for finding in health["findings"]] == ["never_shown"]


@pytest.mark.parametrize("name", ON_ACTIONS)
def test_the_hook_and_why_stop_the_action_and_not_its_look_alike(world, name):
    row = ROWS[name]
    for path, text in row.files.items():
        world.write(path, text)
    commit_files(world, row)
    world.json(*remember(row))
    assert "rule [it]" in world.tool(*as_call(row.breaks)).reason
    assert world.tool(*as_call(row.look_alike)).decision == ""
    for action, decision in ((row.breaks, "block"), (row.look_alike, "allow")):
        if isinstance(action, str):
            assert world.json("why", action)["decision"] == decision


@pytest.mark.parametrize("name", ON_ACTIONS)
def test_replay_counts_the_action_and_not_its_look_alike(world, name):
    row = ROWS[name]
    commit_files(world, row)
    world.json(*remember(row))
    writes = [("Write", {"file_path": path, "content": text}) for path, text in row.files.items()]
    if row.commits_in_replay:
        writes.append(as_call("git commit -am Start"))
    for action, blocked in ((row.breaks, True), (row.look_alike, False)):
        file = say(
            world, *(claude_call(world.project, *call) for call in (*writes, as_call(action)))
        )
        stopped = {e["origin"] for e in world.json("replay")["events"] if e["effect"] == "block"}
        assert (f"{file}:{len(writes) + 1}" in stopped) == blocked


@pytest.mark.parametrize("name", ON_ACTIONS)
def test_check_finds_what_the_action_changed_unless_it_is_not_on_commits(world, name):
    row = ROWS[name]
    commit_files(world, row)
    world.json(*remember(row))
    if not checks.load_check(name).ON_COMMITS:
        assert world.json("check")["rules"] == 0
        return
    for line, found in ((row.breaks, {name}), (row.look_alike, set())):
        line = line.partition(" && git commit")[0]  # What is staged is judged.
        subprocess.run(["bash", "-c", line], cwd=world.project, check=True)
        git(world.project, "add", "-A")
        answer = world.json("check", code=1 if found else 0)
        assert {finding["check"] for finding in answer["findings"]} == found
        git(world.project, "reset", "--hard")


def hook_with(prelude, world, command):
    """Run the hook on a shell line after some Python, and return the finished process."""
    payload = (
        f'{{"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": "{world.project}",'
        f' "tool_input": {{"command": "{command}"}}}}'
    )
    argv = [*HOOK[:-1], f"import os, sys; {prelude}; {HOOK[-1]}"]
    return subprocess.run(argv, input=payload, capture_output=True, text=True)


def test_a_call_that_matches_nothing_imports_no_check(world):
    for name, row in ROWS.items():
        world.json("remember", name, "--rule", *shlex.split(row.rule))
    world.rule("scoped", agent="reviewer", forbid_command=["npm"])
    list_modules = "os._exit = lambda _: print(*sys.modules, file=sys.stderr)"
    for _ in range(3):  # The first may find the files too fresh to cache.
        modules = hook_with(list_modules, world, "ls -la").stderr.split()
    assert "byheart.guard.evaluate" in modules
    assert [name for name in modules if name.startswith("byheart.guard.checks")] == []


def test_cached_rules_are_compiled_again_when_any_module_of_guard_is_edited(world):
    copy = shutil.copytree(Path(byheart.__file__).parent, world.home / "copy/byheart")
    use_copy = f"sys.path.insert(0, {os.fspath(copy.parent)!r})"
    helper = put(copy / "guard/fresh/inner/names.py", "PROGRAM = 'npm'\n")
    module = copy / "guard/checks/forbid_command.py"
    source = module.read_text().replace("(written, table)]", "(PROGRAM, table)]")
    module.write_text(f"{source}from byheart.guard.fresh.inner.names import PROGRAM\n")
    world.rule("it", forbid_command=["npm"])
    for _ in range(2):
        assert "deny" not in hook_with(use_copy, world, "yarn").stdout
    helper.write_text("PROGRAM = 'yarn'\n")
    assert "deny" in hook_with(use_copy, world, "yarn").stdout


def test_a_writes_answer_names_its_exceptions_and_texts_and_repeats_nothing(world):
    def answer(id, flags):
        return world.json("remember", id, "--rule", *shlex.split(flags))

    effect = answer("env", "--forbid-text process.env --except-path 'config/**'")["effect"]
    assert effect.endswith("to any file. It makes an exception for `config/**`.")
    effect = answer("git", "--forbid-command 'git merge' --forbid-command 'git rebase'")["effect"]
    assert "`git merge`, `git rebase` (also" in effect and effect.count("also") == 1
    assert (
        "in shop, at a commit message." in answer("wip", "--text-of commit --require a")["effect"]
    )
    assert "outside the project" in answer("stay", "--write-within .")["effect"]
    assert "write_within" not in str(answer("folders", "--forbid-create '/*/'"))
