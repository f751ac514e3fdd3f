"""Kilo's results are read and replaced as OpenCode's are."""

from byheart.clients.opencode.output import read, replace

__all__ = ["read", "replace"]
