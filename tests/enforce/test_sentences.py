"""What `suggest` makes of a sentence: each check is judged by what it stops and lets by."""

import random
import re

import pytest

from byheart.enforce.common_rules import common_rules
from byheart.enforce.places import TESTS
from byheart.enforce.suggesting import suggest
from byheart.guard.compiling import compile_rule
from byheart.guard.examples import Trial
from byheart.guard.rulebook import Rulebook
from byheart.machine import settings
from byheart.model.item import Item
from byheart.model.values import clean_fields
from byheart.recipes import recipe
from byheart.verbs.gate import of_examples
from tests.world import put


@pytest.fixture
def table(world):
    return Rulebook(settings.load(None)).personal.table


def rule(text, **fields):
    return Item(id="a", kind="rule", text=text, path="rules/a.md", **fields)


STOPS_AND_ALLOWS = [
    ("Don't use npm. Use pnpm instead.", "npm install", "pnpm install"),
    ("Git: **Never** run: `git rebase`", "git rebase main", "git merge main"),
    ("❌ `make clean` — it takes an hour", "make clean", "make"),
    ("`acme wipe` is forbidden.", "acme wipe all", "acme list"),
    ("Use `uv run pytest`, not `pytest`.", "pytest -x", "uv run pytest -x"),
    ("Always use `uv run` for Python commands.", "python app.py", "uv run python app.py"),
    ("Do not use `--force` with `git push`.", "git push -f", "git push"),
    ("Don't run `pytest` without `-x`.", "pytest tests", "pytest -x tests"),
    ("Always pass `--locked` to `cargo build`.", "cargo build", "cargo build --locked"),
    ("Do not start the app with `cargo run`.", "cargo run", "cargo build"),
    ("Never force push or skip hooks.", "git commit --no-verify", "git commit -m x"),
    ("Do not commit, push, or create PRs unless asked.", "gh pr create", "gh pr view 1"),
    ("Package manager: pnpm", "yarn add left-pad", "pnpm add left-pad"),
    ("No new dependencies without approval.", "npm install left-pad", "npm install"),
    ("`src/gen/` is generated. Do not edit it.", "src/gen/a.ts", "src/a.ts"),
    ("`*.pb.go` files must not be modified by hand.", "api/a.pb.go", "api/a.go"),
    ("Leave `db/schema.rb` alone.", "db/schema.rb", "db/seeds.rb"),
    ("`NEWS.md` is made by a bot and must not be edited.", "NEWS.md", "README.md"),
    ("No commands that destroy work (`git clean -fd`).", "git clean -fd", "git clean -n"),
    ("Keep branch names short, and leave off the `me/` prefix.", "me/cart", "cart"),
    ("Read `OWNERS.md` before you review or merge a PR.", "gh pr merge 1", "gh pr view 1"),
    ("Never read .env again.", "cat .env", "cat .env.example"),
    ("Do NOT use the TodoWrite tool.", "TodoWrite", "Read"),
    ("Never call `env()` outside `config/`.", "$a = env('A');", "$a = $app->env('A');"),
    ("Use `pathlib` instead of `os.path`.", "x = os.path.join(a)", "# not os.path"),
    ("Use `now(UTC)`, never `datetime.now()`; `datetime.now(UTC)` it is.", "x = datetime.now()",
     "x = datetime.now(UTC)"),
    ("Never import `lodash`.", "import _ from 'lodash';", "const lodash = 1;"),
    ("Strict mode, no `any` or `@ts-ignore`.", "// @ts-ignore", "const company = 1;"),
    ("No `unwrap()` in production code.", "let a = b.unwrap();", "let a = b.unwrap_or(1);"),
    ("Never hardcode secrets or API keys.", f"key = 'AKIA{'A' * 16}'", "key = env.KEY"),
    ("Commits: keep the subject under 50 characters.", "x" * 51, "Fix the cart"),
    ("Use Conventional Commits.", "Fix the cart", "fix: the cart"),
    ("Branch names start with `feat/` or `fix/`.", "cart", "fix/cart"),
    ("Name branches `<user>/<type>/<topic>`.", "fix/cart", "kim/fix/cart"),
    ("Commit messages follow `area: summary`.", "Fix the cart", "cart: fix the total"),
    ("PR titles must start with `[BOT]`.", "Fix the cart [BOT]", "[BOT] Fix the cart"),
    ("Every PR title needs a ticket, like `SHOP-123: Title`.", "Fix it", "SHOP-7: Fix it"),
    ("Add an `Assisted-by` trailer to every commit.", "Fix it", "Fix it\n\nAssisted-by: x"),
    ("Do not put `WIP` in commit messages.", "wip: the cart", "Wipe the cart"),
    ("PRs should target `next`.", "gh pr create --base main", "gh pr create -B next"),
    ("Always use `cargo build --locked`.", "cargo build", "cargo build --locked"),
    ("Use `cargo nextest` (not `cargo test`) for faster runs.", "cargo test", "cargo nextest run"),
    ("Never use `npm run old` to compile the app.", "npm run old", "npm run new"),
    ("When staging files, never `git add .`.", "git add .", "git add a.py"),
    ("Code in `src/ui/` never imports from `src/db/`.", "import { a } from '../db/rows';",
     "import { a } from '../ui/dbg';"),
    ("Import from `kit/button`. Never import from `kit`.", "import { A } from 'kit';",
     "import { A } from 'kit/button';"),
    ("State: use context (no Redux/Zustand).", "npm install zustand", "npm install zod"),
    ("Never use `Buffer`.", "const a = Buffer.from(b);", "const a = new ArrayBuffer(1);"),
    ("New files need a license header.", "let a = 1;", "// Copyright Shop\nlet a = 1;"),
    ("No `unwrap()` outside tests.", "fn a() { b.unwrap(); }",
     "#[cfg(test)]\nmod tests {\n    fn a() { b.unwrap(); }\n}"),
    ("Build output (don't edit): `dist/` - made by the bundler", "dist/a.js", "src/a.js"),
    ("Stay clear of `make wipe`.", "make wipe", "make"),
    ("Under no circumstances should you kick off `acme sync`.", "acme sync", "acme list"),
    ("Hands off `vendor/`.", "vendor/a.go", "src/a.go"),
    ("At a glance: yarn only, never npm.", "npm install", "yarn install"),
    ("Do not get around the hooks with `--no-verify`.", "git push --no-verify", "git push"),
    ("Do not make one with `tempDir` or `fs.mkdtemp`.", "a = tempDir();", "a = scratchDir();"),
    ("Do not call Thread.Sleep from tests.", "Thread.Sleep(5);", "Task.Delay(5);"),
    ("Never write `import * as Foo`.", "import * as Cart from 'a';", "import Cart from 'a';"),
    ("Use `kit/button`, not `@shop/kit`.", "import a from '@shop/kit';", "import a from 'kit/a';"),
    ("Never create `.env` files in `apps/`.", "apps/web/.env", ".env"),
    ("Never edit `node_modules`.", "web/node_modules/a/b.js", "web/a.js"),
    ("Line width: no more than 80 characters.", "x" * 81, "x" * 80),
    ("Prefix acme commands with `pnpm`, like `pnpm acme build`.", "acme test", "pnpm acme test a"),
    ("Start branch names with `bot/` (e.g. `bot/cart`).", "cart", "bot/total"),
    ("PRs: don't make `main` the base.", "gh pr create -B main", "gh pr create -B next"),
    ("Don't use `commit --amend` or `push --force`.", "git commit --amend", "git commit -m x"),
    ("Go through `uv`, never plain `python`.", "python a.py", "uv run python a.py"),
    ("Never silence a warning with `eslint-disable`.", "// eslint-disable-line", "// eslint"),
    ("Commit subjects without Conventional Commit prefixes.", "fix: the cart", "Fix the cart"),
    ("Never edit these files: `a.ts` - made by the bundler; `b/` - vendored", "b/c.ts", "c.ts"),
    ("Never use the `dark:` variant.", "a = 'dark:bg-red';", "a = { dark: 1 };"),
    ("Unless asked, do not commit, push, or alter anything remote.", "git push", "git fetch"),
    ("Never import from `@kit/*`.", "import a from '@kit/a';", "import a from '@kitchen/a';"),
    ("This is a pnpm project, so `npx` is off limits.", "npx tsc", "pnpm tsc"),
    ("`terraform apply` is for humans only.", "terraform apply", "terraform plan"),
    ("Prefer `gh`, and never call `WebFetch`.", "WebFetch", "Read"),
    ("`secrets/` must not be opened, printed or searched.", "cat secrets/a", "cat src/a"),
    ("Never run `vitest` without `--run`, or it hangs.", "vitest", "vitest --run"),
    ("Use: `bunx`; Not: `npx`", "npx tsc", "bunx tsc"),
    ("Write `#[expect()]`, not `#[allow()]`.", "#[allow(dead_code)]", "#[expect(dead_code)]"),
    ("Never cast with `as any`.", "const a = b as any;", "const a = b as Cart;"),
    ("Never run `clean`.", "clean all", "git clean -fd"),
    ("Never create or delete `vendor/`.", "rm -r vendor", "rm -r build"),
    ("Never read or commit `secrets/`.", "git add secrets/a", "git add src/a"),
    ("Commits follow `type(scope): text`, with a scope only if useful.", "Fix it", "fix: it"),
    ("Never change packages/web-sdk.", "packages/web-sdk/a.ts", "packages/web/a.ts"),
    ("Do not use npm/yarn/pnpm.", "yarn add a", "bun add a"),
    ("Commits: have to be signed off.", "git commit -m x", "git commit -s -m x"),
    ("Ask first: Before you add npm dependencies", "npm install zod", "npm ci"),
    ("Commits: no `feat:`/`chore:` prefixes.", "feat: a cart", "cart: a total"),
    ("Do not import `log`.", 'import "github.com/a/log"', 'import "github.com/a/zero/log"'),
    ("Never pass `--no-verify` when you commit or push.", "git push --no-verify", "git push"),
    ("Never edit these files in `parser/`: `sql.go`, `ast.go`", "parser/sql.go", "parser/sql.y"),
    ("Never use `Task.sleep(nanoseconds:)`.", "Task.sleep(nanoseconds: 5)", "Task.sleep(for: a)"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "stopped", "allowed"), STOPS_AND_ALLOWS)
