"""A state machine over the write verbs and hand edits, which any store can be held to."""

from dataclasses import dataclass, fields, replace
from itertools import count
from typing import Protocol

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule


class Refused(Exception):
    """Its one argument is the refusal's code."""


class Driver(Protocol):
    """A store behind its public door. A write gives its `op`, or raises `Refused`."""

    def write(self, verb: str, subject: str, **options: object) -> str: ...

    def item(self, id: str) -> dict | None:
        """As `open --json` gives it."""

    def operations(self) -> list[str]:
        """Newest first, hand edits included."""

    def files(self) -> dict[str, bytes]:
        """All but the ledger."""

    def edit_by_hand(self, path: str, data: bytes | None) -> None: ...


@dataclass(frozen=True)
class Known:
    """What the model knows of an item."""

    text: str
    tag: str | None = None
    kind: str = "note"
    project: str | None = None
    retired: bool = False

    def path(self, id):
        folder = (
            "rules" if self.kind == "rule" else "/".join(filter(None, ["memory", self.project]))
        )
        return f"{'archive/' if self.retired else ''}{folder}/{id}.md"


@dataclass(eq=False)
class Done:
    op: str
    id: str
    before: Known | None
    after: Known | None
    reverses: "Done | None" = None


STARTING_FILES = {
    "memory/a.md": b"\xef\xbb\xbf---\r\nname: a  # keep\r\n---\r\n\r\nOld words.\r\n",
    "memory/MEMORY.md": b"# Lessons\n\n- [a](a.md): in my own words\nA remark of mine.",
    "rules/b.md": b"A bare rule.",
}
ids = st.sampled_from("abc")
kinds = st.sampled_from(["note", "rule"])
projects = st.sampled_from([None, "shop", "blog"])


class Writes(RuleBasedStateMachine):
    """Give it a driver whose store holds `STARTING_FILES` and nothing else of its own."""

    def __init__(self, driver: Driver):
        super().__init__()
        self.driver = driver
        self.start = driver.files()
        self.earlier = set(driver.operations())
        self.items = {"a": Known("Old words."), "b": Known("A bare rule.", kind="rule")}
        self.done: list[Done] = []
        self.untouched: dict[str, Done] = {}
        """By id, the operation after which nothing has happened to the item."""
        self.numbers = count()

    def refuses(self, codes, verb, subject, **options):
        before = self.driver.files()
        try:
            self.driver.write(verb, subject, **options)
        except Refused as refusal:
            assert refusal.args[0] in codes
            assert self.driver.files() == before
        else:
            raise AssertionError(f"{verb} went ahead")

    def happened(self, op, id, after, reverses=None):
        self.untouched[id] = Done(op, id, self.items.get(id), after, reverses)
        self.done.append(self.untouched[id])
        self.items[id] = after

    def change(self, verb, id, changes, **options):
        known = self.items.get(id)
        if known is None:
            self.refuses(["unknown_item"], verb, id, **options)
        elif known.retired != (verb == "restore"):
            self.refuses(["retired" if known.retired else "not_retired"], verb, id, **options)
        elif replace(known, **changes) == known:
            self.refuses(["no_change"], verb, id, **options)
        else:
            self.happened(self.driver.write(verb, id, **options), id, replace(known, **changes))

    @rule(id=ids, kind=kinds, project=projects)
    def remember(self, id, kind, project):
        text = f"Text {next(self.numbers)}."
        options = {"id": id, "kind": kind, "project": project or "global"}
        if self.items.get(id):
            self.refuses(["id_in_use"], "remember", text, **options)
        else:
            op = self.driver.write("remember", text, **options)
            self.happened(op, id, Known(text, kind=kind, project=project))

    @rule(id=ids)
    def reword(self, id):
        text = f"Text {next(self.numbers)}."
        self.change("revise", id, {"text": text}, text=text)

    @rule(id=ids)
    def tag(self, id):
        tag = f"tag{next(self.numbers)}"
        self.change("revise", id, {"tag": tag}, tag=tag)

    @rule(id=ids, kind=kinds, project=projects)
    def move(self, id, kind, project):
        changes = {"kind": kind, "project": project}
        self.change("revise", id, changes, kind=kind, project=project or "global")

    @rule(id=ids)
    def retire(self, id):
        self.change("retire", id, {"retired": True})

    @rule(id=ids)
    def restore(self, id):
        self.change("restore", id, {"retired": False})

    @rule(id=ids, delete=st.booleans())
    def edit_by_hand(self, id, delete):
        known, text = self.items.get(id), f"Text {next(self.numbers)}."
        if known is None:
            self.items[id] = Known(text, kind="rule")
            self.driver.edit_by_hand(f"rules/{id}.md", text.encode())
        elif delete:
            self.items[id] = None
            self.driver.edit_by_hand(known.path(id), None)
        else:
            self.items[id] = replace(known, text=text)
            data = self.driver.files()[known.path(id)].replace(known.text.encode(), text.encode())
            self.driver.edit_by_hand(known.path(id), data)
        self.untouched.pop(id, None)

    def is_undone(self, done):
        undos = [other for other in self.done if other.reverses is done]
        return bool(undos) and not self.is_undone(undos[-1])

    @precondition(lambda self: self.done)
    @rule(back=st.integers(0, 5))
    def undo(self, back):
        """It may refuse only if the item has been touched since, and never loses that edit."""
        done = self.done[-1 - back % len(self.done)]
        try:
            wanted = reversed_in(self.items.get(done.id), done)
        except LookupError:
            self.refuses(["undo_conflict", "already_undone", "no_change"], "undo", done.op)
            return
        before = self.driver.files()
        try:
            op = self.driver.write("undo", done.op)
        except Refused:
            assert self.untouched.get(done.id) is not done and self.driver.files() == before
        else:
            assert not self.is_undone(done)
            self.happened(op, done.id, wanted, done)

    @invariant()
    def agrees_with_the_model(self):
        known = {id: item for id, item in self.items.items() if item}
        stored = {path for path in self.driver.files() if path.endswith(".md")}
        assert {p for p in stored if "MEMORY" not in p} == {k.path(id) for id, k in known.items()}
        for id, wanted in known.items():
            item = self.driver.item(id)
            tag, retired = item.get("tags", [None])[0], item["path"].startswith("archive/")
            assert Known(item["text"], tag, item["kind"], item["project"], retired) == wanted

    def teardown(self):
        """Undo everything. A hand edit is logged when it is seen, so it may have to wait."""
        left = [op for op in self.driver.operations() if op not in self.earlier]
        while left:
            waiting = [op for op in left if not self.try_to_undo(op)]
            assert waiting != left
            left = waiting
        assert self.driver.files() == self.start

    def try_to_undo(self, op):
        try:
            self.driver.write("undo", op)
        except Refused as refusal:
            return refusal.args[0] == "no_change"
        return True


def reversed_in(now, done):
    """The item with one operation taken back. Raises LookupError if a later edit would be lost."""
    if now in (done.before, done.after):
        return done.before
    if None in (now, done.before, done.after):
        raise LookupError
    back = {}
    for field in fields(Known):
        was, became, stands = (getattr(k, field.name) for k in (done.before, done.after, now))
        if was != became:
            if stands not in (was, became):
                raise LookupError
            back[field.name] = was
    return replace(now, **back)
