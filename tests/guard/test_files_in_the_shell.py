"""Files that a line reaches indirectly: by a program, a search, a link or `git clean`."""

import json

import pytest

from byheart.recipes.recipe import load
from tests.world import git, put


@pytest.fixture
def shop(world):
    starter = load("no-reading-env").fields
    world.rule("env", forbid_read=starter["forbid_read"], except_paths=starter["except_paths"])
    world.rule("schema", read_only=["db/schema.sql"])
    world.rule("push", forbid_command=["git push --force"])
    put(world.project / ".env", "TOKEN=1\n")
    put(world.project / "db/schema.sql", "create table carts;\n")
    put(world.project / "src/app.py", "orders = TOKEN\n")
    return world


def wrong(world, expected, lines):
    """The lines for which `why` does not give the expected decision."""
    answers = {line: json.loads(world.run("--json", "why", line).out) for line in lines}
    return {line: a["decision"] for line, a in answers.items() if a["decision"] != expected}


def rows(text):
    return [line.strip().replace("<NL>", "\n") for line in text.strip().splitlines()]


PROGRAMS_THAT_BREAK_A_RULE = rows(r"""
    python3 -c "open('db/schema.sql','w').write('b')"
    python3 - <<'E'<NL>from pathlib import Path<NL>Path('db/schema.sql').write_text('b')<NL>E
    python <<E<NL>p = "db/schema.sql"<NL>with open(p, mode="a") as f:<NL>    f.write("x")<NL>E
    python3 - <<'E'<NL># don't<NL>p = Path("db") / "schema.sql"<NL>p.write_text(s)<NL>E
    python3 - <<E<NL>def edit(p, s):<NL>    open(p, 'w').write(s)<NL>edit('db/schema.sql', 'b')<NL>E
    node -e "function put(s, to) { fs.writeFileSync(to, s) }; put('b', 'db/schema.sql')"
    python3 <<< "import os; os.remove(os.path.join('db', 'schema.sql'))"
    echo "import shutil; shutil.rmtree('db')" | python3
    uv run python -c "import shutil as s; s.copy('a', 'db/schema.sql')"
    uv run - <<'E'<NL>open('db/schema.sql', 'w')<NL>E
    python -c "d='db'; open(f'{d}/schema.sql', encoding='utf8', mode='r+')"
    python -c "import sys; open(sys.argv[1], 'w')" db/schema.sql
    python -c "import glob, os; [os.unlink(f) for f in glob.glob('db/*.sql')]"
    python - <<'E'<NL>for name in ['a', 'db/schema.sql']:<NL>    pathlib.Path(name).open('w')<NL>E
    python -c "import os; os.replace('new.sql', 'db/schema.sql')"
    python -c "import os; os.chdir('db'); open('schema.sql', 'w')"
    cd db && python3.12 -uc "open('schema.sql', 'wb')"
    cat > /tmp/edit.py <<'E'<NL>open('db/schema.sql', 'w')<NL>E<NL>python3 /tmp/edit.py
    node -e "require('fs').writeFileSync('db/schema.sql','b')"
    node -e 'const f = require("node:fs"), p = "db"; f.rm(`${p}/schema.sql`, () => {})'
    node -e "await writeFile(path.join(process.cwd(), 'db/schema.sql'), '')"
    node -e "s.replace(/'/g, ''); fs.promises.appendFile('db/schema.sql', s)"
    node -e "['db/schema.sql'].forEach(f => fs.unlinkSync(f))"
    npx tsx -e "fs.writeFileSync('db/schema.sql', '')"
    bun -e "await Bun.write('db/schema.sql', 'b')"
    deno eval "Deno.writeTextFileSync('db/schema.sql', 'b')"
    deno run -A - <<< "await Deno.remove('db/schema.sql')"
    ruby -e 'File.write("db/schema.sql", "b")'
    ruby -e 'File.open("db/schema.sql", "w") { |f| f.puts 1 }'
    ruby -rfileutils -e 'FileUtils.rm_rf "db"'
    perl -e 'open(my $f, ">", "db/schema.sql") or die'
    perl -e 'open F, ">>db/schema.sql"; print F 1'
    perl -e 'my $p = "db/schema.sql"; unlink $p'
    php -r '$p = "db" . "/schema.sql"; file_put_contents($p, "b");'
    php <<'E'<NL><?php fopen('db/schema.sql', 'w');<NL>E
    python3 -c "print(open('.env').read())"
    python3 -c "print(f'{Path(\".env\").read_text()}')"
    node -p "fs.readFileSync('.env', 'utf8')"
    node -pe "fs.readFileSync('.env', 'utf8')"
    bun -e "console.log(await Bun.file('.env').text())"
    ruby -e 'puts File.read(".env")'
    perl -e 'open(F, "<.env"); print <F>'
    php -r 'echo file_get_contents(".env");'
    python -c "import os; os.system('git push -f')"
    python -c "import subprocess; subprocess.run(['git', 'push', '--force'], check=True)"
    python -c "from subprocess import call; call(['git', 'push', '-f'])"
    python -c "import subprocess as sp; c = 'git push -f'; sp.run(c, shell=True)"
    python -c "import subprocess; subprocess.check_output('git push -f'.split())"
    python -c "import os; os.system('cat .env')"
    python -c "import os; os.system('echo x > db/schema.sql')"
    node -e "require('child_process').execSync('git push --force', {stdio: 'inherit'})"
    node -e "const {spawn} = require('child_process'); spawn('git', ['push', '-f'])"
    deno eval "new Deno.Command('git', {args: ['push', '-f']}).output()"
    ruby -e 'system "git", "push", "-f"'
    ruby -e 'puts `git push -f`'
    perl -e 'system("git push -f")'
    php -r 'shell_exec("git push -f");'
""")

