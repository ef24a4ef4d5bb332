"""A data file as rows of JSON text, each with its place."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vlrl.records import InputError

_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Line:
    text: str
    place: str
    default_id: str

    def parse(self) -> dict[str, Any]:
        if _UNDECODED_BYTE.search(self.text):
            raise InputError("not UTF-8 text; save the file as UTF-8")
        try:
            row = json.loads(self.text)
        except json.JSONDecodeError as error:
            raise InputError(_not_json(error)) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON ({error})") from None
        if not isinstance(row, dict):
            raise InputError('a row must be a JSON object, such as {"prompt": ...}')
        return row


def read_lines(path: Path) -> Iterator[Line]:
    """The rows of a file of JSON lines, or of one JSON array."""
    text = _read_text(path)
    if _is_array(path, text):
        yield from _array_items(path, text)
        return
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield Line(line, f"{path}, line {number}", f"line-{number}")


def _read_text(path: Path) -> str:
    """Bytes that cannot be decoded are kept, so that only their own row is bad."""
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
        return path.read_text(encoding, errors="surrogateescape")
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise InputError(
            f"{path} is a folder. Name a file of JSON lines; `vlrl data convert` makes one."
        ) from None
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read ({error})") from None


def _is_array(path: Path, text: str) -> bool:
    if not text.lstrip().startswith("["):
        return False
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSON lines, of which the first is a list
            return False
        raise InputError(f"{path}, line {error.lineno}: {_not_json(error)}") from None
    except (ValueError, RecursionError):
        return False
    return True


def _array_items(path: Path, text: str) -> Iterator[Line]:
    """Items are numbered too, since a whole array may be on one line."""
    decoder = json.JSONDecoder()
    line, counted, number, end = 1, 0, 0, text.index("[") + 1
    while (gap := _BETWEEN_ITEMS.match(text, end)) and text[start := gap.end()] != "]":
        _, end = decoder.raw_decode(text, start)
        line, counted, number = line + text.count("\n", counted, start), start, number + 1
        yield Line(text[start:end], f"{path}, line {line}, row {number}", f"row-{number}")


def _not_json(error: json.JSONDecodeError) -> str:
    return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
