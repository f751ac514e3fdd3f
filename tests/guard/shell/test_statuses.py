"""What an exit status proves, held to what bash does when the tests fail and when they pass."""

import subprocess

import pytest

from byheart.guard.shell.reading import read_line
from byheart.machine.no_disk import NoDisk
from tests.world import put

PROVE_A_PASS = [
    "pytest",
    "pytest > log 2>&1",
    "cd . && pytest && echo ok",
    "echo go; pytest",
    "echo y | pytest",
    "set -o pipefail; pytest | tail",
    "set -euo pipefail\npytest 2>&1 | tail -3\necho ok",
    "pytest || exit 1; echo ok",
    "pytest || { echo bad; exit 1; }",
    "pytest; exit $?",
    "if ! pytest; then exit 2; fi",
    "(cd . && timeout 9 pytest)",
    "{ pytest; } > log",
    "bash -o pipefail -c 'pytest | cat' && echo ok",
    "check() { pytest; }; check",
]
PROVE_NOTHING = [
    "pytest | tail",
    "pytest || true",
    "true || pytest",
    "pytest; echo $?",
    "pytest && echo ok || echo bad",
    "pytest || exit 0",
    "! pytest",
    "pytest & wait",
    "echo $(pytest)",
    "if pytest; then echo ok; fi",
    "while pytest; do break; done",
    "(pytest || exit 1); echo ok",
    "bash -c 'pytest || exit 0'",
    "set -e; pytest && echo ok; echo on",
    "set -e; (pytest; echo ok) && echo on",
    "set -o pipefail; set +o pipefail; pytest | tail",
    "set -o pipefail; bash -c 'pytest | tail'",
    "find . -maxdepth 0 -exec pytest ';'",
]


def step_of(program, line, table):
    return next(s for s in read_line(line, "/shop", table, NoDisk()) if s.program == program)


@pytest.mark.parametrize("line", [*PROVE_A_PASS, *PROVE_NOTHING])
def test_a_step_decides_a_line_only_if_bash_fails_the_line_with_it(line, table, tmp_path):
    put(tmp_path / "pytest", "#!/bin/sh\nexit 1\n").chmod(0o755)
    environ = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    ran = subprocess.run(["bash", "-c", line], cwd=tmp_path, env=environ, capture_output=True)
    assert step_of("pytest", line, table).decides_line == bool(ran.returncode)
    assert bool(ran.returncode) == (line in PROVE_A_PASS)


@pytest.mark.parametrize(
    ("line", "is_required"),
    [
        ("pytest && git add . && sudo git commit", True),
        ("pytest && { echo ok; git commit; }", True),
        ("pytest || exit; git commit", True),
        ("if pytest; then git commit; fi", True),
        ("set -e; pytest; git commit", True),
        ("pytest; git commit", False),
        ("pytest || git commit", False),
        ("pytest | tail && git commit", False),
        ("pytest && echo ok; git commit", False),
        ("if pytest; then echo ok; else git commit; fi", False),
    ],
)
def test_a_step_requires_those_that_must_succeed_before_it_starts(line, is_required, table):
    programs = [step.program for step in step_of("git", line, table).requires]
    assert ("pytest" in programs) is is_required
