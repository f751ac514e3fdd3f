"""Build the check for an order that something else waits for: run this, read that, update that.

Such an order is often spread over a heading, a sentence and a list, so the whole rule is read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.enforce import project_commands
from byheart.enforce.candidate import Candidate, Fields
from byheart.enforce.directives import Directive, is_hedged, sentences
from byheart.enforce.places import PROSE, cannot_hold
from byheart.enforce.spans import MARK, Span
from byheart.enforce.timing import Timing, read_timing, with_plain_timing

_BAN = re.compile(
    r"(?i)\b(?:(?:may |can )?never|do not|no need|not need|avoid|skip|instead of)\b[^.;)]*"
)
"""Words that say what not to do, such as "never run `x`". They order nothing."""
_RUNS = re.compile(r"(?i)\b(?:run|running|re-?run|call|invoke|do this|must)\b")
"""A word that tells the reader to run something."""
_ONLY_ONCE = re.compile(
    r"(?i)\b(?:once(?! (?:you|an?|the)\b)|a single time|one time|first time|or just|^or)\b"
)
"""Words by which an order is not due each time: "once", "the first time"."""
_GUIDE_TO_A_FOLDER = re.compile(r"(?P<folder>(?!docs?/|\.git).+)/(?:README|AGENTS|CLAUDE)\.md")
"""A file such as `api/README.md`, which is about the folder that it is in."""
_DESCRIBES = re.compile(
    rf"{MARK} (?:\w+ly )?(?:is (?!clean|green|run)|can|will|(?!passes|succeeds|has)\w+s\b)"
)
"""A command as the subject of a description, as in "`make lint` checks the style"."""
_EXPLANATION = re.compile(
    r"(?i)\b(?:to|which|so|because|that) (?!be clean|pass|run|make sure|ensure|§)[^:;(,]*"
    r"|\b(?:it|they|this|ci|hooks?) (?:also |will )*runs? [^:;(]*"
    rf"|\b(?:in|from|inside|under|for|without) (?:the )?{MARK}"
    rf"|\((?!(?:(?:{MARK} )?or )?{MARK}(?: \w+s)?\)|\d\))[^()]*\)"
)
"""Words beside an order that name nothing to run: "to catch typos", "from `web/`"."""
_MUST_PASS = re.compile(
    r"(?i)\b(?:pass(?:es|ed|ing)?|succe(?:eds?|eded|ssful\w*)|(?:be|is|are) clean"
    r"|green|exits? 0|(?:zero|no|without) (?:\w+ )?(?:errors|warnings|failures)"
    r"|(?:fix|resolve|address)\b (?:\w+ ){0,3}(?:errors?|failures?|issues?"
    r"|warnings?|problems?|what\w*|everything|anything|them|offenses|findings))\b"
)
"""Words that ask for success, and not only for a run: "passes", "fix any errors"."""
_MUST_BE_CLEAN = re.compile(
    rf"(?i)(?:^|: )(?:(?:(?:all|each|every|new) )*(?:code|changes?|commits?) must pass {MARK}"
    rf"(?: and {MARK})?|{MARK}(?: and {MARK})? must (?:always )?(?:pass|be clean))"
    r"(?: with(?:out| no| zero) \w+)?\.?$"
)
"""An order that names no moment, as in "all code must pass `mypy`"."""
_CONDITION = re.compile(
    r"(?i)\b(?:(?:if|when|whenever)(?! (?:\w+ ){0,4}fails?\b)|unless|only"
    r"|(?<!not )optional\w*|may|can|otherwise|(?:required|needed) for|relevant|affected"
    r"|appropriate|major|significant|large|big|substantial|non-trivial|like)\b[^,;:]*"
)
"""Words that make an order hold only sometimes: "if you can", "for large changes"."""
_EACH_FOR_ITS_OWN = re.compile(
    r"(?i)§\d+.*\b(?:backend|frontend|edits|changes): (?:run )?§|§\d+ \(?for\b"
)
"""Commands for different changes, as in "`a` for the server, `b` for the app"."""
_MENTION = re.compile(
    rf"(?i)(?:(?P<run>\brun:? (?:the )?)|(?P<comma>, ))?(?P<mark>{MARK})(?: (?P<next>\w+))?"
)
"""A span, with the words on each side that tell whether it is to be run."""
_JOB = re.compile(rf"(?i)\b(?:{'|'.join(project_commands.JOBS)})\b")
"""A job that is named without its command, such as "lint" or "tests"."""
_AROUND_JOBS = frozenset(
    "always you your the all full whole entire and then run must should make sure ensure that to "
    "pass passes succeed succeeds successfully code locally first please they it suite fix "
    "everything reports be green".split()
)
"""The other words that an order such as "always run the full test suite" may have."""
_READS = re.compile(
    rf"(?i)(?:\b(?:read|consult|review)\b(?: [\w'-]+){{0,6}}:? |\bread(?:ing)?\b[^§]*: )"
    rf"(?:\(1\) )?(?P<files>{MARK}(?:(?:[,;]|,? and)(?: the)? {MARK})*)"
)
"""An order to read files, as in "read `a.md` and `b.md`"."""
_READS_IT = re.compile(rf"(?i)(?P<files>{MARK})(?::| [—–-]) (?:always )?read (?:it|this)\b")
"""The same with the file first, as in "`a.md`: read it"."""
_UPDATES = re.compile(
    r"(?i)\b(?:updat(?:e|ing)|regenerate|bump|add (?:an? )?(?:\w+ )?(?:entry|note|line) (?:to|in))"
    rf"(?: the(?: top of)?)? (?P<first>{MARK})(?! (?:or|if|when|with (?:the|any) ))"
    rf"|(?P<second>{MARK}) (?:must|should) (?:also )?be updated"
)
"""An order to change a file: "update `NEWS.md`", "`NEWS.md` must be updated"."""
_RUN_IT = re.compile(r"(?i)\b(?:run|do) (?:this|it)\b|^run ,")
"""An order to run a command that was named before it."""
_SAYS_WHAT_TO_RUN = re.compile(rf"(?:^|: |, )(?:Always )?(?:[rR]un|Use):? {MARK}")
_EITHER_COMMAND = re.compile(
    rf"{MARK}(?: \([^()]*\)| (?:for|in) [\w /]+?)?(?:,? \(?or| ?/) (?:\w+ )?{MARK}"
)
"""A choice of commands, as in "`make test` or `make check`"."""
_NOT_TO_WAIT_FOR = re.compile(r"git (?:status|diff|log)|.* (?:dev|start|serve)$")
"""A command that only shows something, or that never ends."""
_WHEN_WRITING_CODE = re.compile(r"(?i)\b(?:before|when\w*)\b[^,]* code\b")


def from_waits(rule: Directive, root: str | None) -> Iterator[Candidate]:
    """Yield a check for each sentence of a whole rule that says what to do first."""
    parts = sentences(_BAN.sub("", with_plain_timing(rule.words)))
    for number, sentence in enumerate(parts):
        timing = read_timing(rule, sentence)
        before, after = " ".join(parts[:number]), " ".join(parts[number + 1 : number + 2])
        candidate = (
            _read_first(rule, timing)
            or _run_first(rule, timing, before, after, root)
            or _change_with(rule, timing)
        )
        if not candidate:
            continue
        limits = _unread_limits(timing, sentence, before)
        candidate = candidate.doubting(*(cannot_hold(rule.unmasked(limit)) for limit in limits))
        yield candidate.adding({"action": "warn"}) if is_hedged(sentence) else candidate


def _unread_limits(timing: Timing, sentence: str, before: str) -> list[str]:
    """Return the phrases that narrow a sentence's order in a way that no check can hold."""
    order = _EXPLANATION.sub("", re.sub(r"; (?:if|when) .*", "", timing.words))
    limits = [*timing.unread, *_CONDITION.findall(order)]
    limits += re.findall(r"(?:^|[.:] )(If [^,]*)", before) + _ONLY_ONCE.findall(order)
    if before and not timing.paths:  # The sentences before it say what is being changed.
        limits += re.findall(r"\bafter (?:editing|changes|edits)(?=\.?$)", sentence)
    return limits


