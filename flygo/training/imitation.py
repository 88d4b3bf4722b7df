"""Learning from recorded games: the recorded move is rewarded, and the fly's preferred alternatives are punished."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.agent.learning_rules.protocol import Example
from flygo.agent.learning_rules.ranking import compute_learning_rate, teach_values
from flygo.agent.learning_rules.sampled_ranking import SampledRanking
from flygo.games.player import Player
from flygo.games.protocols import GameRecord, PositionEncoder
from flygo.players.flies import get_fly_encoder
from flygo.players.teaching import score_actions
from flygo.players.value_targets import PositionTeacher, ValueTargets, create_value_targets
from flygo.progress import ProgressCallback, ignore_progress
from flygo.training.recorded_positions import RecordSource

BATCH_SIZE = 8
SHUFFLE_WINDOW = 4096
"""The number of positions in memory, which are taught in a random order."""
SAVE_INTERVAL_S = 60.0


@dataclass(frozen=True)
class ImitationOptions:
    epoch_count: int = 1
    """Passes over the records. Each pass shows a game under another symmetry of the board."""
    max_positions: float = math.inf
    deadline: float = math.inf
    """A `time.monotonic`."""
    teacher: Player | None = None
    """Labels the recorded positions in place of the recorded moves."""


class _Sample(NamedTuple):
    example: Example
    targets: ValueTargets | None
    """None unless the encoder presents whole positions."""


def _encode_record(
    fly: Fly, source: RecordSource, record: GameRecord, symmetry: int, teacher: Player | None
) -> Iterator[_Sample]:
    encoder = get_fly_encoder(fly.name, fly.config, record.game)
    variants = record.game.get_symmetric_actions(record.actions)
    teacher = teacher and teacher.bind_game(record.game)
    position_values = record.game.estimate_position_values(record) if isinstance(record.game, PositionTeacher) else None
    for state, action in source.iterate_positions(record, variants[symmetry % len(variants)]):
        actions, stimuli = candidates = encoder.encode_actions(state)
        scores = score_actions(teacher, state, actions, symmetry) if teacher else np.equal(actions, action) * 1.0
        if not scores.any():
            continue
        targets = None
        if position_values is not None and isinstance(encoder, PositionEncoder):
            targets = create_value_targets(encoder, state, candidates, position_values[len(state.actions)])
            scores = targets.is_winning * 1.0 if targets.is_winning.any() else scores
        yield _Sample(Example(actions, stimuli, scores), targets)


def _iterate_samples(fly: Fly, source: RecordSource, options: ImitationOptions, seed: int) -> Iterator[_Sample]:
    for epoch in range(options.epoch_count):
        records = source.iterate_records(lambda game: get_fly_encoder(fly.name, fly.config, game))
        for number, record in enumerate(records):
            symmetry = epoch + randomness.draw_integer(1 << 16, seed, number)
            yield from _encode_record(fly, source, record, symmetry, options.teacher)


def _iterate_batches(samples: Iterator[_Sample], seed: int) -> Iterator[list[_Sample]]:
    """Shuffle through a window that grows to `SHUFFLE_WINDOW`, so that training starts at once."""
    window: list[_Sample] = []
    for number in itertools.count():
        window += itertools.islice(samples, min(8 * BATCH_SIZE, SHUFFLE_WINDOW - len(window)))
        if not window:
            return
        draws = randomness.hash_keys(randomness.derive_seed(seed, "batch", number), np.arange(BATCH_SIZE)).tolist()
        yield [window.pop(draw % len(window)) for draw in draws[: len(window)]]


def _teach_batch(fly: Fly, rule: SampledRanking, batch: Sequence[_Sample]) -> None:
    fly.agent.network.seed_noise(fly.stats.positions)
    if targets := [sample.targets for sample in batch if sample.targets]:
        stimuli, values, _ = map(np.concatenate, zip(*targets, strict=True))
        teach_values(fly.agent, stimuli, values, compute_learning_rate(fly.stats.positions))
    rule.teach_examples([sample.example for sample in batch])


def imitate_records(
    fly: Fly,
    source: RecordSource,
    options: ImitationOptions,
    save_fly: Callable[[Fly], None] = lambda fly: None,
    progress: ProgressCallback = ignore_progress,
) -> int:
    """Teach the positions of `source` and return their number. Whatever ends the run, `save_fly` keeps its work."""
    initial_count = saved_count = fly.stats.positions
    seed, save_time = randomness.derive_seed(fly.seed, "imitation", initial_count), time.monotonic()
    rule = SampledRanking(fly.agent)
    total = 0 if math.isinf(options.max_positions) else int(options.max_positions)

    def save_progress() -> None:
        nonlocal saved_count, save_time
        if fly.stats.positions > saved_count:
            fly.log_event("milestone", milestone="imitated", positions=fly.stats.positions - saved_count)
            saved_count, save_time = fly.stats.positions, time.monotonic()
            save_fly(fly)

    try:
        for batch in _iterate_batches(_iterate_samples(fly, source, options, seed), seed):
            remaining = options.max_positions - (fly.stats.positions - initial_count)
            if remaining <= 0 or time.monotonic() >= options.deadline:
                break
            _teach_batch(fly, rule, batch[: int(min(remaining, len(batch)))])
            progress(f"{fly.name} imitates positions", fly.stats.positions - initial_count, total)
            if time.monotonic() - save_time > SAVE_INTERVAL_S:
                save_progress()
    finally:
        save_progress()
    return fly.stats.positions - initial_count
