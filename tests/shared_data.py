"""Real data sets, which keep their own licences and so lie beside the repository."""

from pathlib import Path

import pytest

_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared_data(name: str) -> Path:
    """A set's folder, or a file in one. Skips the test where it is absent."""
    path = _FOLDER / name
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{name} beside the repository")
    return path
