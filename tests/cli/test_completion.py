import subprocess
import sysconfig

import pytest

TAB = """
eval "$(byheart --completion bash)"
COMP_WORDS=(byheart "$@"); COMP_CWORD=$#
_byheart_completion byheart
echo "${COMPREPLY[@]}"
"""


def test_bash_completes_verbs_flags_ids_projects_and_choices(world, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=":")
    world.json("remember", "Use pnpm.", "--rule", "--id", "use-pnpm", "--project", "blog")
    world.json("remember", "Use the staging key.", "--id", "use-staging")
    world.json("retire", "use-staging")
    wanted = {
        ("rem",): "remember",
        ("remember", "--forbid-com"): "--forbid-command",
        ("revise", "use"): "use-pnpm",
        ("restore", "use"): "use-staging",
        ("rules", "--project", "b"): "blog",
        ("remember", "--severity", "c"): "costly",
    }
    for typed, completed in wanted.items():
        done = subprocess.run(["bash", "-c", TAB, "bash", *typed], capture_output=True, text=True)
        assert (done.stdout.strip(), done.stderr) == (completed, ""), typed


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("remembr x", "remember"),
        ("open use-pmnp", "use-pnpm"),
        ("retire use-pmnp", "use-pnpm"),
        ("confirm wating", "waiting"),
        ("remember x --forbid-comand y", "--forbid-command"),
        ("config budget.projet 3", "budget.project"),
        ("rules --project shpo", "shop"),
        ("recall pnpm --project shpo", "shop"),
        ("why ls --project shpo", "shop"),
        ("remember Two. --project shpo", "shop"),
    ],
)
def test_a_slip_is_answered_with_what_was_probably_meant(world, line, meant):
    world.json("remember", "Use pnpm.", "--rule", "--id", "use-pnpm")
    world.json("remember", "One.", "--id", "waiting", "--propose")
    ran = world.run(*line.split())
    assert meant in (ran.out + ran.err).partition("Did you mean")[2], ran
