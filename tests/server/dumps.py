"""`python -m tests.server.dumps` keeps a database of this schema, for later releases to open."""

import hashlib
import re
import subprocess
from pathlib import Path

from byheart.stores.postgres.migrating import migrations
from tests.server.calls import sample_brain
from tests.server.hosting import cluster, shared
from tests.server.postgres import programs

FOLDER = Path(__file__).with_name("fixtures")
TOKEN = f"byh_1_{'0' * 8}_{'0' * 48}"
"""An admin's, of the one tenant, whose texts all hold the word `apple`."""


def dump():
    sample_brain("apple")
    url, digest = shared().database_url, hashlib.sha256(TOKEN.encode()).hexdigest()
    known = "UPDATE byheart.tokens SET id = %s, hash = %s WHERE role = 'admin'"
    cluster().sql(known, ["0" * 8, digest], url)
    options = ["--no-owner", "--no-privileges", "--rows-per-insert=1000"]
    text = subprocess.check_output([programs() / "pg_dump", *options, url], text=True)
    # Comments, psql's own commands, and a setting that older servers lack.
    text = re.sub(r"(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n", "", text)
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"schema-{len(migrations())}.sql").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    dump()
