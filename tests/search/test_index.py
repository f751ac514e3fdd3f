import os
import shutil
import sys

import pytest

from byheart.model.layout import digest
from byheart.search import updater
from byheart.search.walk import Tree


@pytest.fixture(params=["scanned", "watched"])
def followed(request, vault, monkeypatch):
    """A vault that has been searched before, with and without change notification."""
    monkeypatch.setattr(updater, "SMALL_BRAIN", 0 if request.param == "watched" else 10**9)
    vault.write("sub/a.md", "apples")
    for _ in range(3):
        assert vault.found("apples") == ["a"]
    return vault


def test_an_edit_in_place_is_seen_even_with_the_same_size_and_time(followed):
    file = followed.root / "sub/a.md"
    before = file.stat()
    for fruit in ("grapes", "melons", "lemons"):
        file.write_text(fruit)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (followed.found(fruit), followed.found("apples")) == (["a"], [])


def test_files_and_folders_come_move_and_go(followed):
    followed.write("new/deep/b.md", "apples")
    assert followed.found("apples") == ["b", "a"]
    (followed.root / "new").rename(followed.root / "old")
    followed.index.refresh()
    followed.write("old/deep/c.md", "apples")
    (followed.root / "sub/a.md").unlink()
    followed.index.refresh()
    assert followed.index.paths() == ["old/deep/b.md", "old/deep/c.md"]
    shutil.rmtree(followed.root / "old")
    assert followed.found("apples") == []


def test_ignore_files_are_respected_as_they_change(followed):
    followed.write(".gitignore", "*.draft.md\n!\nbuild/\n")
    followed.write("sub/.byheartignore", "a.md\n!kept.draft.md")
    followed.index.refresh()
    for path in ("x.draft.md", "sub/kept.draft.md", ".hidden.md"):
        followed.write(path, "apples")
    assert followed.found("apples") == ["kept.draft"]
    for path in ("build/b.md", ".obsidian/c.md", "brain/memory/d.md", "brain/byheart.toml"):
        followed.write(path, "apples")
    (followed.root / "sub/.byheartignore").unlink()
    assert followed.found("apples") == ["a"]


def test_the_far_end_of_a_symlink_is_followed(followed, tmp_path):
    (tmp_path / "far.md").write_text("pears")
    (followed.root / "near.md").symlink_to(tmp_path / "far.md")
    assert followed.found("pears") == ["near"]
    (tmp_path / "far.md").write_text("plums")
    assert followed.found("plums") == ["near"]


def test_a_watched_folder_is_not_walked_again(vault, monkeypatch):
    vault.fill(updater.SMALL_BRAIN + 1)
    vault.index.refresh()
    vault.index.refresh()
    walks, walk = [], Tree.walk
    monkeypatch.setattr(Tree, "walk", lambda *a, **k: walks.append(1) or walk(*a, **k))
    vault.write("library/bulk/new.md", "apples")
    assert vault.found("apples") == ["new"]
    assert len(walks) == (0 if sys.platform == "linux" else 1)


def test_bad_files_are_named_and_the_rest_found(vault):
    vault.write("good.md", "apples".encode("utf-16"))
    vault.write("broken.md", "---\ntags: [a\n---\napples")
    vault.write("binary.md", bytes(range(256)) * 4)
    vault.write("huge.md", "apples " * 200_000)
    vault.write("empty.md", "")
    os.mkfifo(vault.root / "pipe.md")
    (vault.root / "loop").symlink_to(vault.root)
    (vault.root / "self.md").symlink_to("self.md")
    (vault.root / "dead.md").symlink_to("nowhere.md")
    assert set(vault.found("apples")) == {"good", "broken"}
    causes = dict(vault.index.skipped())
    signs = {"binary.md": "not a text", "broken.md": "bracket", "huge.md": "1 MiB"}
    signs |= {"loop": "loop", "self.md": "loop", "pipe.md": "regular"}
    assert causes.keys() == signs.keys()
    assert all(sign in causes[path] for path, sign in signs.items())


def test_symlinks_can_be_left_unfollowed(brain, tmp_path):
    brain.write("../outside/secret.md", "apples")
    (brain.root / "memory").symlink_to(tmp_path / "outside")
    (brain.root / "file.md").symlink_to(tmp_path / "outside/secret.md")
    index = brain.another_index(follow_links=False)
    index.update(["file.md"])
    assert index.paths() == []
    assert set(brain.found("apples")) == {"secret", "file"}


