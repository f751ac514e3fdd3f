"""What rules, recall and remember cost on a server, as the tenants around a small one grow.

    python benchmarks/server.py [--sizes 10000 100000] [--tenants 100] [--models FOLDER]

Each size gets its own PostgreSQL, with fsync on, and its own `byheart serve`. The first tenant has
100 items at every size. The others share the rest: one is imported, and its rows are copied.
The sizes are called turn about, so that a busy machine slows them alike. Notes are made up as in
scale.py and their vectors are random; queries and new notes go through the real model. CPU time is
read from /proc, so it needs Linux.
"""

import argparse
import http.client
import itertools
import json
import math
import os
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
from recall import add_models_option
from scale import sentences

from byheart.model.brains import TEAM
from byheart.search.embedding import DEFAULT_MODEL, fetch_model
from byheart.stores.postgres.index import Index

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.server.hosting import Server
from tests.server.postgres import Cluster

SMALL = 100
RULES = 20
CLIENTS = 8
VERBS = ("rules", "recall", "remember")
BATCH = 2000
COLUMNS = """
    SELECT table_name, string_agg(column_name, ', ') FROM information_schema.columns
    WHERE table_schema = 'byheart' AND column_name != 'tenant'
        AND table_name NOT IN ('migrations', 'tenants', 'tokens', 'accesses')
    GROUP BY table_name
"""

_seeds = itertools.count()


def items(name, count):
    for at, text in enumerate(sentences(f"{name} rules", RULES, 12)):
        fields = {"kind": "rule", "standing": True, "falsifier": "The team says otherwise."}
        checked = {"forbid_command": [f"tool{at} run"]} if at % 2 else {}
        yield {"id": f"r{at}", "text": text, "fields": fields | checked}
    for at, text in enumerate(sentences(name, count - RULES, 35)):
        fields = {"origin": f"source-{at // 20}", "category": "fact"}
        yield {"id": f"n{at}", "text": text, "fields": fields}


def request(verb):
    if verb == "rules":
        return "GET", "/v1/rules?project=shop", None
    seed = f"call {next(_seeds)}"
    if verb == "recall":
        return "POST", "/v1/recall", {"query": sentences(seed, 1, 7)[0], "project": "shop"}
    note = {"text": sentences(seed, 1, 35)[0], "scope": "shop", "category": "fact"}
    return "POST", "/v1/remember", note | {"reason": "A benchmark."}


def cpu_seconds(pid):
    """Of a process and its children, ended or not."""

    def ticks(pid):
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split(")")[-1].split()[11:15]))

    while True:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        with suppress(FileNotFoundError, ProcessLookupError):  # One ended, and is now the parent's.
            return sum(map(ticks, [pid, *children])) / os.sysconf("SC_CLK_TCK")


