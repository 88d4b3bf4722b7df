"""One visitor's session: the commands that it accepts, and its training quota."""

import asyncio
import math
import time

from msgspec.structs import replace

from flygo.protocol import commands
from flygo.protocol.board import BoardRules, GameName
from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import SessionConfig, SessionSnapshot
from flygo.protocol.state import Visitor
from flygo.server.dispatcher import CommandDispatcher, Launchers
from flygo.server.session_recorder import load_snapshot
from flygo.server.visitors.options import VISITOR_LIMITS, VisitorOptions
from flygo.server.visitors.storage import VisitorDirectory, VisitorRecord
from flygo.session.visitor_games import VISITOR_GAMES, find_visitor_game
from flygo.storage.game_archive import GameArchive

QUOTA_WINDOW_S = 3600
MAX_SPEED = 4.0
EXAM_OPPONENT_COUNT = 4
"""An exam counts against the quota as this many matches."""
_ALLOWED_COMMANDS = (
    commands.MoveCommand
    | commands.PlayerCommand
    | commands.PauseCommand
    | commands.StepCommand
    | commands.SpeedCommand
    | commands.SafetyCommand
    | commands.RulesCommand
    | commands.GameCommand
    | commands.TrainCommand
    | commands.ContinueTrainingCommand
    | commands.ExamCommand
    | commands.CancelCommand
    | commands.ResetFlyCommand
)


class VisitorDispatcher(CommandDispatcher):
    def __init__(
        self,
        config: SessionConfig,
        archive: GameArchive,
        launchers: Launchers,
        directory: VisitorDirectory,
        options: VisitorOptions,
    ) -> None:
        """The name of `config.saves_directory` identifies the connectome, so flies of another one stay untouched."""
        snapshot = load_snapshot(archive) or config.snapshot
        super().__init__(replace(config, snapshot=snapshot, is_resumed=True), archive, launchers, VISITOR_LIMITS)
        self._directory, self._options = directory, options
        self._connectome_key = config.saves_directory.name
        self._record = directory.read_record()
        self._has_new_connectome = self._record is not None and self._record.connectome_key != self._connectome_key
        self._quota_lock = asyncio.Lock()
        self.last_command_time = time.monotonic()
        self.publish_visitor()

    async def dispatch_command(self, command: commands.Command) -> None:
        if not isinstance(command, _ALLOWED_COMMANDS):
            message = f"Visitors cannot use the command {command.__struct_config__.tag!r}."
            raise ApiError("forbidden", message, "visitors_restricted")
        self.last_command_time = time.monotonic()
        if self._record is None or self._record.connectome_key != self._connectome_key:
            await self._store_record(replace(self._record or VisitorRecord(""), connectome_key=self._connectome_key))
        if isinstance(command, commands.SpeedCommand):
            command = replace(command, speed=min(command.speed or MAX_SPEED, MAX_SPEED))
        if isinstance(command, commands.JobCommand):
            await self._submit_within_quota(command)
        else:
            await super().dispatch_command(command)
        if isinstance(command, commands.RulesCommand | commands.GameCommand):
            await self.link.wait_until_started()

    def publish_visitor(self) -> None:
        snapshot: SessionSnapshot = self.link.config.snapshot
        game = find_visitor_game(snapshot.game, snapshot.rules) or VISITOR_GAMES[0]
        visitor = Visitor(
            fly=game.fly_name,
            training_games_left=self._count_games_left(),
            training_quota=self._options.training_quota,
            training_burst=min(game.training_burst, self._options.training_quota),
            time_to_live_s=int(self._options.time_to_live_s),
            notice="connectome_changed" if self._has_new_connectome else None,
        )
        self.broadcaster.update_state(visitor=visitor)

    def _switch_game(self, game: GameName, rules: BoardRules | None, keeps_humans: bool) -> None:
        if find_visitor_game(game, rules) is None:
            message = "Visitors can play tic-tac-toe, Gomoku on 15x15, and chess."
            raise ApiError("forbidden", message, "visitors_restricted")
        super()._switch_game(game, rules, keeps_humans=False)
        self.publish_visitor()

    def _count_games_left(self) -> int:
        record = self._record
        is_current = record is not None and time.time() - record.quota_window_start < QUOTA_WINDOW_S
        return max(self._options.training_quota - (record.quota_games_used if record and is_current else 0), 0)

    def _count_job_games(self, command: commands.JobCommand) -> int:
        match command:
            case commands.TrainCommand():
                return command.games + 2 * command.exams * EXAM_OPPONENT_COUNT * commands.DEFAULT_EXAM_GAMES
            case commands.ExamCommand():
                return EXAM_OPPONENT_COUNT * command.games
        flies = self.broadcaster.state.flies
        return sum(max(fly.goal - fly.games, 0) for fly in flies if fly.name == getattr(command, "fly", None))

    async def _submit_within_quota(self, command: commands.JobCommand) -> None:
        async with self._quota_lock:
            assert self._record is not None
            record, game_count, games_left = self._record, self._count_job_games(command), self._count_games_left()
            if time.time() - record.quota_window_start >= QUOTA_WINDOW_S:
                record = replace(record, quota_window_start=time.time(), quota_games_used=0)
            if game_count > games_left:
                wait_s = math.ceil(record.quota_window_start + QUOTA_WINDOW_S - time.time())
                message = f"That needs {game_count} games, and {games_left} are left of this hour's training quota."
                raise ApiError("too_many", message, "training_quota", limit=games_left, retry_after_s=wait_s)
            if await self.jobs.submit_job(command):
                await self._store_record(replace(record, quota_games_used=record.quota_games_used + game_count))

    async def _store_record(self, record: VisitorRecord) -> None:
        self._record = record
        self.publish_visitor()
        await asyncio.to_thread(self._directory.write_record, record)
