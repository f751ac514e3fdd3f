"""The instruction files that Kilo reads when a conversation starts."""

from __future__ import annotations

import os

from byheart.clients.fields import home
from byheart.clients.kilo import VARIANT
from byheart.clients.loaded_files import read_text
from byheart.clients.opencode.loaded import pages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.clients.fields import Environ


def instruction_texts(root: str, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield the pages that OpenCode would read, and the files directly in a `rules` folder."""
    if environ.get("KILO_DISABLE_PROJECT_CONFIG") or environ.get("KILO_CONFIG_DIR"):
        return
    yield from pages(VARIANT, root, cwd, environ)
    # From a subfolder it is in doubt which folder's rules it takes.
    for base in [home(environ), root] if cwd == root else [home(environ)]:
        for config in (".kilo", ".kilocode"):
            rules = os.path.join(base, config, "rules")
            _, _, names = next(os.walk(rules), ("", [], []))
            yield from (read_text(rules, name) for name in names if name.endswith(".md"))
