"""The typed keywords of the Python API, written from the declarations on `Item`."""

from pathlib import Path

from byheart.model import item

MODULE = Path(item.__file__).with_name("keywords.py")
OPENING = '''\
"""An item's fields as the keywords of the Python API, for type checkers.

`python -m tests.docs.reference` writes this file from the declarations on `Item`.
"""

from collections.abc import Sequence
from datetime import date
from typing import TypedDict

Names = str | Sequence[str]


class Fields(TypedDict, total=False):
    """An item's fields, as `Item` describes them. A `project` of `global` means everywhere."""

'''
TYPES = {"flag": "bool", "integer": "int", "share": "float", "time": "str | date"}


def source():
    lines = [
        f"    {name}: {'Names' if field.is_list else TYPES.get(field.shape, 'str')}\n"
        for name, field in item.FIELDS.items()
    ]
    return OPENING + "".join(lines)
