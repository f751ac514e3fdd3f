"""Score sentences by their form and, where there is an embedding model, by their meaning."""

from __future__ import annotations

import zlib
from functools import cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from byheart.machine import places, stash
from byheart.model.layout import digest

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats

SURE = 4.0
"""From this score on, a sentence is proposed."""
LIKELY = 3.0
"""From this score on, it is proposed if the owner asks for all."""
PLAUSIBLE = 1.5
"""From this score on, it counts as an instruction where it repeats a rule."""

_WEIGHT_OF_MEANING = 0.5
_MOST_FROM_MEANING = 1.25
"""Embeddings follow the topic more than the intent, so meaning only tips the balance."""
LEAST_FORM_SCORE = PLAUSIBLE - _MOST_FROM_MEANING
"""Below this form score, a sentence is not plausible whatever it means."""

_PENALTY = 0.3
_STEPS = 8


def _examples() -> list[tuple[str, bool]]:
    """Return the bundled example sentences, each with whether it is an instruction."""
    lines = files(__package__).joinpath("examples.txt").read_text("utf-8").splitlines()
    return [(line[2:], line[0] == "+") for line in lines if line.startswith(("+", "-"))]


class Detector:
    """Scores and compares sentences with an embedding model, caching their vectors."""

    def __init__(self, model: Model | None) -> None:
        self.model = model
        self._file = places.cache("learning", places.key(f"{model.name if model else ''}/vectors"))
        self._earlier: dict[str, bytes] = (stash.load(self._file) or {}) if model else {}
        self._vectors: dict[str, bytes] = {}

    def score(self, sentence: str, form_score: float) -> float:
        """Return the form score, adjusted by how much the meaning resembles an instruction's."""
        if self.model is None:
            return form_score
        weights = self._weights
        meaning = _WEIGHT_OF_MEANING * float(self._vector(sentence) @ weights[:-1] + weights[-1])
        return form_score + max(-_MOST_FROM_MEANING, min(meaning, _MOST_FROM_MEANING))

    def closeness(self, one: str, other: str) -> float:
        """Return how alike two texts are in meaning, from about 0 to 1. With no model it is 0."""
        if self.model is None:
            return 0
        cosine = float(self._vector(one) @ self._vector(other))
        return (cosine - self.model.floor) / (1 - self.model.floor)

    def save(self) -> None:
        """Keep the vectors that this run used, for the next."""
        if self._vectors and self._vectors.keys() != self._earlier.keys():
            stash.save(self._file, self._vectors)

    def _vector(self, text: str) -> Floats:
        import numpy as np

        assert self.model
        key = digest(text.encode("utf-8", "replace"))
        if key not in self._vectors:
            self._vectors[key] = self._earlier.get(key) or self.model.embed_query(text).tobytes()
        return np.frombuffer(self._vectors[key], np.float32)

    @cached_property
    def _weights(self) -> Floats:
        """The classifier's weights, fitted to the bundled examples so that any model works."""
        import numpy as np

        assert self.model
        texts, labels = zip(*_examples(), strict=True)
        examples_checksum = zlib.crc32(repr((texts, labels)).encode())
        file = places.cache(
            "learning", places.key(f"{self.model.name} {examples_checksum}/weights")
        )
        if not (weights := stash.load(file)):
            vectors = np.stack([self.model.embed_query(text) for text in texts])
            weights = _fit(vectors, np.array(labels)).tolist()
            stash.save(file, weights)
        return np.array(weights, np.float32)


def _fit(vectors: Floats, labels: Any) -> Floats:
    """Logistic regression by Newton's method, with balanced classes. The bias comes last."""
    import numpy as np

    # Models spread their vectors very differently, which would change what the penalty means.
    centre = vectors.mean(axis=0)
    spread = float(np.linalg.norm(vectors - centre, axis=1).mean()) or 1.0
    rows = np.column_stack([(vectors - centre) / spread, np.ones(len(vectors))])
    class_weight = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean()))
    weights = np.zeros(rows.shape[1])
    for _ in range(_STEPS):
        probability = 1 / (1 + np.exp(-rows @ weights))
        gradient = rows.T @ (class_weight * (probability - labels)) + _PENALTY * weights
        hessian = (
            rows.T * (class_weight * probability * (1 - probability))
        ) @ rows + _PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, gradient)
    direction = weights[:-1] / spread
    fitted: Floats = np.append(direction, weights[-1] - direction @ centre).astype(np.float32)
    return fitted