def _run_first(
    rule: Directive, timing: Timing, before: str, after: str, root: str | None
) -> Candidate | None:
    """Return the check for "run X before committing", or "after each change, run X".

    `before` is all of the rule before the sentence, and `after` is the next sentence.
    """
    trigger = _trigger_of_run(timing)
    if not trigger:
        return None
    words = timing.words
    commands = _commands_of_sentence(rule, words, before)
    if not commands and _continues_the_order(after):
        words += f" {after}"
        commands = _commands_in(rule, after)
    is_choice = bool(_EITHER_COMMAND.search(words))
    if not commands and (_RUNS.search(words) or _MUST_PASS.search(words) or words.endswith(":")):
        commands = _plain_commands(rule.example_lines)
        if not commands:
            commands, is_choice = _commands_of_jobs(words, root)
    if not commands:
        return None
    checks = {"run_first": commands}
    if is_choice:
        checks = {"pass_first": commands}
    elif _MUST_PASS.search(f"{words} {after}"):
        checks = {"pass_first": [" && ".join(commands)]}
    candidate = Candidate(checks).adding({**trigger, "paths": timing.paths})
    if any(map(_NOT_TO_WAIT_FOR.match, commands)):
        return candidate.doubting("Not every command in the rule is one to wait for.")
    if len(commands) > 1 and not is_choice and _EACH_FOR_ITS_OWN.search(words):
        return candidate.doubting("Each may be for other changes.")
    return candidate


def _trigger_of_run(timing: Timing) -> Fields | None:
    """Return the moments or commands that wait for a run, or None if nothing does."""
    if timing.has_event:
        return timing.trigger
    if timing.is_after_change:
        return {"moments": ["commit", "finish"]}
    if _MUST_BE_CLEAN.search(timing.words):
        return {"moments": ["commit"]}
    return None


