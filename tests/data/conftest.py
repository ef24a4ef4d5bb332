import json

import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    """Files are named as a user in their folder would name them."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def image(tmp_path):
    """Writes a 100×50 image. Equal shades give equal files."""

    def write(name, shade=0):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (100, 50), shade).save(path)
        return path

    return write


@pytest.fixture
def data_file(tmp_path):
    """Writes train.jsonl. A string is a line as it stands."""

    def write(*rows):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / "train.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return (tmp_path / "train.jsonl").relative_to(tmp_path)

    return write
