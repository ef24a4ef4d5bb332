"""Making data files from a generator or from another format. Nothing is ever overwritten."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vlrl.config.registry import check_options, find
from vlrl.records import InputError


def generate(kind: str, folder: Path, n: int, seed: int, options: Mapping[str, Any]) -> Path:
    """Write `n` generated rows to folder/data.jsonl, with their media, and return that file."""
    generator = find("generator", kind)
    checked = check_options(generator, options, name=kind, given=3)
    if n < 1:
        raise InputError(f"n: expected at least 1 row, not {n}")
    output = folder / "data.jsonl"
    _refuse_to_overwrite(output)
    with _staged(output) as stage:
        rows = generator(stage, n, seed, **checked)
        _write_rows(stage / output.name, (_relocated(row, stage, stage) for row in rows))
    return output


def convert(format: str, source: Path, output: Path) -> int:
    """Write a data set in another format as a data file, and return its number of rows."""
    reader = find("format", format)
    _refuse_to_overwrite(output)
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    here, there = Path.cwd(), output.parent.resolve()
    rows = [_relocated(row, here, there) for row in reader(source)]
    if not rows:
        raise InputError(f"{source}: holds no examples in the format {format!r}")
    with _staged(output) as stage:
        _write_rows(stage / output.name, rows)
    return len(rows)


@contextmanager
def _staged(output: Path) -> Iterator[Path]:
    """A scratch folder whose contents move beside `output` if all goes well, `output` last."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(dir=output.parent.resolve(), prefix=".partial-")
    except OSError as error:
        raise InputError(f"{output.parent}: cannot write there ({error.strerror})") from None
    with scratch as stage:
        yield Path(stage)
        made = sorted(Path(stage).iterdir(), key=lambda entry: entry.name == output.name)
        for entry in made:
            _refuse_to_overwrite(output.with_name(entry.name))
        for entry in made:
            entry.rename(output.with_name(entry.name))


def _refuse_to_overwrite(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Remove it, or choose another output.")


def _relocated(row: Mapping[str, Any], old_base: Path, new_base: Path) -> dict[str, Any]:
    """The row, with its media named relative to another folder."""
    media = {
        key: [Path(os.path.relpath(old_base / name, new_base)).as_posix() for name in row[key]]
        for key in ("images", "videos")
        if key in row
    }
    return {**row, **media}


def _write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
