"""A fly's profile for the page: counts, learning curve, exams, training log and a map of its learned gains."""

from collections import defaultdict
from typing import Any

import msgspec
import numpy as np

from flygo.agent.fly import Fly
from flygo.players.flies import get_fly_game
from flygo.protocol.jobs import CurvePoint, ExamResult
from flygo.protocol.responses import FlyProfile, JournalDetails, JournalEntry, JournalPage, MemoryMap, MemoryRow
from flygo.session.game_views import get_game_view
from flygo.session.player_slot import STAT_NAMES
from flygo.storage.checkpoint_store import CheckpointStore

MEMORY_COLUMN_COUNT = 64
JOURNAL_PAGE_LENGTH = 100
_CODES_BY_SCORE = {1.0: "won", 0.5: "drew", 0.0: "lost"}
_MESSAGE_TEMPLATES = {
    "won": "Beat {opponent} as {colour}.",
    "drew": "Drew with {opponent} as {colour}.",
    "lost": "Lost to {opponent} as {colour}.",
    "born": "Born.",
    "copied": "Copied from {parent}.",
    "first_win": "First win, against {opponent}.",
    "score": "Scored {score} against {opponent} for the first time.",
    "imitated": "Imitated {positions} recorded positions.",
}


def convert_exam(result: dict[str, Any]) -> ExamResult:
    """Convert a stored result of `evaluate_player`, with `games` added. The ladder becomes a list, weakest first."""
    ladder = [{"opponent": name, **rung} for name, rung in result.get("ladder", {}).items()]
    return msgspec.convert({"puzzles": {}} | result | {"ladder": ladder}, ExamResult)


def read_journal_page(store: CheckpointStore, name: str, before: int | None) -> JournalPage:
    page = store.read_log_page(name, JOURNAL_PAGE_LENGTH, before)
    return JournalPage(list(map(_convert_log_entry, page.entries)), page.before)


def create_fly_profile(fly: Fly, store: CheckpointStore) -> FlyProfile:
    view, journal = get_game_view(get_fly_game(fly.name, fly.config)), read_journal_page(store, fly.name, None)
    return FlyProfile(
        name=fly.name,
        **{name: getattr(fly.stats, name) for name in STAT_NAMES},
        game=view.name,
        rules=view.rules,
        curve=msgspec.convert(fly.stats.curve, list[CurvePoint], from_attributes=True),
        exams=list(map(convert_exam, store.read_evaluations(fly.name))),
        journal=journal.entries,
        journal_before=journal.before,
        memory=_create_memory_map(fly),
    )


def _convert_log_entry(entry: dict[str, Any]) -> JournalEntry:
    code = _CODES_BY_SCORE[entry["score"]] if entry["kind"] == "game" else entry["milestone"]
    message = _MESSAGE_TEMPLATES.get(code, code).format_map(defaultdict(str, entry))
    return JournalEntry(entry["games"], code, message, msgspec.convert(entry, JournalDetails))


def _create_memory_map(fly: Fly) -> MemoryMap:
    circuit, plastic, column_count = fly.agent.circuit, fly.agent.plastic, MEMORY_COLUMN_COUNT
    bins = plastic.receivers.astype(np.int64) * column_count + plastic.senders * column_count // len(circuit.kenyon)
    bin_count = len(circuit.mbon) * column_count
    means = np.bincount(bins, plastic.gains, bin_count) / np.maximum(np.bincount(bins, minlength=bin_count), 1)
    order = np.argsort(-circuit.valence, kind="stable")
    rows = [MemoryRow(fly.connectome.types[circuit.mbon[row]], int(circuit.valence[row])) for row in order]
    return MemoryMap(rows, column_count, means.reshape(-1, column_count)[order].round(3).tolist())
