"""A write says which rule it contradicts."""

import pytest

from tests.server.mcp.test_tools import RULE, call


def rivals(written):
    return [note.split()[4].rstrip(",") for note in written["notes"] if "contradict" in note]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use tabs, not spaces.", "Use spaces, not tabs"),
        ("Indent with tabs.", "Use spaces, not tabs"),
        ("Always use npm.", "Use pnpm."),
        ("Always squash before merging.", "Never squash before merging."),
    ],
)
def test_remember_names_the_rule_that_says_the_opposite(world, old, new):
    world.rule("old", old)
    world.rule("unrelated", "Use small functions.")
    written = call("remember", text=new, standing=True, **RULE)
    assert (written["status"], rivals(written)) == ("stored", ["old"])


def test_only_a_rule_that_holds_in_the_same_place_is_named(world):
    tabs = "Use tabs, not spaces."
    world.rule("elsewhere", tabs, project="blog")
    world.rule("other-files", tabs, paths=["*.go"])
    world.rule("off", tabs, enabled=False)
    world.rule("replaced", tabs)
    flags = ("--rule", "--path", "*.py", "--overrides", "replaced", "--id", "new")
    assert rivals(world.json("remember", "Use spaces, not tabs.", *flags)) == []
    world.json("remember", tabs, "--rule", "--repo", "--id", "theirs")
    assert rivals(world.json("revise", "new", "Always use spaces, not tabs.")) == ["repo:theirs"]
