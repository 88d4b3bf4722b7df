"""The interfaces that every game implements. Players, training and the session depend on these alone.

An action is an integer whose meaning belongs to the game. A player index is 0 or 1, and `Game.side_names` names both.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.errors import FlygoError


class IllegalMoveError(FlygoError):
    """An action or a move text that the rules do not allow in the current state."""


class Outcome(NamedTuple):
    winner: int | None
    """A player index, or None for a draw."""
    reason: str
    """A snake_case code, such as "line", "full", "checkmate" or "forfeit"."""

    def get_score(self, player: int) -> float:
        """Return 1 for a win by `player`, 0.5 for a draw and 0 for a loss."""
        return 0.5 if self.winner is None else float(self.winner == player)


class GameState(Protocol):
    """A mutable position with its history."""

    @property
    def current_player(self) -> int: ...

    @property
    def start(self) -> str:
        """The text of the position before `actions`, such as a FEN; empty for the standard start."""

    @property
    def actions(self) -> Sequence[int]:
        """The actions applied since `start`."""

    def get_legal_actions(self) -> IntArray:
        """Return the legal actions in ascending order; none in a terminal state."""

    def apply_action(self, action: int) -> None:
        """Apply `action`, or raise `IllegalMoveError` and leave the state unchanged."""

    def undo_action(self) -> None: ...

    def get_outcome(self) -> Outcome | None:
        """Return the result of a terminal state, else None."""

    def get_position_key(self) -> Hashable:
        """Return a key that is equal for states with the same pieces, player and rights."""

    def copy(self) -> Self: ...


class CandidateFeatures(NamedTuple):
    actions: IntArray
    """int[n], ascending: the legal actions that the encoder presents, at least one."""
    stimuli: BoolArray
    """bool[n, channel_count]."""


class FeatureEncoder(Protocol):
    """Maps each candidate action to a stimulus. Channels state facts of the rules and carry no value."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int:
        """Stored in every save. Any change of the stimuli needs a new version."""

    @property
    def channel_names(self) -> tuple[str, ...]: ...

    def encode_actions(self, state: Any) -> CandidateFeatures:
        """Encode a non-terminal state of this encoder's game."""


@runtime_checkable
class PositionEncoder(Protocol):
    """A `FeatureEncoder` that also presents a whole position, so that an agent can learn its value for search."""

    def encode_position(self, state: Any) -> BoolArray:
        """Return bool[channel_count], from the view of `state.current_player`."""

    def find_terminal_candidates(self, candidates: CandidateFeatures) -> IntArray:
        """Return the indices of the candidates that end the game."""


class ActionScores(NamedTuple):
    actions: IntArray
    """int[n], ascending: the legal actions that were scored, at least one."""
    scores: FloatArray
    """float[n]; higher is better."""


class Evaluator(Protocol):
    """Scores the actions of a non-terminal state in [0, 1]. It teaches or plays as an opponent, never for a fly."""

    def __call__(self, state: Any, /) -> ActionScores: ...


@dataclass(frozen=True)
class GameRecord:
    """One recorded game, independent of its file format."""

    game: "Game"
    actions: tuple[int, ...]
    """The legal actions, up to any fault."""
    start: str = ""
    player_names: tuple[str, str] = ("", "")
    """By player index."""
    outcome: Outcome | None = None
    """The recorded result, which may be a resignation; None if unknown."""
    ratings: tuple[int | None, int | None] = (None, None)
    fault: str = ""
    """Why the record stops early, naming its game and line; empty if it is complete."""


class Puzzle(NamedTuple):
    kind: str
    state: GameState
    answers: frozenset[int]
    """Every action that solves the puzzle."""


class Game(Protocol):
    """Everything that differs between games, for one set of rules. Hashable; equal when the rules are equal.

    `str(game)` describes the rules for people.
    """

    @property
    def name(self) -> str:
        """The value of `--game`."""

    @property
    def options(self) -> Mapping[str, Any]:
        """JSON values from which `registry.create_game(name, options)` recreates this game."""

    @property
    def side_names(self) -> tuple[str, str]:
        """By player index; player 0 moves first from the standard start."""

    @property
    def evaluators(self) -> Mapping[str, Evaluator]:
        """The built-in players of these rules by name, except `random`."""

    @property
    def default_teacher(self) -> str | None:
        """The key in `evaluators` that teaches new flies, or None if a fly's own search teaches."""

    @property
    def ladder(self) -> tuple[str, ...]:
        """The built-in opponents of an exam, weakest first."""

    @property
    def record_formats(self) -> tuple[str, ...]:
        """The file suffixes that `format_records` writes, without a dot; the first is the default."""

    def create_state(self, start: str = "", actions: Iterable[int] = ()) -> GameState: ...

    def parse_position(self, text: str, start: str = "") -> GameState:
        """Return the state after the moves in `text`, such as "h8 i9" or "e4 e5"."""

    def format_action(self, action: int) -> str:
        """Return the text used in JSON and on the wire, such as "h8" or "e7e8q"."""

    def parse_action(self, state: Any, text: str) -> int:
        """Return the legal action that `text` names, or raise `IllegalMoveError`."""

    def get_encoder(self, name: str | None = None, version: int | None = None) -> FeatureEncoder:
        """Return the named encoder, by default that of new flies, or raise `FlygoError`."""

    def generate_opening(self, seed: int) -> GameState:
        """Return a seeded, non-terminal opening, so that deterministic players play distinct games."""

    def get_symmetric_actions(self, actions: Sequence[int]) -> list[list[int]]:
        """Return the action sequence under each symmetry of the board, the identity first."""

    def get_phase(self, state: Any) -> str | None:
        """Return the phase by which move match is reported, or None if the game has no phases."""

    def find_safe_actions(self, state: Any) -> IntArray:
        """Return the actions that the opt-in safety filter allows, at least one."""

    def read_records(self, path: Path) -> Iterator[GameRecord]:
        """Stream the games of a file, or of the record files under a directory. A faulty game has `fault` set."""

    def format_records(self, records: Sequence[GameRecord], record_format: str) -> bytes: ...

    def read_puzzles(self, path: Path) -> list[Puzzle]: ...

    def generate_puzzles(self, count_per_kind: int, seed: int) -> list[Puzzle]: ...
