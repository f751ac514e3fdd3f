"""The embedding model that tests use. `python -m tests.search.models` fetches it."""

import os
from pathlib import Path

from byheart.search.embedding import DEFAULT_MODEL, fetch_model, load_model

FOLDER = Path(os.environ.get("BYHEART_TEST_MODELS") or Path(__file__).parents[2] / ".tools/models")


def real_model():
    model = load_model(DEFAULT_MODEL, FOLDER)
    assert model, f"There is no model in {FOLDER}. Run `python -m tests.search.models`."
    return model


if __name__ == "__main__":
    fetch_model(DEFAULT_MODEL, FOLDER, progress=True)
