"""The program that clients run at each event. Their configs name `main`, so it never moves.

Whatever goes wrong, it answers in JSON and exits with 0, because clients take any other exit as
an order to block everything. Each function imports what it needs, so that a call pays for no more.
"""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Answer, Event
    from byheart.hook.call import Call

_MAX_PAYLOAD = 16 * 1024 * 1024
_UNCHECKED = "byheart could not check this, so it went ahead"

_HANDLERS = {
    "start": "start",
    "subagent": "start",
    "prompt": "prompts",
    "before_tool": "before_tool",
    "after_tool": "after_tool",
    "stop": "finish",
}
"""For each kind of event, the module of this package that has a function `on_<kind>`."""


def main(arguments: list[str] | None = None) -> None:
    """Read a client's payload from standard input, print the answer, and end the process."""
    words = sys.argv[1:] if arguments is None else arguments
    client = next((word for word in words if not word.startswith("-")), "")
    gc.disable()  # The process ends before collecting could pay for itself.
    from byheart.clients.events import LINE_BEFORE
    from byheart.hook import deadline
    from byheart.machine import quickjson

    try:
        deadline.set_to(deadline.FOR_JUDGING)
        reply = _reply(_read_payload(), client, from_plugin="--plugin" in words)
    except BaseException as error:
        reply = {"systemMessage": deadline.warning(_UNCHECKED, error)}
    deadline.set_to(0)
    objects: list[object] = [reply]
    if LINE_BEFORE in reply:
        objects.insert(0, reply.pop(LINE_BEFORE))
    lines = "".join(quickjson.dumps(each) + "\n" for each in objects)
    try:
        sys.stdout.write(lines)
        sys.stdout.flush()
    finally:
        os._exit(0)  # Tearing the interpreter down would cost a tenth of the whole call.


def _read_payload() -> bytes:
    data = sys.stdin.buffer.read(_MAX_PAYLOAD + 1)
    if len(data) > _MAX_PAYLOAD:
        while sys.stdin.buffer.read(_MAX_PAYLOAD):  # Or the client would see a broken pipe.
            pass
        raise ValueError("the payload is over 16 MiB")
    if not data.strip():
        raise ValueError("the payload is empty")
    return data


def _reply(data: bytes, client: str, from_plugin: bool = False) -> dict[str, object]:
    """Return the JSON that answers a payload, in the form that its client expects."""
    from byheart.clients import known, wire
    from byheart.clients.events import Answer
    from byheart.hook import deadline
    from byheart.hook.call import Call
    from byheart.machine import quickjson, stash

    payload = quickjson.loads(stash.utf8_text(data))
    event = wire.read_event(payload, client, os.environ)
    if _is_answered_by_other_hook(event, data, from_plugin):
        return {}
    call = None
    output = None
    try:
        call = Call(event, transcript=str(payload.get("transcript_path") or ""))
        answer = _answer(call)
        if event.kind == "after_tool":
            from byheart.hook.after_tool import replaced_output

            output = replaced_output(call, payload)
    except (Exception, deadline.Overdue) as error:
        if call and call.decided.decision != "allow":
            answer = call.decided
            answer.notice = deadline.warning("byheart failed after it had decided", error)
        else:
            answer = Answer(notice=deadline.warning(_UNCHECKED, error))
    deadline.set_to(0)
    reply = wire.write_answer(event, answer, payload)
    if output is None:
        return reply
    return known.output(event.client.name).replace(reply, payload, output)


def _is_answered_by_other_hook(event: Event, data: bytes, from_plugin: bool) -> bool:
    """Return whether the client has both setup's hook and the plugin's, and the other answers."""
    from byheart.clients import known
    from byheart.clients.events import PROBE_SESSION

    has_other = known.has_own_hooks if from_plugin else known.has_plugin
    if event.session == PROBE_SESSION or not has_other(event.client.name, os.environ):
        return False
    from byheart.hook.claims import claim

    return not claim(data, from_plugin)


def _answer(call: Call) -> Answer:
    """Run the handler for the call's event, and add the notices for the user."""
    from byheart.clients.events import Answer
    from byheart.machine import signals

    event = call.event
    if not call.is_probe:
        signals.note_call(event.client.name)
    if event.result:
        from byheart.hook.after_tool import record_result

        with call.bookkeeping():
            record_result(call, event.result)
    if event.kind in ("start", "stop", "end"):
        from byheart.hook.history import update_digests

        with call.bookkeeping():
            update_digests(call)
    if event.kind == "end":  # Nobody would see a notice, and clients allow little time.
        from byheart.hook.syncing import on_end

        return on_end(call)
    if event.kind not in _HANDLERS:
        names_an_event = event.name.isidentifier() or "." in event.name
        notice = "" if names_an_event else "byheart did not recognise this hook payload."
        return Answer(notice=notice)
    if call.settings.is_too_new:
        return Answer(notice=f"byheart: {' '.join(call.settings.warnings())}")

    call.load_rules()
    module = __import__(f"byheart.hook.{_HANDLERS[event.kind]}", fromlist=["_"])
    answer: Answer = getattr(module, f"on_{event.kind}")(call)
    call.decided = answer
    if not call.place.off:
        with call.bookkeeping():
            _refresh_team_if_due(call)
        if call.is_in_new_project():
            from byheart.hook.notices import of_project

            call.book.projects.remember_name(call.place)
            call.notices += of_project(call)
    _add_notices(call, answer)
    return answer


def _add_notices(call: Call, answer: Answer) -> None:
    """Put the notices in an answer that will show them. Otherwise those that can wait do so."""
    from byheart.machine import signals

    event = call.event
    is_denial = answer.decision == "block" and event.shows_notice == "with a denial"
    if event.shows_notice == "always" or is_denial:
        answer.notice = "\n".join(f"byheart: {notice}" for notice in call.take_notices())
        return
    talks_to_user = not (call.unattended or event.agent_id or call.place.off)
    takes_context = event.kind in ("start", "after_tool")
    if talks_to_user and takes_context and signals.has_notices(call.settings.brain):
        from byheart.hook.relaying import with_waiting_notices

        answer.context = with_waiting_notices(call, answer.context)


def _refresh_team_if_due(call: Call) -> None:
    """Refresh the team's replica at each conversation's start, and otherwise once a minute."""
    seconds = 0 if call.event.kind == "start" else 60
    team = call.book.membership
    if team and not call.is_probe and team.claim_refresh(seconds):
        from byheart.hook.team import start_refresh

        start_refresh(call)
