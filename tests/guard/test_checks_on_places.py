"""`forbid_create`, `add_only` and `write_within`: an ordinary day, and the ways round them."""

from tests.guard.judging import commit, misjudged
from tests.world import git, put

NEW_FILE_PATCH = "git apply <<'E'\n--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+x\nE"
EDIT_PATCH = "patch -p1 <<'E'\n--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-a\n+b\nE"


def found_by_check(world):
    git(world.project, "add", "-A")
    return world.run("check").code == 1


def test_forbid_create_stops_new_files_however_they_arrive(world):
    commit(world, {"README.md": "a", "docs/a.md": "a", "gone.md": "a", "a.txt": "a"})
    (world.project / "gone.md").unlink()
    put(world.home / "drafts/deep/plan.md", "a")
    world.rule("it", forbid_create=["*.md"], except_paths=["CHANGELOG.md"])
    stops = [
        *("touch b.md", "date | tee -a docs/b.md", "cp README.md b.md", "mv a.txt a.md"),
        *("git mv a.txt a.md", "ln -s a.txt a.md", "cp -r ~/drafts .", "mv ~/drafts notes"),
        *("echo x > /tmp/n.md; mv /tmp/n.md .", NEW_FILE_PATCH.format("b.md"), ("b.md", "x")),
    ]
    allows = [
        *("echo x >> README.md", "cp a.txt README.md", "sed -i s/a/b/ *.md", "rm README.md"),
        *("git mv docs/a.md docs/b.md", "mv docs manual", "git show HEAD:gone.md > gone.md"),
        *("echo x > /tmp/body.md", "touch CHANGELOG.md", "touch b.txt", "cat b.md"),
        *(("~/.claude/plans/a.md", "x"), ("~/.claude/projects/p/memory/a.md", "x")),
        "echo x > ~/byheart/notes/a.md",
    ]
    assert misjudged(world, stops, allows) == []
    assert world.shell("mv ~/drafts notes").decision == "deny"


def test_forbid_create_stops_a_new_folder_and_lets_old_ones_grow(world):
    commit(world, {"app/a.py": "a", "packages/web/a.js": "a"})
    world.rule("it", forbid_create=["/*/", "packages/*/"], project="shop")
    stops = ["mkdir lib", "mkdir -p lib/a", "cp -r app lib", "mkdir packages/api", ("lib/a", "x")]
    allows = ["mkdir -p app", "mkdir -p app/a/b", "touch a", ("packages/web/a/b", "x")]
    assert misjudged(world, stops, [*allows, "mkdir /tmp/a", "mkdir ~/a"]) == []
    assert world.shell("mkdir lib").decision == "deny"
    put(world.project / "app/new/a.py", "b")
    assert not found_by_check(world)
    put(world.project / "lib/a.py", "c")
    assert found_by_check(world)


def test_check_takes_a_rename_into_the_globs_as_a_new_file(world):
    commit(world, {"a.txt": "one", "b.md": "two"})
    world.rule("it", forbid_create=["*.md"])
    git(world.project, "mv", "b.md", "c.md")
    assert not found_by_check(world)
    git(world.project, "mv", "a.txt", "a.md")
    assert found_by_check(world)


def test_add_only_holds_committed_files_and_leaves_new_ones_free(world):
    world.rule("it", add_only=["db/migrations"])
    put(world.project / "db/migrations/1.sql", "a\n")
    assert misjudged(world, [], ["rm db/migrations/1.sql"]) == []
    commit(world, {"a.sql": "b"})
    put(world.project / "db/migrations/2.sql", "a\n")
    git(world.project, "add", "-A")
    (world.project / "link.sql").symlink_to("db/migrations/1.sql")
    changes = [
        *("echo x >> {}", "sed -i s/a/b/ {}", "cp a.sql {}", "rm {}", "git mv {} b.sql"),
        *("mv {} db/migrations/3.sql", "truncate -s 0 {}", "git rm -f {}", EDIT_PATCH),
    ]
    old = "db/migrations/1.sql"
    stops = [change.format(old) for change in changes]
    stops += ["rm -r db", "mv db old", "echo x > link.sql", f"git checkout other -- {old}"]
    allows = [change.format("db/migrations/2.sql") for change in changes]
    allows += [f"git restore {old}", f"git checkout -- {old}", f"git checkout HEAD {old}"]
    allows += [f"cp {old} db/migrations/3.sql", "cp a.sql db/migrations/", f"touch {old}"]
    assert misjudged(world, stops, [*allows, "rm link.sql"]) == []


