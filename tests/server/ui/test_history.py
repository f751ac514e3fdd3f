"""Past conversations on the Search page."""

import html
import re

from tests.history.talk import DECISION, Talk


def test_a_passage_is_shown_as_text_and_can_be_kept(world, client):
    Talk(world).owner("Where?").agent(f"{DECISION} Not <b>there</b>.")
    world.json("history", "add")
    page = client.get("/search?q=invoices&project=shop").html
    assert DECISION in page and "<b>there" not in page
    link = re.search(r'href="([^"]+)">Keep as a lesson', page)[1]
    form = html.unescape(client.get(html.unescape(link)).html)
    assert f"{DECISION} Not <b>there</b>.</textarea>" in form
    assert DECISION not in client.get("/search?q=invoices&kind=rule").text
