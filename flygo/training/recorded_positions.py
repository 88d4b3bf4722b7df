"""Streams the positions of recorded games, for imitation and for move match."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flygo.errors import FlygoError
from flygo.games.protocols import Game, GameRecord, GameState

MAX_REPORTED_FAULTS = 20


@dataclass
class RecordSource:
    """Reads record files in flat memory, and counts the games that it skips."""

    game: Game
    paths: Sequence[Path]
    min_rating: int | None = None
    max_rating: int | None = None
    skip_plies: int = 0
    game_count: int = 0
    skipped_count: int = 0
    """Games with a fault, or under rules that `iterate_records` does not accept."""
    filtered_count: int = 0
    """Games outside the rating range."""
    faults: list[str] = field(default_factory=list)
    """The causes of the first few skipped games."""

    def _is_in_rating_range(self, record: GameRecord) -> bool:
        if self.min_rating is None and self.max_rating is None:
            return True
        low, high = self.min_rating or 0, self.max_rating or 10_000
        return all(rating is not None and low <= rating <= high for rating in record.ratings)

    def iterate_records(self, validate_game: Callable[[Game], object]) -> Iterator[GameRecord]:
        """Yield the usable games. `validate_game` raises `FlygoError` for rules that the caller cannot use."""
        self.game_count = self.skipped_count = self.filtered_count = 0
        self.faults = []
        for path in self.paths:
            for record in self.game.read_records(path):
                if not self._is_in_rating_range(record):
                    self.filtered_count += 1
                elif fault := record.fault or _find_fault(validate_game, record.game):
                    self.skipped_count += 1
                    self.faults += [fault][: MAX_REPORTED_FAULTS - len(self.faults)]
                elif len(record.actions) > self.skip_plies:
                    self.game_count += 1
                    yield record
        if not self.game_count:
            raise FlygoError(
                f"{', '.join(map(str, self.paths))} holds no usable recorded move of {self.game}: {self.skipped_count} "
                f"games were skipped and {self.filtered_count} are outside the rating range. "
                f"{' '.join(self.faults[:1])}"
            )

    def iterate_positions(self, record: GameRecord, actions: Sequence[int]) -> Iterator[tuple[GameState, int]]:
        """Yield the state before each of `actions` from `skip_plies` on. The state is reused: copy it to keep it."""
        state = record.game.create_state(record.start)
        for ply, action in enumerate(actions):
            if ply >= self.skip_plies and state.get_outcome() is None:
                yield state, action
            state.apply_action(action)

    def to_dict(self) -> dict[str, object]:
        return {
            "recorded_games": self.game_count,
            "skipped_games": self.skipped_count,
            "filtered_games": self.filtered_count,
            "faults": self.faults,
        }

    def describe_skipped_games(self) -> list[str]:
        return [f"Skipped {self.skipped_count} games:", *self.faults] if self.skipped_count else []


def _find_fault(validate_game: Callable[[Game], object], game: Game) -> str:
    try:
        validate_game(game)
    except FlygoError as error:
        return str(error)
    return ""
