"""Plan the changes that bring a client's files in line with the rules, and make them."""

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
from byheart.jobs.transfer.finding import instruction_files
from byheart.machine.files import disk_failure, replace_file
from byheart.model import frontmatter
from byheart.model.encoding import Saved, decode
from byheart.model.item import Item
from byheart.model.layout import id_from, is_valid_id
from byheart.model.refusal import Refusal

_CLAUDE_PAGES = ("CLAUDE.md", ".claude/CLAUDE.md")
_CLAUDE_ASIDE = ".claude/rules/byheart.md"
_CODEX_BYTES = 32 * 1024


@dataclass
class Plan:
    """What an export would do to a project."""

    root: Path
    files: dict[Path, bytes | None] = field(default_factory=dict)
    """The bytes that each file should have, or None where it should go."""
    exported: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    """Rules that the owner's own text in this client's files still says."""
    notes: list[str] = field(default_factory=list)

    def changes(self) -> dict[Path, bytes | None]:
        return {path: data for path, data in self.files.items() if data != _bytes(path)}

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def plan(format: Format, rules: Sequence[Item], root: Path) -> Plan:
    result = Plan(root)
    page = _page(format, root)
    # A file that two clients share, through a link, must come out the same for both.
    shared = page is not None and _is_shared(page, format, root)
    own = _own_text(format, None if shared else rules, page, root)
    wanted: list[Item] = []
    for rule in rules:
        texts = own.get(rule.origin or "", own[""]) if rule.source == "imported" else []
        said = any(text.says(rule.shown) for text in texts)
        (result.already_there if said else result.exported).append(rule.id)
        wanted += [] if said else [rule]

    folder = format.rule_files
    if folder and (root / folder.folder).is_file():  # As with a single .clinerules file.
        page, folder = root / folder.folder, None
    apart = [r for r in wanted if folder and not shared and (r.paths or not page)]
    if page:
        _plan_page(result, format, page, [rule for rule in wanted if rule not in apart])
    if folder:
        _plan_folder(result, folder, apart, page)
    for path in result.changes():
        if not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
            raise Refusal(
                "outside_project",
                f"{result.name(path)} is a link that leads outside the project.",
                "Replace the link with a file, or export to another format.",
            )
    return result


def apply(plan: Plan) -> None:
    for path, data in plan.changes().items():
        if data is not None:
            replace_file(path, data)
            continue
        try:
            path.unlink()
        except OSError as error:
            raise disk_failure(error, path) from error


def _bytes(path: Path) -> bytes | None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Refusal("not_a_file", f"{path} is not a plain file.", "Move it out of the way.")
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise disk_failure(error, path) from error


def _saved(path: Path) -> Saved:
    try:
        return decode(_bytes(path) or b"")
    except Refusal as problem:
        raise Refusal(problem.code, f"{path}: {problem.message}", problem.fix) from None


def _page(format: Format, root: Path) -> Path | None:
    if format.page is None:
        return None
    if format.name != "claude":
        return root / format.page
    existing = [root / name for name in (_CLAUDE_ASIDE, *_CLAUDE_PAGES)]
    if not block.has_block(_saved(existing[0]).text):
        del existing[0]
    if found := next((path for path in existing if os.path.lexists(path)), None):
        return found
    # A new CLAUDE.md would switch off every AGENTS.md, and can only pull in the root's.
    nested = (p for p in instruction_files(root) if p.name == "AGENTS.md" and p.parent != root)
    others = any(nested) or any((above / "AGENTS.md").is_file() for above in root.parents)
    return root / (_CLAUDE_ASIDE if others else format.page)


def _is_shared(page: Path, format: Format, root: Path) -> bool:
    others = (root / f.page for f in table.FORMATS.values() if f.page and f is not format)
    return any(os.path.realpath(other) == os.path.realpath(page) for other in others)


