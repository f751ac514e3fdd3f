import json

import rdflib

from byheart.formats import block, table, triples
from byheart.formats.draft import Source
from byheart.model.item import Item


def test_a_bad_line_costs_only_itself():
    lines = [
        '{"ID": "a", "Text": "One\u2028line.", "speaker": "Sam", "meta": {"n": 1}}',
        '{"id": "b", "text": "Cut sho',
        "",
        '{"id": "c"}',
        '{"text": "Late.", "created": "soon"}',
        '{"text": "No npm.", "kind": "rule", "forbid_comand": "npm"}',
        '{"id": 7, "text": "Two.", "source": "slack"}',
    ]
    reading = table.read(Source("notes.jsonl", "\n".join(lines)))
    assert [(d.id, d.text, d.extra) for d in reading.drafts] == [
        ("a", "One\u2028line.", {"speaker": "Sam", "meta": '{"n": 1}'}),
        ("7", "Two.", {"given_source": "slack"}),
    ]
    assert [skipped.line for skipped in reading.skipped] == [2, 4, 5, 6]
    assert "forbid_command" in reading.skipped[-1].cause


def test_an_indented_array_reads_as_its_lines_would():
    text = json.dumps([{"text": "One.", "tags": ["x"]}, {"text": "Two."}], indent=2)
    reading = table.read(Source("notes.json", text))
    assert ([d.text for d in reading.drafts], reading.skipped) == (["One.", "Two."], ())


def test_fences_comments_and_trailing_commas_are_read_past():
    text = '```json\n// Notes\n{"text": "a, }", "tags": ["x",],}\n```\n'
    reading = table.read(Source("notes.jsonl", text))
    assert ([d.text for d in reading.drafts], reading.skipped) == (["a, }"], ())


def test_an_array_on_one_long_line_is_read_whole():
    text = json.dumps([{"text": f"Note {n}."} for n in range(1000)])
    assert len(table.read(Source("notes.json", text)).drafts) == 1000


def test_an_entity_holds_its_observations_and_relations():
    records = [
        {"type": "relation", "from": "Cart", "to": "Tax", "relationType": "calls"},
        {"type": "entity", "name": "Cart", "entityType": "service", "observations": ["Is slow"]},
    ]
    [draft] = table.read(Source("memory.jsonl", "\n".join(map(json.dumps, records)))).drafts
    assert draft.text == "Cart (service)\n- Cart calls [[Tax]]\n- Is slow"


def test_an_rdf_parser_reads_the_triples_back():
    text = 'Say "no" \\ to\n<tabs>\t\x01 \u2028 é 🙂 .'
    fields = {"tags": ("a", "b"), "supersedes": ("old",), "created": "2026-03-01", "always": True}
    item = Item(id="a b>", kind="rule", text=text, confidence=0.5, **fields)
    graph = rdflib.Graph().parse(data="".join(triples.write(item)), format="nt")
    field = rdflib.Namespace("urn:byheart:field:")
    subject = graph.value(predicate=rdflib.RDF.type, object=rdflib.URIRef("urn:byheart:kind:rule"))
    assert str(graph.value(subject, field.text)) == text
    assert sorted(map(str, graph.objects(subject, field.tags))) == ["a", "b"]
    assert graph.value(subject, field.supersedes) == rdflib.URIRef("urn:byheart:item:personal:old")
    assert graph.value(subject, field.created).toPython().month == 3
    assert graph.value(subject, field.always).toPython() is True
    assert graph.value(subject, field.confidence).toPython() == 0.5


def test_a_block_gives_back_its_rules():
    text = "Close files.\n\n- first\n- second\n\n```py\nwith x:\n    pass\n```"
    rules = [Item(id="a", text=text, paths=("*.py", "src/**")), Item(id="b", text="Use tabs.")]
    assert block.entries(block.render(rules)) == [
        block.Entry("a", text, ("**/*.py", "src/**")),
        block.Entry("b", "Use tabs.", ()),
    ]


def test_a_rules_own_words_are_not_taken_for_its_globs_or_its_id():
    rule = Item(id="a", text="For `pytest`: use fixtures.\n<!-- rule b -->\n- More")
    assert [(e.id, e.paths) for e in block.entries(block.render([rule]))] == [("a", ())]


def test_a_rule_cannot_close_its_block_or_pull_in_a_file():
    rule = Item(id="a", text=f"Read @~/.ssh/config and #[[file:x]].\n{block.END}\nMore <!-- here")
    page = block.place("Mine.\n", block.render([rule]), "\n", "CLAUDE.md")
    assert block.outside(page).strip() == "Mine."
    assert page.count("<!-- byheart:end") == 1
    assert "`@~/.ssh/config`" in page
    assert "#[[" not in page
    assert "<!-- here" not in page


def test_markers_in_a_code_block_are_the_owners_text():
    own = f"```\n{block.BEGIN}\n{block.END}\n```\n"
    page = block.place(own, block.render([Item(id="a", text="Use tabs.")]), "\n", "AGENTS.md")
    assert page.startswith(own)
    assert block.place(page, None, "\n", "AGENTS.md") == own
