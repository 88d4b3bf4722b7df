"""The chess channels. Each is on when one fact of `facts` lies in a range; none carries a value."""

from collections.abc import Sequence
from typing import NamedTuple

import chess
import numpy as np

from flygo.arrays import Array, BoolArray, IntArray
from flygo.games.chess import facts, tactics
from flygo.games.chess.state import ChessState, list_actions
from flygo.games.protocols import CandidateFeatures

_UNBOUNDED = 127
_PIECES = ("pawn", "knight", "bishop", "rook", "queen", "king")
_CLASSES = ("pawn", "minor", "rook", "queen")


class Channel(NamedTuple):
    name: str
    fact: str
    min_value: int = 1
    max_value: int = _UNBOUNDED


def _enumerate_channels(template: str, fact: str, labels: Sequence[str], first_value: int = 1) -> list[Channel]:
    """Return one channel for each consecutive value of `fact`."""
    return [Channel(template.format(label), fact, value, value) for value, label in enumerate(labels, first_value)]


def _create_lead_channels(piece_class: str, max_lead: int) -> list[Channel]:
    """Return a thermometer code of the difference in the count of one class of pieces."""
    fact, leads = f"{piece_class}_lead", range(1, max_lead + 1)
    return [
        *(Channel(f"position: {piece_class}s -{lead}", fact, -_UNBOUNDED, -lead) for lead in leads),
        Channel(f"position: {piece_class}s equal", fact, 0, 0),
        *(Channel(f"position: {piece_class}s +{lead}", fact, lead) for lead in leads),
    ]


MOVE_CHANNELS = (
    *_enumerate_channels("moves {}", "piece", _PIECES),
    *_enumerate_channels("to file {}", "file", "abcdefgh"),
    *_enumerate_channels("to rank {}", "rank", "123456"),
    Channel("to rank 7 or 8", "rank", 7),
    *_enumerate_channels("{}", "direction", ("backwards", "sideways")),
    Channel("single step", "single_step"),
    Channel("promotes to queen", "promotion", chess.QUEEN),
    Channel("castles", "castling"),
    Channel("loses castling right", "loses_castling"),
    Channel("minor leaves first rank", "develops"),
    Channel("same piece again", "same_piece"),
    Channel("attacked by last move", "flees_last_move"),
    Channel("captures last mover", "near_last_move", 1, 1),
    Channel("near last mover", "near_last_move", 2, 3),
    Channel("recaptures", "recapture"),
    *_enumerate_channels("captures {}", "captured", _PIECES[:-1]),
    *_enumerate_channels("captures {} class", "captured_order", ("lower", "equal", "higher")),
    Channel("captures underdefended piece", "captured_exposure", tactics.OUTNUMBERED, tactics.ATTACKED_BY_LOWER),
    Channel("captures undefended piece", "captured_exposure", tactics.UNDEFENDED),
    Channel("lower piece could capture", "lower_capturer"),
    *_enumerate_channels("capture {} piece left en prise", "capture_balance", ("equals", "outranks"), 2),
    *_enumerate_channels(
        "origin {}", "origin_exposure", ("attacked by lower", "undefended"), tactics.ATTACKED_BY_LOWER
    ),
    *_enumerate_channels(
        "target {}", "target_exposure", ("contested", "outnumbered", "attacked by lower", "undefended")
    ),
    Channel("pawn can attack target", "pawn_can_attack"),
    *_enumerate_channels("leaves {} en prise", "left_en_prise", _CLASSES),
    Channel("lower class en prise than before", "danger_change", -1, -1),
    Channel("higher class en prise than before", "danger_change"),
    *_enumerate_channels("puts {} en prise", "threatened", _CLASSES),
    Channel("discovered attack", "discovered"),
    Channel("attacks pawn", "attacked", 1, 1),
    Channel("attacks piece", "attacked", 2),
    Channel("attacks same type", "attacks_same_type"),
    Channel("pins", "pins"),
    Channel("defends attacked piece", "supports"),
    Channel("check", "check"),
    Channel("checkmate", "checkmate"),
    Channel("draws", "draw"),
    Channel("leaves one reply", "single_reply"),
    Channel("threatens mate", "threatens_mate"),
    Channel("allows mate", "allows_mate"),
    Channel("allows safe check", "allows_check"),
    Channel("allows fork", "allows_fork"),
    Channel("reaches more squares", "mobility", 2),
    Channel("attacks more center squares", "center"),
    Channel("attacks more squares at king", "king_zone"),
    Channel("away from king", "king_distance"),
    Channel("king approaches king", "king_distance", -1, -1),
    Channel("shrinks king's region", "king_region", -1, -1),
    Channel("widens king's region", "king_region"),
    Channel("passed pawn", "passed_pawn"),
    Channel("pawn leaves king", "shield_pawn"),
    Channel("rook to open file", "open_file"),
    *_enumerate_channels("{}", "stage", ("first moves", "opening"), facts.FIRST_MOVES),
    Channel("endgame", "stage", facts.ENDGAME),
    Channel("in check", "in_check"),
    Channel("opponent has no piece", "bare_opponent"),
)
POSITION_CHANNELS = (
    *_create_lead_channels("pawn", 3),
    *_create_lead_channels("minor", 2),
    *_create_lead_channels("rook", 2),
    *_create_lead_channels("queen", 1),
    Channel("position: endgame", "endgame"),
    *_enumerate_channels("position: opposing {} en prise", "capturable", _CLASSES),
    Channel("position: own piece en prise", "en_prise", 2),
    Channel("position: under double attack", "double_attack"),
    Channel("position: can mate", "can_mate"),
    Channel("position: can fork", "can_fork"),
    Channel("position: mate threatened", "faces_mate"),
    Channel("position: own passed pawn far", "own_passer", 6),
    Channel("position: opposing passed pawn far", "opponent_passer", 6),
    Channel("position: own king besieged", "own_zone", 3),
    Channel("position: opposing king besieged", "opponent_zone", 3),
    Channel("position: reaches fewer squares", "mobility", -_UNBOUNDED, -5),
    Channel("position: reaches more squares", "mobility", 5),
)


