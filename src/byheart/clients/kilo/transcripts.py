"""Kilo's transcripts: OpenCode's database, with more tables. Its export is OpenCode's."""

from __future__ import annotations

from byheart.clients.kilo import VARIANT
from byheart.clients.opencode.transcripts import database_format

FORMATS = (database_format(VARIANT, table=b"kilo_board"),)
