"""A sample brain, and one call that works on it for each route and each MCP tool."""

import io
import json
import zipfile
from base64 import b64decode
from dataclasses import dataclass
from functools import cache

from byheart.server.http.routes import ROUTES
from byheart.server.mcp.schemas import TOOLS
from tests.server.hosting import shared

DOORS = [
    *(f"{route.method} {route.name}" for route in ROUTES),
    *(f"MCP {name}" for name in TOOLS),
]


@dataclass(frozen=True)
class SampleBrain:
    """A packed brain in which every text holds `word`. The ids that calls name do not."""

    word: str
    project: str
    packed: bytes
    op: str
    """An operation that can be undone."""

    def upload(self, tenant):
        assert tenant.admin.call("PUT", "/v1/bundle?upload=move&part=0", self.packed).status == 200
        return tenant

    def tenant(self):
        tenant = self.upload(shared().tenant())
        assert tenant.admin.post("bundle", upload="move", parts=1).ok
        return tenant

    def arguments(self, name):
        """Return arguments that work for a route or a tool. A new one must be added here."""
        scope, why = {"scope": self.project}, {"reason": "A test."}
        return {
            **{n: {} for n in ("me", "reindex", "items", "log", "proposals", "consolidate")},
            **{n: {} for n in ("lint", "changes", "access")},
            "remember": {"text": "A new note.", **scope, **why},
            "shelve": {"text": "A new note.", "shelf": "home", **why},
            "revise": {"id": "note", "text": "New words.", **why},
            "retire": {"id": "note", **why},
            "restore": {"id": "old", **why},
            "undo": {"op": self.op, **why},
            "import": {"items": [{"text": "A new row."}], "project": self.project, **why},
            "confirm": {"id": "idea", **why},
            "reject": {"id": "idea", **why},
            "purge": {"id": "note", **why},
            "recall": {"query": "deploys", **scope},
            "why": {"command": "npm install", **scope},
            "rules": scope,
            "open": {"id": "note", **scope},
            "lookup": {"key": "port", **scope},
            "bundle": {"upload": "move", "parts": 1},
        }[name]

    def call(self, client, door, headers=None, **more):
        """Return the refusal's code or None, the answer's JSON, and the whole answer as text."""
        method, name = door.split()
        arguments = self.arguments(name) | more
        if method == "MCP":
            answer = client.tool(name, **arguments)
            return answer.get("error", {}).get("code"), answer, json.dumps(answer)
        if method == "PUT":
            answer = client.call("PUT", "/v1/bundle?upload=move&part=0", b"A part.")
        elif method == "POST":
            answer = client.post(name, headers, **arguments)
        else:
            answer = client.get(name, **({} if name == "bundle" else arguments))
        if answer.headers["content-type"] == "application/zip":
            return None, {}, unzipped(answer.body)
        return answer.code, answer.json, f"{answer.json} {fed(answer.json)}"


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return str([(name, archive.read(name)) for name in archive.namelist()])


def fed(answer):
    """Return the files in a page of `changes`, by path."""
    files = answer["files"] if "cursor" in answer else ()
    return {file["path"]: file["data"] and b64decode(file["data"]) for file in files}


def sample_brain(word, project="shop"):
    return _sample_brain(word, project)


@cache
def _sample_brain(word, project):
    admin = (tenant := shared().tenant()).admin
    why, person = {"reason": f"For {word}."}, {"Byheart-Caller": "person"}
    assert admin.note(f"Deploys need a {word}.", project, id="note", **why).ok
    assert admin.note(f"It is 80, for {word}.", project, id="port", key="port", **why).ok
    assert admin.note(f"The old {word} is gone.", project, id="old", **why).ok
    assert admin.write("retire", id="old", **why).ok
    assert admin.rule(f"Use {word}, not npm.", project, id="rule", forbid_command="npm", **why).ok
    for id, text in (("yes", "Always"), ("no", "Never")):
        said = f"{text} squash the commits before merging a {word} branch."
        assert admin.rule(
            said, project, id=f"{word}-{id}", falsifier=None, headers=person, **why
        ).ok
    assert tenant.proposer.note(f"An idea about {word}.", project, id="idea", **why).ok
    op = admin.note(f"The last {word}.", project, id="last", **why).ok["op"]
    return SampleBrain(word, project, admin.get("bundle").body, op)
