"""Starts sessions and jobs in worker processes, and stops them."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from flygo.server.worker import SHUTDOWN_TIMEOUT_S, WorkerProcess

SESSION_MODULE = "flygo.session.process"
JOB_MODULE = "flygo.server.job_worker"


class RemoteTask:
    """One `run_task` call in a worker process. An exclusive task takes its process with it when it ends."""

    def __init__(self, process: WorkerProcess, argument: object, is_exclusive: bool) -> None:
        self.process, self._is_exclusive = process, is_exclusive
        self._channel = process.open_channel(argument)
        self._kill_timer: asyncio.TimerHandle | None = None

    def send(self, message: object) -> None:
        self._channel.send(message)

    def stop(self) -> None:
        """Ask the task to save its work and return."""
        self._channel.send(None)
        if self._is_exclusive and not self._kill_timer:
            self._kill_timer = asyncio.get_running_loop().call_later(SHUTDOWN_TIMEOUT_S, self.process.kill)

    async def iterate_messages(self) -> AsyncIterator[Any]:
        """Yield everything that the task sends, until it has ended."""
        try:
            while (message := await self._channel.receive()) is not None:
                yield message
        finally:
            if self._kill_timer:
                self._kill_timer.cancel()
            if self._is_exclusive:
                await self.process.terminate()


class TaskLauncher:
    """Runs the tasks of one module: each in a new process, or with `shares_process` all in one."""

    def __init__(self, module_name: str, shares_process: bool = False) -> None:
        self._module_name, self._shares_process = module_name, shares_process
        self._processes: list[WorkerProcess] = []

    def start_task(self, argument: object) -> RemoteTask:
        if not self._shares_process:
            return RemoteTask(WorkerProcess(self._module_name), argument, is_exclusive=True)
        if not (self._processes and self._processes[-1].is_alive):
            self._processes.append(WorkerProcess(self._module_name))
        return RemoteTask(self._processes[-1], argument, is_exclusive=False)

    async def close(self) -> None:
        while self._processes:
            await self._processes.pop().terminate()
