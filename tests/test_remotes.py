"""A repository is one project, by whichever address it was cloned."""

import pytest

from byheart.machine import settings_files
from byheart.machine.projects import REGISTER
from tests.world import git, put

HTTPS = "https://acme@dev.azure.com/acme/Retail/_git/shop"
SSH = "git@ssh.dev.azure.com:v3/acme/Retail/shop"


def checkout(world, name, url):
    folder = world.home / name
    git(world.home, "init", "-q", folder)
    git(folder, "remote", "add", "origin", url)
    return folder


def project_of(world, folder):
    return world.json("remember", f"A note from {folder.name}.", cwd=folder)["path"].split("/")[1]


@pytest.mark.parametrize(
    "urls",
    [
        [
            HTTPS,
            SSH,
            "ssh://git@ssh.dev.azure.com/v3/acme/Retail/shop",
            "work-alias:v3/acme/Retail/shop",
            "https://acme.visualstudio.com/DefaultCollection/Retail/_git/shop",
            "ssh://acme@vs-ssh.visualstudio.com:22/Retail/_ssh/shop",
        ],
        [
            "git@ssh.dev.azure.com:v3/acme/shop/shop",
            "https://dev.azure.com/acme/_git/shop",
            "https://acme.visualstudio.com/_git/shop",
            "https://acme.visualstudio.com/DefaultCollection/_git/shop",
        ],
    ],
    ids=["in a project", "named as its project"],
)
def test_azure_devops_addresses_give_one_project(world, urls):
    for number, url in enumerate(urls):
        assert project_of(world, checkout(world, f"clone-{number}", url)) == "shop", url
    other = checkout(world, "other", "https://dev.azure.com/acme/Wholesale/_git/shop")
    assert project_of(world, other) == "wholesale-shop"


@pytest.mark.parametrize(
    ("register", "projects"),
    [
        ("_git/shop\tstore\n", ["store", "store"]),
        ("retail/shop\tstore\n", ["store", "store"]),
        ("_git/shop\tshop\nretail/shop\tretail-shop\n", ["shop", "retail-shop"]),
    ],
)
def test_projects_that_the_first_release_stored_still_hold(world, register, projects):
    world.json("init")
    put(world.brain / REGISTER, register)
    clones = [checkout(world, "by-https", HTTPS), checkout(world, "by-ssh", SSH)]
    assert [project_of(world, clone) for clone in clones] == projects
    for clone in clones:
        world.json("project", "joined", cwd=clone)
    world.rule("pnpm", project="joined", forbid_command=["npm"])
    assert [world.shell("npm i", cwd=clone).decision for clone in clones] == ["deny", "deny"]


def test_stored_trust_holds_by_either_address(world):
    world.json("init")
    clone = checkout(world, "clone", HTTPS)
    world.rule("pnpm", folder=clone / ".byheart", forbid_command=["npm"])
    settings_files.write_local("trusted", str(clone.resolve()), value="_git/shop")
    for url, decision in {HTTPS: "deny", SSH: "deny", "git@example.com:retail/shop": ""}.items():
        git(clone, "remote", "set-url", "origin", url)
        assert world.shell("npm i", cwd=clone).decision == decision


def test_an_agent_may_switch_between_a_repositorys_addresses(world):
    clone = checkout(world, "clone", SSH)
    world.rule("pnpm", project=project_of(world, clone), forbid_command=["npm"])
    for url, decision in {HTTPS: "", HTTPS.replace("Retail", "Wholesale"): "ask"}.items():
        assert world.shell(f"git remote set-url origin {url}", cwd=clone).decision == decision