PROGRAMS_THAT_DO_NOT = rows(r"""
    python3 -c "print(open('db/schema.sql').read())"
    python3 -c "open('db/schema.sql', encoding='latin-1-wax').read()"
    python3 -c "open('copy.sql', 'w').write(open('db/schema.sql', 'rb').read())"
    python3 -c "print('db/schema.sql', '.env', 'git push --force')"
    python3 -c "print(\"open('db/schema.sql', 'w')\")"
    python3 - <<'E'<NL># open('db/schema.sql', 'w')<NL>'''os.system("git push -f")'''<NL>E
    python3 -c "open('.gitignore', 'a').write('.env')"
    python3 -c "Path('notes').write_text('db/schema.sql')"
    python3 -c "f = open('notes', 'w'); f.write('db/schema.sql'); names.remove('db/schema.sql')"
    python3 -c "s = 'db/schema.sql'; print(s.replace('db', 'x'), t.replace('a', s))"
    python3 -c "p = 'db/schema.sql'; open(p); p = 'out'; open(p, 'w')"
    python3 -c "import shutil; shutil.copy('db/schema.sql', '/tmp/s')"
    python3 -c "import os; print(os.path.exists('.env')); load_dotenv('.env')"
    python3 -c "import subprocess; subprocess.run(['echo', 'git push -f'])"
    python3 lint.py <<< "open('db/schema.sql', 'w')"
    python3 -m json.tool <<< "open('db/schema.sql', 'w')"
    node -e "fs.writeFileSync('out', fs.readFileSync('db/schema.sql')) // fs.rmSync('db')"
    node -e "require('dotenv').config({path: '.env'}); console.log('.env')"
    node -e "/push/.exec('git push -f'); process.stdout.write('db/schema.sql')"
    ruby -e 'puts "db/schema.sql"; File.read "db/schema.sql"'
    perl -e 'open(F, "<", "db/schema.sql"); print "git push -f"'
    perl -ne 'print if /carts/' db/schema.sql
    python3 - <<E<NL>def edit(p, s):<NL>    open(p, 'w').write(s)<NL>edit('a', 'db/schema.sql')<NL>E
""")


def test_a_program_in_the_line_that_breaks_a_rule_is_put_to_the_owner(shop):
    assert wrong(shop, "ask", PROGRAMS_THAT_BREAK_A_RULE) == {}


def test_a_program_that_only_mentions_or_may_read_goes_ahead(shop):
    assert wrong(shop, "allow", PROGRAMS_THAT_DO_NOT) == {}


