"""One call of the hook: its event, and what its handlers need to know."""

from __future__ import annotations

from byheart.clients.events import PROBE_SESSION, Answer
from byheart.clients.known import is_unattended
from byheart.guard.rulebook import Rulebook, stated
from byheart.hook import deadline
from byheart.machine import places, settings, signals, stash
from byheart.machine.conversation import Conversation
from byheart.machine.projects import situation_at
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.scope import slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from byheart.clients.events import Event
    from byheart.guard.action import Action
    from byheart.guard.effects import File
    from byheart.guard.rule import Rule
    from byheart.machine.conversation import Window
    from byheart.machine.events import EventLog
    from byheart.machine.projects import Place
    from byheart.model.scope import Situation


_MOST_PROBLEMS = 3

_FOLLOWS_ANOTHER_TREE = "follows the tree of another checkout"


class Call:
    """One event, with the settings, rules, project and conversation that it belongs to."""

    def __init__(self, event: Event, transcript: str = "") -> None:
        self.event = event
        self.transcript = transcript
        """The conversation's transcript, if the client names it."""
        self.settings = settings.load()
        self.book = Rulebook(self.settings)
        self.place = self.book.projects.locate(event.cwd)
        if event.action and event.action.mcp:
            from byheart.clients.mcp_tools import fill_in

            fill_in(event.action, self.settings, self.place.root)
        self.conversation = Conversation(event.session, event.agent_id)
        self.is_probe = event.session == PROBE_SESSION
        """`setup` or `doctor` is trying the hook, which must leave no trace."""
        headless = event.headless
        if event.client.headless_at_start_only:
            at_start = headless if event.kind == "start" else None
            headless = signals.stays_headless(event.session, at_start) or headless
        self.unattended = is_unattended(headless)
        self.notices: list[str] = []
        """What to tell the user with the answer."""
        self._lesson_paths: dict[str, dict[str, str]] | None = None
        self.decided = Answer()
        """The answer so far. If it stops the action, it stands whatever fails later."""

    def bookkeeping(self) -> deadline.Dispensable:
        """Return a `with` block for keeping state and logs, whose failure changes no decision."""
        return deadline.Dispensable(self.notices, "Keeping its own records failed")

    def given(self, skill: str | None = None) -> Situation:
        """Return what the payload, the environment and the conversation say of the agent."""
        event = self.event
        from_environment = stated()
        from_payload = {
            "agent_class": [event.agent_type],
            "agent": [event.agent_type],
            "instance": [event.agent_id, event.session],
            "skill": [*self.conversation.window.skills, skill or ""],
        }
        combined = {
            name: [*from_environment.names.get(name, ()), *values]
            for name, values in from_payload.items()
        }
        return from_environment.but(**combined)

    def situation(self) -> Situation:
        """Return the agent's situation in its working folder, for matching scopes."""
        from byheart.machine.disk import Disk

        cwd = self.event.cwd
        return situation_at(self.given(), self.place, cwd).on_branches(lambda: [Disk().branch(cwd)])

    @property
    def memory(self) -> str:
        """How much memory the agent's profile is given: `all`, `project` or `none`."""
        return self.settings.memory(stated().profile)

    def brain_folders(self) -> dict[str, str]:
        """Return the folder of each brain whose lessons may be shown here, by the brain's name."""
        folders = {PERSONAL: self.settings.brain}
        if self.book.membership:
            folders[TEAM] = self.book.membership.replica
        if self.place.trusted and self.place.repo_brain:
            folders[REPO] = self.place.repo_brain
        return folders

    def may_have_lessons(self, action: Action, files: Sequence[File] = ()) -> bool:
        """Return whether an action's line or files could be in a lesson's `paths`.

        It reads only the small summary that `search.triggered` keeps, and that only once.
        """
        if not (action.command or files):
            return False
        if self._lesson_paths is None:
            self._lesson_paths = stash.load_dict(places.lesson_paths_file())
        if not self._lesson_paths:
            return False
        texts = [name for file in files for name in file.names]
        if action.command:
            texts += [action.command, action.cwd.removeprefix(self.place.root or "")]
        subject = "\n".join(texts).lower()
        named = [self.place.project, *stated().names.get("project", ())]
        named += [file.place.project for file in files]
        projects = {"", *(slug(name) for name in named if name)}
        for root in self.brain_folders().values():
            cues_by_project = self._lesson_paths.get(root, {})
            for project in projects.intersection(cues_by_project):
                for cue in cues_by_project[project].split("\n"):
                    if all(part in subject for part in cue.split("/")):
                        return True
        return False

    def has_any_due(self, rules: Collection[Rule]) -> bool:
        """Return whether any of these rules is due to be shown. It takes no lock."""
        if not rules:
            return False
        seen, now = self.conversation.window.seen, self.conversation.actions
        return any(rule.is_due(seen, now, self.settings["budget.repeat_after"]) for rule in rules)

    def mark_seen(self, window: Window, rules: Iterable[Rule]) -> None:
        """Note that the agent has just been shown these rules, as they now stand."""
        now = self.conversation.actions
        window.seen.update({rule.ref: (now, rule.version) for rule in rules})

    @property
    def events(self) -> EventLog:
        """The log of what was shown and blocked. Most calls never import it."""
        from byheart.machine.events import EventLog

        return EventLog(self.settings.brain)

    def log(self, what: str, refs: Iterable[str], **details: object) -> None:
        """Add to the event log that `what` happened to the items with these refs."""
        refs = list(refs)
        if refs and not self.is_probe:
            client = self.event.client.name
            self.events.add(what, refs, client=client, project=self.place.project, **details)

    def load_rules(self) -> None:
        """Load every brain's rules, under the longer time limits that compiling them may need."""
        deadline.set_to(deadline.FOR_COMPILING)
        self.book.seconds_to_compile = deadline.FOR_ONE_BRAIN
        self.book.personal  # noqa: B018  (Reading it loads it.)
        # No other brain's rules, however slow or broken, may keep the owner's from being checked.
        with deadline.Dispensable(self.notices, "The team's rules were not checked") as loading:
            self.book.team  # noqa: B018
        if loading.failed:
            self.book.membership = None
        if not self.place.trusted:
            return
        deadline.set_to(deadline.FOR_A_REPOSITORY)
        consequence = f"The rules in {self.place.repo_brain} were not checked"
        with deadline.Dispensable(self.notices, consequence) as loading:
            self.book.repo(self.place)
        if loading.failed:
            self.place.trusted = False
        deadline.set_to(deadline.FOR_COMPILING)

    def follows_tree(self) -> bool:
        """Return whether some rule needs to know what the conversation does to the working tree."""
        if self.is_probe or self.place.off:
            return False
        is_wanted_here = self.book.has_marked("follows_tree", self.place)
        return is_wanted_here or _FOLLOWS_ANOTHER_TREE in self.conversation.window.done

    def follow_tree_of(self, place: Place) -> None:
        """Follow the working tree from now on, if the rules of another checkout need that."""
        if self.is_probe or self.follows_tree():
            return
        if self.book.has_marked("follows_tree", place):
            with self.conversation as window:
                window.once(_FOLLOWS_ANOTHER_TREE)

    def is_in_new_project(self) -> bool:
        """Return True once for each checkout, remote and project that the conversation is in."""
        place = self.place
        if self.is_probe or self.event.agent_id or not place.project:
            return False
        where = f"in {place.main} {place.remote} {place.project}"
        if where in self.conversation.window.done:
            return False
        with self.conversation as window:
            return window.once(where)

    def tell_once(self, notice: str) -> None:
        """Tell the user something that will not come up again, now or as soon as a call can."""
        if self.event.shows_notice == "always" and not self.unattended:
            self.notices.append(notice)
        else:
            signals.tell_user(self.settings.brain, notice)

    def take_notices(self) -> list[str]:
        """Return all that the user should be told now. A broken rule is reported only once."""
        register = [f"{cause} {fix}" for _, cause, fix in self.book.projects.faults()]
        if self.place.off:  # The action may still have reached into another project.
            return [*self.notices, *register]
        notices = [*self.settings.warnings(), *self.notices]
        if not (self.is_probe or self.unattended):  # They wait until somebody is watching.
            notices += signals.take_notices(self.settings.brain)
        reported = self.conversation.window.done
        problems = [p for p in (*self.book.problems(), *register) if p not in reported]
        if problems:
            with self.conversation as window:
                problems = [problem for problem in problems if window.once(problem)]
            notices += problems[:_MOST_PROBLEMS]
            if len(problems) > _MOST_PROBLEMS:
                notices.append("More rules are broken: see `byheart doctor`.")
        return list(dict.fromkeys([*notices, *self.conversation.troubles]))
