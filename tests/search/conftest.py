import pytest

from tests.search.models import real_model
from tests.search.notes import Notes


@pytest.fixture(scope="session")
def model():
    return real_model()


@pytest.fixture
def brain(tmp_path):
    notes = Notes(tmp_path / "brain", tmp_path / "cache/brain.sqlite")
    yield notes
    notes.index.close()


@pytest.fixture
def vault(tmp_path):
    notes = Notes(tmp_path / "vault", tmp_path / "cache/vault.sqlite", name="vault", linked=True)
    yield notes
    notes.index.close()
