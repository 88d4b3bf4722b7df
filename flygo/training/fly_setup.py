"""Loads or creates the flies of a training run, and provides the table's default flies."""

from dataclasses import dataclass

import msgspec

from flygo.agent.config import AgentConfig, Control, Reward, TrainingStats
from flygo.agent.fly import Fly
from flygo.errors import FlygoError
from flygo.games.protocols import Game
from flygo.games.registry import create_game
from flygo.players.flies import (
    create_fly_config,
    create_fly_from_config,
    create_task,
    get_default_fly_names,
    get_fly_encoder,
    get_fly_game,
)
from flygo.players.pretrained import list_pretrained_flies, load_pretrained_fly, read_pretrained_config
from flygo.progress import ProgressCallback, ignore_progress
from flygo.storage.checkpoint_store import CheckpointStore, derive_fly_seed
from flygo.training.trainer import TrainingOptions, train_fly

PRETRAINING_GAMES = 20
PRETRAINED_PREFIX = "pretrained:"


@dataclass(frozen=True)
class FlyOptions:
    """What was requested of a fly. None leaves a saved fly unchanged, and gives a new one the default."""

    seed: int = 0
    game: Game | None = None
    control: Control | None = None
    reward: Reward | None = None
    from_fly: str | None = None
    """A saved fly's name, or "pretrained:NAME"."""
    encoder: str | None = None

    def update_config(self, name: str, config: AgentConfig) -> AgentConfig:
        """Return `config` with the requested changes, which must leave its channels the same."""
        game = self.game or get_fly_game(name, config)
        encoder = get_fly_encoder(name, config, game)
        if self.encoder not in (None, encoder.name):
            raise FlygoError(f'Fly "{name}" has the encoder {encoder.name}, not {self.encoder}. Train a new fly.')
        return msgspec.structs.replace(
            config,
            task=create_task(game, encoder),
            control=self.control or config.control,
            reward=self.reward or config.reward,
        )


def load_or_create_fly(
    store: CheckpointStore, name: str, options: FlyOptions, progress: ProgressCallback = ignore_progress
) -> Fly:
    """Load a fly, or create one that is not saved yet. The caller holds its lock."""
    name = store.get_fly_directory(name).name
    if options.from_fly:
        return _copy_fly(store, name, options.from_fly, options, progress)
    if not store.has_fly(name):
        seed, game = derive_fly_seed(name, options.seed), options.game or create_game()
        config = create_fly_config(seed, game, options.encoder, options.control or "none", options.reward or "error")
        fly = create_fly_from_config(store.connectome, name, config)
        fly.log_event("milestone", milestone="born")
        return fly
    config = store.read_header(name).config
    if options.update_config(name, config) != config:
        raise FlygoError(
            f'Fly "{name}" keeps what it was created with: control {config.control}, reward {config.reward}, '
            f"{get_fly_game(name, config)}. To train it otherwise, give a new name and --from-fly {name}, which "
            "starts a new fly as a copy."
        )
    return store.load_fly(name)


def _copy_fly(store: CheckpointStore, name: str, parent: str, options: FlyOptions, progress: ProgressCallback) -> Fly:
    if store.has_fly(name):
        raise FlygoError(f'There is already a fly named "{name}". Drop --from-fly to continue its training.')
    if parent.startswith(PRETRAINED_PREFIX):
        fly = load_pretrained_fly(parent.removeprefix(PRETRAINED_PREFIX), store.connectome, progress)
        # The copy's own games start at 0; the position count keeps its learning rate low.
        fly.agent.stats = TrainingStats(positions=fly.stats.positions)
    else:
        fly = store.load_fly(parent)
    config = options.update_config(parent, fly.config)
    if (config.control == "shuffled-wiring") != (fly.config.control == "shuffled-wiring"):
        raise FlygoError("A copy keeps its wiring, and what it learned belongs to that wiring. Train a new fly.")
    fly.name, fly.agent.config = name, config
    fly.stats.journal_bytes, fly.stats.goal, fly.stats.run = 0, fly.stats.games, None
    fly.agent.apply_control()
    fly.log_event("milestone", milestone="copied", parent=parent)
    return fly


def pretrain_fly(
    store: CheckpointStore,
    name: str,
    game_count: int = PRETRAINING_GAMES,
    game: Game | None = None,
    progress: ProgressCallback = ignore_progress,
    encoder: str | None = None,
) -> Fly:
    """Create the fly if it does not exist, and train it until it has `game_count` games."""
    with store.lock_fly(name):
        fly = load_or_create_fly(store, name, FlyOptions(game=game, encoder=encoder))
        train_fly(store, fly, game_count, TrainingOptions(exam_every=0), progress)
    return fly


def ensure_default_fly(
    store: CheckpointStore, game: Game, side: int, progress: ProgressCallback = ignore_progress
) -> str:
    """Return the name of the table's default fly for `side`. An existing fly is never changed.

    A missing one starts as a copy of a shipped fly that can play `game`; if there is none, it is trained briefly.
    """
    name = get_default_fly_names(game)[side]
    if store.has_fly(name):
        return name
    shipped = [each for each in list_pretrained_flies(game) if _has_same_line_length(each, game)]
    if not shipped:
        return pretrain_fly(store, name, game=game, progress=progress).name
    options = FlyOptions(game=game, from_fly=PRETRAINED_PREFIX + shipped[side % len(shipped)])
    with store.lock_fly(name):
        if not store.has_fly(name):
            store.save_checkpoint(load_or_create_fly(store, name, options, progress))
    return name


def _has_same_line_length(pretrained_name: str, game: Game) -> bool:
    own_game = get_fly_game(pretrained_name, read_pretrained_config(pretrained_name))
    return own_game.options.get("connect") == game.options.get("connect")
