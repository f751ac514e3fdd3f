"""A shorter way to byheart's own compiled modules.

The hook imports some forty small modules, and searching for each costs more than running it. This
goes straight to the `.pyc` that Python would use, and steps aside unless that is up to date.
"""

from __future__ import annotations

import marshal
import os
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_ENDING = f".{sys.implementation.cache_tag}.pyc"
_HEADER = 16


class Shortcut:
    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("byheart."):
            return None
        base = _ROOT + name.replace(".", os.sep)
        folder, _, stem = base.rpartition(os.sep)
        for where, module in ((folder, stem), (base, "__init__")):
            source = f"{where}{os.sep}{module}.py"
            try:
                status = os.stat(source)
                with open(f"{where}/__pycache__/{module}{_ENDING}", "rb", buffering=0) as file:
                    data = file.read()
            except OSError:
                continue
            stamp = (int(status.st_mtime) & 0xFFFFFFFF) << 32 | status.st_size << 64
            if data[:_HEADER] != MAGIC_NUMBER + stamp.to_bytes(12, "little"):
                return None
            spec = ModuleSpec(name, cls, origin=source, loader_state=data)  # type: ignore[arg-type]
            spec.submodule_search_locations = [base] if where is base else None
            return spec
        return None

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        spec = module.__spec__
        assert spec and spec.origin
        module.__file__ = spec.origin
        # From here on it is an ordinary module, whose source and data files can be found.
        module.__loader__ = spec.loader = SourceFileLoader(spec.name, spec.origin)
        exec(marshal.loads(spec.loader_state[_HEADER:]), module.__dict__)