def _own_text(
    format: Format, rules: Sequence[Item] | None, page: Path | None, root: Path
) -> dict[str, list[Page]]:
    """By a rule's origin, the owner's text that this client loads. Under "" is that for any."""
    text = block.outside(_saved(page).text) if page else ""
    pages = {"": [Page(text)]}
    pulled = ["AGENTS.md"] if "@AGENTS.md" in text or _starts_claude(format, page, root) else []
    for origin in {rule.origin for rule in rules or () if rule.origin}:
        loaded = origin in pulled or format.folder_of(origin) is not None
        everyones = not os.path.isabs(origin) and not origin.lower().endswith(".local.md")
        if loaded and everyones and os.path.isfile(root / origin):
            pages[origin] = [*pages[""], Page(block.outside(_saved(root / origin).text))]
    return pages


def _starts_claude(format: Format, page: Path | None, root: Path) -> bool:
    """Whether the export makes the first CLAUDE.md beside an AGENTS.md."""
    new = format.name == "claude" and page == root / "CLAUDE.md" and not os.path.lexists(page)
    return new and (root / "AGENTS.md").is_file()


def _plan_page(result: Plan, format: Format, page: Path, rules: Sequence[Item]) -> None:
    saved = _saved(page)
    raw = saved.raw
    if rules and _starts_claude(format, page, result.root):
        raw = "@AGENTS.md\n"
        result.notes.append("CLAUDE.md pulls in AGENTS.md, which it would otherwise switch off.")
    raw = block.place(raw, block.render(rules) if rules else None, saved.newline, result.name(page))
    if raw == saved.raw:
        return
    kept = raw.strip() or page.is_symlink() or _is_shared(page, format, result.root)
    result.files[page] = saved.encode(raw) if kept else None
    if format.name == "agents" and len(raw.encode()) > _CODEX_BYTES:
        result.notes.append(f"{result.name(page)} is over 32 KiB, and Codex reads no further.")
    if format.name == "agents" and (result.root / "AGENTS.override.md").is_file():
        result.notes.append("Codex reads AGENTS.override.md in place of AGENTS.md.")


def _plan_folder(result: Plan, files: RuleFiles, rules: Sequence[Item], page: Path | None) -> None:
    folder = result.root / files.folder
    present = sorted(folder.iterdir()) if folder.is_dir() else []
    taken = {path.name.lower() for path in present}
    ours = {path: name for path in present if path != page and (name := _rule_in(path, files))}
    homes = {name: path for path, name in reversed(ours.items())}
    for rule in rules:
        path = homes.pop(rule.id, None)
        if path is None:
            path = folder / next(n for n in _names(rule, files) if n.lower() not in taken)
            taken.add(path.name.lower())
        result.files[path] = _rule_file(path, rule, files)
    for path in ours.keys() - result.files.keys():
        saved = _saved(path)
        rest = block.place(saved.raw, None, saved.newline, result.name(path))
        result.files[path] = saved.encode(rest) if split_header(rest)[1].strip() else None


def _rule_in(path: Path, files: RuleFiles) -> str | None:
    """The id of the rule that byheart wrote to this file, if it did."""
    if not path.name.endswith(files.suffix) or path.is_symlink() or not path.is_file():
        return None
    try:
        entries = block.entries(_saved(path).text)
    except Refusal:
        return None
    return entries[0].id if len(entries) == 1 else None


def _names(rule: Item, files: RuleFiles) -> Iterator[str]:
    stem = rule.id if is_valid_id(rule.id) else id_from(rule.id)
    if stem != "byheart":
        yield stem + files.suffix
    for number in count(1):
        yield f"{stem}-byheart{f'-{number}' if number > 1 else ''}{files.suffix}"


def _rule_file(path: Path, rule: Item, files: RuleFiles) -> bytes:
    """The header and the block are ours. Anything that the owner added around the block stays."""
    saved = _saved(path)
    lines = files.header([" ".join(glob.split()) for glob in globs.explicit(rule.paths)])
    header = saved.newline.join(["---", *lines, "---", ""]) if lines else ""
    body = saved.raw[frontmatter.parse(saved.raw).body_start :]
    new = block.render([rule], on_page=False)
    return saved.encode(header + block.place(body, new, saved.newline, path.name))
