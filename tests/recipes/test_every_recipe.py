"""Every recipe stops its examples and allows its near misses, in a real project."""

import pytest

from byheart.recipes.recipe import load, names
from tests.world import git, put

FILES = {
    "package.json": '{"scripts": {"test": "vitest run"}}\n',
    "pnpm-lock.yaml": "lockfileVersion: old\n",
    "CHANGELOG.md": "# Changes\n",
    "README.md": "# Shop\n",
    "src/cart.py": "total = 0\n",
    "migrations/0001_initial.sql": "CREATE TABLE carts ();\n",
}


def decision(world, fields, example):
    if "change_with" in fields:  # Its examples are paths.
        example = f"echo x >> {example} && git add -A && git commit -m Change"
    return world.json("why", example)["decision"]


@pytest.mark.parametrize("name", names())
def test_a_recipe_stops_its_examples_and_allows_its_near_misses(world, name):
    for path, text in FILES.items():
        put(world.project / path, text)
    git(world.project, "add", "-A")
    git(world.project, "commit", "-qm", "Start")
    world.json("config", "gate", "strict")

    (added,) = world.json("recipes", "add", name)["recipes"]

    fields = load(name).fill(added["values"]).fields
    assert fields["must_stop"] and fields["must_allow"]
    stop = fields.get("action", "block")
    expected = dict.fromkeys(fields["must_stop"], stop) | dict.fromkeys(
        fields["must_allow"], "allow"
    )
    assert {line: decision(world, fields, line) for line in expected} == expected
