"""How much a sentence has the form of a standing instruction.

Such an instruction tells someone what to do, reaches beyond the task in hand, and is about the way
of working and not the thing being built. Each cue is a sign for or against one of those.
"""

from __future__ import annotations

import re
from functools import lru_cache

from byheart.jobs.learn.cue_tables import FORMS, SIGNS

CLEAR = 4.5
"""From this score on, the form alone leaves little doubt."""
_SECOND_FORM_WEIGHT = 0.3
_LONG_SENTENCE_WORDS = 30
_QUOTED = r'"[^"]{25,}"|“[^”]{25,}”'


def score(sentence: str) -> float:
    """Return how much the sentence is worded like a standing instruction. Higher is likelier."""
    return _score(_normalize(sentence))


@lru_cache(maxsize=4096)
def _score(text: str) -> float:
    """Add up the two strongest forms and every sign, less a little for an unusual length."""
    forms = sorted(cue.weight for cue in FORMS if re.search(cue.pattern, text))
    total = sum(cue.weight for cue in SIGNS if re.search(cue.pattern, text))
    if forms:
        total += forms[-1]
    if len(forms) > 1:
        total += _SECOND_FORM_WEIGHT * forms[-2]
    words = text.count(" ") + 1
    if words < 3:
        total -= 1
    return total - min(max(words - _LONG_SENTENCE_WORDS, 0) / 20, 1.5)


def _normalize(sentence: str) -> str:
    """Return the sentence in lower case and usual spellings, with code and long quotes masked."""
    text = sentence.lower().replace("’", "'").replace("*", "")
    if "rule" not in text:
        text = re.sub(_QUOTED, "something", text)
    text = re.sub(r"\d+", "1", re.sub(r"`[^`]*`", "thing", text))
    text = re.sub(r"\b(do|should|does|did|is|are|must)nt\b", r"\1n't", text)
    text = re.sub(r"@\S+", "thing", re.sub(r"^(?:@\S+\s+)+", "", text))
    return " ".join(re.sub(r"\blets\b", "let's", text).split())
