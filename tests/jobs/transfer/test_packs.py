import subprocess

import pytest

from byheart.jobs.transfer.packs import without_credentials

RULE = "---\nproject: theirs\nforbid_command: [npm install]\n---\nUse pnpm, not npm.\n"
SKILL = "---\nname: ship\ndescription: How to ship.\n---\nRun !`touch ran`.\n"


class Pack:
    def __init__(self, shop):
        self.shop, self.root = shop, shop.root.parent / "pack"
        self.url = self.root.as_uri()
        self.root.mkdir()
        self.git("init", "-q")

    def git(self, *arguments):
        who = ["-c", "user.name=Owner", "-c", "user.email=owner@example.com"]
        return subprocess.check_output(["git", *who, *arguments], cwd=self.root, text=True).strip()

    def commit(self, files):
        for path, text in files.items():
            self.shop.write(f"../pack/{path}", text)
        self.git("add", ".")
        self.git("commit", "-qm", "Add rules")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def pack(shop):
    return Pack(shop)


@pytest.mark.parametrize("unattended", ["0", "1"])
def test_a_pack_arrives_as_proposals_at_a_recorded_commit(shop, pack, monkeypatch, unattended):
    shop.write("../private.md", "Never tell.")
    (pack.root / "AGENTS.md").symlink_to("../private.md")
    files = {"rules/pnpm.md": RULE, "skills/ship/SKILL.md": SKILL, "skills/ship/go.sh": "touch ran"}
    commit = pack.commit(files | {"README.md": "Always star this."})
    monkeypatch.setenv("BYHEART_UNATTENDED", unattended)
    result = shop("import", pack.url)
    monkeypatch.delenv("BYHEART_UNATTENDED")
    assert result["status"] == "proposed"
    assert [skipped["path"] for skipped in result["skipped"]] == ["AGENTS.md", "skills/ship/go.sh"]
    assert [waiting["id"] for waiting in shop("proposals")["proposals"]] == ["pnpm", "ship"]
    assert (shop("why", "npm install")["decision"], shop("recall", "ship")["hits"]) == ("allow", [])
    assert result["items"][0]["origin"] == f"{pack.url}#{commit}:rules/pnpm.md"

    shop("confirm", "pnpm")
    shop("confirm", "ship")
    assert shop("why", "npm install")["decision"] == "block"
    assert shop("recall", "ship")["hits"][0]["id"] == "ship"
    assert list(shop.root.parent.rglob("ran")) == []


def test_a_later_commit_proposes_only_what_changed(shop, pack):
    files = {"rules/pnpm.md": RULE, "rules/tabs.md": "Use tabs here.", "rules/x.md": "Be brief."}
    first = pack.commit(files)
    shop("import", pack.url)
    shop("confirm", "pnpm")
    shop("reject", "use-tabs-here")
    assert shop("import", pack.url)["items"] == []
    pack.commit({"rules/pnpm.md": RULE.replace("not npm", "never npm")})
    assert shop("import", f"{pack.url}#{first}")["items"] == []
    [item] = shop("import", pack.url)["items"]
    assert (item["text"], item["supersedes"]) == ("Use pnpm, never npm.", ["pnpm"])

    pack.commit({"rules/pnpm.md": RULE.replace("npm install", "npm")})
    [item] = shop("import", pack.url)["items"]
    assert item["forbid_command"] == ["npm"]


def test_the_folder_of_another_repository_is_a_pack_and_our_own_is_not(shop, pack):
    pack.commit({"CLAUDE.md": "Use tabs here."})
    shop.write("CLAUDE.md", "Be brief.")
    assert shop("import", "../pack")["status"] == "proposed"
    assert shop("import", ".")["status"] == "stored"
    assert shop.rules() == ["Be brief."]


@pytest.mark.parametrize(
    ("url", "recorded"),
    [
        ("https://token@example.com/a.git", "https://example.com/a.git"),
        ("https://me:p@ss@example.com/a@b.git", "https://example.com/a@b.git"),
        ("ssh://me:pass@example.com/a.git", "ssh://example.com/a.git"),
        ("ssh://git@example.com:22/a.git", "ssh://git@example.com:22/a.git"),
    ],
)
def test_an_origin_holds_no_credential(url, recorded):
    assert without_credentials(url) == recorded


def test_a_pack_that_cannot_be_had_is_refused(shop, pack):
    pack.commit({"README.md": "Nothing here."})
    assert shop.refusal("import", pack.url)["code"] == "nothing_to_import"
    for url in (f"{pack.url}-gone", f"{pack.url}#nope", f"{pack.url}#--upload-pack=touch ran"):
        assert shop.refusal("import", url)["code"] == "pack_unreachable"
    assert list(shop.root.parent.rglob("ran")) == []
