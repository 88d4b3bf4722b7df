"""The server-side parts of one session, and the routing of each command to them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from flygo.protocol import commands
from flygo.protocol.board import BoardRules, GameName
from flygo.protocol.errors import ApiError, label_errors
from flygo.protocol.ipc import HUMAN, GameProgress, SeatRequest, SessionConfig, SessionSnapshot
from flygo.protocol.limits import Limits
from flygo.server.broadcaster import Broadcaster
from flygo.server.event_log import EventLog
from flygo.server.jobs import JobQueue
from flygo.server.session_link import SessionLink
from flygo.server.session_recorder import SessionRecorder
from flygo.server.task_launcher import TaskLauncher
from flygo.session.game_views import create_game_view
from flygo.storage.game_archive import GameArchive


@dataclass(frozen=True)
class Launchers:
    sessions: TaskLauncher
    jobs: TaskLauncher


class CommandDispatcher:
    def __init__(self, config: SessionConfig, archive: GameArchive, launchers: Launchers, limits: Limits) -> None:
        self.archive, self.limits = archive, limits
        self.broadcaster = Broadcaster(limits)
        self.events = EventLog(self.broadcaster)
        self.recorder = SessionRecorder(archive, self.broadcaster, self.events)
        self.link = SessionLink(config, launchers.sessions, self.broadcaster, self.events, self.recorder)
        self.jobs = JobQueue(launchers.jobs, self.link, self.broadcaster, self.events, limits)
        self.close_callbacks: set[Callable[[], object]] = set()
        """Called when the session has ended, to disconnect its viewers."""

    async def run(self) -> None:
        """Run the session and its jobs until `close`, or raise the error of a first start that fails."""
        job_task = asyncio.create_task(self.jobs.run())
        try:
            await self.link.run()
        finally:
            self.close()
            await job_task
            self.recorder.flush_writes()
            self.archive.close()
            for callback in list(self.close_callbacks):
                callback()

    def close(self) -> None:
        self.jobs.close()
        self.link.close()

    async def dispatch_command(self, command: commands.Command) -> None:
        snapshot = self.link.config.snapshot
        if isinstance(command, commands.JobCommand):
            await self.jobs.submit_job(command)
        elif isinstance(command, commands.CancelCommand):
            await self.jobs.cancel_job(command.job)
        elif isinstance(command, commands.RulesCommand):
            rules = BoardRules(command.size, command.connect, command.exact)
            self._switch_game("gomoku", rules, keeps_humans=False)
        elif isinstance(command, commands.GameCommand):
            self._switch_game(command.game, command.rules, keeps_humans=True)
        elif isinstance(command, commands.NewGameCommand) and self.broadcaster.state.status == "failed":
            self.link.restart_session(snapshot=replace(snapshot, progress=GameProgress(snapshot.progress.number + 1)))
        else:
            if isinstance(command, commands.FlyCommand) and not isinstance(command, commands.CopyFlyCommand):
                self._require_no_job(command.fly)
            await self.link.send_request(command)

    def _require_no_job(self, fly: str) -> None:
        if any(job.fly and job.fly.casefold() == fly.casefold() for job in self.jobs.list_open_jobs()):
            message = f"Fly {fly!r} has an open job. Cancel it, or let it finish."
            raise ApiError("refused", message, "fly_busy", fly=fly)

    def _switch_game(self, game: GameName, rules: BoardRules | None, keeps_humans: bool) -> None:
        with label_errors("invalid_rules"):
            view = create_game_view(game, rules)
        old = self.link.config.snapshot
        first, second = (seat if keeps_humans and seat.player == HUMAN else SeatRequest() for seat in old.seats)
        progress = GameProgress(old.progress.number + 1)
        self.link.restart_session(snapshot=SessionSnapshot(game, view.rules, (first, second), old.settings, progress))
