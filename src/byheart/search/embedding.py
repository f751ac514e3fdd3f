"""The embedding model: finding it on disk, fetching it, and running it with ONNX Runtime."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from byheart.model.refusal import Failure, Refusal

if TYPE_CHECKING:
    from byheart.search.vectors import Floats

DEFAULT_MODEL = "minilm"

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MAX_TOKENS = 256
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w.-]+))?")
_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Source:
    """Where a model is on the Hugging Face Hub."""

    repository: str
    revision: str = "main"
    weights: tuple[str, ...] = _WEIGHTS


CHOICES = {
    "minilm": Source(
        "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", _WEIGHTS[:1]
    ),
    "e5": Source(
        "intfloat/e5-small-v2",
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        ("onnx/model.onnx", "model.onnx"),
    ),
    "multilingual": Source(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        ("onnx/model_quint8_avx2.onnx", "onnx/model.onnx"),
    ),
}


@dataclass(frozen=True)
class _Family:
    """What a kind of model needs: prefixes, how to pool, and the cosine of unrelated texts."""

    query_prefix: str = ""
    passage_prefix: str = ""
    first_token: bool = False
    floor: float = 0.2


_FAMILIES = {
    r"(?<![a-z0-9])e5(?![a-z0-9])": _Family("query: ", "passage: ", floor=0.79),
    r"bge-.*-en|arctic-embed": _Family(
        "Represent this sentence for searching relevant passages: ", first_token=True, floor=0.55
    ),
    r"nomic-embed": _Family("search_query: ", "search_document: ", floor=0.55),
}


class Model:
    """Turns text into unit vectors. Safe to share between threads."""

    def __init__(self, name: str, folder: Path, weights: Path) -> None:
        self._family = _family(name, folder)
        self.name = name
        """Differs between any two models whose vectors cannot be compared."""
        self.floor = self._family.floor
        """Below this cosine, two texts have nothing to do with each other."""
        try:
            self._tokenizer = _load_tokenizer(folder / _TOKENIZER)
            self._session = _load_session(weights)
        except Exception as error:  # Both libraries raise types that share no narrower base.
            raise Failure(
                "model_damaged",
                f"The embedding model in {folder} cannot be loaded: {error}",
                "Delete that folder and run `byheart reindex`, or choose another model.",
            ) from error
        self._inputs = [model_input.name for model_input in self._session.get_inputs()]

    def embed_query(self, text: str) -> Floats:
        """Return the vector of a query."""
        return self._embed(self._family.query_prefix + text)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        """Return a matrix with one row for each text.

        Each is run alone. An 8-bit model scales a whole batch at once, so a text's vector would
        depend on the others in its batch, and a rebuilt index would answer differently.
        """
        from concurrent.futures import ThreadPoolExecutor

        import numpy as np

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return np.stack(
                list(pool.map(self._embed, (self._family.passage_prefix + text for text in texts)))
            )

    def _embed(self, text: str) -> Floats:
        import numpy as np

        ids = list(self._tokenizer.encode(text).ids) or [0]
        if len(ids) > _MAX_TOKENS:
            ids = [*ids[: _MAX_TOKENS - 1], ids[-1]]  # The last token marks the end of the text.
        tokens = np.array([ids], np.int64)
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
        feed = {name: inputs.get(name, np.zeros_like(tokens)) for name in self._inputs}
        output = self._session.run(None, feed)[0][0]
        if output.ndim == 2:
            output = output[0] if self._family.first_token else output.mean(axis=0)
        vector: Floats = (output / max(float(np.linalg.norm(output)), 1e-9)).astype(np.float32)
        return vector


def missing_runtime() -> Failure | None:
    """Return the failure to show if the library that runs models is not installed."""
    if find_spec("onnxruntime"):
        return None
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return Failure(
        "no_runtime",
        f"Recall by meaning needs onnxruntime, which is not installed for Python {python}.",
        "Add it beside byheart once it has a wheel, or install byheart with Python 3.11 to 3.14.",
    )


def load_model(name: str, cache: Path) -> Model | None:
    """Return the named model if it is on this disk, or None. It never uses the network."""
    if missing_runtime():
        return None
    source = _hub_source(name)
    if source is None:
        folder = Path(name).expanduser().resolve()
        weights = _weights_in(folder, _WEIGHTS)
        if not weights:
            return None
        status = weights.stat()
        return _cached_model(f"{folder}@{status.st_size}-{status.st_mtime_ns}", folder, weights)
    for folder in _snapshots(source, cache):
        if weights := _weights_in(folder, source.weights):
            return _cached_model(
                f"{source.repository}@{folder.name}/{weights.name}", folder, weights
            )
    return None


def fetch_model(name: str, cache: Path, progress: bool) -> Model:
    """Return the named model, downloading it unless it is here already."""
    if failure := missing_runtime():
        raise failure
    if model := load_model(name, cache):
        return model
    if source := _hub_source(name):
        _download(source, cache, progress)
    if model := load_model(name, cache):
        return model
    place = f"{source.repository} on the hub" if source else name
    others = ", ".join(choice for choice in CHOICES if CHOICES[choice] != source)
    raise Refusal(
        "unknown_model",
        f"{place} holds no ONNX model with a {_TOKENIZER}.",
        f"Run `byheart config model NAME` with {others}, a Hugging Face name or a model's folder.",
    )


def _hub_source(name: str) -> Source | None:
    """Return where a model is on the hub, or None if the name is a folder."""
    if choice := CHOICES.get(name.strip().lower()):
        return choice
    hub = _HUB_NAME.fullmatch(name)
    if not hub or os.path.isdir(name):
        return None
    pinned = (choice for choice in CHOICES.values() if choice.repository == name)
    return next(pinned, Source(hub[1], hub[2] or "main"))


def _snapshots(source: Source, cache: Path) -> Iterator[Path]:
    """Yield the folders where the hub's client may have put a model, without its slow import."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    for hub in (cache, os.path.expanduser(os.environ.get("HF_HUB_CACHE") or f"{home}/hub")):
        folder = Path(hub, f"models--{source.repository.replace('/', '--')}")
        try:
            commit = (folder / "refs" / source.revision).read_text().strip()
        except OSError:
            commit = source.revision
        yield folder / "snapshots" / commit


