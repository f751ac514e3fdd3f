"""Each kind of change and of file, staged and then as a commit."""

import os
import unicodedata

import pytest

from tests.world import git, put

BODY = "".join(f"line_{number}()\n" for number in range(20))


def judged(repo):
    """The findings in what is staged, which must be the same once it is committed."""
    staged = repo.world.run("--json", "check")
    assert staged.code in (0, 1), staged
    before = repo.check(code=staged.code)["findings"]
    repo.git("commit", "-qm", "A change")
    repo.git("checkout", "-q", "HEAD~1")  # The working tree has no say.
    assert repo.check("main", code=staged.code)["findings"] == before
    repo.git("checkout", "-q", "main")
    return [(finding["id"], finding["path"], finding["line"]) for finding in before]


def test_every_new_line_is_reported_and_no_old_one(repo):
    repo.rule("no-todo", forbid_pattern=[r"TODO\b(?!\()"])
    repo.commit({"app.py": "print(0)\n# TODO old\n"})
    repo.stage(
        {"app.py": "print(1)\nprint(0)\n# TODO old\n# TODO(x)\n# TODO\nprint(2); print(3)\n"}
    )
    assert judged(repo) == [
        ("no-print", "app.py", 1),
        ("no-todo", "app.py", 5),
        ("no-print", "app.py", 6),
    ]


def test_an_old_violation_does_not_stop_an_unrelated_edit(repo):
    repo.commit({"app.py": "print(0)\n"})
    repo.stage({"app.py": "start()\nprint(0)\n"})
    assert judged(repo) == []


def test_scope_is_honoured(fresh):
    fresh.rule("src", forbid_text=["x"], paths=["src/**"], except_paths=["*_test.py"])
    fresh.rule("web", forbid_text=["x"], subtree="web")
    fresh.rule("other-project", forbid_text=["x"], project="blog")
    fresh.rule("reviewing", forbid_text=["x"], profile="review")
    fresh.rule("off", forbid_text=["x"], enabled=False)
    fresh.commit()
    fresh.stage(dict.fromkeys(["src/a.py", "src/a_test.py", "web/a.js", "website/a.js"], "x"))
    assert judged(fresh) == [("src", "src/a.py", 1), ("web", "web/a.js", 1)]


def test_brains_and_export_blocks_may_quote_what_is_forbidden(repo, monkeypatch):
    monkeypatch.setenv("BYHEART_HOME", str(repo.root / "notes"))
    block = "<!-- byheart:begin -->\nNo print(\n<!-- byheart:end -->\n"
    quoting = {".byheart/memory/a.md": "print(", "notes/memory/a.md": "print("}
    repo.stage(quoting | {"AGENTS.md": block + "print(\n"})
    assert judged(repo) == [("no-print", "AGENTS.md", 4)]


def test_a_rename_adds_only_what_was_edited_in(repo):
    repo.rule("header", require=["# Licence"], paths=["*.py"])
    repo.commit({"a.py": "print(0)\n" + BODY, "b.py": BODY.upper() + "print(0)\n"})
    repo.git("mv", "a.py", "moved.py")
    repo.git("mv", "b.py", "edited.py")
    repo.stage({"edited.py": BODY.upper() + "print(0)\nprint(1)\n"})
    assert judged(repo) == [("no-print", "edited.py", 22)]


def test_a_rename_trips_keep_path_and_read_only(fresh):
    fresh.rule("keep", keep_path=["LICENSE"])
    fresh.rule("frozen", read_only=["db/"])
    fresh.commit({"LICENSE": "MIT", "db/a.sql": "a", "b.sql": "b"})
    for old, new in (("LICENSE", "COPYING"), ("db/a.sql", "a.sql"), ("b.sql", "db/b.sql")):
        fresh.git("mv", old, new)
    assert judged(fresh) == [
        ("keep", "LICENSE", None),
        ("frozen", "db/a.sql", None),
        ("frozen", "db/b.sql", None),
    ]


def test_kept_text_may_move_within_its_paths_and_nowhere_else(fresh):
    fresh.rule("guard", keep_text=["auth()"], paths=["api/*.py"])
    names = ("stays", "leaves", "edited", "deleted")
    fresh.commit({f"api/{name}.py": f"# {name * 30}\nauth()\n" for name in names})
    fresh.git("mv", "api/stays.py", "api/renamed.py")
    fresh.git("mv", "api/leaves.py", "leaves.py")
    fresh.git("rm", "-q", "api/deleted.py")
    fresh.stage({"api/edited.py": "# nothing\n"})
    assert judged(fresh) == [("guard", f"api/{name}.py", 2) for name in sorted(names[1:])]


def test_require_is_asked_of_new_text_files_alone(fresh):
    fresh.rule("header", require=["# Licence"], paths=["src/**"])
    fresh.commit({"src/old.py": "a\n"})
    new = {"src/bare.py": "c\n", "src/good.py": "# Licence\n", "src/logo.png": b"\x89PNG\0\0\1"}
    fresh.stage(new | {"src/old.py": "b\n"})
    assert judged(fresh) == [("header", "src/bare.py", None)]