class Site:
    """A database of one size, and the server on it."""

    def __init__(self, stack, size, tenants, model, models):
        share = math.ceil((size - SMALL) / (tenants - 1))
        self.size = SMALL + share * (tenants - 1)
        self.cluster = stack.enter_context(closing(Cluster(durable=True)))
        self._url = url = self.cluster.new_database()
        with closing(Server(url, "--rate-limit=0")) as loader:
            small, first = (self._load(loader, count, model) for count in (SMALL, share))
            others = [first, *(self._copy(first, loader.tenant()) for _ in range(tenants - 2))]
        self.small, *self.others = (tenant.writer.token for tenant in (small, *others))
        self.cluster.sql("VACUUM ANALYZE", url=url)
        [(self.bytes,)] = self.cluster.sql("SELECT pg_database_size(current_database())", url=url)
        served = Server(url, "--rate-limit=0", model=True, env={"HF_HUB_CACHE": str(models)})
        self.server = stack.enter_context(closing(served))

    def _load(self, server, count, model):
        tenant, made = server.tenant(), 0
        every = items(tenant.name, count)
        while batch := list(itertools.islice(every, BATCH)):
            answer = tenant.writer.write("import", items=batch, project="shop", here="shop").ok
            made += len(answer["items"])
        assert made == count, answer["skipped"]
        with server.database.transaction(tenant.number) as rows:
            Index(rows, TEAM).embed(model)
        return tenant

    def _copy(self, source, target):
        tables = self.cluster.sql(COLUMNS, url=self._url)
        copies = (
            f"INSERT INTO byheart.{table} (tenant, {columns}) SELECT {target.number}, {columns}"
            f" FROM byheart.{table} WHERE tenant = {source.number};"
            for table, columns in tables
        )
        head = "seq, changed, rules_mark, index_version, passages, length"
        self.cluster.sql(
            f"{''.join(copies)} UPDATE byheart.tenants SET ({head}) = (SELECT {head}"
            f" FROM byheart.tenants WHERE tenant = {source.number}) WHERE tenant = {target.number}",
            url=self._url,
        )
        return target

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.server.url).netloc, timeout=120)

    def call(self, verb, token, connection=None):
        """The milliseconds that it takes."""
        method, path, body = request(verb)
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": os.urandom(16).hex()}
        if connection is None:
            with closing(self.connect()) as own:
                own.connect()
                return self.call(verb, token, own)
        start = time.perf_counter()
        connection.request(method, path, body and json.dumps(body).encode(), headers)
        response = connection.getresponse()
        data = response.read()
        taken = time.perf_counter() - start
        answer = json.loads(data)
        assert response.status == 200, answer
        assert verb != "recall" or answer["mode"] == "hybrid", answer
        assert verb != "rules" or answer["eligible"] == RULES, answer
        return taken * 1000

    def settle(self):
        """Wait for the embedding that writes left behind, which is part of their cost."""
        while self.cluster.sql("SELECT 1 FROM byheart.pending LIMIT 1", url=self._url):
            time.sleep(0.5)

    def under_load(self, verb, calls):
        """Calls a second, each call's milliseconds, and the CPU milliseconds that one costs."""

        def client(seed):
            tokens = random.Random(seed).choices(self.others, k=calls // CLIENTS)
            with closing(self.connect()) as connection:
                return [self.call(verb, token, connection) for token in tokens]

        self.settle()
        processes = (self.server.process.pid, self.cluster.process.pid)
        before, start = list(map(cpu_seconds, processes)), time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            times = [each for some in pool.map(client, range(CLIENTS)) for each in some]
        rate = len(times) / (time.perf_counter() - start)
        self.settle()
        spent = (cpu_seconds(pid) - was for pid, was in zip(processes, before, strict=True))
        return rate, times, [1000 * seconds / len(times) for seconds in spent]


def percentiles(times):
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    return f"p50 {cuts[49]:6.1f} ms  p99 {cuts[98]:6.1f} ms"


def measure(sites, calls):
    for site in sites:
        print(f"{site.size:,} items take {site.bytes / site.size:,.0f} bytes each")
        for token, verb in itertools.product([site.small, *site.others], ("rules", "recall")):
            site.call(verb, token)
    for verb in VERBS:
        for name in ("small", "other"):
            rows = [
                [
                    site.call(verb, site.small if name == "small" else random.choice(site.others))
                    for site in sites
                ]
                for _ in range(calls // 4)
            ]
            columns = list(zip(*rows, strict=True))
            for site, times in zip(sites, columns, strict=True):
                growth = statistics.median(times) / statistics.median(columns[0])
                line = f"{verb:9}{site.size:>8,}  one client, {name} tenant  {percentiles(times)}"
                print(f"{line}  p50 is {growth:.2f} of the first size's")
        for site in sites:
            rate, times, (server, database) = site.under_load(verb, calls)
            print(
                f"{verb:9}{site.size:>8,}  {CLIENTS} clients, {rate:5.0f} a second  "
                f"{percentiles(times)}  CPU: server {server:.1f} ms, PostgreSQL {database:.1f} ms"
            )
    for site in sites:
        status = Path(f"/proc/{site.server.process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1000
        print(f"{site.size:,} items: the server's peak memory is {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--tenants", type=int, default=100)
    parser.add_argument("--calls", type=int, default=800, help="of each verb, under load")
    add_models_option(parser)
    args = parser.parse_args()
    if args.tenants < 2 or min(args.sizes) < SMALL + RULES * (args.tenants - 1) or args.calls < 16:
        parser.error(f"it takes 2 tenants, 16 calls, and {RULES} items for each tenant")
    sys.stdout.reconfigure(line_buffering=True)
    real = fetch_model(DEFAULT_MODEL, args.models, progress=True)
    chance = np.random.default_rng(0)
    width = len(real.embed_query("width"))
    stand_in = SimpleNamespace(
        name=real.name, embed_passages=lambda texts: chance.normal(size=(len(texts), width))
    )
    with ExitStack() as stack:
        sites = [Site(stack, size, args.tenants, stand_in, args.models) for size in args.sizes]
        measure(sites, args.calls)


if __name__ == "__main__":
    main()