def _commands_of_sentence(rule: Directive, words: str, before: str) -> list[str]:
    """Return the commands that a sentence says to run, or the one that its "run it" stands for."""
    only_describes = _DESCRIBES.search(words) and not _RUNS.search(words)
    commands = [] if only_describes else _commands_in(rule, words)
    if commands or not _RUN_IT.search(words):
        return commands
    named = _commands_in(rule, before)
    return named[:1] if re.search(rf"{MARK} [—–-] ", before) else named[-1:]


def _continues_the_order(sentence: str) -> bool:
    """Return whether a sentence says what to run, and gives no time of its own for it."""
    has_own_timing = sentence.startswith(("After", "Before", "If", "When"))
    return bool(_SAYS_WHAT_TO_RUN.search(sentence)) and not has_own_timing


def _commands_in(rule: Directive, words: str) -> list[str]:
    """Return the commands that some words say to run, and not those that they only mention."""
    words = _EXPLANATION.sub("", words)
    lines = []
    for mention in _MENTION.finditer(words):
        [span] = rule.spans_in(mention["mark"])
        if _is_to_be_run(span, mention):
            lines.append(span.text)
    return _plain_commands(tuple(lines))


def _is_to_be_run(span: Span, mention: re.Match[str]) -> bool:
    """Return whether a span is a command to run, by its shape and the words beside it."""
    next_word = (mention["next"] or "").lower()
    if next_word in ("skill", "agent", "subagent", "tool", "targets", "workflow"):
        return False
    if mention["run"] or next_word in ("has", "passes", "succeeds", "run"):
        return span.could_be_command
    if " " in span.text and not span.is_quotation:
        return span.could_be_command
    is_a_remark = mention["comma"] and next_word.endswith("s")  # As in ", mypy checks included".
    return span.is_command and not is_a_remark


def _plain_commands(lines: tuple[str, ...]) -> list[str]:
    """Return each command of some shell lines, without any `cd`, pipe or redirection."""
    parts = (part for line in lines for part in re.sub(r" (?:\||\d?>).*", "", line).split("&&"))
    spans = (Span(part.strip()) for part in parts)
    commands = [span.as_command() for span in spans if span.could_be_command]
    return list(
        dict.fromkeys(line for line in commands if not re.match(r"(?:cd|source|git add)\b", line))
    )


def _commands_of_jobs(words: str, root: str | None) -> tuple[list[str], bool]:
    """Return the project's commands for "run lint and tests", and whether any one will do."""
    order = _EXPLANATION.sub("", re.sub(r" to ensure .*", "", words.rpartition(": ")[2]))
    others = re.findall(r"[^\W\d]+", _JOB.sub("", order).lower())
    choices = [project_commands.commands_for(job, root) for job in _JOB.findall(order)]
    if not (choices and all(choices) and _AROUND_JOBS.issuperset(others)):
        return [], False
    if len(choices) == 1:
        return choices[0], len(choices[0]) > 1
    return [commands[0] for commands in choices], False


def _read_first(rule: Directive, timing: Timing) -> Candidate | None:
    """Return the check for "read X before working in Y", or before a moment."""
    reads = _READS.search(timing.words) or _READS_IT.search(timing.words)
    spans = rule.spans_in(reads["files"]) if reads else []
    if not (spans and all(span.is_path and "*" not in span.as_glob() for span in spans)):
        return None
    is_when_changing = timing.is_after_change and not re.search(r"(?i)\bafter\b", rule.words)
    guide = _GUIDE_TO_A_FOLDER.fullmatch(spans[0].as_glob())
    is_due = timing.has_event or timing.is_before_change or is_when_changing
    if not (is_due or (guide and re.search(rf"(?i){MARK} first\b|(?:^|: )for work", timing.words))):
        return None
    paths = timing.paths or ([] if timing.has_event else ["**"])
    files = [span.as_glob() for span in spans]
    if guide and not timing.has_event and not any("/" in glob for glob in timing.paths):
        paths = [f"{guide['folder']}/**"]
        timing.unread.clear()  # However the sentence describes the work, it is the folder's.
    candidate = Candidate({"read_first": files}).adding({**timing.trigger, "paths": paths})
    is_for_code = paths == ["**"] and _WHEN_WRITING_CODE.search(rule.words)
    return candidate.adding({"except_paths": PROSE}) if is_for_code else candidate


def _change_with(rule: Directive, timing: Timing) -> Candidate | None:
    """Return the check for "when you change X, update Y", or "update Y before you finish"."""
    updates = _UPDATES.search(timing.words)
    moments = [moment for moment in timing.moments if moment in ("commit", "finish")]
    if not (updates and (timing.is_after_change or moments)):
        return None
    [companion] = rule.spans_in(updates["first"] or updates["second"])
    is_any_change = re.search(r"(?i)\b(?:any|every|each|all)\b", rule.words)
    if not companion.is_path or not (timing.paths or moments or is_any_change):
        return None
    fields = {"change_with": [companion.as_glob()], "paths": timing.paths or ["**"]}
    return Candidate(fields).adding({"moments": moments})
