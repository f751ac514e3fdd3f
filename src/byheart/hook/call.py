"""One call of the hook: what it knows, and which handler answers it."""

from __future__ import annotations

from byheart.clients.events import PROBE_SESSION, Answer
from byheart.clients.known import is_unattended
from byheart.guard.rulebook import Rulebook, situation_at, stated
from byheart.hook import deadline
from byheart.machine import settings, signals
from byheart.machine.conversation import Conversation
from byheart.machine.events import EventLog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from byheart.clients.events import Event
    from byheart.model.scope import Situation


_AT_START, _AT_WORK = 0, 60
"""The seconds after which the team's replica is refreshed again."""

_HANDLERS = {
    "start": "start",
    "subagent": "start",
    "prompt": "prompts",
    "before_tool": "actions",
    "after_tool": "actions",
    "stop": "actions",
}
"""Each event, and the module that has a function `on_<event>`."""


class Call:
    def __init__(self, event: Event, repeats_stop: bool = False) -> None:
        self.event = event
        self.repeats_stop = repeats_stop
        """The agent is ending a turn that a hook has already prolonged."""
        self.settings = settings.load()
        self.book = Rulebook(self.settings)
        self.place = self.book.projects.locate(event.cwd)
        self.conversation = Conversation(event.session, event.agent_id)
        self.events = EventLog(self.settings.brain)
        self.unattended = is_unattended(event.headless)
        self.notices: list[str] = []
        """For the user."""

    def given(self, skill: str | None = None) -> Situation:
        """What the payload, the environment and the conversation so far say of the agent."""
        event, told = self.event, stated()
        more = {
            "agent_class": [event.agent_type],
            "agent": [event.agent_type],
            "instance": [event.agent_id, event.session],
            "skill": [*self.conversation.window.skills, skill or ""],
        }
        return told.but(**{name: [*told.names.get(name, ()), *more[name]] for name in more})

    def situation(self) -> Situation:
        return situation_at(self.given(), self.place, self.event.cwd)

    @property
    def memory(self) -> str:
        return self.settings.memory(next(iter(stated().names.get("profile", ())), None))

    def log(self, what: str, refs: Iterable[str], **details: object) -> None:
        event = self.event
        if event.session != PROBE_SESSION:
            self.events.add(
                what, refs, client=event.client.name, project=self.place.project, **details
            )

    def answer(self) -> Answer:
        event = self.event
        if event.session != PROBE_SESSION:
            signals.note_call(event.client.name)
        if event.kind == "end":  # Nobody would see a notice, and clients allow little time.
            from byheart.hook.syncing import on_end

            return on_end(self)
        if event.kind not in _HANDLERS:
            known = event.name.isidentifier() or "." in event.name
            return Answer(notice="" if known else "byheart did not recognise this hook payload.")
        if any(code == "newer_format" for code, _, _ in self.settings.problems):
            return Answer(notice=f"byheart: {' '.join(self.settings.warnings())}")
        deadline.set_to(deadline.FOR_COMPILING)
        self.book.personal, self.book.team  # noqa: B018
        if self.place.trusted:
            self._load_repo()
        module = __import__(f"byheart.hook.{_HANDLERS[event.kind]}", fromlist=["_"])
        said: Answer = getattr(module, f"on_{event.kind}")(self)
        if not self.place.off:
            self._keep_replica_fresh()
            said.notice = "\n".join(f"byheart: {notice}" for notice in self._notices())
        return said

    def _load_repo(self) -> None:
        """A repository's rules, however slow to compile, must not cost the owner's their turn."""
        try:
            deadline.set_to(deadline.FOR_A_REPOSITORY)
            self.book.repo(self.place)
        except deadline.Overdue:
            self.place.trusted = False
            self.notices.append(f"The rules in {self.place.repo_brain} take too long to compile.")
        deadline.set_to(deadline.FOR_COMPILING)

    def _keep_replica_fresh(self) -> None:
        team, after = self.book.membership, _AT_START if self.event.kind == "start" else _AT_WORK
        if team and self.event.session != PROBE_SESSION and team.claim_refresh(after):
            from byheart.hook.team import start_refresh

            start_refresh(self)

    def _notices(self) -> list[str]:
        found = [*self.settings.warnings(), *self.notices]
        if self.event.session != PROBE_SESSION:
            found += signals.take_notices(self.settings.brain)
        done = self.conversation.window.done
        if problems := [problem for problem in self.book.problems() if problem not in done]:
            with self.conversation as window:
                fresh = [problem for problem in problems if window.once(problem)]
            found += fresh[:3] + ["More rules are broken: see `byheart doctor`."] * (len(fresh) > 3)
        return found
