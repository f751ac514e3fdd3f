"""Which rules a client reads from its own files when a conversation starts.

Where that is in doubt a file does not count: a rule shown twice is better than one never shown.
"""

from __future__ import annotations

import os

from byheart.clients.fields import home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

    from byheart.guard.rule import Rule

    Environ = Mapping[str, str]

_MAX_BYTES = 4 * 1024 * 1024
_CODEX_BYTES = 32 * 1024
_HOPS = 4


def already_loaded(
    client: str, root: str | None, cwd: str, rules: Sequence[Rule], environ: Environ
) -> set[str]:
    """The refs of the exported and imported rules that the client's files still say."""
    if not rules or client not in _LOADERS:
        return set()
    text = "\n".join(filter(None, _LOADERS[client](root or cwd, cwd, environ)))
    exported = {line[12:-4] for line in text.split("\n") if line.startswith("  <!-- rule ")}
    candidates = [rule for rule in rules if rule.origin or rule.id in exported]
    if not (text and candidates):
        return set()

    from byheart.clients.loaded_text import Page

    page = Page(text)
    return {rule.ref for rule in candidates if page.says(rule.text)}


def _read(*parts: str) -> str:
    path = os.path.join(*parts)
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _MAX_BYTES:
            return ""
        with open(path, "rb") as file:
            # As the clients read it: to them, text in another encoding is noise.
            text = file.read().decode("utf-8-sig", "replace").replace("\r\n", "\n")
    except (OSError, ValueError):
        return ""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def _down(top: str | None, cwd: str) -> list[str]:
    """The folders from `top`, or from the top of the disk, down to the working one."""
    parent = os.path.dirname(cwd)
    return [cwd] if cwd in (top, parent) else [*_down(top, parent), cwd]


def _with_imports(path: str, root: str, hops: int = _HOPS) -> Iterator[str]:
    yield (text := _read(path))
    if hops and "@" in text:
        import re

        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->", " ", text)
        for spelled in dict.fromkeys(re.findall(r"(?<!\S)@(\S+)", prose)[:50]):
            target = os.path.realpath(os.path.join(os.path.dirname(path), spelled))
            inside = target.startswith(os.path.join(os.path.realpath(root), ""))
            if inside and target != os.path.realpath(path):
                yield from _with_imports(target, root, hops - 1)


def _rule_files(folder: str, suffix: str) -> Iterator[tuple[str, str]]:
    """Each file's frontmatter, without spaces, and its text."""
    for top, _, names in os.walk(folder):
        for text in (_read(top, name) for name in names if name.endswith(suffix)):
            header = text[3:].partition("\n---")[0] if text.startswith("---") else ""
            yield header.replace(" ", ""), text


def _claude_code(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    from byheart.clients.claude_code import config_files, folder

    off = environ.get("CLAUDE_CODE_DISABLE_CLAUDE_MDS") or environ.get("CLAUDE_CODE_SIMPLE")
    if off or any("claudeMdExcludes" in _read(file) for file in config_files(environ, root)):
        return
    folders = _down(None, cwd)
    names = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md")
    pages = [p for f in folders for name in names if os.path.isfile(p := os.path.join(f, name))]
    pages = pages or [os.path.join(f, "AGENTS.md") for f in _down(root, cwd)]
    for page in {*pages, os.path.join(folder(environ), "CLAUDE.md")}:
        yield from _with_imports(page, cwd)  # One from further up waits for the user's approval.
    for base in {folder(environ), *(os.path.join(f, ".claude") for f in folders)}:
        files = _rule_files(os.path.join(base, "rules"), ".md")
        yield from (text for header, text in files if "\npaths:" not in header)


def _codex(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    from byheart.clients.codex import folder

    def page(within: str) -> str:
        return _read(within, "AGENTS.override.md") or _read(within, "AGENTS.md")

    yield page(folder(environ))
    room = _CODEX_BYTES
    for base in (folder(environ), os.path.join(root, ".codex")):
        for line in _read(base, "config.toml").split("\n"):
            key, _, value = line.partition("#")[0].replace("_", "").partition("=")
            if key.strip() == "projectdocmaxbytes" and value.strip().isdecimal():
                room = int(value)
    whole = "\n".join(filter(None, map(page, _down(root, cwd))))
    yield whole.encode()[:room].decode(errors="ignore")


def _gemini(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    from byheart.clients.gemini import folder

    names = ["GEMINI.md"]
    for base in (folder(environ), os.path.join(cwd, ".gemini")):
        if 'ileName"' in (settings := _read(base, "settings.json")):
            import re

            chosen = re.search(r'"(?:contextF|f)ileName"\s*:\s*(\[[^\]]*\]|"[^"]*")', settings)
            names = re.findall('"([^"]+)"', chosen[1]) if chosen else []
    for base in (folder(environ), *_down(root, cwd)):
        for name in names:
            yield from _with_imports(os.path.join(base, name), root)


def _opencode(root: str, cwd: str, environ: Environ) -> Iterable[str]:
    from byheart.clients.opencode import folder

    found = [text for base in _down(root, cwd) if (text := _read(base, "AGENTS.md"))]
    own = _read(folder(environ), "AGENTS.md")
    if not any(name.startswith("OPENCODE_DISABLE_CLAUDE_CODE") for name in environ):
        found = found or [_read(base, "CLAUDE.md") for base in _down(root, cwd)]
        own = own or _read(home(environ), ".claude", "CLAUDE.md")
    return [own, *found]


def _cursor(root: str, cwd: str, environ: Environ) -> Iterable[str]:
    files = _rule_files(os.path.join(root, ".cursor", "rules"), ".mdc")
    always = (text for header, text in files if "\nalwaysApply:true" in header)
    return [_read(root, "AGENTS.md"), _read(root, ".cursorrules"), *always]


def _copilot(root: str, cwd: str, environ: Environ) -> Iterable[str]:
    return [_read(root, ".github", "copilot-instructions.md"), _read(root, "AGENTS.md")]


_LOADERS: dict[str, Callable[[str, str, Environ], Iterable[str]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "cursor": _cursor,
    "copilot": _copilot,
}
