"""One contract, kept by a folder, by PostgreSQL, and by a server behind byheart's own client."""

from datetime import UTC, datetime
from functools import cache
from itertools import count

import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

from byheart.core.access import Grant
from byheart.core.results import as_json
from byheart.core.team.connection import Server
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.refusal import Refusal
from byheart.server.http import api
from byheart.server.http.hosted import Tenants
from byheart.server.http.local import LocalBrain
from byheart.server.http.routes import ROUTES
from byheart.stores.postgres.store import PostgresStore
from tests.server.hosting import shared
from tests.stores.machine import STARTING_FILES, Refused, Writes
from tests.world import contents, put

BY_NAME = {route.name: route for route in ROUTES}


class Door:
    """Calls operations by their routes' names. It is also a driver for the state machine."""

    def __call__(self, verb, **arguments):
        with self.host.session(self.token, "test", verb, "person") as session:
            api.work_in(session, arguments.pop("here", None))
            return as_json(BY_NAME[verb].operation.run(session.caller, arguments, session))

    def refusal(self, verb, **arguments):
        before = self.files()
        with pytest.raises(Refusal) as refused:
            self(verb, **arguments)
        assert self.files() == before
        return refused.value.code

    def found(self, query, **more):
        return [hit["id"] for hit in self("recall", query=query, **more)["hits"]]

    def write(self, verb, subject, tag=None, **options):
        first = {"remember": "text", "undo": "op"}.get(verb, "id")
        try:
            return self(verb, **{first: subject}, **options, **{"tags": tag} if tag else {})["op"]
        except Refusal as refusal:
            raise Refused(refusal.code) from None

    def item(self, id):
        return self("open", id=id)

    def operations(self):
        return [entry["op"] for entry in self("log", limit=1000)["operations"]]


class Folder(Door):
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.host = folder, LocalBrain(str(folder))
        self.token = self.host.token

    def files(self):
        return {path: data for path, data in contents(self.folder).items() if path.endswith(".md")}

    def edit_by_hand(self, path, data):
        if data is None:
            (self.folder / path).unlink()
        else:
            put(self.folder / path, data)


@cache
def in_process():
    return Tenants(shared().database)


class Postgres(Door):
    def __init__(self, folder):
        self.tenant, self.host = shared().tenant(), in_process()
        self.token, self.files = self.tenant.admin.token, self.tenant.files

    def edit_by_hand(self, path, data):
        """Write any bytes straight to the store, since a database has no files to edit."""
        with shared().database.transaction(self.tenant.number) as rows:
            store = PostgresStore(rows, Grant("admin"))
            with store.writing():
                changes = (Change(path, store.read(path), data),)
                id = path.rpartition("/")[2].removesuffix(".md")
                edit = ChangeSet(verb="edit", id=id, kind="files", path=path, changes=changes)
                store.apply(edit, Actor("hand"), datetime.now(UTC))


class Http(Postgres):
    def __call__(self, verb, **arguments):
        server = Server(self.tenant.url, self.token, seconds=120)
        is_get = BY_NAME[verb].method == "GET"
        return server.get(verb, **arguments) if is_get else server.post(verb, arguments)


@pytest.fixture(params=[Folder, Postgres, Http], ids=lambda door: door.__name__)
def new(request, tenant, scratch_home, monkeypatch):
    monkeypatch.setenv("BYHEART_MODEL", "none")
    numbers = count()
    return lambda: request.param(scratch_home / f"brain-{next(numbers)}")


@pytest.fixture
def brain(new):
    return new()


def test_it_agrees_with_the_model_and_can_undo_everything(new):
    def machine():
        driver = new()
        for path, data in STARTING_FILES.items():
            driver.edit_by_hand(path, data)
        return Writes(driver)

    run_state_machine_as_test(machine, settings=settings(max_examples=5, stateful_step_count=20))


def test_an_item_is_the_same_markdown_and_reads_back(brain):
    fields = {"id": "cafe", "tags": ["a", "b/c"], "created": "2026-03-01", "project": "shop"}
    text = "Le café: 100% 'fort'; %(tenant)s \\ 日本語.\n\n---\nMore."
    written = brain("remember", text=text, category="fact", **fields)
    assert (written["status"], written["path"]) == ("stored", "library/shop/cafe.md")
    head = "---\ncategory: fact\ntags: [a, b/c]\ncreated: 2026-03-01\nproject: shop\n---\n"
    assert brain.files() == {written["path"]: f"{head}{text}\n".encode()}
    item = brain("open", id="CAFE")
    assert (item["text"], item["tags"], item["version"]) == (text, ["a", "b/c"], written["version"])
    assert brain.found("日本語", project="shop") == brain.found("cafe", project="shop") == ["cafe"]


