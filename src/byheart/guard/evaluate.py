"""The evaluator that the hook, `why` and the gate share: which checks fail, which triggers fire."""

from __future__ import annotations

from byheart.guard import topics
from byheart.guard.candidates import candidates, file_moments, tool_names
from byheart.guard.effects import Case
from byheart.guard.shell import cues
from byheart.guard.verdict import IN_PATHS, NAMED, QUOTED, RELATED, CannotRun, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from byheart.guard.effects import Effects
    from byheart.guard.rule import Rule
    from byheart.guard.snapshot import Snapshot
    from byheart.guard.verdict import Breach
    from byheart.machine.projects import Place

CHECKS = {
    "forbid_command": "commands",
    "require": "commands",
    "run_first": "commands",
    "keep_path": "paths",
    "read_only": "paths",
    "forbid_read": "paths",
    "forbid_text": "text",
    "keep_text": "text",
    "forbid_pattern": "text",
}
"""Each check, and the module of `checks` that has a function of its name.

Patterns are last, since one that runs away ends its rule's turn.
"""

_RARE = 3


def judge(scene: Effects, waived: Collection[str] = (), verdict: Verdict | None = None) -> Verdict:
    """The owner's rules come first, so that nothing in a repository's can get in their way."""
    verdict = verdict or Verdict()
    _judge_by(scene.book.personal, scene, None, waived, verdict)
    if verdict.decision != "block" and scene.book.team is not None:
        _judge_by(scene.book.team, scene, None, waived, verdict)
    if verdict.decision != "block":
        if scene.action.command and cues.could_move(scene.words) and _knows_repos(scene):
            scene.read_line()
        for place in scene.places():
            if (found := scene.book.repo(place)) is not None:
                _judge_by(found, scene, place, waived, verdict)
    return verdict


def _knows_repos(scene: Effects) -> bool:
    return any(root != scene.place.main for root in scene.book.settings.table("trusted"))


def _judge_by(
    found: Snapshot, scene: Effects, only: Place | None, waived: Collection[str], verdict: Verdict
) -> None:
    # Patterns go last: one that runs away then costs no other rule its turn.
    for rule in sorted(candidates(found, scene), key=lambda r: "forbid_pattern" in r.checks):
        case, let_off = Case(rule, scene, only), rule.ref in waived or "*" in waived
        try:
            for breach in breaches(case):
                (verdict.waived if let_off else verdict.breaches).append(breach)
        except CannotRun as trouble:
            verdict.troubles.append(f"The rule {rule.id} could not be checked: {trouble}.")
        if fired := trigger(case):
            cause, distance, acts = fired
            verdict.fire(rule, cause, distance)
            if acts and rule.blocks and not rule.checks and not let_off:
                verdict.pauses.append(rule)
    if found.cues("quote"):
        _fire_quoted(found, scene, only, verdict)
    subject = scene.action.command or " ".join(file.names[0] for file in scene.files)
    for rule in on_topic(found, topics.stems(subject)):
        if Case(rule, scene, only).holds_here():
            verdict.fire(rule, "the action is about it", RELATED)


def _fire_quoted(found: Snapshot, scene: Effects, only: Place | None, verdict: Verdict) -> None:
    # The folders above the project are no part of what the action says.
    said = scene.all_text().replace(scene.place.root or scene.action.cwd, "")
    program = (scene.action.command or "").split(maxsplit=1)[:1]
    for rule, quote in quoted(found, said):
        case = Case(rule, scene, only)
        if any(map(case.covers, scene.files)) if scene.files else case.holds_here():
            is_vague = _is_plain_word(quote) and quote not in program
            verdict.fire(rule, f"it quotes `{quote}`", RELATED if is_vague else QUOTED)


def quoted(found: Snapshot, text: str) -> Iterator[tuple[Rule, str]]:
    """Each span that a rule has in backticks and that the text holds as whole words."""
    for rule in found.rules(found.cued_by("quote", topics.names(text))):
        yield from ((rule, quote) for quote in rule.quotes if topics.has_phrase(text, quote))