def test_a_sure_check_stops_the_breach_and_not_its_look_alike(table, text, stopped, allowed):
    candidate = suggest(rule(text), table)
    assert candidate.is_sure
    trial = Trial(compile_rule(candidate.applied_to(rule(text)), table)[0], table)
    assert (trial.outcome(stopped).may_stop, trial.outcome(allowed).may_stop) == (True, False)


FIELDS = {
    "Never run git push without asking.": {"forbid_command": ["git push"], "action": "ask"},
    "Prefer `rg` over `grep`.": {"forbid_command": ["grep"], "action": "warn"},
    "Never commit or push to main.": {
        "branches": ["main"],
        "forbid_command": ["git commit", "git push"],
    },
    "Never commit without running `make check`.": {
        "run_first": ["make check"],
        "moments": ["commit"],
    },
    "Ensure `pnpm typecheck` passes before considering a task complete.": {
        "pass_first": ["pnpm typecheck"],
        "moments": ["finish"],
    },
    "After editing Rust code, run `cargo fmt`.": {
        "run_first": ["cargo fmt"],
        "moments": ["commit", "finish"],
        "paths": ["*.rs"],
    },
    "When editing files in `db/`, read `db/README.md` first.": {
        "read_first": ["db/README.md"],
        "paths": ["db/**"],
    },
    "When you change `a.proto`, also update `docs/api.md`.": {
        "change_with": ["docs/api.md"],
        "paths": ["a.proto"],
    },
    "Run `make fmt` before you commit Go changes.": {
        "run_first": ["make fmt"],
        "moments": ["commit"],
        "paths": ["*.go"],
    },
    "When you are done: make sure `make lint` and `make test` both pass.": {
        "pass_first": ["make lint && make test"],
        "moments": ["finish"],
    },
    "Before pushing, run `make a` (for the app) or `make b`.": {
        "pass_first": ["make a", "make b"],
        "moments": ["push"],
    },
    "Always run `just fmt` (in the `web` folder) before pushing commits.": {
        "run_first": ["just fmt"],
        "moments": ["push"],
    },
    "Run these before you commit:\n\n```sh\nmake fmt  # quick\ncd web && npm test\n```": {
        "run_first": ["make fmt", "npm test"],
        "moments": ["commit"],
    },
    "`just verify` builds it all. Do this before marking a task as complete.": {
        "run_first": ["just verify"],
        "moments": ["finish"],
    },
    "Before changing `a.js`, `b.js` or `c.js`, read the guide in `docs/flow.md`.": {
        "read_first": ["docs/flow.md"],
        "paths": ["a.js", "b.js", "c.js"],
    },
    "Before writing or updating tests, review `docs/testing.md`.": {
        "read_first": ["docs/testing.md"],
        "paths": [*TESTS],
    },
    "All new files (`.ts`, `.js`) must include the copyright header.": {
        "require_pattern": [r"(?i)copyright|licen[sc]e|\A\s*\Z"],
        "paths": ["*.ts", "*.js"],
    },
    "Following any change to Python code, run `make fmt`.": {
        "run_first": ["make fmt"],
        "moments": ["commit", "finish"],
        "paths": ["*.py"],
    },
    "Don't: Don't push until you've run `make check`.": {
        "run_first": ["make check"],
        "moments": ["push"],
    },
    "Read `api/README.md` before you add an endpoint.": {
        "read_first": ["api/README.md"],
        "paths": ["api/**"],
    },
    "If you change...: any `.go` file → `make fmt`": {
        "run_first": ["make fmt"],
        "moments": ["commit", "finish"],
        "paths": ["*.go"],
    },
    "Changed `a.proto`? Then `make gen` must follow before you stop.": {
        "run_first": ["make gen"],
        "moments": ["finish"],
        "paths": ["a.proto"],
    },
    "Should you alter `go.mod`, run `go mod tidy` before committing.": {
        "run_first": ["go mod tidy"],
        "moments": ["commit"],
        "paths": ["go.mod"],
    },
    "Run `./lint` before committing, mypy checks included.": {
        "run_first": ["./lint"],
        "moments": ["commit"],
    },
    "For an edit in `docs/`, read `STYLE.md` before you change anything.": {
        "read_first": ["STYLE.md"],
        "paths": ["docs/**"],
    },
    "Run `fmt --write $file` before committing.": {
        "run_first": ["fmt --write"],
        "moments": ["commit"],
    },
    "Never delete KEEP-THIS comments.": {"keep_text": ["KEEP-THIS"], "paths": ["**"]},
    "Do not add new files to `src/legacy/`.": {"forbid_create": ["src/legacy/**"]},
    "Commit messages: say why, not what.": {"moments": ["commit"]},
    "When running `terraform plan`, read the whole output.": {"commands": ["terraform plan"]},
    "When working in `web/`, keep components small.": {"paths": ["web/**"]},
}


