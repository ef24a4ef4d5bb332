"""Reading a data file. Every row is checked, and all the bad ones are reported together."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from vlrl.data.checks import check_against_media, find_damage
from vlrl.data.lines import read_lines
from vlrl.data.rows import example_from
from vlrl.records import Example, InputError

OnError = Literal["stop", "skip"]

_ROWS_LISTED = 20

log = logging.getLogger("vlrl")


def read_examples(
    path: Path,
    *,
    on_error: OnError = "stop",
    check: Callable[[Example], str | None] | None = None,
    for_scoring: bool = False,
) -> list[Example]:
    """The good rows of a file of JSON lines. `check` may name one more cause to refuse a row.

    Rows `for_scoring` need a `completion`, but no prompt or media, and their ids may repeat.
    """
    rows = _Rows(path, for_scoring)
    if not for_scoring:
        rows.refuse_repeated_ids()
    warnings = rows.refuse_bad_media()
    if check is not None:
        rows.refuse(check)
    if for_scoring and on_error == "stop" and rows.problems:
        raise InputError(_listing("bad row", rows.problems))  # scoring has no config to skip with
    report_bad_rows(rows.problems, on_error)
    if not rows.good:
        raise InputError(
            f"{path}: {'every row is bad' if rows.problems else 'the file has no rows'}"
        )
    if warnings:
        log.warning(_listing("doubtful target", warnings))
    return list(rows.good.values())


def report_bad_rows(problems: Sequence[str], on_error: OnError) -> None:
    """Stop at bad rows, or say that they are skipped. Each problem starts with its row's place."""
    if not problems:
        return
    if on_error == "stop":
        advice = "Fix the data, or set data.on_error=skip to go on without bad rows."
        raise InputError(f"{_listing('bad row', problems)}\n{advice}")
    log.warning("Skipping %s", _listing("bad row", problems, limit=len(problems)))


class _Rows:
    """A file's rows by their position. Each is good until a check finds a problem with it."""

    def __init__(self, path: Path, for_scoring: bool) -> None:
        self.good: dict[int, Example] = {}
        self._bad: dict[int, str] = {}
        folder = path.parent.resolve()
        for position, line in enumerate(read_lines(path)):
            with self._checking(position, line.place):
                self.good[position] = example_from(line, folder, for_scoring=for_scoring)

    @property
    def problems(self) -> list[str]:
        return [problem for _, problem in sorted(self._bad.items())]

    def refuse(self, check: Callable[[Example], str | None]) -> None:
        """Refuse each row for which `check` returns a cause, or raises InputError."""
        for position, example in list(self.good.items()):
            with self._checking(position, example.place):
                if cause := check(example):
                    raise InputError(cause)

    def refuse_repeated_ids(self) -> None:
        owners: dict[str, Example] = {}

        def check(example: Example) -> str | None:
            owner = owners.setdefault(example.id, example)
            return None if owner is example else f"id: {example.id!r} repeats {owner.place}"

        self.refuse(check)

    def refuse_bad_media(self) -> list[str]:
        """Returns warnings about the rows that stay."""
        damage = find_damage(self.good.values())
        warnings: list[str] = []

        def check(example: Example) -> None:
            doubts = check_against_media(example, damage)
            warnings.extend(f"{example.place}: {doubt}" for doubt in doubts)

        self.refuse(check)
        return warnings

    @contextmanager
    def _checking(self, position: int, place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.good.pop(position, None)
            self._bad[position] = f"{place}: {error}"


def _listing(noun: str, items: Sequence[str], limit: int = _ROWS_LISTED) -> str:
    heading = f"{len(items)} {noun}{'s' if len(items) > 1 else ''}:"
    rest = [f"... and {len(items) - limit} more"] if len(items) > limit else []
    return "\n  ".join([heading, *items[:limit], *rest])