def _weights_in(folder: Path, names: Sequence[str]) -> Path | None:
    """Return the first of these files that the folder has, if it also has a tokenizer."""
    present = (folder / name for name in names if os.path.isfile(folder / name))
    return next(present, None) if os.path.isfile(folder / _TOKENIZER) else None


@cache
def _cached_model(name: str, folder: Path, weights: Path) -> Model:
    return Model(name, folder, weights)


def _family(name: str, folder: Path) -> _Family:
    """Return a model's family, from its name and from its own pooling settings."""
    short_name = re.split(r"[/\\]", name.rpartition("@")[0].lower())[-1]
    family = next(
        (known for pattern, known in _FAMILIES.items() if re.search(pattern, short_name)), _Family()
    )
    try:
        pooling = json.loads((folder / _POOLING).read_bytes())
        return replace(family, first_token=bool(pooling["pooling_mode_cls_token"]))
    except (OSError, ValueError, KeyError, TypeError):
        return family


def _load_tokenizer(file: Path) -> Any:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(file))
    # The file's own settings would cut every text at 128 tokens, and pad it to as many.
    if hasattr(tokenizer, "compile"):
        tokenizer.truncation = tokenizer.padding = None
        return tokenizer.compile()
    tokenizer.no_truncation()  # Before tokenizers 1.0.
    tokenizer.no_padding()
    return tokenizer


def _load_session(weights: Path) -> Any:
    # Read as it starts. The call below alone leaves a device id and an uploader running.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Texts run side by side instead.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])


def _download(source: Source, cache: Path, progress: bool) -> None:
    """Download a model's tokenizer, pooling settings and weights into the cache."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    silence = not progress and not are_progress_bars_disabled()
    if silence:
        disable_progress_bars()
    try:
        # One question that is not retried, so that being offline is found out at once.
        info = hub.model_info(
            source.repository, revision=source.revision, timeout=_SECONDS_TO_CONNECT
        )
        offered = {file.rfilename for file in info.siblings or ()}
        weights = next((name for name in source.weights if name in offered), None)
        if weights is None:
            return
        for file in [*(offered & {_POOLING, _TOKENIZER}), weights]:
            hub.hf_hub_download(source.repository, file, revision=source.revision, cache_dir=cache)
    except Exception as error:  # The client's transport, and so its errors, vary by version.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise Failure(
            "model_unavailable",
            f"The embedding model {source.repository} could not be fetched: {cause}",
            "Check the name and the network, then run `byheart reindex`.",
        ) from error
    finally:
        if silence:
            enable_progress_bars()
