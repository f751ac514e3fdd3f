"""What the HTTP API adds to the verbs."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest

from byheart.server.http import limits
from byheart.server.http.openapi import STATUSES
from byheart.server.http.routes import ROUTES
from tests.server.calls import fed, sample_brain
from tests.server.hosting import Client

PAGE = Path(__file__).resolve().parents[3] / "docs/reference/http.md"
KEY = {"Idempotency-Key": "one"}


def test_every_answer_fits_the_openapi_document(tenant):
    document = Client(tenant.url).call("GET", "/openapi.json").ok
    sample = sample_brain("apple")
    unchanging = sample.tenant()
    for route in ROUTES:
        door = f"{route.method} {route.name}"
        described = document["paths"][route.path][route.method.lower()]
        tried = sample.tenant() if route.operation.writes else unchanging
        tried = sample.upload(tenant) if door == "POST bundle" else tried
        code, answer, _ = sample.call(tried.admin, door)
        assert code is None, answer
        if door != "GET bundle":
            schema = described["responses"]["200"]["content"]["application/json"]["schema"]
            jsonschema.validate(answer, schema | {"components": document["components"]})
        if route.name != "bundle":
            assert set(route.needs) <= sample.arguments(route.name).keys() <= route.takes.keys()


def test_the_manual_lists_each_route_and_status():
    text = PAGE.read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+) (/v1/\w+)` \| (\w+) \| (.*?) ?\|", text, re.MULTILINE)
    listed = [(*row[:3], tuple(re.findall(r"`(\w+)`", row[3]))) for row in rows]
    declared = [(route.method, route.path, route.role, route.needs) for route in ROUTES]
    assert sorted(listed) == sorted(declared)
    for status, codes in STATUSES.items():
        assert f"| {status} | {', '.join(f'`{code}`' for code in codes)}" in text


def test_the_manuals_requests_work(tenant):
    pattern = r"curl [^\n]*\"\$URL(/v1/[^\"]+)\"(?:(?:[^\n]*\\\n)*[^\n]*? -d '([^']*)')?"
    requests = re.findall(pattern, PAGE.read_text(encoding="utf-8"))
    answers = [
        tenant.writer.call("POST" if body else "GET", path, body.encode() or None).ok
        for path, body in requests
    ]
    assert answers[0]["status"] == "stored" and answers[1]["hits"] and answers[2]["eligible"] == 1


def test_a_write_that_is_sent_again_lands_once(tenant):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: tenant.writer.note("Once.", headers=KEY), range(6)))
    assert [answer.ok for answer in answers] == [answers[0].ok] * 6
    assert sum("idempotent-replay" in answer.headers for answer in answers) == 5
    assert tenant.writer.note("Other words.", headers=KEY).code == "key_reused"
    assert len(tenant.reader.get("log").ok["operations"]) == 1


def test_a_refusal_does_not_use_up_its_key(tenant):
    assert tenant.writer.write("retire", KEY, id="late").status == 404
    assert tenant.writer.note("It came late.", id="late").ok
    assert tenant.writer.write("retire", KEY, id="late").ok["status"] == "stored"


def test_a_purge_leaves_the_word_in_no_table_and_a_retry_does_not_bring_it_back(tenant):
    id = tenant.writer.note("The walnut is here.", headers=KEY).ok["id"]
    assert tenant.reader.get("open", id=id).ok
    assert tenant.admin.write("purge", {"Idempotency-Key": "two"}, id=id).ok
    assert tenant.writer.note("The walnut is here.", headers=KEY).ok
    left = str(tenant.rows(without=())).lower()
    assert "walnut" not in left and b"walnut".hex() not in left


def test_of_editors_who_saw_one_version_exactly_one_wins(tenant):
    seen = tenant.writer.note("On Tuesdays.", id="day").ok["version"]

    def edit(number):
        return tenant.writer.write("revise", id="day", text=f"On day {number}.", version=seen)

    with ThreadPoolExecutor(6) as pool:
        statuses = [answer.status for answer in pool.map(edit, range(6))]
    assert sorted(statuses) == [200] + [409] * 5
    assert tenant.reader.get("open", id="day").ok["text"] == f"On day {statuses.index(200)}."


def test_changes_keep_a_copy_whole_and_take_away_what_is_no_longer_its_to_see(tenant):
    reader, copy, cursor = tenant.client("reader", projects=["shop"]), {}, ""

    def refresh():
        nonlocal cursor
        more = True
        while more:
            page = reader.get("changes", cursor=cursor, limit=2).ok
            copy.clear() if page["reset"] else None
            copy.update(fed(page))
            cursor, more = page["cursor"], page["more"]
        return {path: data for path, data in copy.items() if data}

    for id in "abc":
        assert tenant.admin.rule(f"Rule {id * 5}.", id=id).ok
    assert refresh() == tenant.files()
    assert tenant.admin.write("retire", id="a").ok
    assert tenant.admin.write("revise", id="b", scope="blog", here="blog").ok
    assert refresh().keys() == {"archive/rules/a.md", "rules/c.md"}
    assert reader.get("changes", cursor=cursor).ok["files"] == []


def test_what_is_too_large_is_a_413(tenant):
    assert tenant.writer.note("word " * 220_000).status == 413
    for path in ("/v1/remember", "/mcp"):
        assert tenant.writer.call("POST", path, b" " * (4 * 1024 * 1024 + 1)).status == 413
    assert tenant.files() == {}


def test_an_allowance_refills_and_is_one_tokens_own(monkeypatch):
    now, allowance = [0.0], limits.Limits(2)
    monkeypatch.setattr(limits, "time", type("Clock", (), {"monotonic": lambda: now[0]}))

    def wait(token):
        try:
            with allowance.spending(token):
                return 0
        except limits.RateLimited as refusal:
            return refusal.seconds

    assert [wait(token) for token in "aaab"] == [0, 0, 30, 0]
    now[0] = 30
    assert [wait(token) for token in "aa"] == [0, 30]


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.name}")
def test_bad_input_is_refused_and_is_never_a_fault_of_the_servers(tenant, route):
    """The fixture fails it if the server logs anything."""
    assert tenant.admin.note("A note.", id="note").ok
    assert tenant.proposer.note("An idea.", id="idea").ok
    usual = sample_brain("apple").arguments(route.name) if route.method == "POST" else {}
    usual |= {"id": "note"} if route.name == "open" else {}
    odd = ["a\0\ud800'%(x)s", [{"a": [None]}], -(10**30), "x" * 9000]
    # An item's fields share their checks, so a few stand for the rest.
    names = ["nonsense", *list(route.takes)[:12], *list(route.takes)[12:][-6:]]
    for at, name in enumerate(names):
        for value in (odd[0], odd[1 + at % 3]):
            if route.method == "POST":
                answer = tenant.admin.call("POST", route.path, usual | {name: value})
            else:
                sent = value.replace("\ud800", "") if isinstance(value, str) else value
                answer = tenant.admin.get(route.name, **usual | {name: str(sent)})
            assert answer.status < 500, (name, value)
            assert answer.status == 200 or answer.json["error"]["fix"], (name, answer)
        if name == "nonsense":
            assert answer.status == 422


def test_what_is_no_request_gets_a_refusal_in_the_usual_shape(tenant):
    call = tenant.admin.call
    for body in (b"[]", b"{", b"\xff", b"[" * 100_000):
        assert call("POST", "/v1/remember", body).code == "invalid_json"
    assert call("GET", "/v1/nothing").code == "unknown_route"
    assert call("GET", "/v1/remember").code == call("GET", "/mcp").code == "wrong_method"
    for header in ({"Idempotency-Key": "k" * 201}, {"Byheart-Caller": "root"}):
        assert tenant.admin.note("A note.", headers=header).code == "invalid_header"
    assert call("PUT", "/v1/bundle?upload=a&part=0", b"No zip.").status == 200
    assert tenant.admin.post("bundle", upload="a", parts=1).code == "damaged_bundle"


def test_the_access_log_holds_reads_writes_and_refusals(tenant):
    assert tenant.writer.note("Deploys are weekly.", id="weekly").ok
    tenant.reader.tool("recall", query="deploys", scope="shop")
    assert tenant.reader.get("me").ok
    tenant.proposer.write("purge", id="weekly")

    def logged(**asked):
        found = tenant.admin.get("access", **asked).ok
        names = ("name", "door", "verb", "outcome")
        return [" ".join(each[name] for name in names) for each in found["accesses"]], found["next"]

    first, cursor = logged(limit=3)
    assert first + logged(cursor=cursor)[0] == [
        "proposer http purge forbidden",
        "reader http me answered",
        "reader mcp recall answered",
        "writer http remember stored",
    ]
    assert logged(id="weekly", token="reader")[0] == ["reader mcp recall answered"]
    assert logged(verb="me", since="2999-01-01")[0] == []


def test_health_and_metrics_need_no_token_and_name_no_tenant(tenant):
    anyone = Client(tenant.url)

    def counted():
        page = anyone.call("GET", "/metrics").body.decode()
        assert tenant.name not in page
        found = re.search(r'byheart_requests_total\{route="/v1/me",status="200"\} (.*)', page)
        return json.loads(found[1]) if found else 0

    before = counted()
    assert tenant.reader.get("me").ok
    anyone.call("GET", f"/v1/{tenant.name}")
    assert counted() == before + 1
    assert anyone.call("GET", "/health").ok["status"] == "ok"
