"""The type of a JSON object. Modules on the hook's path import it under `TYPE_CHECKING` only."""

from typing import Any

Json = dict[str, Any]
