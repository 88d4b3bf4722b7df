"""The one session that all viewers share."""

from aiohttp import web
from msgspec.structs import replace
from yarl import URL

from flygo.errors import FlygoError
from flygo.protocol.board import BoardRules, GameName
from flygo.protocol.commands import AutonomyLevel, Senses
from flygo.protocol.ipc import GameProgress, SeatRequest, SessionConfig, SessionSnapshot
from flygo.protocol.limits import Limits
from flygo.server.context import SessionHandler
from flygo.server.dispatcher import CommandDispatcher, Launchers
from flygo.server.metrics import Metrics
from flygo.server.task_launcher import JOB_MODULE, SESSION_MODULE, TaskLauncher
from flygo.storage.game_archive import GameArchive


def resume_config(
    config: SessionConfig,
    stored: SessionSnapshot | None,
    game: tuple[GameName, BoardRules | None] | None = None,
    players: tuple[str, ...] = (),
    senses: Senses | None = None,
    autonomy: AutonomyLevel | None = None,
) -> SessionConfig:
    """Return `config` with the stored snapshot. Options that are given win, and other rules or players start anew."""
    snapshot = stored or SessionSnapshot()
    is_same_game = game in (None, (snapshot.game, snapshot.rules))
    if not (is_same_game and players in ((), tuple(seat.player for seat in snapshot.seats))):
        snapshot = replace(SessionSnapshot(*game or ()), progress=GameProgress(snapshot.progress.number + bool(stored)))
        if players:
            snapshot = replace(snapshot, seats=tuple(map(SeatRequest, players)))
    settings = snapshot.settings
    settings = replace(settings, senses=senses or settings.senses, autonomy=autonomy or settings.autonomy)
    return replace(
        config,
        snapshot=replace(snapshot, settings=settings),
        is_resumed=not players,
        infers_game=bool(players) and game is None,
    )


class SharedTable:
    def __init__(self, config: SessionConfig, archive: GameArchive, limits: Limits) -> None:
        launchers = Launchers(TaskLauncher(SESSION_MODULE), TaskLauncher(JOB_MODULE))
        self.dispatcher = CommandDispatcher(config, archive, launchers, limits)

    @property
    def is_healthy(self) -> bool:
        state = self.dispatcher.broadcaster.state
        return state.status == "playing" and not state.save_failure

    def list_dispatchers(self) -> list[CommandDispatcher]:
        return [self.dispatcher]

    async def handle_request(self, request: web.Request, handler: SessionHandler) -> web.StreamResponse:
        return await handler(request, self.dispatcher)

    def prepare_response(self, request: web.Request, response: web.StreamResponse) -> None:
        """The shared table sets no cookie."""

    async def run(self, url: URL, metrics: Metrics) -> None:
        await self.dispatcher.run()
        if failure := self.dispatcher.recorder.save_failure:
            raise FlygoError(f"The table ended with work that was not saved. {failure.message}")

    def close(self) -> None:
        self.dispatcher.close()
