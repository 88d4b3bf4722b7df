"""The ladder, the puzzles and move match with recorded games. No evaluation changes a player."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from flygo import randomness
from flygo.games.player import Player
from flygo.games.protocols import Game, Puzzle
from flygo.players.builtin import create_builtin_player
from flygo.progress import ProgressCallback, ignore_progress
from flygo.training.match import MatchResult, play_match
from flygo.training.recorded_positions import RecordSource
from flygo.training.worker_pool import PlayerPool

MAX_PUZZLES_PER_KIND = 100


def get_default_ladder(game: Game) -> list[Player]:
    return [create_builtin_player(name, game) for name in game.ladder]


def _compute_elo_difference(result: MatchResult) -> float:
    """One drawn game is added, so that a score of 0 or 1 gives a finite difference."""
    return 400 * math.log10((result.score * result.games + 0.5) / ((1 - result.score) * result.games + 0.5))


def estimate_elo(results: Iterable[tuple[float, MatchResult]]) -> float:
    """Average each opponent's rating plus the difference to it, weighted by the Fisher information of the match."""
    total = total_weight = 0.0
    for rating, result in results:
        difference = _compute_elo_difference(result)
        weight = result.games / math.cosh(difference * math.log(10) / 800) ** 2
        total, total_weight = total + weight * (rating + difference), total_weight + weight
    return total / total_weight


def _count_solved(
    player: Player, puzzles: Iterable[tuple[Game | None, Puzzle]], total: int, seed: int, jobs: int | None,
    progress: ProgressCallback,
) -> dict[str, list[int]]:  # fmt: skip
    """Return [solved, posed] for each kind. A puzzle's game, if given, replaces the player's own rules."""

    def solve_puzzle(forks: Sequence[Player], task: tuple[int, tuple[Game | None, Puzzle]]) -> tuple[str, bool]:
        number, (game, puzzle) = task
        solver = forks[0].bind_game(game) if game else forks[0]
        return puzzle.kind, solver.select_action(puzzle.state, randomness.derive_seed(seed, number)) in puzzle.answers

    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    with PlayerPool([player], jobs) as pool:
        for number, (kind, is_solved) in enumerate(pool.map_tasks(solve_puzzle, enumerate(puzzles)), 1):
            counts[kind][0] += is_solved
            counts[kind][1] += 1
            progress("Positions", number, total)
    return counts


def evaluate_puzzles(
    player: Player,
    puzzles: Sequence[Puzzle],
    seed: int = 0,
    jobs: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> dict[str, float]:
    """Return, for each kind, the fraction of puzzles in which the player's move is an answer."""
    counts = _count_solved(player, ((None, puzzle) for puzzle in puzzles), len(puzzles), seed, jobs, progress)
    return {kind: solved / posed for kind, (solved, posed) in counts.items()}


def _iterate_recorded_moves(
    player: Player, source: RecordSource, numbers: set[int] | None
) -> Iterator[tuple[Game, Puzzle]]:
    """Yield each recorded move whose number is in `numbers` (default: all) as a puzzle whose kind is its phase."""
    positions = (
        (record.game, state, action)
        for record in source.iterate_records(player.bind_game)
        for state, action in source.iterate_positions(record, record.actions)
    )
    for number, (game, state, action) in enumerate(positions):
        if numbers is None or number in numbers:
            yield game, Puzzle(game.get_phase(state) or "", state.copy(), frozenset([action]))


def evaluate_move_match(
    player: Player,
    source: RecordSource,
    sample_size: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> dict[str, Any]:
    """Return `agreement` with the recorded moves, `positions`, and `phases` if the game has any."""
    records = source.iterate_records(player.bind_game)
    count = sum(1 for record in records for _ in source.iterate_positions(record, record.actions))
    numbers = None
    if sample_size and sample_size < count:
        numbers = set(heapq.nsmallest(sample_size, range(count), key=lambda each: randomness.derive_seed(seed, each)))
    puzzles = _iterate_recorded_moves(player, source, numbers)
    counts = _count_solved(player, puzzles, len(numbers or range(count)), seed, jobs, progress)
    solved, posed = map(sum, zip(*counts.values(), strict=True))
    phases = {
        phase: {"agreement": hits / total, "positions": total} for phase, (hits, total) in counts.items() if phase
    }
    return {"agreement": solved / posed, "positions": posed, "phases": phases, **source.to_dict()}


def evaluate_player(
    player: Player,
    game: Game,
    game_count: int = 100,
    seed: int = 0,
    *,
    ladder: Sequence[Player] = (),
    jobs: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> dict[str, Any]:
    """Return `ladder` (each opponent's match), `puzzles` (each kind's fraction solved) and `elo`.

    An opponent without a known rating is rated by its own match against the first that has one. If none has, `elo` is
    None.
    """
    ladder = ladder or get_default_ladder(game)
    anchor = next((opponent for opponent in ladder if opponent.rating is not None), None)
    rungs, rated_results = {}, []
    for opponent in ladder:
        result = play_match(player, opponent, game, game_count, seed, jobs=jobs, progress=progress)
        rating = opponent.rating
        if rating is None and anchor and anchor.rating is not None:
            anchor_result = play_match(opponent, anchor, game, game_count, seed + 1, jobs=jobs, progress=progress)
            rating = anchor.rating + _compute_elo_difference(anchor_result)
        rungs[opponent.name] = {**result.to_dict(), "opponent_elo": None if rating is None else round(rating)}
        if rating is not None:
            rated_results.append((rating, result))
    puzzles = game.generate_puzzles(min(game_count, MAX_PUZZLES_PER_KIND), seed)
    return {
        "ladder": rungs,
        "elo": round(estimate_elo(rated_results)) if rated_results else None,
        "puzzles": evaluate_puzzles(player, puzzles, seed, jobs, progress),
    }
