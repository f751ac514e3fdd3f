"""Work out what an export changes in a client's files, and make those changes.

A format's page is the one file that holds many rules, such as AGENTS.md.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from byheart.clients.loaded_text import Page
from byheart.formats import block, globs, table
from byheart.formats.format import Format, RuleFiles
from byheart.formats.header import split_header
from byheart.jobs.transfer.discovery import instruction_files
from byheart.machine.files import disk_failure, read_within, replace_file
from byheart.model import frontmatter
from byheart.model.encoding import Saved, decode
from byheart.model.item import Item
from byheart.model.layout import id_from, is_valid_id
from byheart.model.refusal import Refusal, about

_CLAUDE_PAGES = ("CLAUDE.md", ".claude/CLAUDE.md")
_CLAUDE_RULES_PAGE = ".claude/rules/byheart.md"
_CODEX_BYTES = 32 * 1024


@dataclass
class Plan:
    """What an export would do to a project."""

    root: Path
    files: dict[Path, bytes | None] = field(default_factory=dict)
    """The bytes that each file should have, or None for a file to delete."""
    exported: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    """Rules that the owner's own text in this client's files still says."""
    notes: list[str] = field(default_factory=list)

    def changes(self) -> dict[Path, bytes | None]:
        """Return the planned files that differ from what is on disk."""
        return {path: data for path, data in self.files.items() if data != _read_bytes(path)}

    def name(self, path: Path) -> str:
        """Return a file's path from the project's root."""
        return path.relative_to(self.root).as_posix()


def plan(format: Format, rules: Sequence[Item], root: Path) -> Plan:
    """Plan the export of these rules to a project's files. Nothing is written."""
    result = Plan(root)
    page = _choose_page(format, root)
    # A file that two clients share, through a link, must come out the same for both.
    is_shared = page is not None and _is_shared(page, format, root)
    owner_texts = _owner_texts(format, None if is_shared else rules, page, root)
    to_export: list[Item] = []
    for rule in rules:
        texts = owner_texts.get(rule.origin or "", owner_texts[""])
        if rule.source == "imported" and any(text.says(rule.shown) for text in texts):
            result.already_there.append(rule.id)
        else:
            result.exported.append(rule.id)
            to_export.append(rule)

    rule_files = format.rule_files
    if rule_files and (root / rule_files.folder).is_file():  # As with a single .clinerules file.
        page = root / rule_files.folder
        rule_files = None
    in_own_files = []
    if rule_files and not is_shared:
        in_own_files = [rule for rule in to_export if rule.paths or not page]
    if page:
        _plan_page(result, format, page, [rule for rule in to_export if rule not in in_own_files])
    if rule_files:
        _plan_folder(result, rule_files, in_own_files, page)
    for path in result.changes():
        if not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
            raise Refusal(
                "outside_project",
                f"{result.name(path)} is a link that leads outside the project.",
                "Replace the link with a file, or export to another format.",
            )
    return result


def apply(plan: Plan) -> None:
    """Write and delete the files that a plan changes."""
    for path, data in plan.changes().items():
        if data is not None:
            replace_file(path, data)
            continue
        try:
            path.unlink()
        except OSError as error:
            raise disk_failure(error, path) from error


def _read_bytes(path: Path) -> bytes | None:
    """Return a file's bytes, or None if it does not exist."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise Refusal("not_a_file", f"{path} is not a plain file.", "Move it out of the way.")
    try:
        return read_within(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise disk_failure(error, path) from error


def _read_text(path: Path) -> Saved:
    """Return a file's text and how it was encoded. A missing file is empty."""
    try:
        return decode(_read_bytes(path) or b"")
    except Refusal as problem:
        raise about(path, problem) from None


def _choose_page(format: Format, root: Path) -> Path | None:
    """Return the file that gets the block of rules, or None if the format has no page."""
    if format.page is None:
        return None
    if format.name != "claude":
        return root / format.page
    candidates = [root / name for name in (_CLAUDE_RULES_PAGE, *_CLAUDE_PAGES)]
    if not block.has_block(_read_text(candidates[0]).text):
        del candidates[0]
    if existing := next((path for path in candidates if os.path.lexists(path)), None):
        return existing
    # A new CLAUDE.md would switch off every AGENTS.md, and can only pull in the root's.
    nested = (
        path for path in instruction_files(root) if path.name == "AGENTS.md" and path.parent != root
    )
    has_other_agents_files = any(nested) or any(
        (above / "AGENTS.md").is_file() for above in root.parents
    )
    return root / (_CLAUDE_RULES_PAGE if has_other_agents_files else format.page)


def _is_shared(page: Path, format: Format, root: Path) -> bool:
    """Return whether another format's page is the same file, through a link."""
    others = (
        root / other.page for other in table.FORMATS.values() if other.page and other is not format
    )
    return any(os.path.realpath(other) == os.path.realpath(page) for other in others)


