"""Writes a session's games and snapshots to its archive, and tracks whether any work is not on disk."""

import logging
from collections import deque
from contextlib import suppress

import msgspec

from flygo.errors import FlygoError
from flygo.protocol.errors import ErrorInfo, describe_error
from flygo.protocol.ipc import Event, SessionSnapshot
from flygo.protocol.messages import EventDetails
from flygo.server.broadcaster import Broadcaster
from flygo.server.event_log import EventLog
from flygo.storage.game_archive import GameArchive, StoredGame

logger = logging.getLogger(__name__)


def load_snapshot(archive: GameArchive) -> SessionSnapshot | None:
    """Return the stored snapshot. One that does not decode is ignored, since it holds no finished work."""
    with suppress(msgspec.DecodeError):
        if content := archive.read_snapshot():
            return msgspec.json.decode(content, type=SessionSnapshot)
    return None


class SessionRecorder:
    """A write that fails is reported at once, and retried with the next write and at the end."""

    def __init__(self, archive: GameArchive, broadcaster: Broadcaster, events: EventLog) -> None:
        self._archive, self._broadcaster, self._events = archive, broadcaster, events
        self._pending_games: deque[StoredGame] = deque()
        self._pending_snapshot: SessionSnapshot | None = None
        self._archive_error: ErrorInfo | None = None
        self._fly_error: ErrorInfo | None = None
        self._lost_work_error: ErrorInfo | None = None
        broadcaster.update_state(games=archive.get_last_number())

    @property
    def save_failure(self) -> ErrorInfo | None:
        return self._fly_error or self._archive_error or self._lost_work_error

    def record_game(self, game: StoredGame) -> None:
        self._pending_games.append(game)
        self.flush_writes()
        if error := self._archive_error:
            self._events.add_event(Event("game_not_kept", EventDetails(reason=error.message, error=error)))

    def record_snapshot(self, snapshot: SessionSnapshot) -> None:
        self._pending_snapshot = snapshot
        self.flush_writes()

    def set_fly_error(self, error: ErrorInfo | None) -> None:
        self._fly_error = error
        self._publish_failure()

    def handle_session_exit(self) -> None:
        """Learning that the session could not save before it ended is lost for good."""
        self._lost_work_error, self._fly_error = self._fly_error or self._lost_work_error, None

    def flush_writes(self) -> None:
        try:
            while self._pending_games:
                self._archive.add_game(self._pending_games[0])
                self._pending_games.popleft()
                self._broadcaster.update_state(games=self._archive.get_last_number())
            if self._pending_snapshot:
                self._archive.write_snapshot(msgspec.json.encode(self._pending_snapshot))
            self._pending_snapshot = self._archive_error = None
        except FlygoError as error:
            self._archive_error = describe_error(error, "storage_failed")
        self._publish_failure()

    def _publish_failure(self) -> None:
        failure = self.save_failure
        if failure and failure != self._broadcaster.state.save_failure:
            logger.error("Work is not being saved. %s", failure.message)
        self._broadcaster.update_state(save_failure=failure)
