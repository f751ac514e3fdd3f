"""When the user speaks: send ahead the rules and lessons that the prompt is about."""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.guard import snapshot
from byheart.guard.action import Action
from byheart.guard.effects import Effects
from byheart.guard.evaluate import named_in_prompt
from byheart.hook import reminder
from byheart.machine import places
from byheart.model.brains import PERSONAL, REPO, TEAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.hook.call import Call

_MOST_LESSONS = 3
_LONGEST_LESSON = 500


def on_prompt(call: Call) -> Answer:
    event = call.event
    if event.prompt:
        reminder.note_prompt(call)
    if not (event.prompt and event.client.context_at_prompt) or call.place.off:
        return Answer()
    parts = []
    if event.prompt.startswith("/") or not event.client.reports_compaction:
        with call.conversation as window:
            if event.prompt.startswith("/"):  # A slash command is how a user starts a skill.
                window.skills.add(event.prompt.split()[0][1:])
            again = not event.client.reports_compaction and not window.once("prompted")
        if again:
            from byheart.hook.start import rules_again

            parts.append(rules_again(call))
    scene = Effects(call.book, Action("", event.cwd), call.given())
    if named := named_in_prompt(scene, event.prompt):
        from byheart.hook.showing import show

        parts.append(show(call, named))
    if call.memory != "none":
        parts.append(_lessons(call, scene))
    while len("\n".join(parts).encode("utf-8", "replace")) > event.client.limit:
        parts.pop()
    return Answer(context="\n".join(filter(None, parts)))


def _lessons(call: Call, scene: Effects) -> str:
    from byheart.search.prompt import relevant_lessons

    roots = {PERSONAL: call.settings.brain}
    if call.book.membership:
        roots[TEAM] = call.book.membership.replica
    if call.place.trusted and call.place.repo_brain:
        roots[REPO] = call.place.repo_brain
    seen = call.conversation.window.seen
    found = [
        (f"{brain}:{id}", id, text)
        for brain, root in roots.items()
        for id, text in relevant_lessons(
            call.event.prompt,
            root,
            places.index_file(root),
            brain,
            scene.situation,
            excluded=snapshot.excluded(call.settings, brain),
            global_lessons=call.memory == "all" or brain == REPO,
            follow_links=brain != REPO,
            skip=[ref.partition(":")[2] for ref in seen if ref.startswith(f"{brain}:")],
        )
    ][:_MOST_LESSONS]
    if not found:
        return ""
    from byheart.guard.wording import escape

    with call.conversation as window:
        window.seen.update({ref: (0, "") for ref, _, _ in found})
    call.log("shown", (ref for ref, _, _ in found))
    lines = [
        f"- {escape(text[:_LONGEST_LESSON])}{'…' * (len(text) > _LONGEST_LESSON)} [{escape(id)}]"
        for _, id, text in found
    ]
    return "\n".join(
        ["<lessons>", "Noted earlier, and likely to matter here:", *lines, "</lessons>"]
    )