def _owner_texts(
    format: Format, rules: Sequence[Item] | None, page: Path | None, root: Path
) -> dict[str, list[Page]]:
    """Return, for each rule origin, the owner's own text that this client loads.

    The key "" holds the text of the page, which counts for a rule of any origin.
    """
    text = block.outside(_read_text(page).text) if page else ""
    pages = {"": [Page(text)]}
    includes_agents_md = "@AGENTS.md" in text or _creates_claude_md(format, page, root)
    for origin in {rule.origin for rule in rules or () if rule.origin}:
        is_included = includes_agents_md and origin == "AGENTS.md"
        is_loaded = is_included or format.folder_of(origin) is not None
        is_personal = os.path.isabs(origin) or origin.lower().endswith(".local.md")
        if is_loaded and not is_personal and os.path.isfile(root / origin):
            pages[origin] = [*pages[""], Page(block.outside(_read_text(root / origin).text))]
    return pages


def _creates_claude_md(format: Format, page: Path | None, root: Path) -> bool:
    """Return whether the export makes the first CLAUDE.md beside an AGENTS.md."""
    new = format.name == "claude" and page == root / "CLAUDE.md" and not os.path.lexists(page)
    return new and (root / "AGENTS.md").is_file()


def _plan_page(result: Plan, format: Format, page: Path, rules: Sequence[Item]) -> None:
    """Plan the page's block. A page with nothing else in it is deleted along with its block."""
    saved = _read_text(page)
    raw = saved.raw
    if rules and _creates_claude_md(format, page, result.root):
        raw = "@AGENTS.md\n"
        result.notes.append("CLAUDE.md pulls in AGENTS.md, which it would otherwise switch off.")
    raw = block.place(raw, block.render(rules) if rules else None, saved.newline, result.name(page))
    if raw == saved.raw:
        return
    keep_file = raw.strip() or page.is_symlink() or _is_shared(page, format, result.root)
    result.files[page] = saved.encode(raw) if keep_file else None
    if format.name == "agents" and len(raw.encode()) > _CODEX_BYTES:
        result.notes.append(f"{result.name(page)} is over 32 KiB, and Codex reads no further.")
    if format.name == "agents" and (result.root / "AGENTS.override.md").is_file():
        result.notes.append("Codex reads AGENTS.override.md in place of AGENTS.md.")


def _plan_folder(result: Plan, files: RuleFiles, rules: Sequence[Item], page: Path | None) -> None:
    """Plan one file for each rule, and the removal of rules that are no longer exported."""
    folder = result.root / files.folder
    present = sorted(folder.iterdir()) if folder.is_dir() else []
    taken = {path.name.lower() for path in present}
    exported_ids = {}
    for path in present:
        if path != page and (rule_id := _exported_rule_id(path, files)):
            exported_ids[path] = rule_id
    paths_by_id = {rule_id: path for path, rule_id in reversed(exported_ids.items())}
    for rule in rules:
        if rule.id in paths_by_id:
            path = paths_by_id.pop(rule.id)
        else:
            free_names = (name for name in _file_names(rule, files) if name.lower() not in taken)
            path = folder / next(free_names)
            taken.add(path.name.lower())
        result.files[path] = _rule_file(path, rule, files)
    for path in exported_ids.keys() - result.files.keys():
        saved = _read_text(path)
        rest = block.place(saved.raw, None, saved.newline, result.name(path))
        _, owner_text = split_header(rest)
        result.files[path] = saved.encode(rest) if owner_text.strip() else None


def _exported_rule_id(path: Path, files: RuleFiles) -> str | None:
    """Return the id of the rule that byheart wrote to this file, or None if it wrote none."""
    if not path.name.endswith(files.suffix) or path.is_symlink() or not path.is_file():
        return None
    try:
        entries = block.entries(_read_text(path).text)
    except Refusal:
        return None
    return entries[0].id if len(entries) == 1 else None


def _file_names(rule: Item, files: RuleFiles) -> Iterator[str]:
    """Yield names for a rule's file without end, best first."""
    stem = rule.id if is_valid_id(rule.id) else id_from(rule.id)
    if stem != "byheart":
        yield stem + files.suffix
    yield f"{stem}-byheart{files.suffix}"
    for number in count(2):
        yield f"{stem}-byheart-{number}{files.suffix}"


def _rule_file(path: Path, rule: Item, files: RuleFiles) -> bytes:
    """Return a rule's file with a new header and block. What the owner added to it stays."""
    saved = _read_text(path)
    lines = files.header([" ".join(glob.split()) for glob in globs.explicit(rule.paths)])
    header = saved.newline.join(["---", *lines, "---", ""]) if lines else ""
    body = saved.raw[frontmatter.parse(saved.raw).body_start :]
    new = block.render([rule], on_page=False)
    return saved.encode(header + block.place(body, new, saved.newline, path.name))