def test_the_gate_refuses_and_nothing_is_written(brain):
    rule = {"kind": "rule", "project": "shop", "standing": True}
    brain("remember", text="Squash the commits before you merge.", id="squash", **rule)
    brain("remember", text="8080", key="port", project="shop")
    brain("remember", text="No code names.", never_store=["Blue Heron"], **rule)
    for code, arguments in {
        "id_in_use": {"text": "Other.", "id": "squash"},
        "near_duplicate": {"text": "Squash the commits before you merge!", **rule},
        "key_in_use": {"text": "9090", "key": "PORT", "project": "shop"},
        "credential": {"text": "The key is AKIA" + "A1B2C3D4E5F6G7H8"},
        "never_store": {"text": "We call it blue heron.", "project": "shop"},
        "missing_scope": {"text": "Be brief.", "kind": "rule"},
        "unknown_field": {"text": "A note.", "colour": "red"},
        "too_large": {"text": "word " * 300_000},
    }.items():
        assert brain.refusal("remember", **arguments) == code
    assert b"heron" not in b"".join(brain.files().values()).lower()


def test_two_editors_cannot_overwrite_each_other(brain):
    seen = brain("remember", text="On Tuesdays.", id="day")["version"]
    brain("revise", id="day", text="On Fridays.", version=seen)
    assert brain.refusal("revise", id="day", text="On Mondays.", version=seen) == "stale_version"


def test_recall_keeps_to_the_situation_and_the_filters(brain):
    for id, fields in {
        "everywhere": {"tags": "ops/night", "created": "2025-01-05"},
        "shop": {"project": "shop", "category": "fact"},
        "blog": {"project": "blog"},
        "deep": {"project": "shop", "subtree": "api"},
        "lapsed": {
            "kind": "report",
            "project": "shop",
            "expires": "2020-01-01",
            "created": "2019-01-01",
        },
        "retired": {},
        "replaced": {},
        "newer": {"supersedes": "replaced", "realm": "work"},
    }.items():
        brain("remember", text=f"Deploying, as told in {id[::-1]}.", id=id, **fields)
    brain("retire", id="retired")
    usual = {"everywhere", "newer"}
    for wanted, asked in [
        (usual, {}),
        (usual | {"shop"}, {"project": "shop"}),
        (usual | {"shop", "deep"}, {"project": "shop", "address": "api/v2"}),
        (usual | {"shop", "deep", "blog"}, {"all_projects": True}),
        (usual | {"shop", "lapsed"}, {"project": "shop", "include": ["expired"]}),
        (usual | {"retired", "replaced"}, {"include": ["retired", "superseded"]}),
        ({"everywhere"}, {"tags": ["ops"]}),
        ({"everywhere"}, {"until": "2025-06-01"}),
        ({"newer"}, {"since": "2025-06-01"}),
        ({"newer"}, {"realm": "work"}),
        ({"shop"}, {"project": "shop", "category": ["fact"]}),
        (set(), {"kind": ["rule"]}),
    ]:
        assert set(brain.found("deploys", **asked)) == wanted, asked
    brain("revise", id="newer", text="Quite other words.")
    assert (brain.found("deploys"), brain.found("quite")) == (["everywhere"], ["newer"])


def test_rules_have_two_budgets_and_an_eligible_count_and_are_enforced(brain):
    for project, texts in {
        "global": ["Be brief.", "Cite sources.", "Prefer tabs."],
        "shop": ["Prices are in cents.", "Log each refund."],
        "blog": ["Use short titles."],
    }.items():
        for text in texts:
            brain("remember", text=text, kind="rule", standing=True, project=project)
    found = brain("rules", project="shop", global_budget=1, project_budget=2)
    assert sorted(rule["project"] or "" for rule in found["rules"]) == ["", "shop", "shop"]
    assert (found["eligible"], len(found["withheld"]), len(found["elsewhere"])) == (5, 2, 1)
    assert found["budgets"] == {"global": 1, "project": 2}
    brain("revise", id="be-brief", forbid_command=["npm install"])
    assert brain("why", command="cd a && npm i")["decision"] == "block"
    brain("undo")
    assert brain("why", command="cd a && npm i")["decision"] == "allow"


def test_checks_on_files_hold(brain):
    rule = {"kind": "rule", "project": "shop", "paths": ["src/**"]}
    brain("remember", text="No printing.", forbid_text=["print("], **rule)
    brain("remember", text="Leave the lock.", read_only=["src/uv.lock"], **rule)
    for decision, asked in [
        ("block", {"path": "src/a.py", "text": "print(1)"}),
        ("block", {"command": "echo 'print(1)' > src/a.py"}),
        ("block", {"path": "src/uv.lock", "text": "x"}),
        ("allow", {"path": "docs/a.py", "text": "print(1)"}),
    ]:
        assert brain("why", project="shop", **asked)["decision"] == decision, asked
    assert [brain("rules", project="shop", path=p)["eligible"] for p in ("src/a", "b")] == [2, 0]


def test_a_key_gives_the_narrowest_value_and_links_run_both_ways(brain):
    brain("remember", text="80", key="port", id="usual")
    brain("remember", text="8080, not [[usual]]", key="port", id="ours", project="shop")
    assert [brain("lookup", key="port", project=p)["id"] for p in ("shop", "x")] == [
        "ours",
        "usual",
    ]
    assert brain("open", id="ours")["links"] == ["usual"]
    assert brain("open", id="usual")["backlinks"] == ["ours"]


