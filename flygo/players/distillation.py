"""Teaches a new individual on another connectome the values of a trained fly, through dopamine."""

from dataclasses import dataclass

import numpy as np

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.agent.stimuli import deduplicate_stimuli
from flygo.arrays import BoolArray, FloatArray
from flygo.connectome.graph import Connectome
from flygo.games.protocols import PositionEncoder
from flygo.players.flies import create_fly_from_config, get_fly_encoder, get_fly_game
from flygo.progress import ProgressCallback, ignore_progress


@dataclass(frozen=True)
class DistillationSettings:
    position_count: int = 2500
    top_count: int = 5
    """The highest-valued stimuli of each position that are taught."""
    random_count: int = 3
    exploration_sd: float = 0.04
    """Noise on the values in the teacher's self-play, which diversifies the positions."""
    random_move_fraction: float = 0.5
    """On boards without openings, random moves reach the positions that a weak opponent would."""
    max_plies: int = 120
    epoch_count: int = 6
    initial_rate: float = 0.25
    error_gain: float = 3.0
    """Amplifies the errors, most of which would otherwise drive less than one dopamine spike."""
    level_weight: float = 0.1
    """The weight of a position's mean error. All stimuli share Kenyon cells, so the mean is learned much faster."""


DISTILLATION = DistillationSettings()


def _collect_targets(teacher: Fly, step: str, progress: ProgressCallback) -> list[tuple[BoolArray, FloatArray]]:
    """Let `teacher` play itself, and return some stimuli of each position with their values."""
    game, settings = get_fly_game(teacher.name, teacher.config), DISTILLATION
    encoder = get_fly_encoder(teacher.name, teacher.config, game)
    state, groups = game.generate_opening(0), []
    random_percent = 0 if state.actions else 100 * settings.random_move_fraction
    for number in range(settings.position_count):
        seed = randomness.derive_seed("distillation", number)
        if state.get_outcome() or len(state.actions) >= settings.max_plies:
            state = game.generate_opening(seed)
        actions, stimuli = encoder.encode_actions(state)
        distinct, indices = deduplicate_stimuli(stimuli)
        values = teacher.agent.evaluate_stimuli(distinct)
        top, rest = np.split(np.argsort(-values, kind="stable"), [settings.top_count])
        taught = np.concatenate((top, rest[randomness.draw_permutation(seed, rest)[: settings.random_count]]))
        taught_stimuli, targets = distinct[taught], values[taught]
        if isinstance(encoder, PositionEncoder):
            position = encoder.encode_position(state)[None]
            taught_stimuli = np.concatenate((taught_stimuli, position))
            targets = np.append(targets, teacher.agent.evaluate_stimuli(position))
        groups.append((taught_stimuli, targets))
        noise = settings.exploration_sd * 12**0.5 * randomness.draw_uniform(seed, actions)
        is_random = randomness.draw_integer(100, seed) < random_percent
        state.apply_action(int(actions[(noise if is_random else values[indices] + noise).argmax()]))
        progress(step, number + 1, settings.position_count * (1 + settings.epoch_count))
    return groups


def distil_fly(teacher: Fly, connectome: Connectome, progress: ProgressCallback = ignore_progress) -> Fly:
    """Return an individual on `connectome` that has learned the values of `teacher`."""
    step, settings = f"Teaching {teacher.name} on {connectome.name}", DISTILLATION
    groups, agent = (
        _collect_targets(teacher, step, progress),
        create_fly_from_config(connectome, teacher.name, teacher.config).agent,
    )
    update_count = settings.epoch_count * len(groups)
    agent.network.seed_noise(teacher.seed)
    for update, key in enumerate(randomness.draw_permutation(teacher.seed, np.arange(update_count))):
        stimuli, targets = groups[key % len(groups)]
        eligibility = agent.measure_eligibility(stimuli)
        errors = targets - eligibility.values
        errors -= (1 - settings.level_weight) * errors.mean()
        agent.release_dopamine(
            eligibility,
            settings.error_gain * errors,
            settings.initial_rate * (1 - update / update_count) / settings.error_gain,
        )
        progress(step, len(groups) + update + 1, len(groups) + update_count)
    agent.stats.positions = teacher.stats.positions
    return Fly(teacher.name, agent)