@pytest.mark.parametrize("text", FIELDS)
def test_provisos_hedges_timing_and_places_become_fields(table, text):
    candidate = suggest(rule(text), table)
    assert (candidate.settings, candidate.doubts) == (FIELDS[text], ())


@pytest.mark.parametrize(
    "text",
    [
        "Never run `find` from `/`.",
        "Do not use `useEffect` for data fetching.",
        "Never run the full suite (`npm test`).",
        "If the build fails, read the log. Do not run `make clean`.",
        "Never use `time.Sleep`. It is fine in benchmarks.",
        "`npm run fast` - A quick build (no `tsc`)",
        "Adding a provider: run `make models` before committing.",
        "Never use `git`.",
        "Use `require.NoError`, not `assert.NoError`, for setup errors.",
        "Don't change the `package.json` version.",
        "After changing the schema, run `make models`.",
        "For large changes, run `make e2e` before committing.",
        "Never use `git checkout` to discard work.",
        "Never import from `db/`.",
        "Name branches `hotfix/<topic>` for urgent fixes.",
        "Always pass `--verbose` to `pytest` when debugging.",
    ],
)
def test_a_limit_that_the_check_cannot_hold_makes_it_unsure(table, text):
    candidate = suggest(rule(text), table)
    assert candidate.is_check and not candidate.is_sure