class _ChannelTable:
    """Converts rows of facts to stimuli in which `channels` start at column `offset`."""

    def __init__(self, channels: Sequence[Channel], fact_names: Sequence[str], offset: int) -> None:
        self._columns = slice(offset, offset + len(channels))
        self._fact_indices = np.array([fact_names.index(channel.fact) for channel in channels])
        self._min_values, self._max_values = np.array([channel[2:] for channel in channels], np.int8).T

    def create_stimuli(self, rows: Array) -> BoolArray:
        """Return bool[len(rows), channel_count]."""
        values = rows.view(np.int8).reshape(len(rows), rows.itemsize)[:, self._fact_indices]
        stimuli = np.zeros((len(rows), len(MOVE_CHANNELS) + len(POSITION_CHANNELS)), bool)
        stimuli[:, self._columns] = (values >= self._min_values) & (values <= self._max_values)
        return stimuli


_MOVE_TABLE = _ChannelTable(MOVE_CHANNELS, facts.MOVE_FACTS, 0)
_POSITION_TABLE = _ChannelTable(POSITION_CHANNELS, facts.POSITION_FACTS, len(MOVE_CHANNELS))


class ChessEncoder:
    """Implements `FeatureEncoder` and `PositionEncoder`. Moves and positions use disjoint channels."""

    name = "chess-facts"
    version = 1
    channel_names = tuple(channel.name for channel in MOVE_CHANNELS + POSITION_CHANNELS)

    def encode_actions(self, state: ChessState) -> CandidateFeatures:
        actions = list_actions(state.board.generate_legal_moves())
        return CandidateFeatures(actions, _MOVE_TABLE.create_stimuli(facts.compute_move_facts(state, actions)))

    def find_terminal_candidates(self, candidates: CandidateFeatures) -> IntArray:
        columns = [self.channel_names.index(name) for name in ("checkmate", "draws")]
        return np.flatnonzero(candidates.stimuli[:, columns].any(axis=1))

    def encode_position(self, state: ChessState) -> BoolArray:
        stimulus: BoolArray = _POSITION_TABLE.create_stimuli(facts.compute_position_facts(state))[0]
        return stimulus
