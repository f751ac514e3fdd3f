"""`forbid_code`: structure, not text."""

import json
import subprocess
import sys

import pytest

from tests.guard.judging import commit, misjudged
from tests.world import HOOK

UNWRAP_IN_RESULT = """\
language: rust
rule:
  pattern: $A.unwrap()
  inside: {kind: function_item, stopBy: end, has: {field: return_type, regex: Result}}
"""


@pytest.mark.parametrize(
    ("code", "stops", "allows"),
    [
        (
            "print($$$)",
            [("a.py", "print(\n  1,\n)"), ("old.py", "print(2)"), "sed -i 's/# //' old.py"],
            [("a.py", "# print(1)\n'print(1)'\npprint(1)"), ("a.md", "print(1)"), ("old.py", "a")],
        ),
        (
            "fmt.Println($$$)",
            [("a.go", "package a\nfunc f() { fmt.Println(1) }")],
            [("a.go", "package a\n// fmt.Println(1)")],
        ),
        ("gets($A)", [("a.c", "void f() { x = gets(a); }")], [("a.c", "void f() { fgets(a); }")]),
        ("$A as any", [("a.tsx", "let a = <b c={d as any} />")], [("a.js", "// a as any")]),
        ("debugger", [("a.js", "debugger;")], [("a.yml", "debugger"), ("a.js", "f('debugger')")]),
        (
            UNWRAP_IN_RESULT,
            [("a.rs", "fn f() -> Result<u8> { Ok(g().unwrap()) }")],
            [("a.rs", "fn f() { g().unwrap(); }")],
        ),
        (
            '{"kind": "except_clause", "not": {"has": {"kind": "identifier"}}}',
            [("a.py", "try: a\nexcept: pass")],
            [("a.py", "try: a\nexcept OSError: pass"), ("a.js", "try {} catch {}")],
        ),
    ],
)
def test_code_is_stopped_and_comments_strings_and_old_matches_are_not(world, code, stops, allows):
    commit(world, {"old.py": "print(0)\n# print(1)\n"})
    world.json("remember", "A rule.", "--rule", f"--forbid-code={code}")
    assert misjudged(world, stops, allows) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--forbid-code=print($$$"], "do not pair up"),
        (["--forbid-code=$$$"], "Standalone multi meta variable `$$$`"),
        (["--forbid-code=kind: no_such_kind"], "no_such_kind"),
        (["--forbid-code={kind: identifier, regex: '('}"], "unclosed group"),
        (["--forbid-code={kind: identifier, insid: a}"], "unknown field `insid`"),
        (["--forbid-code=rule: {kind: a"], "not valid YAML"),
        (["--forbid-code={language: cobol, pattern: a}"], "`language` must be one of"),
        (["--forbid-code=kind: function_item", "--path=*.py"], "in python"),
        (["--forbid-code=a()", "--path=*.sql"], "cannot parse the files"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_cause(world, flags, cause):
    assert cause in world.refused("remember", "A rule.", "--rule", *flags)["message"]


def hook_on_write(world, prelude, content):
    write = {"file_path": "a.py", "content": content}
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": write}
    argv = [*HOOK[:-1], f"import os, sys; {prelude}; {HOOK[-1]}"]
    given = json.dumps(payload | {"cwd": str(world.project)})
    return subprocess.run(argv, input=given, capture_output=True, text=True)


def test_ast_grep_is_imported_only_for_a_text_with_the_cue(world):
    world.json("remember", "A rule.", "--rule", "--forbid-code=print($$$)", "--path=*.py")
    list_modules = "os._exit = lambda _: print(*sys.modules, file=sys.stderr)"
    for _ in range(3):  # The first may find the files too fresh to cache.
        modules = hook_on_write(world, list_modules, "log(1)").stderr.split()
    assert "ast_grep_py" not in modules
    assert "ast_grep_py" in hook_on_write(world, list_modules, "print(1)").stderr.split()


def test_without_ast_grep_the_rule_is_said_to_be_off(world, monkeypatch):
    monkeypatch.setitem(sys.modules, "ast_grep_py", None)
    rule = ("remember", "A rule.", "--rule", "--id=it", "--forbid-code=print($$$)")
    assert "`forbid_code` is off" in world.json(*rule, "--example=print(1)")["effect"]
    assert "it: its `forbid_code` is off" in world.run("doctor").out
    answer = hook_on_write(world, "sys.modules['ast_grep_py'] = None", "print(1)").stdout
    assert "deny" not in answer
    assert "The rule it could not be checked: its `forbid_code` is off" in answer
    monkeypatch.delitem(sys.modules, "ast_grep_py")
    assert world.write("a.py", "print(1)").decision == "deny"