@pytest.mark.parametrize(
    "text",
    [
        "Always test the dashboard too, not just API/core.",
        "Explain the why, not just the what.",
        "Never echo secrets.",
        "Never commit or push secrets to a fork of ours.",
        "Never forget `await`.",
        "Never skip `make test`.",
        "You do not need to run `npm install`.",
        "The `cleanup` job never deletes `data/`.",
        "`parse` returns `None`, not `False`.",
        "Never put business logic in `app/controllers/`.",
        "Never remove existing content from `app/layout.tsx`.",
        "Avoid modifying `process.env` directly.",
        "Never write to `/tmp`.",
        "In `vite.config.js` two aliases point at a stub. Don't delete those aliases.",
        "Never edit and/or move my notes.",
        "The key is in `.key.txt` (ignored, never committed).",
        "Never run all the tests.",
        "Before you push: the hooks run `make check` for you.",
        "After editing docs, run the `proofread` skill.",
        "There is no need to run `make fmt` before committing.",
        "Never make a long branch for an issue or a PR.",
        "Use `mktemp -d ./out`. Do not call plain `mktemp` or `mktemp -d`.",
        "See `index.html`; confirm which project is meant before editing.",
        "PR titles: For work on speed, append `[PERF]` to the prefix.",
        "Use `a.at(i)`, not `a[i]`.",
        "Use `find_each` for large sets, `update_all` for many rows, `exists?` over `present?`",
        'Never say "tell me when you are ready".',
        "Commit titles must begin with `SHOP-123`, `MINOR` or `HOTFIX`.",
        "Feature branches: `feat/short-name`",
        "Prefix commit messages with `[Fix #N]` when an issue exists.",
        "Otherwise, run `make style` before you finish.",
        "Conventional Commits > Style: Keep it short",
        "Never create a top-level branch when addressing an issue or PR.",
        "Never: Comment what is obvious (`// Initialize`)",
        "Module: `views.py`; May do: Parse input; Must not do: Call `.save()`",
        "Keys: Do not read, print or commit",
        "No `select *`, except in the closing `select * from final`.",
        "Use `is null`, not `== null`. Inside queries `== null` is required.",
        "After changing it, run `make test`.",
        "Update `FORK.md` when adding features",
        "`api/v1` is stable. Fields there may be added, but never removed or renamed.",
        "Name branches `docs/<topic>`. For secret work, use `embargo/<name>`.",
        "Do not use a catch-all when matching on `Expr` or `Type`.",
        "Recordings are tracked with `dvc add`, never `git add`.",
        "Inside an except block it is always `log.exception()`, not `log.error()`.",
        "Open `GUIDE.md` with the `Read` tool rather than `cat`.",
        "Sources are in `plugins/`. Generated files are ignored — never hand-edit them.",
        "New strings go in `en.arb`. Run `flutter gen-l10n` after editing.",
        "Plugin names: never use `__`.",
        "A rule is on or off. Never use `'warn'`.",
        "Commits may credit people. So no Co-Authored-By or the like naming a model.",
        "Since `packages/core` runs in a browser: No `process.env`",
        "User code, meaning the examples, must not import from `kit._impl`.",
        "Java: keep imports at the top of the file.",
    ],
)
def test_words_that_ban_nothing_definite_get_no_sure_check(table, text):
    candidate = suggest(rule(text), table)
    assert not (candidate and candidate.is_check and candidate.is_sure)


