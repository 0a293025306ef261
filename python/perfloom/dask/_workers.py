"""Runs tasks on a Dask cluster or, without one, on this machine's threads."""

import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

from distributed import Client, default_client

from perfloom import Error

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    def __init__(self, client: Client | None) -> None:
        if client is None:
            with suppress(ValueError):
                client = default_client()
        self._client = client

    def threads(self) -> int:
        if self._client is None:
            return len(os.sched_getaffinity(0))
        return max(1, sum(self._client.nthreads().values()))

    def each(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], later: list[Task]
    ) -> Generator[tuple[Task, Future[Result]], None, None]:
        """Yields tasks as they end. The caller may append further ones to `later` meanwhile.

        Only a few for each thread are under way, so that neither client nor scheduler holds them all.
        """
        client = self._client
        executor = client.get_executor(pure=False) if client else ThreadPoolExecutor(self.threads())
        remaining = iter(tasks)
        running: dict[Future[Result], Task] = {}
        try:
            while True:
                most = 3 * self.threads()
                while len(running) < most:
                    task = later.pop() if later else next(remaining, None)
                    if task is None:
                        break
                    running[executor.submit(work, task)] = task
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    if future.cancelled():
                        raise Error("the Dask cluster has closed, or cancelled the work. Run it again.")
                    yield running.pop(future), future
        finally:
            if client is None:
                executor.shutdown(cancel_futures=True)
            elif client.status == "running":
                executor.shutdown(wait=False)