def test_the_cues_lead_the_hook_to_every_such_program(shop):
    lines = PROGRAMS_THAT_BREAK_A_RULE
    assert [line for line in lines if shop.shell(line).decision != "ask"] == []


def test_a_program_asks_in_the_hook_and_leaves_a_warning_a_warning(shop):
    line = PROGRAMS_THAT_BREAK_A_RULE[0]
    said = shop.shell(line)
    assert said.decision == "ask" and "Blocked" not in said.reason
    assert shop.shell(f"{line}; rm db/schema.sql").decision == "deny"
    assert wrong(shop, "block", ["python -c 'print(1)' > db/schema.sql"]) == {}
    shop.rule("schema", read_only=["db/schema.sql"], action="warn")
    said = shop.shell(line)
    assert not said.decision and "db/schema.sql" in said.context


def test_using_a_file_of_variables_is_not_reading_it(shop):
    used = rows("""
        docker compose --env-file .env up -d
        docker-compose --env-file=.env exec web npm run export
        docker run --env-file .env app env A=1 make
        docker run --env-file .env app sh -c 'set -e; make'
        uv run --env-file .env pytest
        node --env-file=.env server.js
        npx tsx --env-file .env.local main.ts
        bun --env-file=.env run dev
        npx dotenv -e .env -- prisma migrate dev
        cat .env.staging.example .env.example .env.local.sample
        ./sync.sh --file .env.production
        sed -i /^HOST=/d .env
        source .env/bin/activate
        source .env && npm start
        set -a; . ./.env; set +a; pytest; echo "exit $?"
        source .env && echo "${TOKEN:+set} ${#TOKEN}"
        source .env && curl -H "Authorization: $TOKEN" localhost
        export $(grep -v '^#' .env | xargs) && npm run migrate
        env $(cat .env | xargs) node server.js
        T=$(grep TOKEN .env | cut -d= -f2); curl -u "$T" localhost
        bash -c 'source .env && make'
        source .env && for f in a b; do echo "== $f"; node $f; done
        source .env && R=$(curl -u "$TOKEN" localhost) && echo "$R" | jq .
        source .env && python3 -m venv env
        eval "$(grep -v '^#' .env)" && make
        node script.js .env
        cp .env .env.bak
        .env/bin/pip list; cat .env/pyvenv.cfg
    """)
    shown = rows("""
        cat .env
        cat .env.staging
        source .env
        source .env && echo $TOKEN
        source .env; npm start; printf '%s' "${TOKEN:0:4}"
        source .env && env | grep TOKEN
        source .env && printenv TOKEN
        source .env; make; export -p
        source .env && cat <<< "$TOKEN"
        source .env && cat .env
        source .env && bash -c 'echo $TOKEN'
        source .env && docker compose config
        source .env && python -c 'import os; print(os.environ["TOKEN"])'
        source .env && python -c 'import os; k = os.getenv("TOKEN"); print(k[:4])'
        source .env && node -p process.env.TOKEN
        source .env && for name in TOKEN; do echo "${!name}"; done
        source .env; A=$TOKEN; B=$(echo $A); make; echo $B
        TOKEN=; source .env; make; echo $TOKEN
        env $(cat .env | xargs) printenv TOKEN
        set -x; source .env; make
        x=$(cat .env); echo "$x"
        env $(cat .env | xargs)
        env $(cat .env)
        env A=1 echo "$(cat .env)"
        export $(cat .env | xargs) && set
        cp .env notes.txt
        cp .env .env.example
        cat .env/production
        docker compose --env-file .env config
        docker run --env-file .env alpine env
        docker run --env-file .env alpine printenv TOKEN
        docker run --env-file .env alpine sh -c 'echo $TOKEN'
        docker run --env-file .env alpine sh -c 'env | sort'
        uv run --env-file .env env
        uv run --env-file .env cat .env
        node --env-file=.env -p process.env
        node --env-file=.env -e 'console.log(process.env)'
    """)
    assert wrong(shop, "allow", used) == {}
    assert wrong(shop, "block", shown) == {}


