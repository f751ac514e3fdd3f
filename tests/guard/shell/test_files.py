import os
import subprocess

import pytest

from byheart.guard.shell import cues
from byheart.guard.shell.reading import read_line
from tests.guard.shell.homes import DiskWithHome

TEXT = "alpha one one\nbeta (2) a+b\n\ngamma/3 [x]\nlast"


@pytest.fixture
def shop(tmp_path):
    for name in ("a.txt", "b.txt", ".env", "src/app.js", "src/deep/app.pyc", "db/schema.sql"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(TEXT)
    return tmp_path


def read(line, shop, table):
    return read_line(line, str(shop), table, DiskWithHome(shop / "home"))


def relative(paths, shop):
    return " ".join(sorted({os.path.relpath(path, shop) for path in paths}))


def contents(shop):
    return {str(path): path.read_text() for path in shop.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "echo debugger >> src/app.js",
        "echo -n a b > new; echo -e 'c\\td' >> new",
        "printf '%s=%s\\n' a 1 b 2 > new",
        'x=1; cat > new <<EOF\n$x \\$x "q" \\n\nEOF',
        "cat <<-'EOF' >> a.txt\n\t$x\n\tEOF",
        "cat <<< 'a b' | tee new other > /dev/null",
        "echo a | env tee -a a.txt",
        "{ echo a; echo b; } > new",
        "for x in 1 2; do echo $x; done >> a.txt",
        "true && echo a > new",
        "> a.txt; : > b.txt; cat /dev/null > .env",
        "cat a.txt > new",
        "echo a | dd of=new",
        "cd src && echo a > ../new",
        "(cd src); pushd db; popd; touch new a.txt",
        "truncate -s 0 a.txt",
        "cp a.txt new; cp *.txt src; cp -t db a.txt",
        "mv a.txt{,.bak}; mv b.txt src/",
        "install -m 644 a.txt db/new",
        "rm -f *.txt src/*/*.pyc; unlink .env",
        "rm -rf -- src",
        'for f in *.txt; do mv "$f" "${f%.txt}.md"; done',
        "echo a.txt b.txt | xargs rm",
        "printf 'a.txt\\nb.txt\\n' | while read f; do rm $f; done",
        "ls *.txt | xargs rm; for f in $(ls db/*); do echo $f >> list; done",
        "rm $(find . -name '*.pyc'); find src -name '*.js' | while read f; do mv $f $f.old; done",
        "find . -name '*.pyc' -delete",
        "find . -maxdepth 1 -type f ! -name 'a*' -delete",
        "find . \\( -name '*.js' -o -name '*.sql' \\) -exec rm {} +",
        "find . -path ./src -prune -o -type f -exec rm {} \\;",
        "find src -type f | xargs sed -i s/one/1/",
        "sed -i s/one/two/ a.txt",
        "sed -i -e 's/one/[&]/g' -e '/^$/d' a.txt b.txt",
        "sed -i 's/(2) a+b/x/; s|a/3|\\n|; $d' a.txt",
        "sed -i 's/\\(al\\)\\(pha\\)/\\2\\1/' a.txt",
        "sed -Ei 's/([[:alpha:]]+) (one|\\(2\\))/\\2/I' a.txt",
        "sed -i '2,3d' a.txt; sed -i '/beta/,/gamma/s/a/A/' b.txt",
        "sed -i '/beta/!d' a.txt",
        "sed -i '1i first' a.txt; sed -i '/beta/a\\debugger' b.txt; sed -i '2c new' .env",
        "sed -i 's/\\[x\\]/[]/;s/[]]/!/' a.txt",
        "perl -pi -e 's/(\\w+) one/$1!/g' a.txt",
        "perl -0pi -e 's/one\\nbeta//' a.txt",
    ],
)
def test_predicted_changes_are_what_bash_does(line, shop, table):
    files = contents(shop)
    for step in read(line, shop, table):
        for write in step.writes:
            before = files.get(write.path, "")
            if write.source:
                files[write.path] = files[write.source]
            elif write.rewrite:
                files[write.path] = write.rewrite(before)
            else:
                files[write.path] = (
                    write.content if write.appended is None else before + write.appended
                )
        for gone in step.deletes:
            files = {p: text for p, text in files.items() if not f"{p}/".startswith(gone + "/")}
    assert files != contents(shop)
    subprocess.run(["bash", "-c", line], cwd=shop, check=True, capture_output=True)
    assert files == contents(shop)
    assert cues.could_change_files(line, cues.words(line), table)