def _is_plain_word(quote: str) -> bool:
    """`any` and `Error` turn up by chance, as `useEffect` and `pnpm test` do not."""
    return quote.isalpha() and quote[1:].islower()


def breaches(case: Case) -> Iterator[Breach]:
    for name in CHECKS:
        if values := case.rule.checks.get(name):
            module = __import__(f"byheart.guard.checks.{CHECKS[name]}", fromlist=[name])
            yield from getattr(module, name)(case, values)


def trigger(case: Case) -> tuple[str, int, bool] | None:
    """Why the rule should be shown, its distance, and whether that is an act or only a sign."""
    rule, scene = case.rule, case.scene
    if (rule.commands or rule.moments) and (run := next(case.triggering_runs(), None)):
        named = f"{run.step.program} {run.step.call.command}".rstrip()
        return f"it runs `{named}`", NAMED, True
    files = list(case.files("write", "delete", "read"))
    for file in sorted(files, key=lambda file: file.how == "read"):
        if moments := rule.moments and file_moments(file).intersection(rule.moments):
            return f"the moment is {min(moments)}", NAMED, True
        if rule.paths:
            return f"{file.names[0]} is in its paths", IN_PATHS, file.how != "read"
    if not (files or (case.holds_here() and not (scene.files and not scene.runs))):
        return _narrow_run(case)
    if moments := scene.moments.intersection(rule.moments):
        return f"the moment is {min(moments)}", NAMED, True
    if rule.tools and set(rule.tools).intersection(tool_names(scene)):
        return f"the tool is {scene.action.tool}", NAMED, True
    if rule.mentions:
        said = scene.all_text()
        for mention in rule.mentions:
            if topics.has_phrase(said, mention):
                return f"the action mentions {mention}", NAMED, not scene.action.reads
    return ("its scope now holds", IN_PATHS, False) if comes_with_scope(rule) else None


def _narrow_run(case: Case) -> tuple[str, int, bool] | None:
    moved_in = comes_with_scope(case.rule) and next(case.runs(), None)
    return ("its scope now holds", IN_PATHS, False) if moved_in else None


def comes_with_scope(rule: Rule) -> bool:
    """Whether entering the rule's scope is reason enough to show it."""
    narrow = rule.conditions.keys() - {"project", "profile"}
    if rule.lane == "triggered":
        return not rule.paths and bool(narrow & {"agent", "skill"})
    return bool(narrow)


def on_topic(found: Snapshot, stems: Collection[str]) -> list[Rule]:
    """Standing rules that share two words with a text, or one that few rules use."""
    scores: dict[str, int] = {}
    for stem in stems:
        numbers = found.on_topic(stem)
        if len(numbers) <= max(_RARE * 4, len(found) // 20):
            for number in numbers:
                scores[number] = scores.get(number, 0) + (2 if len(numbers) <= _RARE else 1)
    return found.rules(int(number) for number, score in scores.items() if score > 1)


def named_in_prompt(scene: Effects, prompt: str) -> list[Rule]:
    """The rules whose moment, command or subject a prompt names, to be sent ahead of the action."""
    words, stems = set(topics.words(prompt)), topics.stems(prompt)
    moments = [m for m, names in topics.MOMENT_WORDS.items() if stems & topics.stems(names)]
    named: list[Rule] = []
    for found in scene.book.snapshots(scene.place):
        named += filter(comes_with_scope, found.marked("narrow"))
        named += on_topic(found, stems) + found.rules(found.cued_by("moment", moments))
        for rule in found.rules(int(n) for word in words for n in found.on_topic(f"${word}")):
            for written, _ in (*rule.commands, *rule.checks.get("forbid_command", ())):
                if words.issuperset(word for word in topics.words(written) if len(word) > 1):
                    named.append(rule)
        for rule in found.rules(found.cued_within("mention", prompt)):
            named += [rule for mention in rule.mentions if topics.has_phrase(prompt, mention)]
        named += [rule for rule, quote in quoted(found, prompt) if not _is_plain_word(quote)]
    return [rule for rule in dict.fromkeys(named) if Case(rule, scene).holds_here()]