def test_a_job_that_is_only_named_gets_the_projects_own_command(table, world):
    put(world.project / "CLAUDE.md", "- `pnpm lint` - find faults\n")
    put(world.project / "Makefile", "typecheck:\n\ttsc\n")
    sentence = rule("Always run lint and typecheck before you commit.")
    candidate = suggest(sentence, table, str(world.project))
    assert candidate.is_sure and candidate.values("run_first") == ["pnpm lint", "make typecheck"]
    assert not suggest(sentence, table).is_check
    (world.project / "Makefile").unlink()
    assert not suggest(sentence, table, str(world.project)).is_check


def test_the_file_that_holds_the_replacement_may_use_what_is_banned(table):
    candidate = suggest(rule("Use `env` from `src/env.ts`. Never use `process.env`."), table)
    assert candidate.is_sure and "src/env.ts" in candidate.values("except_paths")


def test_a_rule_keeps_the_paths_that_it_has(table):
    candidate = suggest(rule("No `console.log`.", paths=("web/**",)), table)
    assert candidate.is_sure and "paths" not in candidate.fields


def test_a_ban_on_a_package_is_unsure_where_the_paths_may_hold_no_manifest(table):
    assert not suggest(rule("Never install `left-pad`.", paths=("*.test.ts",)), table).is_sure


def test_every_common_rule_compiles_and_passes_its_examples(table):
    values = {"default_branch": "main", "limit": "72", "runner": "uv run", "mark": "ts-ignore"}
    values |= {"alias": "List", "method": "unwrap", "prefix": "bot/", "base": "next"}
    values |= {"messages": "commit", "library": "redux", "operator": "==", "folder": "tests"}
    for common in common_rules():
        assert common.recipe in (None, *recipe.names())
        filled = recipe.Recipe("", "", common.fields, {}).fill({k: [v] for k, v in values.items()})
        fields, problems = clean_fields(filled.fields)
        assert not problems, common.name
        if not common.recipe:
            item = rule("A rule.", **fields)
            compiled, faults = compile_rule(item, table)
            assert [*faults, *of_examples(item, compiled, table)] == [], common.name


def test_any_jumble_of_rule_words_is_read_without_an_error(table):
    texts = [*FIELDS, *(text for text, _, _ in STOPS_AND_ALLOWS)]
    words = [*re.findall(r"`[^`]*`|\S+", " ".join(texts)), *'()[]`"§¶:;—\n', "§9", "¶3", "` `"]
    chance = random.Random(1)
    for _ in range(1500):
        item = rule(" ".join(chance.choices(words, k=chance.randint(1, 10))))
        if candidate := suggest(item, table):
            assert compile_rule(candidate.applied_to(item), table)[1] == []
