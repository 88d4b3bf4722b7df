"""Runs tasks on several threads, each with its own forks of some players."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Self, TypeVar

from flygo.games.player import Player

Task = TypeVar("Task")
Result = TypeVar("Result")
_TASKS_AHEAD_PER_THREAD = 16


def resolve_job_count(jobs: int | None) -> int:
    """Return `jobs`, by default the number of cores that this process may use, container limits included."""
    if jobs:
        return jobs
    import joblib

    return int(joblib.cpu_count())


class PlayerPool:
    def __init__(self, players: Sequence[Player], jobs: int | None, max_threads: int = 1024) -> None:
        thread_count = min(resolve_job_count(jobs), max_threads)
        self.forks = [[player.fork() for player in players] for _ in range(thread_count)]
        self._idle: SimpleQueue[Sequence[Player]] = SimpleQueue()
        for forks in self.forks:
            self._idle.put(forks)
        self._executor = ThreadPoolExecutor(thread_count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        for player in itertools.chain(*self.forks):
            player.close()

    def map_tasks(
        self, function: Callable[[Sequence[Player], Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Yield `function(forks, task)` in order. Only a bounded number of `tasks` is read ahead."""

        def run_task(task: Task) -> Result:
            forks = self._idle.get()
            try:
                return function(forks, task)
            finally:
                self._idle.put(forks)

        futures = (self._executor.submit(run_task, task) for task in tasks)
        pending = deque(itertools.islice(futures, _TASKS_AHEAD_PER_THREAD * len(self.forks)))
        while pending:
            yield pending.popleft().result()
            pending.extend(itertools.islice(futures, 1))
