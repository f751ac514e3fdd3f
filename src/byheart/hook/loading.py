"""A shorter way to byheart's own compiled modules.

The hook imports some forty small modules, and the import system's searching and locking cost more
than running them. This goes straight to the `.pyc` that Python would use, and steps aside unless
that is up to date. It takes no lock, so it is for the hook's own process, which has one thread.
"""

from __future__ import annotations

import builtins
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from types import ModuleType

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_ENDING = f".{sys.implementation.cache_tag}.pyc"
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_HEADER = 16
_LARGEST = 100_000
_ordinary_import = builtins.__import__


def take_shortcut() -> None:
    builtins.__import__ = _import


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    """Load what can be loaded quickly. The ordinary import finds it there, or does the work."""
    if name.startswith("byheart.") and not level:
        names = getattr(sys.modules.get(name) or _load(name), "__dict__", ())
        for each in (fromlist or ()) if "__path__" in names else ():
            if each not in names and f"{name}.{each}" not in sys.modules:
                _load(f"{name}.{each}")
    return _ordinary_import(name, globals, locals, fromlist, level)


def _load(name: str) -> ModuleType | None:
    above, _, stem = name.rpartition(".")
    parent = sys.modules.get(above) or _load(above)
    if parent is None or name in sys.modules:
        return sys.modules.get(name)
    folder = _ROOT + above.replace(".", os.sep)
    for where, file in ((folder, stem), (f"{folder}{os.sep}{stem}", "__init__")):
        source = f"{where}{os.sep}{file}.py"
        if code := _compiled(source, f"{where}/__pycache__/{file}{_ENDING}"):
            break
    else:
        return None
    module = sys.modules[name] = type(sys)(name)
    module.__file__, module.__loader__ = source, SourceFileLoader(name, source)
    module.__spec__ = ModuleSpec(name, module.__loader__, origin=source)
    module.__package__ = above if where is folder else name
    if where is not folder:
        module.__path__ = module.__spec__.submodule_search_locations = [where]
    try:
        exec(marshal.loads(code), module.__dict__)
    except BaseException:
        del sys.modules[name]
        raise
    setattr(parent, stem, module)
    return module


def _compiled(source: str, cached: str) -> bytes:
    """The marshalled code, or nothing unless it is whole and up to date."""
    try:
        status = os.stat(source)
        descriptor = os.open(cached, _FLAGS)
        data = os.read(descriptor, _LARGEST)
        os.close(descriptor)
    except OSError:
        return b""
    stamp = (int(status.st_mtime) & 0xFFFFFFFF) << 32 | status.st_size << 64
    is_current = data[:_HEADER] == MAGIC_NUMBER + stamp.to_bytes(12, "little")
    return data[_HEADER:] if is_current and len(data) < _LARGEST else b""
