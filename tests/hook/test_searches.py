"""A search aimed at a forbidden file is stopped, and a wider one loses that file's lines."""

import pytest

from tests.hook.payloads import is_denied
from tests.world import put


@pytest.fixture
def guarded(world):
    world.rule("it", forbid_read=[".env", "*.pem", "secrets.py"])
    for path in (".env", "web/.env", "app.py"):
        put(world.project / path, "TOKEN\n")
    return world


def test_a_search_is_stopped_only_if_it_is_aimed_at_the_file(guarded):
    for glob in (".env", "**/.env", ".env*", "*.env", "*.{pem,key}", "*.js,*.pem"):
        assert guarded.tool("Grep", {"pattern": "T", "glob": glob}).decision == "deny", glob
    for glob in ("", "*", "**/*", "*.py", "!.env", "src/**/*.{ts,tsx}"):
        assert guarded.tool("Grep", {"pattern": "T", "glob": glob}).decision == "", glob
    assert is_denied(guarded, "copilot", "grep", {"paths": ".env"})
    assert is_denied(guarded, "copilot", "rg", {"paths": ["app.py", "web/.env"]})
    assert is_denied(guarded, "gemini", "grep_search", {"include_pattern": ".env*"})
    assert is_denied(guarded, "opencode", "grep", {"include": "*.pem"})
    assert not is_denied(guarded, "copilot", "grep", {"paths": ["web", "app.py"]})


def after_shell(world, command, stdout):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return world.hook("PostToolUse", tool_response={"stdout": stdout, "stderr": ""}, **call)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("grep -rn TOKEN .", "./.env:1:TOKEN=hush\n./app.py:1:TOKEN"),
        ("grep -r -B1 TOKEN", "web/.env-A=hush\nweb/.env:TOKEN=hush\n--\napp.py:TOKEN"),
        ("rg --hidden --heading -n TOKEN", ".env\n1:TOKEN=hush\n\napp.py\n1:TOKEN"),
        ("cd web && grep -r TOKEN ..", "../.env:TOKEN=hush\n../app.py:TOKEN"),
    ],
)
def test_the_files_lines_are_taken_out_of_a_shell_search(guarded, command, output):
    said = after_shell(guarded, command, output)
    shown = said.raw["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
    assert "hush" not in shown and "app.py" in shown and ":TOKEN" in shown and "[it]" in shown
    assert said.decision == ""


def test_other_output_is_left_alone(guarded):
    assert after_shell(guarded, "grep -rn env .", "./app.py:1:load('.env')").raw == {}
    assert after_shell(guarded, "ls -A | grep .", ".env\napp.py").raw == {}
    assert after_shell(guarded, "dotenv-linter", ".env:1 LowercaseKey").raw == {}
