"""Two servers on one database, through the death of one and a crash of the other."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPException

from tests.server.hosting import Client, Server
from tests.server.postgres import Cluster

WRITERS = 32
EACH = 5


def test_no_acknowledged_write_is_lost_or_doubled():
    acknowledged, troubles, deadline = {}, Counter(), time.monotonic() + 600
    killed, restarted = threading.Event(), threading.Event()

    def until(condition):
        while not condition():
            assert time.monotonic() < deadline, troubles
            time.sleep(0.05)

    def send(text, turn):
        def is_answered():
            nonlocal turn
            turn += 1
            client = Client(urls[turn % 2], tenant.writer.token)
            try:
                answer = client.note(text, category="fact", headers={"Idempotency-Key": text})
            except (OSError, HTTPException):
                troubles["server"] += 1
                return False
            if answer.status == 503:
                troubles["database"] += 1
                return False
            assert acknowledged.setdefault(text, answer.ok) == answer.ok
            return True

        until(is_answered)

    def writer(number):
        """It waits where it must, so that each fault meets writes however slow the machine is."""
        for step in range(EACH):
            if gate := {2: killed, 4: restarted}.get(step):
                until(gate.is_set)
            send(f"Writer {number} step {step}", number + step)
        send(f"Writer {number} step 0", number)  # As if the first answer had been lost.

    with ExitStack() as stack:
        cluster = stack.enter_context(closing(Cluster(durable=True)))
        url = cluster.new_database()
        # Both start at once, on an empty database.
        servers = [stack.enter_context(closing(Server(url, "--rate-limit=0"))) for _ in "ab"]
        urls, tenant = [server.url for server in servers], servers[0].tenant()
        with ThreadPoolExecutor(WRITERS) as pool:
            writing = [pool.submit(writer, number) for number in range(WRITERS)]
            try:
                until(lambda: len(acknowledged) >= WRITERS // 2)
                servers[0].kill()
                servers[0].port = 0
                servers[0].launch()
                urls[0] = servers[0].url
                killed.set()
                until(lambda: len(acknowledged) >= 2.5 * WRITERS)
                cluster.crash()
                restarted.set()
                assert Client(urls[1]).call("GET", "/health").status == 503
                until(lambda: troubles["database"])
                cluster.start()
                for each in writing:
                    each.result()
            finally:
                deadline = 0

        assert troubles["server"] and "automatic recovery" in cluster.log
        assert len(acknowledged) == WRITERS * EACH
        for url in urls:
            reader = Client(url, tenant.reader.token)
            items = reader.get("items", limit=1000).ok["items"]
            assert sorted(item["text"] for item in items) == sorted(acknowledged)
            log = reader.get("log", limit=1000).ok["operations"]
            assert [entry["seq"] for entry in log] == list(range(WRITERS * EACH, 0, -1))
            assert {entry["op"] for entry in log} == {a["op"] for a in acknowledged.values()}
        assert all("Traceback" not in server.log for server in servers)