def test_write_within_keeps_an_agent_in_a_project_that_is_in_the_temporary_folder(
    world, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(world.home.parent))
    commit(world, {"a": "a"})
    git(world.project, "worktree", "add", "-q", "../shop-two")
    world.clone("blog")
    (world.project / "out").symlink_to(world.home / "blog")
    world.rule("it", write_within=[".", "~/notes"], project="shop")
    stops = [
        *("echo x >> ~/.bashrc", "cp a ../blog/", "cd ../blog && rm -r src", "touch /etc/a"),
        *("mv ~/a .", "echo x > out/a", "rm -rf /tmp", "touch ~/.claude/settings.json"),
        *("mkdir -p ~/tools/bin", "cd .. && mkdir lib"),
    ]
    allows = [
        *(
            "make > /dev/null 2>&1",
            "echo x | tee /dev/stderr",
            "rm -rf build",
            "cp ~/a .",
            "rm out",
        ),
        *("touch /tmp/a", f"touch {world.home.parent}/a", "touch ../shop-two/a", "touch ~/notes/a"),
        *("touch ~/.claude/plans/a.md", "touch ~/.gemini/tmp/shop/plans/a.md"),
        *("touch ~/.local/share/opencode/plans/a.md", "mkdir -p a/b /tmp/a ~/notes/a ../blog"),
        "mkdir -p ../trees && git worktree add ../trees/fix",
    ]
    assert misjudged(world, stops, allows) == []
    assert world.shell("mkdir ~/tools").decision == "deny"
    assert world.write("../blog/a", "x").decision == "deny"
    assert world.write("out/a", "x").decision == "deny"
    assert world.write("../.claude/plans/a.md", "x").decision == ""


def test_write_within_globs_are_of_this_project_alone(world, tmp_path):
    world.clone("blog")
    git(tmp_path, "init", "-q")
    world.rule("it", write_within=["src", "*.md"])
    stops = ["touch a.py", "touch lib/src/a", "touch ~/blog/src/a", "touch ~/a.md", "mv a src/"]
    allows = ["touch src/a/b", "touch docs/a.md", "cp a src/", "touch /tmp/a", "cat a"]
    assert misjudged(world, stops, allows) == []
    assert misjudged(world, ["touch a.py"], ["touch src/a", "touch ../a.py"], cwd=tmp_path) == []
    away = tmp_path.parent
    assert misjudged(world, ["touch ~/shop/a.py"], ["touch ~/shop/src/a"], cwd=away) == []


def test_write_within_lets_a_folder_be_made_that_may_hold_an_allowed_file(world):
    world.rule("it", write_within=["src/api/*.py", "~/notes/shop"])
    allows = ["mkdir src", "mkdir -p src/api", "mkdir ~/notes"]
    assert misjudged(world, ["mkdir lib", "mkdir -p src/web", "mkdir ~/src"], allows) == []


def test_a_renamed_file_needs_a_header_only_if_it_comes_from_outside_the_paths(world):
    commit(world, {"src/a.py": "one", "src/old/b.py": "two", "c.py": "three"})
    world.rule("literal", require=["SPDX"], paths=["src/**"])
    world.rule("pattern", require_pattern=["^# SPDX"], paths=["src/**"])
    renames = ["git mv src/a.py src/z.py", "mv src/old src/new", "mv src/a.py src/old/"]
    assert misjudged(world, ["mv c.py src/", "cp src/a.py src/z.py"], renames) == []
    git(world.project, "mv", "src/a.py", "src/z.py")
    git(world.project, "mv", "src/old", "src/new")
    assert misjudged(world, [], ["git commit -m x"]) == []
    assert not found_by_check(world)
