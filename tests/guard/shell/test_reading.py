import random
import subprocess
import sys
from pathlib import Path

import pytest

from byheart.guard.shell import cues
from byheart.guard.shell.exceptions import exempts
from byheart.guard.shell.patterns import compile_pattern
from byheart.guard.shell.reading import carries, matches, moments, read_line, read_words
from tests.guard.shell.homes import DiskWithHome, read


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("sudo npm i", "sudo npm"),
        ("python3 -m byheart retire x", "python byheart"),
        ("uvx --from byheart==1 byheart allow x", "uv byheart"),
        ("pipx run byheart@latest allow x", "pipx byheart"),
        ("a $(b) | c; d", "b a c d"),
        (".venv/bin/pip3 list", "pip"),
        ("", ""),
    ],
)
def test_steps_come_in_running_order_with_one_for_each_layer(line, programs, table):
    assert [step.program for step in read(line, table)] == programs.split()


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd web && cd ../api; x", "/shop/api"),
        ("(cd web); cd api | cat; cd db & x", "/shop"),
        ("pushd web; pushd /etc; popd; x", "/shop/web"),
        ("cd web; cd /etc; cd -; x", "/shop/web"),
        ("cd; x", "/home/me"),
        ("d=web; cd ~/$d; x", "/home/me/web"),
        ("go() { cd web; }; go; x", "/shop/web"),
        ("git -C web -C ../api status", "/shop/api"),
        ("git commit -C HEAD", "/shop"),
        ("npm install --prefix web", "/shop/web"),
        ("env -C web x", "/shop/web"),
        ("terraform -chdir=infra plan", "/shop/infra"),
        ("make -sCweb", "/shop/web"),
        ("bash -c 'cd web'; x", "/shop"),
    ],
)
def test_the_folder_is_followed(line, folder, table):
    assert read(line, table)[-1].cwd == folder
    assert folder == "/shop" or cues.could_move(cues.words(line))


@pytest.mark.parametrize(
    ("line", "dynamic"),
    [("x $A", True), ("x $(y)", True), ("y | xargs x", True), ("A=1; x $A '$B'", False)],
)
def test_a_step_says_when_a_word_is_unknown(line, dynamic, table):
    assert read(line, table)[-1].dynamic == dynamic


def test_variables_reach_the_wrapped_command(table):
    step = read("Z=0; export A=1; B=2 sudo env C='3 4' x", table)[-1]
    assert step.assigns == {"A": "1", "B": "2", "C": "3 4"}


HOSTILE = {
    "subshells": "(" * 5_000 + "x" + ")" * 5_000,
    "substitutions": "$(" * 5_000 + "x" + ")" * 5_000,
    "evals": "eval " * 500 + "x",
    "wrappers": "sudo " * 2_000 + "x",
    "fork bomb": "f() { f | f & }; f",
    "doubling": "a=aaaaaaaa; " + "a=$a$a; " * 80 + "echo $a",
    "doubling array": "a=(a); " + 'a=("${a[@]}" "${a[@]}"); ' * 80 + "x",
    "filled in": f"echo {'a' * 50_000} | xargs -Ia echo {'a' * 50_000}",
    "braces": "echo " + "{a,b}" * 60,
    "loops": "for a in {1..99}; do " * 8 + "x $a" + "; done" * 8,
    "many commands": "".join(f"x {number}; " for number in range(30_000)) + "x",
    "many words": "x " * 150_000,
    "heredoc": "cat <<EOF\n" + "some text\n" * 100_000 + "EOF\nx",
}


@pytest.mark.parametrize("line", HOSTILE.values(), ids=HOSTILE)
def test_a_huge_or_deep_line_does_not_hide_what_follows(line, table):
    pattern = compile_pattern("git push --force", table)
    assert any(matches(pattern, step) for step in read(line + "\ngit push -f", table))


def test_mangled_lines_never_raise_and_are_never_missed_by_the_cues(table, tmp_path):
    rows = Path(__file__).with_name("spellings.txt").read_text().splitlines()
    lines = [row[2:].replace("<NL>", "\n") for row in rows if row[:2] in ("+ ", "- ")]
    lines += ["sed -i 's/[a]/\\1/;2,/b/d' a", "find . ! -name a -delete", "cp -t a b", "dd of=a"]
    patterns = [compile_pattern(row[6:], table) for row in rows if row.startswith("rule: ")]
    scraps = [*"'\"`$(){}[]<>|&;\\\n #*?~=-,\0é²", "$(", "${", "<<", "((", " -- ", "''", "\udc80"]
    rng = random.Random(7)
    for _ in range(2_000):
        line = rng.choice(lines)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(line) + 1)
            scrap = rng.choice([*scraps, "", rng.choice(lines)])
            line = line[:at] + scrap + line[at + rng.randrange(3) :]
        words = cues.words(line)
        read_words(line, str(tmp_path), table, DiskWithHome())
        for step in read_line(line, str(tmp_path), table, DiskWithHome(tmp_path)):
            assert all(cues.could_be_moment(m, words, table) for m in moments(step, table)), line
            if step.writes or step.deletes:
                assert cues.could_change_files(line, words, table), line
            carries(step, "--force", table)
            for pattern in patterns:
                exempts([pattern], step, ["/shop"])
                assert not matches(pattern, step) or cues.could_match(pattern, words), line


@pytest.mark.parametrize("line", ["git status", "ls -la", "git log -5 2>/dev/null", "npm test"])
def test_everyday_lines_need_no_parser(line, table):
    words = cues.words(line)
    for rule in ("git push --force", "npm install", "rm -rf", "curl | sh"):
        assert not cues.could_match(compile_pattern(rule, table), words)
    for moment in ("commit", "push", "delete", "install", "credentials", "configure"):
        assert not cues.could_be_moment(moment, words, table)
    assert not cues.could_change_files(line, words, table)
    assert not cues.could_move(words)


def test_reading_imports_nothing_slow():
    program = """
import sys
before = set(sys.modules)
from byheart.guard.shell import cues, reading
from byheart.machine.disk import Disk
reading.read_line("for f in *.x; do a $(b) > $f; done", "/", {"names": {}}, Disk())
print(*(name for name in set(sys.modules) - before if not name.startswith("byheart")))
"""
    done = subprocess.run([sys.executable, "-I", "-c", program], capture_output=True, check=True)
    assert set(done.stdout.split()) <= {b"__future__"}
