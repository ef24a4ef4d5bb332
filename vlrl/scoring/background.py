"""Where rewards run. Its threads are daemons, so that a stuck reward cannot hold up an exit."""

import asyncio
import queue
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Background:
    """An event loop for async code, and one thread beside it for blocking code.

    With only one, a user's function need not be thread-safe, and cannot stall the loop.
    """

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._calls = queue.SimpleQueue()
        self._pending: set[Future[Any]] = set()
        threading.Thread(target=self._run_loop, name="vlrl-scoring", daemon=True).start()
        threading.Thread(target=self._run_calls, name="vlrl-rewards", daemon=True).start()

    def submit(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    async def call(self, function: Callable[[], T]) -> T:
        """Run a blocking function, which must not raise, off the loop."""
        future: Future[T] = Future()
        self._calls.put((function, future))
        return await asyncio.wrap_future(future)

    def close(self) -> None:
        """Cancel what is unfinished, and wait for nothing."""
        for future in self._pending.copy():
            future.cancel()
        self._calls.put(None)
        self._loop.call_soon_threadsafe(self._stop.set)

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stop.wait())

    def _run_calls(self) -> None:
        for function, future in iter(self._calls.get, None):
            if future.set_running_or_notify_cancel():
                future.set_result(function())