def test_a_vault_is_left_as_it_was(vault, model):
    def state():
        paths = [vault.root, *vault.root.rglob("*")]
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}

    vault.write("sub/a.md", "---\nbad: [\n---\napples [[b]]")
    before = state()
    assert vault.found("apples", model) == ["a"]
    assert state() == before


def test_a_vault_that_is_away_keeps_its_vectors(vault, model, tmp_path):
    vault.write("a.md", "apples")
    assert vault.found("apples", model) == ["a"]
    vault.root.rename(tmp_path / "away")
    assert vault.found("apples", model) == []
    (tmp_path / "away").rename(vault.root)
    vault.index.refresh()
    assert vault.index.pending(model) == (0, 0)


def test_what_the_gate_asks(brain):
    brain.write("memory/shop/Tabs.md", "Always use tabs.")
    brain.write("archive/memory/blog/tabs.md", "Use tabs.")
    brain.write("rules/never.md", "Never use tabs.")
    brain.write("library/x/port.md", "8080", kind="lookup", key="Dev-Port")
    brain.write("library/life/gym.md", "Mondays.", shelf="Life")
    brain.write("proposals/tabs.md", "Use tabs.")
    brain.write("memory/MEMORY.md", "index")
    index = brain.index
    assert index.find("TABS") == ["archive/memory/blog/tabs.md", "memory/shop/Tabs.md"]
    assert index.alike("use tabs") == ["memory/shop/Tabs.md"]
    assert index.with_key("dev-port") == ["library/x/port.md"]
    assert (index.projects(), index.shelves()) == ({"shop"}, {"life"})
    assert index.counts() == {"note": 2, "rule": 1, "lookup": 1}
    assert (len(index.paths()), len(index.hashes())) == (5, 7)
    assert index.hashes()["memory/MEMORY.md"] == digest(b"index")
    index.refresh(["memory/shop", "library/x/port.md"])
    assert (index.alike("use tabs"), index.with_key("dev-port")) == ([], [])
    assert len(index.find("tabs")) == 2


def test_a_write_lists_only_the_folders_that_others_changed(brain, monkeypatch):
    monkeypatch.setattr(updater, "SMALL_BRAIN", 2)
    monkeypatch.setattr("byheart.search.walk.settled_stamp", updater.stamp)
    brain.fill(5)
    brain.write("memory/old.md", "Old.")
    brain.index.refresh()
    brain.write("library/bulk/ours.md", "Ours.")
    brain.index.update(["library/bulk/ours.md"])
    brain.write("memory/shop/theirs.md", "Theirs.")
    listed, scandir = [], os.scandir
    with monkeypatch.context() as patched:
        patched.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
        brain.index.refresh_for_write()
    assert [os.path.basename(path) for path in listed] == ["memory", "shop"]
    assert brain.index.find("ours") and brain.index.find("theirs")


def test_links_lead_both_ways(vault):
    vault.write("a/Start.md", "[[note]] [[K8s|it]] [up](../b/Other%20One.md) [[Missing]]")
    vault.write("a/Note.md", "Near.", related="[[b/Note]]")
    vault.write("b/Note.md", "Far.")
    vault.write("b/Other One.md", "Other.")
    vault.write("Kubernetes.md", "Pods.", aliases=["k8s"])
    targets = ["Kubernetes.md", "a/Note.md", "b/Other One.md"]
    assert vault.index.links("a/Start.md") == targets
    assert [vault.index.backlinks(path) for path in targets] == [["a/Start.md"]] * 3
    assert vault.index.backlinks("b/Note.md") == ["a/Note.md"]
    vault.index.refresh(["a"])
    assert vault.index.backlinks("Kubernetes.md") == []


def test_a_reference_resolves_in_its_own_folder_first(brain):
    brain.write("memory/shop/new.md", "New.", supersedes=["old"], contradicts=["rival"])
    for path in ("memory/shop/old.md", "memory/old.md", "rules/rival.md"):
        brain.write(path, "Old.")
    assert brain.index.links("memory/shop/new.md") == ["memory/shop/old.md", "rules/rival.md"]


def test_scrubbing_leaves_no_trace_of_a_removed_note(brain):
    brain.fill(20)
    file = brain.write("memory/leak.md", "The word is zqxjkvw.")
    brain.index.refresh()
    assert b"zqxjkvw" in brain.file.read_bytes()
    file.unlink()
    brain.index.update(["memory/leak.md"])
    brain.index.scrub()
    assert not any(b"qxjkvw" in file.read_bytes() for file in brain.file.parent.iterdir())
