"""Connects flies to games: the configuration of a new fly, and the game and encoder of a saved one."""

import numpy as np

from flygo import randomness
from flygo.agent.agent import Agent
from flygo.agent.config import AgentConfig, Control, Reward, Task
from flygo.agent.fly import Fly
from flygo.agent.settings import TrialSettings
from flygo.agent.stimuli import deduplicate_stimuli
from flygo.arrays import BoolArray
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.games.protocols import FeatureEncoder, Game
from flygo.games.registry import create_game
from flygo.storage.migrations import FORMAT_1_ENCODER

_SAMPLED_POSITIONS = 200
_MAX_SAMPLED_PLIES = 60


class IncompatibleGameError(FlygoError):
    """A fly's channels do not describe the game that it was asked to play."""


def get_default_fly_names(game: Game) -> tuple[str, str]:
    """Return the two flies that the table seats by default. Each set of rules has its own pair."""
    if game.name != "gomoku":
        suffix = f"-{game.name}"
    elif game == create_game():
        suffix = ""
    else:
        suffix = "-{size}x{size}-{connect}".format_map(game.options) + "-exact" * game.options["exact"]
    return f"ada{suffix}", f"bo{suffix}"


def create_task(game: Game, encoder: FeatureEncoder) -> Task:
    return Task(game.name, dict(game.options), encoder.name, encoder.version)


def create_fly_config(
    seed: int, game: Game, encoder_name: str | None = None, control: Control = "none", reward: Reward = "error"
) -> AgentConfig:
    """The encoder of format 1 comes with the learning rule and trial settings of format 1."""
    encoder = game.get_encoder(encoder_name)
    task = create_task(game, encoder)
    if encoder.name == FORMAT_1_ENCODER:
        return AgentConfig(seed, encoder.channel_names, task, control, reward, "comparison")
    active_count = max(2, round(_sample_stimuli(game, encoder).sum(axis=1).mean()))
    trial = TrialSettings(typical_active_count=active_count, apl_gain_scales_projection=True)
    return AgentConfig(seed, encoder.channel_names, task, control, reward, "ranking", "compartment", trial)


def _sample_stimuli(game: Game, encoder: FeatureEncoder) -> BoolArray:
    """Return the distinct stimuli of some games of random candidates. No score or result is involved."""
    state, stimuli = game.generate_opening(0), []
    for number in range(_SAMPLED_POSITIONS):
        if state.get_outcome() or len(state.actions) >= _MAX_SAMPLED_PLIES:
            state = game.generate_opening(number)
        candidates = encoder.encode_actions(state)
        stimuli.append(candidates.stimuli)
        # Candidates with more active channels lie where the play is, and lead to more typical positions.
        weights = candidates.stimuli.sum(axis=1) * randomness.draw_uniform(number, candidates.actions)
        state.apply_action(int(candidates.actions[weights.argmax()]))
    return deduplicate_stimuli(np.concatenate(stimuli))[0]


def get_calibration_samples(name: str, config: AgentConfig) -> BoolArray | None:
    """Flies with the encoder of format 1 are calibrated on uniformly drawn channels."""
    if config.task is None or config.task.encoder == FORMAT_1_ENCODER:
        return None
    game = get_fly_game(name, config)
    return _sample_stimuli(game, get_fly_encoder(name, config, game))


def create_fly_from_config(connectome: Connectome, name: str, config: AgentConfig) -> Fly:
    return Fly(name, Agent(connectome, config, samples=get_calibration_samples(name, config)))


def create_fly(
    connectome: Connectome,
    name: str,
    seed: int,
    game: Game | None = None,
    encoder_name: str | None = None,
    control: Control = "none",
    reward: Reward = "error",
) -> Fly:
    """Return a calibrated, untrained and unsaved fly, by default for freestyle Gomoku."""
    config = create_fly_config(seed, game or create_game(), encoder_name, control, reward)
    return create_fly_from_config(connectome, name, config)


def get_fly_game(name: str, config: AgentConfig) -> Game:
    """Return the game that the fly `name` was created for."""
    if config.task is None:
        raise IncompatibleGameError(f'"{name}" is an agent for a custom task. Open it with flygo.load_agent.')
    return create_game(config.task.game, config.task.options)


def get_fly_encoder(name: str, config: AgentConfig, game: Game) -> FeatureEncoder:
    """Return the fly's encoder for `game`. A fly can play any rules under which its channels are the same."""
    own_game = get_fly_game(name, config)
    assert config.task is not None
    if own_game.name == game.name:
        encoder = game.get_encoder(config.task.encoder, config.task.encoder_version)
        if encoder.channel_names == config.channel_names:
            return encoder
    raise IncompatibleGameError(f'Fly "{name}" learned {own_game} and cannot sense {game}. Train a new fly for it.')
