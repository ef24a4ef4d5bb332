"""Live progress on stderr: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

Item = TypeVar("Item")

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def counting(label: str, total: int, done: int = 0) -> Iterator[Callable[[str], None]]:
    """Yield a function to call, with a remark, after each unit of work."""
    console = Console(stderr=True)
    columns = TextColumn(label, style="bold"), BarColumn(20), TextColumn("{task.description}")
    bar = Progress(
        *columns, console=console, disable=not console.is_terminal, redirect_stdout=False
    )
    task = bar.add_task(f"{done}/{total}", total=total, completed=done)
    started = last_line = time.monotonic()
    at_start = done

    def advance(remark: str) -> None:
        nonlocal done, last_line
        done, now = done + 1, time.monotonic()
        left = timedelta(seconds=round((now - started) / (done - at_start) * (total - done)))
        status = f"{done}/{total}  {remark}  {left} left".replace("    ", "  ")
        bar.update(task, completed=done, description=status)
        if bar.disable and (done == total or now - last_line >= _SECONDS_BETWEEN_LINES):
            console.print(f"{label}  {status}", markup=False, soft_wrap=True)
            last_line = now

    with bar:
        yield advance


def tracked(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    with counting(label, total) as advance:
        for item in items:
            advance("")
            yield item
