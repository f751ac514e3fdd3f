"""Each write that puts a rule in use says which check its words call for."""

import byheart
from tests.server.hosting import shared

ADVICE = "It is only shown, and stops nothing."
RULE = "Never run `git gc`."


def is_advised(notes):
    return any(note.startswith(ADVICE) and "git gc" in note for note in notes)


def test_on_the_command_line_and_in_python(world):
    world.json("remember", RULE, "--rule", "--id=gc", "--propose")
    assert is_advised(world.json("confirm", "gc")["notes"])
    world.json("retire", "gc")
    assert is_advised(world.json("restore", "gc")["notes"])
    assert not is_advised(world.json("undo")["notes"])
    world.json("restore", "gc")
    assert is_advised(world.json("undo", world.json("retire", "gc")["op"])["notes"])
    with byheart.open(cwd=world.project) as brain:
        assert is_advised(brain.undo(brain.retire("gc").op).notes)


def test_on_a_server():
    tenant = shared().tenant()
    assert tenant.writer.note("We deploy on Tuesdays.").ok
    assert tenant.proposer.rule(RULE, id="gc").ok

    def write(verb, **arguments):
        return tenant.writer.write(verb, **arguments).ok

    assert is_advised(write("confirm", id="gc")["notes"])
    assert is_advised(write("undo", op=write("retire", id="gc")["op"])["notes"])
    write("retire", id="gc")
    assert is_advised(write("restore", id="gc")["notes"])