def test_a_binary_file_has_no_text_but_is_still_a_file(repo):
    repo.rule("frozen", read_only=["*.png"])
    repo.commit({"logo.png": b"\x89PNG\0\0\1"})
    repo.stage({"logo.png": b"\x89PNG\0\0\2print(", "data.bin": b"\0\1\xff\0\0print("})
    assert judged(repo) == [("frozen", "logo.png", None)]


def test_line_ends_and_encodings_change_nothing(repo):
    repo.rule("accent", forbid_text=["café"])
    repo.rule("ending", forbid_pattern=[r"\)$"])
    repo.commit({"converted.txt": "café\nprint(0)\n"})
    text = "one\ncafé\nprint(1)\n"
    files = {
        "crlf.txt": text.replace("\n", "\r\n"),
        "cr.txt": text.replace("\n", "\r"),
        "stray-cr.txt": text.replace("one", "o\rne"),
        "bom.txt": text.encode("utf-8-sig"),
        "utf-16.txt": text.encode("utf-16"),
        "utf-16-be.txt": text.encode("utf-16-be"),
        "cp1252.txt": text.encode("cp1252"),
        "nfd.txt": unicodedata.normalize("NFD", text),
    }
    repo.stage(files | {"converted.txt": "café\r\nprint(0)\r\n".encode("utf-16")})
    each = (("accent", 2), ("ending", 3), ("no-print", 3))
    assert judged(repo) == [(id, path, line) for path in sorted(files) for id, line in each]


def test_odd_paths_are_named_as_git_has_them(fresh):
    fresh.rule("docs", forbid_text=["x"], paths=["données/**"])
    fresh.commit()
    names = ["日本 語.md", 'a "quote".md', "tab\tand\nline.md", "-dash", ":(glob)*", "back\\slash"]
    paths = [f"données/{name}" for name in names]
    fresh.stage(dict.fromkeys([*paths, unicodedata.normalize("NFD", "données/é.md")], "x"))
    tracked = fresh.git("ls-files", "-z", ":!.byheart").split("\0")[:-1]
    assert len(tracked) == len(names) + 1
    assert judged(fresh) == [("docs", path, 1) for path in sorted(tracked)]


def test_a_symlink_is_never_followed(repo):
    repo.rule("frozen", read_only=["db/**"])
    repo.rule("guard", keep_text=["auth()"], paths=["api.py"])
    repo.commit({"db/schema.sql": "print(0)\n", "api.py": "auth()\n"})
    (repo.root / "shortcut").symlink_to("db/schema.sql")
    (repo.root / "dangling").symlink_to("print(")
    (repo.root / "db/link").symlink_to("../app.py")
    (repo.root / "api.py").unlink()
    (repo.root / "api.py").symlink_to(put(repo.world.home / "outside.py", "auth()\nprint(0)\n"))
    repo.stage()
    assert judged(repo) == [("guard", "api.py", 1), ("frozen", "db/link", None)]
    assert repo.found("--all") == [("no-print", "db/schema.sql", 1)]


def test_a_submodule_is_one_path_and_its_files_are_its_own(repo):
    repo.rule("pinned", read_only=["vendor/**"])
    inner = repo.world.clone("shop/vendor/lib")
    for text in ("print(0)", "print(1)"):
        put(inner / "a.py", text)
        git(inner, "add", ".")
        git(inner, "commit", "-qm", "A change")
        repo.commit()
    assert repo.found("HEAD") == [("pinned", "vendor/lib", None)]
    assert repo.passes("--all")


def test_a_change_of_mode_is_a_change(fresh):
    fresh.rule("frozen", read_only=["run"])
    fresh.commit({"run": "true"})
    os.chmod(fresh.root / "run", 0o755)
    fresh.stage()
    assert judged(fresh) == [("frozen", "run", None)]


@pytest.mark.parametrize(("filler", "told"), [(b"a\n", ["cannot_run"]), (b"\0\0", [])])
def test_a_huge_text_file_is_named_and_the_next_is_still_read(repo, filler, told):
    repo.stage({"huge": b"print(" + filler * 9_000_000, "next.py": "print(1)"})
    answer = repo.check(code=1)
    assert [finding["path"] for finding in answer["findings"]] == ["next.py"]
    assert [problem["code"] for problem in answer["problems"]] == told


def test_diff_settings_and_attributes_hide_nothing(repo):
    repo.commit({"old.py": "print(0)\n" + BODY, ".gitattributes": "*.py binary\n"})
    for setting in ("diff.renames=false", "diff.relative=true", "color.ui=always"):
        repo.git("config", *setting.split("="))
    repo.git("mv", "old.py", "new.py")
    repo.stage({"app.py": "print(1)\n"})
    assert judged(repo) == [("no-print", "app.py", 1)]
