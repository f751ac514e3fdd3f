import marshal
from pathlib import Path

import pytest

from byheart.guard.shell import cues
from byheart.guard.shell.exceptions import exempts
from byheart.guard.shell.patterns import compile_pattern
from byheart.guard.shell.reading import carries, matches, moments, read_words
from byheart.guard.shell.table_settings import MOMENTS
from tests.guard.shell.homes import DiskWithHome, read


def listed_cases():
    for row in Path(__file__).with_name("spellings.txt").read_text().splitlines():
        if row.startswith("rule: "):
            rule = row.removeprefix("rule: ")
        elif row[:2] in ("+ ", "- "):
            yield rule, row[2:].replace("<NL>", "\n"), row[0] == "+"


@pytest.mark.parametrize(("rule", "line", "runs"), list(listed_cases()))
def test_a_line_matches_only_if_it_runs_the_command(rule, line, runs, table):
    pattern = marshal.loads(marshal.dumps(compile_pattern(rule, table)))
    assert any(matches(pattern, step) for step in read(line, table)) == runs
    if runs:
        words = cues.words(line)
        assert cues.could_match(pattern, words)
        assert words & set(cues.programs(pattern))


@pytest.mark.parametrize(
    ("rule", "exception", "line", "blocked"),
    [
        ("rm -rf", "rm -rf dist", "rm -rf ./dist/", False),
        ("rm -rf", "rm -rf dist", "sudo rm -fr /shop/dist/assets dist/*", False),
        ("rm -rf", "rm -rf dist", "rm -rf dist src", True),
        ("rm -rf", "rm -rf dist", "rm -rf dist/../src", True),
        ("rm -rf", "rm -rf dist", "rm -rf dist; rm -rf src", True),
        ("rm -rf", "rm -rf dist", "rm -rf dist $OTHER", True),
        ("rm -rf", "rm -rf dist", "rm -rf dist/$OTHER", True),
        ("rm -rf", "rm -rf dist", "ls | xargs rm -rf dist", True),
        ("rm -rf", "rm -rf dist build", "rm -rf build", False),
        ("rm -rf", "rm -rf /tmp/*", 'd=$(mktemp -d); rm -rf "$d" /tmp/a/b', False),
        ("rm -rf", "rm -rf /tmp/*", "rm -rf /tmp/../etc", True),
        ("npm install", "npm install -g", "npm i --global pnpm", False),
        ("npm install", "npm install -g", "npm i pnpm", True),
        ("git push", "git push origin feature/*", "git push -u origin feature/a", False),
        ("git push", "git push origin feature/*", "git push origin feature/a main", True),
        ("git push", "git push origin feature/*", "git push origin", True),
        ("git push", "git push fork", "git push fork main", False),
        ("kubectl delete", "kubectl delete pod", "kubectl -n x delete po web", False),
        ("kubectl delete", "kubectl delete pod", "kubectl delete ns pod", True),
        ("chmod", "chmod +x", "chmod +x run.sh", False),
        ("npm install", "npm install zod vite", "npm i vite@5", False),
        ("npm install", "npm install zod vite", "npm i vite left-pad", True),
        ("acme ship", "acme ship --env dev", "acme ship --env dev", False),
        ("acme ship", "acme ship --env dev", "acme ship --env=dev", False),
        ("acme ship", "acme ship --env dev", "acme ship --env prod", True),
        ("pytest", "uv run pytest", "uv run pytest tests", False),
        ("pytest", "uv run pytest", "pytest tests", True),
        ("python", "python3", "python3.12 a.py", False),
        ("python", "python3", "python a.py", True),
        ("pip install", ".venv/bin/pip install", "./.venv/bin/pip install x", False),
        ("pip install", ".venv/bin/pip install", "pip install x", True),
        ("acme", "pnpm acme", "pnpm acme build web", False),
        ("acme", "pnpm acme", "pnpm acme build && acme build", True),
        ("acme", "pnpm acme", "yarn acme build", True),
        ("sudo", "sudo apt-get update", "sudo apt-get update -q", False),
        ("sudo", "sudo apt-get update", "sudo apt-get install x", True),
        ("sudo", "sudo apt-get update", "sudo sh -c 'apt-get update; rm x'", True),
        ("npx", "npx prisma", "npx prisma generate", False),
        ("npx", "npx prisma", "npx cowsay", True),
        ("rm -rf", "rm -rf $TMPDIR", "rm -rf $TMPDIR/cache ${TMPDIR}/a-$$", False),
        ("rm -rf", "rm -rf $TMPDIR", 'cd "$TMPDIR" && rm -rf cache', False),
        ("rm -rf", "rm -rf $TMPDIR/*", 'rm -rf "${TMPDIR:?}/cache"', False),
        ("rm -rf", "rm -rf $TMPDIR", "rm -rf $OTHER/cache", True),
        ("rm -rf", "rm -rf $TMPDIR", "rm -rf $TMPDIR2/cache", True),
        ("rm -rf", "rm -rf $TMPDIR", "rm -rf $TMPDIR/../home", True),
        ("rm -rf", "rm -rf $TMPDIR", "rm -rf $TMPDIR/$X", True),
        ("rm -rf", "rm -rf $TMPDIR", "TMPDIR=/; rm -rf $TMPDIR/home", True),
        ("rm -rf", "rm -rf $(mktemp -d)", 'd=$(mktemp -d); ls; rm -rf "$d"', False),
        ("rm -rf", "rm -rf $(mktemp -d)", 'd=`mktemp -dt a.XXXX`; rm -rf "$d/b"', False),
        ("rm -rf", "rm -rf $(mktemp -d)", "d=$(mktemp -d $T/aXXX); trap 'rm -rf $d' EXIT", False),
        ("rm -rf", "rm -rf $(mktemp -d)", 'd=$(mktemp -d); rm -rf "$d/.."', True),
        ("rm -rf", "rm -rf $(mktemp -d)", 'd=$(mktemp -d); d=src; rm -rf "$d"', True),
        ("rm -rf", "rm -rf $(mktemp -d)", "rm -rf /tmp/other", True),
        ("keg", "./bin/keg", "bin/keg up; cd src; ../bin/keg up; /shop/bin/keg", False),
        ("keg", "./bin/keg", "/usr/local/bin/keg up", True),
        ("keg", "./bin/keg", "cd /usr/local && ./bin/keg", True),
        ("keg", "./bin/keg", "cd bin && keg", True),
        ("keg", "/bin/keg", "/usr/local/bin/keg", True),
        ("git restore", "git restore --staged", "git restore -S a", False),
        ("git restore", "git restore --staged", "git restore --staged --worktree a", True),
        ("git restore", "git restore --staged", "git restore -SW a", True),
        ("git restore", "git restore a.lock", "git restore a.lock", False),
        ("git push", "git push --force-with-lease", "git push --force-with-lease -f", True),
        ("git branch", "git branch -d", "git branch -D old", True),
        ("kubectl apply", "kubectl apply --dry-run", "kubectl apply --dry-run=none", True),
        ("npm install", "npm install zod", "cd /tmp && npm install zod", False),
        ("aws s3 rm", "aws s3 rm s3://scratch", "aws s3 rm s3://scratch/a", False),
    ],
)
def test_an_exception_covers_only_what_it_names(rule, exception, line, blocked, table):
    rule, exception = compile_pattern(rule, table), compile_pattern(exception, table)
    hits = [step for step in read(line, table) if matches(rule, step)]
    assert hits
    assert any(not exempts([exception], step, ["/shop"]) for step in hits) == blocked


