import pytest

from byheart.formats import table
from byheart.formats.draft import Source

ALWAYS, LIBRARY = (), None
CURSOR, COPILOT = ".cursor/rules/a.mdc", ".github/instructions/a.instructions.md"
CLAUDE, WINDSURF = ".claude/rules/a.md", ".windsurf/rules/a.md"
CLINE, KIRO = ".clinerules/a.md", ".kiro/steering/a.md"


def read(path, header="", body="Use tabs here."):
    return table.read(Source(path, f"---\n{header}\n---\n{body}" if header else body))


@pytest.mark.parametrize(
    ("path", "header", "paths"),
    [
        ("CLAUDE.md", "", ALWAYS),
        (".claude/CLAUDE.md", "", ALWAYS),
        (".gemini/GEMINI.md", "", ALWAYS),
        ("web/ui/AGENTS.md", "", ("web/ui/**",)),
        ("app/[id]/claude.md", "", ("app/[[]id]/**",)),
        ("/elsewhere/AGENTS.md", "", ALWAYS),
        (CLAUDE, "", ALWAYS),
        (CLAUDE, "paths:\n  - src/**\n  - *.md", ("src/**", "/*.md")),
        (CLAUDE, "globs: *.py", ("*.py",)),
        (CURSOR, "", LIBRARY),
        (CURSOR, "description: Tabs\nglobs:\nalwaysApply: false", LIBRARY),
        (CURSOR, 'globs: *.py\nalwaysApply: "True"', ALWAYS),
        (CURSOR, "globs: **/*.{ts,tsx}, docs/**", ("**/*.{ts,tsx}", "docs/**")),
        (CURSOR, 'GLOBS: "*.py,*.pyi"', ("*.py", "*.pyi")),
        (CURSOR, 'globs: ["**/*"]', ALWAYS),
        (CURSOR, "globs: **.go", ("**/*.go",)),
        (CURSOR, "globs:\n---\n---\nglobs: *.py", ("*.py",)),
        (f"docs/{CURSOR}", "globs: *.md, api/**", ("docs/**/*.md", "docs/api/**")),
        (f"docs/{CURSOR}", "alwaysApply: true", ("docs/**",)),
        ("shared/a.mdc", "globs: *.py", ("*.py",)),
        (".cursorrules", "", ALWAYS),
        (".github/copilot-instructions.md", "", ALWAYS),
        (COPILOT, "", LIBRARY),
        (COPILOT, "description: Tabs", LIBRARY),
        (COPILOT, "applyTo: '**'", ALWAYS),
        (COPILOT, "applyTo: '**/*.cs, **/*.fs'", ("**/*.cs", "**/*.fs")),
        (WINDSURF, "trigger: Always_On\nglobs: *.js", ALWAYS),
        (WINDSURF, "trigger: glob\nglobs: *.js, src/*.js", ("*.js", "src/*.js")),
        (WINDSURF, "trigger: model_decision\nglobs: *.js", LIBRARY),
        (".devin/rules/a.md", "trigger: manual", LIBRARY),
        ("copied/a.md", "trigger: manual", LIBRARY),
        (".clinerules", "", ALWAYS),
        (CLINE, "paths: [src/**]", ("src/**",)),
        (CLINE, "paths: []", LIBRARY),
        (KIRO, "", ALWAYS),
        (KIRO, "inclusion: fileMatch\nfileMatchPattern: ['*.ts', '*.tsx']", ("*.ts", "*.tsx")),
        (KIRO, "inclusion: auto\ndescription: Tabs", LIBRARY),
        (KIRO, "inclusion: manual", LIBRARY),
        ("skills/tabs/SKILL.md", "name: tabs\ndescription: Indenting", LIBRARY),
    ],
)
def test_a_file_holds_where_its_author_meant_it_to(path, header, paths):
    [draft] = read(path, header).drafts
    assert "Use tabs here." in draft.text
    assert draft.fields["kind"] == ("chunk" if paths is LIBRARY else "rule")
    assert draft.fields.get("paths", ()) == (paths or ())


def test_what_the_header_says_besides_is_kept_as_detail():
    header = "description: Issue #4: tabs\nglobs: *.py\nalwaysApply: true\nauthor: Sam\n# Old"
    [draft] = read(CURSOR, header).drafts
    shown, _, detail = draft.text.partition("\n\n")
    assert shown == "Use tabs here."
    assert all(part in detail for part in ("Issue #4: tabs", "*.py", "Sam", "Old"))


def test_a_negated_glob_is_an_exception():
    [draft] = read(CURSOR, "globs: src/**, !src/gen/**").drafts
    assert (draft.fields["paths"], draft.fields["except_paths"]) == (("src/**",), ("src/gen/**",))


def test_local_and_home_files_are_personal():
    assert read("CLAUDE.local.md").scope == {"tags": ("personal",)}
    assert read("~/.claude/CLAUDE.md").scope == {"tags": ("personal",), "project": "global"}


def test_imports_are_found_in_prose_and_not_in_code():
    body = "@a.md\nSee @docs/b.md. Not `@c.md` or x@d.md\n```\n@e.md\n```"
    assert read("CLAUDE.md", body=body).includes == ("a.md", "docs/b.md")
    assert read(KIRO, body="See #[[file:api.yaml]]").includes == ("api.yaml",)


@pytest.mark.parametrize("header", ["---\n{}\n", "{}---\n", "\n{}"])
def test_a_header_that_lost_its_dashes_still_gives_the_scope(header):
    text = header.format("description: Style\nglobs: *.py\nalwaysApply: false\n") + "- Use tabs"
    [draft] = table.read(Source("a.mdc", text)).drafts
    assert (draft.fields["kind"], draft.fields["paths"]) == ("rule", ("*.py",))