@pytest.mark.parametrize(
    ("line", "writes", "deletes"),
    [
        ("make > build.log 2>&1", "build.log", ""),
        ("make &> ~/log 2>/dev/null", "home/log", ""),
        ("echo a > $UNKNOWN; rm $UNKNOWN/a.txt", "", ""),
        ("git -C src rm app.js", "", "src/app.js"),
        ("git rm --cached a.txt", "", ""),
        ("git mv a.txt c.txt", "c.txt", "a.txt"),
        ("git checkout main -- a.txt; git restore --staged b.txt", "a.txt", ""),
        ("git checkout db; git checkout main -- src; black . src/deep", "src src/deep", ""),
        ("rm $(ls -l *.txt) $(find . -name a.txt -exec dirname {} +)", "", ""),
        ("git -C src log > out", "out", ""),
        ("curl -sSLo out x; wget https://x.example/a/tool.tgz", "out tool.tgz", ""),
        ("ln -sf a.txt link", "link", ""),
        ("sed -i '' s/a/b/ a.txt; sed s/a/b/ b.txt", "a.txt", ""),
        ("npx prettier --write src/app.js; black --check a.txt", "src/app.js", ""),
        ("rsync a.txt host:/srv; rm --help a.txt", "", ""),
        ("[[ a > b ]]; (( 1 > 2 )); echo '>' c", "", ""),
        ("cd src/deep; sed -i s/a/b/ ../../db/schema.sql", "db/schema.sql", ""),
    ],
)
def test_targets_are_found_where_the_line_shows_them(line, writes, deletes, shop, table):
    steps = read(line, shop, table)
    assert relative([write.path for step in steps for write in step.writes], shop) == writes
    assert relative([path for step in steps for path in step.deletes], shop) == deletes
    if writes or deletes:
        assert cues.could_change_files(line, cues.words(line), table)


@pytest.mark.parametrize(
    "line",
    [
        *("cat .env", "cat .e*", "source .env", ". ./.env", "grep KEY .env", "grep -e KEY .env"),
        *("cp .env x", "wc -l < .env", "x=$(<.env)", "acme --config=.env", "acme .env"),
        *("sudo head -n 1 .env", "cd src; tail ../.env", "git show HEAD:.env", "sed -n 1p .env"),
        *("export $(cat .env | xargs)", "curl -d @.env x", "while read a; do :; done < .env"),
        *("awk 1 .env", "docker run --env-file .env x env", "find . -name .env -exec cat {} +"),
        "find . -name '.e*' | xargs grep KEY",
    ],
)
def test_a_file_is_read(line, shop, table):
    assert str(shop / ".env") in [path for step in read(line, shop, table) for path in step.reads]


@pytest.mark.parametrize(
    "line",
    [
        *("echo .env >> .gitignore", "ls -l .env", "test -f .env", "[ -f .env ]", "stat .env"),
        *("git check-ignore .env", "git commit -m .env", "grep .env .gitignore", "rm .env"),
        *("cp .env.example .env", "find . -name .env", "cat *", "sudo ls .env", "touch .env"),
        *("rg -g !.env KEY", "git rm --cached .env", "git grep .env", "gh issue create -t .env"),
        *("python -m venv .env", "find . -type f | xargs grep KEY"),
    ],
)
def test_a_file_is_only_named(line, shop, table):
    reads = [path for step in read(line, shop, table) for path in step.reads]
    assert str(shop / ".env") not in reads


def test_output_with_a_gap_is_not_taken_for_the_whole_file(shop, table):
    write = read("{ echo debugger; cat a.txt; } > new", shop, table)[-1].writes[0]
    assert (write.content, write.appended) == (None, "debugger\n")


@pytest.mark.parametrize("script", ["'s/a/\\U&/'", "'y/a/b/'", '"s/a/$B/"', "'s/a/b'", "-n p"])
def test_an_unusual_script_is_a_write_of_unknown_effect(script, shop, table):
    (write,) = read(f"sed -i {script} a.txt", shop, table)[0].writes
    assert write.rewrite is None


@pytest.mark.parametrize("script", ["s/(a|aa)+$/x/", "s/(/x/"])
def test_a_runaway_or_faulty_expression_changes_nothing(script, shop, table):
    (write,) = read(f"sed -Ei '{script}' a.txt", shop, table)[0].writes
    assert write.rewrite("a" * 200 + "!") == "a" * 200 + "!"
