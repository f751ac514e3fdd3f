"""When the user speaks: send ahead the rules and lessons that the prompt is about."""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.clients.tools import skill_name
from byheart.guard import snapshot
from byheart.guard.prompting import named_in_prompt
from byheart.hook import reminder
from byheart.machine import places
from byheart.machine.new_rules import NewRules
from byheart.machine.stash import utf8_size
from byheart.model.brains import REPO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.hook.call import Call
    from byheart.hook.lessons import Lesson
    from byheart.model.scope import Situation

_MOST_LESSONS = 3


def on_prompt(call: Call) -> Answer:
    """Give the agent the rules and lessons that the user's prompt is about."""
    event = call.event
    if event.prompt:
        reminder.note_prompt(call)
        with call.bookkeeping():
            _begin_turn(call)
    if not (event.prompt and event.client.context_at_prompt) or call.place.off:
        return Answer()
    if event.prompt.startswith("/"):  # A slash command is how a user starts a skill.
        with call.conversation as window:
            window.skills.add(skill_name(event.prompt.split()[0]))

    parts = []
    if not event.client.reports_compaction:  # It may have dropped the rules without a word.
        with call.conversation as window:
            is_first_prompt = window.once("prompted")
        if not is_first_prompt:
            from byheart.hook.start import rules_again

            parts.append(rules_again(call))
    situation = call.situation()
    if rules := named_in_prompt(call.book, call.place, situation, event.prompt):
        from byheart.hook.showing import show

        parts.append(show(call, rules))
    if call.memory != "none" and (lessons := _relevant_lessons(call, situation)):
        from byheart.hook.lessons import show as show_lessons

        parts.append(show_lessons(call, lessons))
    if call.settings["history"] == "on":
        from byheart.hook.history import late_card

        with call.bookkeeping():
            parts.append(late_card(call))
    while utf8_size("\n".join(parts)) > event.client.limit:
        parts.pop()
    return Answer(context="\n".join(filter(None, parts)))


def _begin_turn(call: Call) -> None:
    """Close the last turn, which an interruption ends without any event."""
    NewRules(call.settings.brain).end_turn(call.event.session)
    if call.follows_tree():
        from byheart.hook.baselines import note_new_turn

        note_new_turn(call)


def _relevant_lessons(call: Call, situation: Situation) -> list[Lesson]:
    """Return the few lessons that the prompt is clearly about and the agent has not yet seen."""
    from byheart.search.prompt import relevant_lessons

    seen = call.conversation.window.seen
    lessons = []
    for brain, root in call.brain_folders().items():
        prefix = f"{brain}:"
        matches = relevant_lessons(
            call.event.prompt,
            root,
            places.index_file(root),
            brain,
            situation,
            excluded=snapshot.excluded(call.settings, brain),
            global_lessons=call.memory == "all" or brain == REPO,
            follow_links=brain != REPO,
            skip=[ref.removeprefix(prefix) for ref in seen if ref.startswith(prefix)],
        )
        if matches:
            from byheart.hook.lessons import Lesson

            lessons += [Lesson(brain, id, text, project) for id, text, project in matches]
    return lessons[:_MOST_LESSONS]
