"""Made-up brains to look at: a small one that could be someone's, and one of 2,000 items."""

import itertools
import random
import time

from byheart.core.caller import LocalCaller
from byheart.core.write import write
from byheart.machine.events import DAY, EventLog
from byheart.verbs.remember import Remember
from tests.world import put

_RULES = {
    "no-force-push": (
        "Never force-push. Use `--force-with-lease`, and only on your own branch.",
        ["--global", "--forbid-command", "git push --force", "--severity", "irreversible"],
    ),
    "british-english": ("Write comments and docs in British English.", ["--global", "--always"]),
    "use-pnpm": ("Use pnpm here, not npm.", ["--forbid-command", "npm install"]),
    "test-before-commit": (
        "Run the tests before you commit.",
        ["--moment", "commit", "--run-first", "pnpm test"],
    ),
    "generated-client": (
        "The API client is generated. Edit the schema and run `pnpm generate`.",
        ["--read-only", "src/generated/**"],
    ),
    "money-in-pence": (
        "Money is a whole number of pence, never a float.",
        ["--path", "src/billing/**"],
    ),
}
_STOPPED = {
    "use-pnpm": "cd web && npm i",
    "test-before-commit": 'git commit -m "Round VAT half up"',
    "no-force-push": "git push -f origin main",
}
_LESSONS = {
    "staging-reset": "The staging database is reset every Monday, so reseed it before a demo.",
    "deploy-tuesday": "We deploy the storefront on Tuesdays.",
    "deploy-never-tuesday": "We never deploy the storefront on Tuesdays.",
    "flaky-checkout": "The checkout test is flaky under load. See [[staging-reset]] first.",
}


def small(world):
    for file in ("src/billing/vat.ts", "src/generated/api.ts"):
        put(world.project / file, "")
    for id, (text, flags) in _RULES.items():
        world.json("remember", text, "--rule", "--id", id, *flags)
    for id, text in _LESSONS.items():
        world.json("remember", text, "--id", id)
    revised = ("Use pnpm here, never npm or yarn.", "--forbid-command", "npm install")
    reason = ("--reason", "An agent reached for yarn.")
    world.json("revise", "use-pnpm", *revised, "--forbid-command", "yarn", *reason)
    put(world.brain / "context/medium.md", "Launch **subscriptions** by the end of March.\n")

    learnt = {"kind": "rule", "source": "learned", "enabled": False, "confidence": 0.5}
    learnt |= {"origin": "claude-code:4f1c9a20", "paths": ["db/migrations/**"]}
    write(
        LocalCaller(cwd=str(world.project)),
        Remember(text="Never edit a migration once it is merged.", fields=learnt, here="shop"),
        propose="it was learnt from a conversation",
        about={"quote": "no, don't touch 0042. never edit a migration once it's merged"},
    )
    wider = "Money is a whole number of pence, never a float or a string."
    reason = ("--reason", "The refund form sent amounts as strings.")
    world.json("revise", "money-in-pence", wider, *reason, "--propose")
    _month_of_use(world, list(_RULES), _STOPPED)


def _month_of_use(world, ids, stopped):
    chance, log = random.Random(4), EventLog(str(world.brain))
    for ago in range(29, -1, -1):
        about = {"at": time.time() - ago * DAY - 600, "client": "claude-code", "project": "shop"}
        for _ in range(chance.randint(0, 2) if ago % 7 in (4, 5) else chance.randint(5, 14)):
            log.add("shown", [f"personal:{id}" for id in ids if chance.random() < 0.6], **about)
            if chance.random() < 0.06 + ago / 150:
                id = chance.choice(list(stopped))
                log.add("blocked", [f"personal:{id}"], action=stopped[id], **about)


def large(world):
    """400 rules, 1,560 notes and 40 proposals, written by hand."""
    things = "invoice basket refund coupon parcel ledger session webhook catalogue review".split()
    parts = "worker schema cache queue importer handler report index client form".split()
    ways = ["is retried twice", "logs to stderr", "needs a feature flag", "times out after 30s"]
    ways += ["is owned by payments", "runs nightly", "has no tests yet", "must stay idempotent"]
    places = ["in staging", "in production", "on CI"]
    said = [f"The {' '.join(words)}." for words in itertools.product(things, parts, ways, places)]
    random.Random(1).shuffle(said)
    projects = ["shop", "blog", "warehouse", "mobile-app", "data-platform"]
    for n, text in enumerate(said[:2000]):
        id, project = f"{'-'.join(text.split()[1:3])}-{n}", projects[n % 5]
        if n < 400:
            fields = {"project": project} if n % 7 else {}
            fields |= [{}, {"paths": [f"src/{id}/**"]}, {"forbid_command": [f"make {id}"]}][n % 3]
            world.rule(id, text, category="decision", **fields)
        elif n < 440:
            put(world.brain / f"proposals/{id}.md", f"---\nproject: {project}\n---\n{text}\n")
        else:
            put(world.brain / f"{'memory' if n < 700 else 'library'}/{project}/{id}.md", text)
    world.json("init")
    ids = sorted(path.stem for path in (world.brain / "rules").iterdir())
    _month_of_use(world, ids[:40], {ids[0]: f"make {ids[0]}"})