def test_a_proposal_does_nothing_until_it_is_confirmed(brain):
    for id, text in (("yes", "Deploys are weekly."), ("no", "Deploy on a Friday.")):
        assert brain("remember", text=text, id=id, propose=True)["status"] == "proposed"
    assert brain.found("deploys") == []
    assert sorted(each["id"] for each in brain("proposals")["proposals"]) == ["no", "yes"]
    assert brain.refusal("confirm", id="yes", seen="0" * 32) == "stale_version"
    brain("confirm", id="yes", text="Deploys are daily.")
    brain("reject", id="no")
    assert brain.found("daily") == brain.found("deploys") == ["yes"]
    assert brain.refusal("remember", text="Deploy on a Friday.", propose=True) == "near_duplicate"


def test_an_import_is_one_operation_and_is_not_repeated(brain):
    items = [{"id": f"n{n}", "text": f"Row {n}."} for n in range(3)]
    assert brain("import", items=items, dry_run=True)["status"] == "preview"
    assert brain.files() == {}
    op = brain("import", items=items)["op"]
    assert brain("import", items=items)["unchanged"] == brain("reindex")["items"] == 3
    brain("undo", op=op)
    assert brain("items")["items"] == []


def test_pages_give_everything_once(brain):
    ids = [f"n{number}" for number in range(5)]
    for id in ids:
        brain("remember", text=f"Note {id}.", id=id)
        brain("remember", text=f"Idea {id}.", id=f"p{id}", propose=True)
    proposed = [f"p{id}" for id in ids]
    newest_first = [id for pair in zip(ids, proposed, strict=True) for id in pair][::-1]
    for verb, name, wanted in (
        ("items", "items", ids),
        ("proposals", "proposals", proposed),
        ("log", "operations", newest_first),
    ):
        pages = [brain(verb, limit=2)]
        while pages[-1]["next"] and len(pages) < 9:
            pages.append(brain(verb, limit=2, cursor=pages[-1]["next"]))
        assert [each["id"] for page in pages for each in page[name]] == wanted
        assert len(pages) == (len(wanted) + 1) // 2


def test_the_log_says_why_and_a_purge_leaves_no_word(brain):
    first = brain("remember", text="Kept.", id="kept")["op"]
    brain("remember", text="The walnut is here.", id="tree")
    op = brain("revise", id="tree", text="The walnut has moved.", reason="It grew.")["op"]
    assert [(each["verb"], each["reason"]) for each in brain("log", id="tree")["operations"]] == [
        ("revise", "It grew."),
        ("remember", ""),
    ]
    assert "+The walnut has moved." in brain("log", id=op)["operations"][0]["diff"]
    brain("purge", id="tree")
    assert brain.found("walnut", include=["retired"]) == []
    assert "walnut" not in str([brain.files(), brain("log", id=op)])
    assert brain.found("kept") == ["kept"]
    brain("undo", op=first)
    assert brain("items")["items"] == []


def test_lint_and_consolidate_find_what_is_amiss(brain):
    for id in ("one", "two"):
        brain.edit_by_hand(f"rules/{id}.md", b"Squash the commits before you merge.")
    brain("remember", text="A lesson.", id="listed")
    brain.edit_by_hand("memory/MEMORY.md", b"- [a](listed.md): a\n- [b](gone.md): b\n")
    findings = brain("lint")["findings"]
    assert [(f["code"], f["line"]) for f in findings if "MEMORY" in f["path"]] == [("dead_link", 2)]
    found = map(str, brain("consolidate")["candidates"])
    assert any("rules/one.md" in each and "rules/two.md" in each for each in found)


def test_a_rule_for_a_branch_holds_where_the_caller_says_it_is_on_it(brain):
    rule = {"kind": "rule", "scope": "shop", "forbid_command": ["git push"], "branches": ["trunk"]}
    brain("remember", text="Never push to trunk.", reason="Agreed.", **rule)
    for branch, command, decision in [
        ("trunk", "git push", "block"),
        ("fix", "git push", "allow"),
        ("fix", "git push origin HEAD:trunk", "block"),
    ]:
        assert brain("why", scope="shop", command=command, branch=branch)["decision"] == decision
    assert len(brain("rules", scope="shop", branch="trunk")["rules"]) == 1
    assert brain("rules", scope="shop", branch="fix")["rules"] == []


def test_why_waits_for_a_pass_and_for_a_read(brain):
    rule = {"kind": "rule", "scope": "global"}
    brain("remember", text="Test it.", pass_first=["pytest"], moments=["commit"], **rule)
    brain("remember", text="Read up.", read_first=["GUIDE.md"], commands=["gh pr merge"], **rule)
    lines = "pytest; git commit", "pytest && git commit", "gh pr merge 8", "gh pr view 8"
    decisions = [brain("why", command=line)["decision"] for line in lines]
    assert decisions == ["block", "allow", "block", "allow"]
