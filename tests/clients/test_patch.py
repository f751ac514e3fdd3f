import pytest

from byheart.clients.patch import read_patch, read_shell_patches

ADD = "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch"


def known(writes):
    return [{key: value for key, value in vars(write).items() if value} for write in writes]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_patch_adds_updates_moves_and_deletes_several_files(newline):
    patch = """\
*** Begin Patch
*** Add File: new file.py
+one
+
*** Update File: /abs/app.py
@@ def main():
 keep

-old
+new
@@
+at the end
*** End of File
*** Update File: from.py
*** Move to: ../to.py
@@
-a
+b
*** Delete File: gone.py
*** End Patch
"""
    writes, deletes = read_patch(patch.replace("\n", newline), "/p/q")

    assert known(writes) == [
        {"path": "/p/q/new file.py", "content": "one\n\n"},
        {"path": "/abs/app.py", "edits": [("keep\n\nold", "keep\n\nnew", False)]},
        {"path": "/abs/app.py", "appended": "at the end\n"},
        {"path": "/p/to.py", "source": "/p/q/from.py"},
        {"path": "/p/to.py", "edits": [("a", "b", False)]},
    ]
    assert deletes == ["/p/q/from.py", "/p/q/gone.py"]


def test_a_header_that_is_only_a_line_of_the_file_is_not_obeyed():
    patch = "*** Update File: a.md\n *** Delete File: x\n+*** Delete File: y\n *** End Patch\n+z"
    writes, deletes = read_patch(patch, "/p")
    assert deletes == []
    assert writes[0].edits[0][1].endswith("z")


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        (f"apply_patch <<'EOF'\n{ADD}\nEOF", ["/p/a.py"]),
        (f"apply_patch '{ADD}'", ["/p/a.py"]),
        (f"cd 'my web' && apply_patch<<EOF\n{ADD}\nEOF", ["/p/my web/a.py"]),
        (f"cat <<EOF | apply_patch\n{ADD}\nEOF", ["/p/a.py"]),
        (f"apply_patch '{ADD}'; cd b; apply_patch '{ADD}'", ["/p/a.py", "/p/b/a.py"]),
        (f"cat > notes.md <<EOF\n{ADD}\nEOF", []),
        (f"echo apply_patch '{ADD}'", []),
    ],
)
def test_a_patch_in_a_shell_line_counts_only_when_it_is_applied(line, paths):
    writes, _ = read_shell_patches(line, "/p")
    assert known(writes) == [{"path": path, "content": "x = 1\n"} for path in paths]
