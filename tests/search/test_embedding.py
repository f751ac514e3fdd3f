import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

from byheart.model.refusal import Failure, Refusal
from byheart.search.embedding import DEFAULT_MODEL, fetch_model, load_model
from tests.search.models import FOLDER
from tests.tools import ROOT


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def folder(model, tmp_path):
    return shutil.copytree(next(FOLDER.glob("*MiniLM-L6-v2/snapshots/*")), tmp_path / "mine")


@pytest.mark.parametrize("name", [DEFAULT_MODEL, "multilingual", "some/model", "/no/dir"])
def test_a_model_that_is_not_here_is_none(name, tmp_path):
    assert load_model(name, tmp_path) is None


def test_a_model_in_the_users_own_cache_counts(model, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(FOLDER))
    assert fetch_model("Xenova/all-MiniLM-L6-v2", tmp_path, progress=False).name == model.name


def test_fetching_offline_fails_with_the_cause(tmp_path):
    with pytest.raises(Failure, match=r"(unreachable|offline).*byheart reindex"):
        fetch_model(DEFAULT_MODEL, tmp_path, progress=False)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(Refusal, match="multilingual"):
        fetch_model(str(tmp_path), tmp_path, progress=False)


def test_a_damaged_model_is_named(folder, tmp_path):
    (folder / "onnx/model_quantized.onnx").write_bytes(b"garbage")
    with pytest.raises(Failure, match="mine"):
        load_model(str(folder), tmp_path)


def test_a_model_of_the_e5_family_is_given_its_prefixes(model, folder, tmp_path):
    e5 = load_model(str(folder.rename(tmp_path / "e5-small")), tmp_path)
    assert np.array_equal(e5.embed_query("tabs"), model.embed_query("query: tabs"))
    assert np.array_equal(e5.embed_passages(["tabs"])[0], model.embed_query("passage: tabs"))


def test_words_past_the_tokenizer_files_limit_count(model):
    one, other = model.embed_passages(["and " * 150 + end * 40 for end in ("cat ", "bank ")])
    assert one @ other < 0.99


def test_an_interrupted_run_resumes(brain, model):
    def interrupt(done, total):
        raise KeyboardInterrupt

    brain.fill(40)
    with pytest.raises(KeyboardInterrupt):
        brain.index.embed(model, interrupt)
    reports, index = [], brain.another_index()
    left, _ = index.pending(model)
    index.embed(model, lambda *report: reports.append(report))
    assert 0 < left < 40 and reports[-1] == (left, left)


def test_only_changed_text_is_embedded_again(vault, model):
    vault.write("a/Guide.md", "# One\nFirst.\n# Two\nSecond.")
    vault.index.embed(model)
    vault.write("a/Guide.md", "# One\nFirst.\n# Two\nChanged.")
    (vault.root / "a").rename(vault.root / "b")
    vault.index.refresh()
    assert vault.index.pending(model) == (1, 1)


def test_another_model_embeds_everything_again(brain, model, folder, tmp_path):
    brain.fill(3)
    brain.index.embed(model)
    other = load_model(str(folder), tmp_path)
    assert brain.index.pending(other) == (3, 3)
    assert brain.ranking("filler", other).notice is None
    assert brain.index.pending(model) == (3, 3)


def test_each_live_item_has_a_unit_vector(brain, model):
    brain.write("memory/a.md", "Use pnpm.")
    brain.write("memory/b.md", "# Cats\nThey purr.\n# Dogs\nThey bark.")
    brain.write("archive/memory/c.md", "Gone.")
    paths, matrix = brain.index.vectors(model)
    assert paths == ["memory/a.md", "memory/b.md"]
    assert np.allclose(np.linalg.norm(matrix, axis=1), 1, atol=1e-4)
    assert matrix[0] @ model.embed_query("Use pnpm.") > 0.99


def test_the_runtime_keeps_no_device_id_and_no_telemetry(scratch_home):
    use = "from tests.search.models import real_model; real_model().embed_query('hello')"
    clean = {"HOME": str(scratch_home), "BYHEART_TEST_MODELS": str(FOLDER)}
    subprocess.run([sys.executable, "-c", use], env=clean, cwd=ROOT, check=True)
    assert list(scratch_home.iterdir()) == []
