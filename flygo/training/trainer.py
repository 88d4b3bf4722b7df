"""Headless training by play. A game is a function of the fly's seed and its number, so a run resumes exactly."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from flygo import randomness
from flygo.agent.config import CurvePoint, RunOptions, Senses
from flygo.agent.fly import Fly
from flygo.errors import FlygoError
from flygo.games.loop import GameLoop
from flygo.games.player import Player
from flygo.games.protocols import Game
from flygo.players.builtin import create_builtin_player
from flygo.players.flies import get_fly_game
from flygo.players.fly_player import FlyPlayer
from flygo.progress import ProgressCallback, ignore_progress
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.training.match import play_match
from flygo.training.opponents import PARTNER, SELF, get_curve_opponent, get_opponent_schedule

SAVE_INTERVAL_S = 2.0
MAX_CONSECUTIVE_FORFEITS = 3
_MILESTONE_SCORES = (0.5, 0.8)


@dataclass(frozen=True)
class TrainingOptions:
    """`RunOptions` with its players loaded."""

    exam_every: int = RunOptions().exam_every
    exam_games: int = RunOptions().exam_games
    exam_jobs: int | None = 1
    exam_opponent: str | None = None
    opponents: Sequence[Player] = ()
    teacher: Player | None = None
    partner: Fly | None = None
    """The other fly of the default schedule."""
    senses: Senses = "direct"
    """Of the fly that is trained, in its games and its evaluations."""
    deadline: float = math.inf
    """The `time.monotonic` after which no game is started."""


DEFAULT_OPTIONS = TrainingOptions()


def _select_opponent(fly: Fly, game: Game, options: TrainingOptions, pairing: int) -> Player:
    if options.opponents:
        return options.opponents[pairing % len(options.opponents)]
    schedule = get_opponent_schedule(fly, game)
    name = schedule[pairing % len(schedule)]
    if name not in (SELF, PARTNER):
        return create_builtin_player(name, game)
    return FlyPlayer(options.partner if name == PARTNER and options.partner else fly, game)


def play_training_game(fly: Fly, options: TrainingOptions = DEFAULT_OPTIONS) -> GameLoop:
    """Play the fly's next game. A forfeited game teaches nothing, and is played again from another opening."""
    game, number = get_fly_game(fly.name, fly.config), fly.stats.games
    seed = randomness.derive_seed(fly.seed, "training", number)
    for _ in range(MAX_CONSECUTIVE_FORFEITS):
        learner = FlyPlayer(
            fly, learning=True, senses=options.senses, teacher=options.teacher, evaluates_opponent_positions=True
        )
        players = [learner, _select_opponent(fly, game, options, number // 2)][:: 1 - 2 * (number % 2)]
        loop = GameLoop(game, players, game.generate_opening(seed), seed).run()
        if not loop.forfeit_reason:
            return loop
        seed = randomness.derive_seed(seed, "retry")
    raise FlygoError(
        f"{MAX_CONSECUTIVE_FORFEITS} training games in a row were forfeited, and none counts: {loop.forfeit_reason}"
    )


def add_curve_point(
    fly: Fly, options: TrainingOptions = DEFAULT_OPTIONS, progress: ProgressCallback = ignore_progress
) -> bool:
    """Run a short evaluation. Return whether the score is at least the fly's best so far."""
    game, stats = get_fly_game(fly.name, fly.config), fly.stats
    opponent = create_builtin_player(options.exam_opponent or get_curve_opponent(fly, game), game)
    player, seed = FlyPlayer(fly, senses=options.senses), randomness.derive_seed("curve", stats.games)
    result = play_match(player, opponent, game, options.exam_games, seed, jobs=options.exam_jobs, progress=progress)
    best_score = max((point.score for point in stats.curve if point.opponent == opponent.name), default=0.0)
    stats.curve.append(CurvePoint(stats.games, opponent.name, result.score, result.interval))
    for level in _MILESTONE_SCORES:
        if best_score < level <= result.score:
            fly.log_event("milestone", milestone="score", opponent=opponent.name, score=level)
    return result.score >= best_score


def is_evaluation_due(fly: Fly, exam_every: int) -> bool:
    games, curve = fly.stats.games, fly.stats.curve
    return bool(exam_every and games and games % exam_every == 0 and not (curve and curve[-1].games == games))


def train_fly(
    store: CheckpointStore,
    fly: Fly,
    until: int,
    options: TrainingOptions = DEFAULT_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Play until the fly has `until` games, or until the deadline. The caller holds the fly's lock.

    `progress` may raise to stop the run, and every counted game is then saved. A crash loses the last
    `SAVE_INTERVAL_S`, which the next run plays again identically.
    """
    save_time, is_saved = time.monotonic(), store.has_fly(fly.name)

    def report_progress(*_: object) -> None:
        """Called only between games, where the fly's state is consistent."""
        nonlocal save_time, is_saved
        try:
            progress(f"Training {fly.name}", fly.stats.games, until)
        except BaseException:
            store.save_fly(fly)
            raise
        if not is_saved or time.monotonic() - save_time > SAVE_INTERVAL_S:
            store.save_fly(fly)
            save_time, is_saved = time.monotonic(), True

    initial_games = fly.stats.games
    while True:
        report_progress()
        if is_evaluation_due(fly, options.exam_every) and (fly.stats.run or fly.stats.games > initial_games):
            store.save_checkpoint(fly, best=add_curve_point(fly, options, report_progress))
        if fly.stats.games >= until or time.monotonic() >= options.deadline:
            break
        state = fly.copy_learned_state() if options.opponents or options.teacher else None
        try:
            play_training_game(fly, options)
        except FlygoError:
            # An external program failed in mid-game. The games before that one are kept.
            if state:
                fly.restore_learned_state(state)
                store.save_fly(fly)
            raise
    if fly.stats.games > initial_games:
        store.save_checkpoint(fly)
