from tests.server.hosting import Client, shared


def test_it(tenant):
    a = tenant.admin
    for f in [
        lambda: Client(a.url).call("GET", "/health"),
        lambda: a.get("me"),
        lambda: a.note("Deploys go out on Tuesdays. [[pnpm]]", id="d", origin="x"),
        lambda: a.rule("Use pnpm.", id="pnpm", forbid_command=["npm install"]),
        lambda: a.post("recall", query="deploys in March 2026", project="shop"),
        lambda: a.get("rules", project="shop"),
        lambda: a.post("why", command="npm i", project="shop"),
        lambda: a.get("open", id="pnpm"),
        lambda: a.write(
            "revise", id="d", text="Deploys on Friday", headers={"Idempotency-Key": "k"}
        ),
        lambda: a.write("undo"),
        lambda: a.write("retire", id="d"),
        lambda: a.write("restore", id="d"),
        lambda: tenant.proposer.note("Hello there"),
        lambda: a.get("proposals"),
        lambda: a.write("confirm", id="hello-there"),
        lambda: a.get("items", limit=1),
        lambda: a.get("log", limit=2),
        lambda: a.get("changes"),
        lambda: a.get("lint"),
        lambda: a.get("consolidate"),
        lambda: a.post("reindex"),
        lambda: a.write("import", items=[{"text": "A b c"}], project="shop"),
        lambda: a.get("bundle"),
        lambda: a.write("purge", id="d"),
        lambda: a.get("access", limit=2),
        lambda: a.mcp(
            "tools/call", {"name": "recall", "arguments": {"query": "pnpm", "scope": "shop"}}
        ),
        lambda: a.call("GET", "/openapi.json"),
        lambda: a.call("GET", "/ui/rules"),
        lambda: a.call("GET", "/metrics"),
    ]:
        r = f()
        print(r.status, r.body[:260])
    print(shared().log[-6000:])
