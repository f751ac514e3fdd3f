"""A folder brain goes to a server and comes back."""

import io
import zipfile

from tests.world import contents, put

ODD = "\ufeff---\r\nname: deploys\r\nmetadata:\r\n  type: x  # keep\r\n---\r\nOn Tuesdays.\r\n"


def pages(folder):
    return {path: data for path, data in contents(folder).items() if path.endswith(".md")}


def past(world, brain):
    log = world.json("log", "--local", "--brain", brain)["operations"]
    return [{name: value for name, value in entry.items() if name != "seq"} for entry in log]


def test_a_brain_comes_back_with_the_same_bytes_and_a_history_that_undoes(world, team, monkeypatch):
    monkeypatch.setattr("byheart.jobs.transfer.team_move.MAX_REQUEST", 1000)
    world.json("remember", "Use pnpm.", "--rule", "--forbid-command", "npm", "--reason", "Speed.")
    world.json("remember", "Apples.")
    put(world.brain / "memory/deploys.md", ODD)
    put(world.brain / "library/global/café.md", "Caf\xe9 notes.\n".encode("cp1252"))
    revised = world.json("revise", "use-pnpm", "Use pnpm, always.")
    world.json("retire", "apples")
    before = pages(world.brain)
    assert world.json("import", world.brain, "--team", "--dry-run")["files"] == len(before)
    assert team.log() == []
    assert world.json("import", world.brain, "--team")["skipped"] == []
    assert team.mate.why("npm i").decision == "block"
    assert pages(team.replica) == before == pages(world.brain)
    assert world.refused("import", world.brain, "--team")["code"] == "not_empty"

    back = world.home / "back"
    world.json("export", "--team", back)
    assert pages(back) == before and past(world, back) == past(world, world.brain)
    world.json("undo", revised["op"], "--brain", back)
    assert (back / "rules/use-pnpm.md").read_text().endswith("Use pnpm.\n")
    team.mate.undo(revised["op"])
    assert team.mate.get("use-pnpm").text == "Use pnpm."
    assert world.refused("export", "--team", back)["code"] == "not_empty"


def test_what_is_the_owners_alone_stays_behind_with_its_past(world, team):
    world.json("remember", "Deploys are on Tuesdays.")
    world.json("shelve", "The walnut tree needs pruning.", "--shelf", "home")
    world.json("retire", world.json("shelve", "A walnut fell.", "--shelf", "garden")["id"])
    world.json("undo", world.json("shelve", "No more walnut.", "--shelf", "home")["op"])
    world.json("revise", world.json("remember", "Call me Walnut.")["id"], "--tag", "personal")
    world.json("exclude", world.json("remember", "A hidden walnut.")["id"])
    world.json("remember", "A proposed walnut.", "--propose")
    put(world.brain / "context/slow.md", "I live on Walnut Street.\n")
    put(world.brain / "memory/key.md", "Walnut's key is AKIA" + "A1B2C3D4E5F6G7H8\n")
    world.json("remember", "Releases are tagged.")
    assert len(world.json("import", world.brain, "--team")["skipped"]) == 7
    sent = b"".join(body for method, _, _, body in team.relay.seen if method == "PUT")
    with zipfile.ZipFile(io.BytesIO(sent)) as archive:
        whole = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    assert b"Tuesdays" in whole and b"walnut" not in whole.lower()
    assert [id for _, id in team.log()] == ["deploys-are-on-tuesdays", "releases-are-tagged"]