@pytest.mark.parametrize(
    ("line", "literal", "carried"),
    [
        ("git restore -S a", "--staged", True),
        ("git restore -WS a", "--staged", True),
        ("git restore a # --staged", "--staged", False),
        ("git commit -m --signoff", "--signoff", False),
        ("git commit -sm x", "--signoff", True),
        ("git commit -m 'fix: SHOP-12'", "SHOP-", True),
        ("kubectl apply --namespace=dev", "-n dev", True),
        ("kubectl apply -n prod", "-n dev", False),
        ("kubectl apply --dry-run=client", "--dry-run", True),
        ("acme ship --env dev", "--env=dev", True),
        ("acme ship --env=dev", "--env dev", True),
        ("acme ship --env prod", "--env dev", False),
        ("CI=1 npm test", "CI=1", True),
        ("timeout 60 npm test", "timeout", True),
        ("npm test", "timeout", False),
        ("sh -c 'npm test # timeout'", "timeout", False),
    ],
)
def test_a_required_literal_is_found_in_any_spelling(line, literal, carried, table):
    assert carries(read(line, table)[-1], literal, table) == carried


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git commit -m 'push and deploy'", {"commit"}),
        ("git -C x push origin :old", {"push", "delete"}),
        ("pnpm -r publish", {"publish"}),
        ("terraform apply", {"deploy", "spend"}),
        ("npm run deploy", {"deploy"}),
        ("yarn", {"install"}),
        ("python -m pip install x", {"install"}),
        ("cat .env.local", {"credentials"}),
        ("cat ~/.kube/config", {"credentials"}),
        ("cat .env.example package.json", set()),
        ("echo a >> .github/workflows/ci.yml", {"configure"}),
        ("curl -X post x", {"send"}),
        ("curl x", set()),
        ("psql $PROD_DATABASE_URL", {"prod_data"}),
        ("RAILS_ENV=production bundle exec rails c", {"prod_data"}),
        ("psql products", set()),
        ("git push --help; ls; git status", set()),
    ],
)
def test_moments_come_from_commands_and_files(line, expected, table):
    assert {moment for step in read(line, table) for moment in moments(step, table)} == expected
    assert expected <= {m for m in MOMENTS if cues.could_be_moment(m, cues.words(line), table)}


@pytest.mark.parametrize(
    ("rule", "line", "runs"),
    [
        ("git push --force", r"cd C:\shop; & 'C:\Program Files\Git\git.exe' push -f", True),
        ("git push --force", "if ($ok) { $out = git push --force }", True),
        ("git push --force", 'Write-Host "git push --force; done"', False),
        ("git push --force", "git status # git push --force", False),
        ("rm -rf", r"Remove-Item -Recurse -Force .\dist", True),
    ],
)
def test_powershell_is_matched_by_words(rule, line, runs, table):
    pattern = compile_pattern(rule, table)
    assert (
        any(matches(pattern, step) for step in read_words(line, "/shop", table, DiskWithHome()))
        == runs
    )
    assert cues.could_match(pattern, cues.words(line))
