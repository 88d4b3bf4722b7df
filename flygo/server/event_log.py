"""A session's events, with codes and an English message."""

import csv
import io
import itertools
import time
from collections import deque
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec.structs import asdict

from flygo.atomic_io import escape_spreadsheet_cell
from flygo.protocol.ipc import Event
from flygo.protocol.messages import EventCode, SessionEvent
from flygo.server.broadcaster import Broadcaster

MAX_EVENT_COUNT = 5000
MESSAGE_TEMPLATES: dict[EventCode, str] = {
    "game_started": "New game: {black} plays black and {white} white.",
    "move": "{player} played {point}.",
    "game_won": "{player} won after {moves} moves.",
    "game_drawn": "A draw after {moves} moves.",
    "forfeit": "{player} forfeited: {reason}",
    "resigned": "{player} resigned.",
    "undone": "{moves} moves were taken back.",
    "seated": "{player} took side {side}.",
    "seat_failed": "{player} could not take side {side}: {reason}",
    "setting_applied": "The setting {setting} is now {value}.",
    "misread": "{player} saw {point} as empty, and looks again.",
    "veto": "The safety filter vetoed {point}, so {player} played {played}.",
    "fallback": "{player} fell back to level 1 on its way to {point}.",
    "dropped": "{player} dropped its stone on its way to {point}.",
    "blowup": "The physics of {player} blew up on its way to {point}, and was restarted.",
    "save_failed": "{fly} was not saved: {reason}",
    "game_not_kept": "The game was not kept: {reason}",
    "job_done": "The {kind} job is done.",
    "job_failed": "The {kind} job failed: {reason}",
    "job_cancelled": "The {kind} job was cancelled.",
    "table_restarted": "The table's process ended unexpectedly, and was started again.",
    "fly_copied": "{fly} was copied to {new_name}.",
    "fly_renamed": "{fly} was renamed to {new_name}.",
    "fly_deleted": "{fly} was deleted.",
    "fly_restored": "{fly} was restored.",
    "fly_rolled_back": "{fly} was rolled back to checkpoint {checkpoint}.",
    "fly_reset": "{fly} was reset to an untrained fly.",
    "fly_imported": "{fly} was imported.",
}


def format_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Return a CSV file in which users' text is no formula. The byte-order mark makes Excel read it as UTF-8."""
    text = io.StringIO()
    cells = ([escape_spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text).writerows([header, *cells])
    return text.getvalue().encode("utf-8-sig")


def _format_row(event: SessionEvent) -> list[object]:
    timestamp = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="milliseconds")
    return [timestamp, event.code, event.details.side, event.details.player, event.details.point, event.message]


class EventLog:
    def __init__(self, broadcaster: Broadcaster) -> None:
        self._broadcaster = broadcaster
        self._ids = itertools.count(1)
        self._events: deque[SessionEvent] = deque(maxlen=MAX_EVENT_COUNT)

    def add_event(self, event: Event) -> SessionEvent:
        message = MESSAGE_TEMPLATES[event.code].format_map(asdict(event.details))
        entry = SessionEvent(next(self._ids), time.time(), event.code, message, event.details)
        self._events.append(entry)
        self._broadcaster.broadcast_event(entry)
        return entry

    def export_csv(self) -> bytes:
        return format_csv(("time", "code", "side", "player", "point", "message"), map(_format_row, self._events))
