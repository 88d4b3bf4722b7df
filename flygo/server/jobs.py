"""A session's queue of background jobs. One runs at a time, in a worker process."""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from msgspec.structs import replace

from flygo.protocol import commands
from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import Event, JobSpec, JobUpdate, LendFly, Response, SessionSnapshot, ValidateJob
from flygo.protocol.jobs import DownloadResult, Job, JobKind, JobStatus
from flygo.protocol.limits import Limits
from flygo.protocol.messages import EventCode, EventDetails
from flygo.server.broadcaster import Broadcaster
from flygo.server.event_log import EventLog
from flygo.server.pictures import PictureStore
from flygo.server.session_link import SessionLink
from flygo.server.task_launcher import RemoteTask, TaskLauncher

FINISHED_JOB_COUNT = 12
"""Finished jobs that stay listed, besides the latest two-image choice."""


@dataclass
class _QueueEntry:
    spec: JobSpec
    job: Job
    task: RemoteTask | None = None
    is_cancelled: bool = False
    finished: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_open(self) -> bool:
        return not self.finished.is_set()


def _create_job(job_id: int, command: commands.JobCommand, fly: str | None) -> Job:
    kind = "train" if isinstance(command, commands.ContinueTrainingCommand) else command.__struct_config__.tag
    return Job(job_id, cast(JobKind, kind), fly, getattr(command, "player", None), getattr(command, "what", None))


class JobQueue:
    def __init__(
        self, launcher: TaskLauncher, link: SessionLink, broadcaster: Broadcaster, events: EventLog, limits: Limits
    ) -> None:
        self._launcher, self._link, self._broadcaster, self._events = launcher, link, broadcaster, events
        self._max_job_count = limits.jobs
        self.pictures = PictureStore()
        self._entries: dict[int, _QueueEntry] = {}
        self._ids = itertools.count(1)
        self._queue: asyncio.Queue[_QueueEntry | None] = asyncio.Queue()
        self._submit_lock = asyncio.Lock()

    def list_open_jobs(self) -> list[Job]:
        return [entry.job for entry in self._entries.values() if entry.is_open]

    def get_job(self, job_id: int) -> Job:
        if job_id not in self._entries:
            raise ApiError("not_found", f"There is no job {job_id}.")
        return self._entries[job_id].job

    async def submit_job(self, command: commands.JobCommand) -> Job | None:
        """Queue a job and return it, or None if `command.unique` found the same job open."""
        command = replace(command, id=None)
        async with self._submit_lock:
            if command.unique and any(each.is_open and each.spec.command == command for each in self._entries.values()):
                return None
            jobs = self.list_open_jobs()
            if len(jobs) >= self._max_job_count:
                message = f"{len(jobs)} jobs are open. Cancel one, or let one finish."
                raise ApiError("too_many", message, "job_limit", limit=self._max_job_count)
            pending_flies = frozenset(job.fly for job in jobs if job.kind == "create" and job.fly)
            fly = await self._link.send_request(ValidateJob(command, pending_flies))
            pictures = tuple(map(self.pictures.get_picture, getattr(command, "pictures", ())))
            job = _create_job(next(self._ids), command, fly)
            entry = self._entries[job.id] = _QueueEntry(JobSpec(command, fly, self._link.config, pictures), job)
            self._update_job(entry)
            self._queue.put_nowait(entry)
            return job

    async def cancel_job(self, job_id: int) -> None:
        """Return once the job is cancelled. A training job has by then saved every game that it counted."""
        entry = self._entries[self.get_job(job_id).id]
        self._stop_job(entry)
        await entry.finished.wait()

    def close(self) -> None:
        for entry in list(self._entries.values()):
            self._stop_job(entry)
        self._queue.put_nowait(None)

    async def run(self) -> None:
        while entry := await self._queue.get():
            if entry.is_open:
                await self._lend_fly(entry.job.fly if entry.job.kind == "train" else None)
                response = await self._run_job(entry) if entry.is_open else Response(0)
                await self._lend_fly(None)
                status: JobStatus = "failed" if response.error else "cancelled" if entry.is_cancelled else "done"
                if status == "done" and isinstance(response.value, DownloadResult):
                    self._apply_download(response.value)
                self._finish_job(entry, status, result=response.value, error=response.error)

    def _stop_job(self, entry: _QueueEntry) -> None:
        entry.is_cancelled = True
        if entry.task:
            entry.task.stop()
        if not (entry.task and entry.job.kind == "train"):
            self._finish_job(entry, "cancelled")

    async def _lend_fly(self, fly: str | None) -> None:
        self._link.config = replace(self._link.config, lent_fly=fly)  # In case the session restarts meanwhile.
        await self._link.wait_until_started()
        with suppress(ApiError):  # A session that is not playing holds no lock.
            await self._link.send_request(LendFly(fly))

    async def _run_job(self, entry: _QueueEntry) -> Response:
        self._update_job(entry, status="running", phase="loading")
        entry.task = self._launcher.start_task(entry.spec)
        response = Response(0, error=ApiError("worker_died", "The job's process ended unexpectedly.").info)
        async for message in entry.task.iterate_messages():
            if not isinstance(message, JobUpdate):
                response = message
            elif entry.is_open:
                self._update_job(entry, **message.changes)
        return response

    def _apply_download(self, result: DownloadResult) -> None:
        if result.connectome:
            old = self._link.config.snapshot
            snapshot = SessionSnapshot(old.game, old.rules, settings=old.settings)
            self._link.restart_session(connectome=result.connectome, snapshot=snapshot)
        else:
            self._link.restart_session(body=result.body)

    def _finish_job(self, entry: _QueueEntry, status: JobStatus, **changes: Any) -> None:
        if not entry.is_open:
            return
        entry.finished.set()
        entry.task = None
        finished = [each.job for each in self._entries.values() if not each.is_open]
        latest_choice = [job for job in finished if job.kind == "choose" and job.result][-1:]
        for job in finished[:-FINISHED_JOB_COUNT]:
            if job not in (*latest_choice, entry.job):
                del self._entries[job.id]
        self._update_job(entry, status=status, **changes)
        job = entry.job
        details = EventDetails(
            kind=job.kind, fly=job.fly, reason=job.error.message if job.error else None, error=job.error
        )
        self._events.add_event(Event(cast(EventCode, f"job_{status}"), details))

    def _update_job(self, entry: _QueueEntry, **changes: Any) -> None:
        entry.job = replace(entry.job, **changes)
        self._broadcaster.update_state(jobs=[each.job for each in self._entries.values()])