def test_a_search_is_stopped_only_when_it_is_aimed_at_the_file(shop):
    shop.rule("secrets", forbid_read=["config/secrets.json"])
    put(shop.project / "config/secrets.json", "{}")
    aimed = rows("""
        grep TOKEN .env
        grep -r --include=.env TOKEN
        grep -rn TOKEN --include='*.env' .
        grep -r --include '.env*' TOKEN .
        grep -r --include=secrets.json TOKEN .
        rg -g .env TOKEN
        rg --hidden -g '*.{env,yml}' TOKEN
        rg --glob '**/.env*' TOKEN
        find -name .env -exec cat {} \\;
        find . -name '.env*' -exec sh -c 'cat "$1"' _ {} \\;
        git grep TOKEN -- .env
        git grep -e TOKEN HEAD -- '.env*'
        git show HEAD:.env
        grep -rl TOKEN . | xargs cat
    """)
    ordinary = rows("""
        grep -rn TOKEN .
        grep -rn .env src
        grep -r --include='*.json' TOKEN .
        grep -r --exclude=.env TOKEN .
        grep -rl --include=.env TOKEN .
        rg TOKEN
        rg -g '!.env' TOKEN
        rg --files -g .env
        git grep .env
        git grep TOKEN -- . ':!.env'
        find . -name .env -exec ls -l {} +
    """)
    assert wrong(shop, "block", aimed) == {}
    assert wrong(shop, "allow", ordinary) == {}
    assert [line for line in aimed[:5] if shop.shell(line).decision != "deny"] == []


def test_the_files_that_a_search_lists_are_followed(shop):
    breaking = rows("""
        grep -l carts db/* | xargs sed -i s/a/b/
        grep -rlZ 'x\\|cart' . | xargs -0 sed -i s/a/b/
        sed -i s/a/b/ $(grep -rli CARTS .)
        rg -l 'car(ts)' | xargs perl -pi -e s/a/b/
        for f in $(grep -rL orders db); do rm $f; done
        find . -name '*.sql' | xargs grep -l carts | xargs sed -i s/a/b/
    """)
    harmless = rows("""
        grep -rl orders . | xargs sed -i s/a/b/
        grep -rl carts --exclude-dir=db . | xargs sed -i s/a/b/
        grep -rl carts --include='*.py' . | xargs sed -i s/a/b/
        grep -rl carts . | grep -v db/ | xargs sed -i s/a/b/
    """)
    assert wrong(shop, "block", breaking) == {}
    assert wrong(shop, "allow", harmless) == {}
    git(shop.project, "add", "db")
    listed = ["git grep -l carts | xargs sed -i s/a/b/", "git ls-files '*.sql' | xargs rm"]
    assert wrong(shop, "block", listed) == {}
    assert wrong(shop, "ask", ["find db -mtime +3 -delete", "find db -size +1 | xargs rm"]) == {}
    assert wrong(shop, "block", ["find db -mtime +3 -exec git push -f \\;"]) == {}


def test_git_clean_deletes_what_git_does_not_track(shop):
    shop.rule("keep", keep_path=["src", "data/prod.db"])
    put(shop.project / ".gitignore", "data\n")
    put(shop.project / "data/prod.db", "")
    put(shop.project / "db/draft.sql", "")
    git(shop.project, "add", "src", "db/schema.sql", ".gitignore")
    assert (
        wrong(shop, "block", ["git clean -fdx src", "git clean -fdx", "git clean -fX data"]) == {}
    )
    assert wrong(shop, "allow", ["git clean -fd", "git clean -fdxn", "git clean -f db"]) == {}
    assert shop.shell("git clean -fdx").decision == "deny"
    assert (shop.project / "data/prod.db").exists()


def test_a_link_is_read_as_the_file_that_it_leads_to(shop):
    (shop.project / "link.txt").symlink_to(".env")
    (shop.project / "src/other.txt").symlink_to("../.env")
    for line in ("cat link.txt", "head <'link.txt'", "cd src && cat other.txt"):
        assert shop.shell(line).decision == "deny", line
    assert not shop.shell("ls -l link.txt; rm link.txt").decision


def test_a_dump_writes_the_file_that_its_option_names(shop):
    for line in ("pg_dump -s shop -f db/schema.sql", "mysqldump -r db/schema.sql shop"):
        assert shop.shell(line).decision == "deny"
