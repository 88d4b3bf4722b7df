"""Matches: each opening is played from both sides, and nobody learns."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from flygo import randomness
from flygo.errors import FlygoError
from flygo.games.loop import GameLoop
from flygo.games.player import Player
from flygo.games.protocols import Game, GameState
from flygo.progress import ProgressCallback, ignore_progress
from flygo.training.worker_pool import PlayerPool

_Z_95 = 1.959964


def compute_wilson_interval(score: float, game_count: int) -> tuple[float, float]:
    """Return the 95% interval of a score."""
    spread = _Z_95**2 / game_count
    centre, radius = score + spread / 2, math.sqrt(spread * (score * (1 - score) + spread / 4))
    return max(0.0, (centre - radius) / (1 + spread)), min(1.0, (centre + radius) / (1 + spread))


@dataclass
class MatchResult:
    """From the view of the first player. Forfeited and repeated games are not among its wins, draws and losses."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    repeated_games: int = 0
    """Games that repeated an earlier one move for move."""
    counted_repeats: int = 0
    """Those of them that count in the score, though not in its interval."""
    forfeits: list[str] = field(default_factory=list)
    move_count: int = 0
    thinking_s: float = 0.0
    silent_races: int = 0

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / self.games

    @property
    def interval(self) -> tuple[float, float]:
        return compute_wilson_interval(self.score, self.games - self.counted_repeats)

    @property
    def ms_per_move(self) -> float:
        return 1000 * self.thinking_s / max(self.move_count, 1)

    def add_score(self, score: float) -> None:
        self.wins += score == 1
        self.draws += score == 0.5
        self.losses += score == 0

    def to_dict(self) -> dict[str, Any]:
        keys = ("games", "wins", "draws", "losses", "score", "interval", "ms_per_move", "silent_races")
        return {key: getattr(self, key) for key in (*keys, "repeated_games", "forfeits")}

    def __str__(self) -> str:
        low, high = self.interval
        notes = (
            (self.repeated_games - self.counted_repeats, "repeated games not counted"),
            (len(self.forfeits), "forfeited games not counted"),
            (self.silent_races, "moves drawn at random because no action pool fired"),
        )
        return (
            f"{self.wins} wins, {self.draws} draws, {self.losses} losses, "
            f"score {self.score:.3f} (95%: {low:.2f} to {high:.2f})"
        ) + "".join(f", {count} {note}" for count, note in notes if count)


class _TimedGameLoop(GameLoop):
    timed_player = 0
    move_count = 0
    thinking_s = 0.0

    def request_action(self) -> int | None:
        start_time, action = time.perf_counter(), super().request_action()
        if self.state.current_player == self.timed_player:
            self.move_count += 1
            self.thinking_s += time.perf_counter() - start_time
        return action


def play_match(
    first: Player,
    second: Player,
    game: Game,
    game_count: int,
    seed: int = 0,
    *,
    jobs: int | None = None,
    openings: Sequence[GameState] = (),
    on_game: Callable[[GameLoop], None] | None = None,
    progress: ProgressCallback = ignore_progress,
) -> MatchResult:
    """Play on `jobs` threads (default: every core). The games do not depend on their number."""

    def play_game(players: Sequence[Player], number: int) -> _TimedGameLoop:
        pairing, side = divmod(number, 2)
        opening = (
            openings[pairing % len(openings)]
            if openings
            else game.generate_opening(randomness.derive_seed(seed, "match opening", pairing))
        )
        loop = _TimedGameLoop(game, players[:: 1 - 2 * side], opening, randomness.derive_seed(seed, number))
        loop.timed_player = side
        return loop.run()

    result, scores, repeated_scores = MatchResult(), dict[object, float](), []
    with PlayerPool((first, second), jobs, game_count) as pool:
        for number, loop in enumerate(pool.map_tasks(play_game, range(game_count)), 1):
            result.move_count += loop.move_count
            result.thinking_s += loop.thinking_s
            key = (loop.timed_player, loop.state.start, tuple(loop.state.actions))
            if loop.forfeit_reason:
                result.forfeits.append(f"Game {number}: {loop.forfeit_reason}")
            elif key in scores:
                repeated_scores.append(scores[key])
            else:
                scores[key] = loop.get_score(loop.timed_player)
            if on_game:
                on_game(loop)
            progress(f"{first.name} against {second.name}", number, game_count)
        result.silent_races = sum(players[0].silent_selection_count for players in pool.forks)
    if not scores:
        raise FlygoError(f"Every game was forfeited, so there is no score. {result.forfeits[0]}")
    result.repeated_games = len(repeated_scores)
    # A board without openings, such as tic-tac-toe's, has few distinct games. If the players vary at all, each game is
    # an independent draw, and dropping the repeats would overstate the rare results.
    if not openings and not game.generate_opening(seed).actions and len(scores) > 2:
        result.counted_repeats = len(repeated_scores)
    for score in (*scores.values(), *repeated_scores[: result.counted_repeats]):
        result.add_score(score)
    return result
