"""What `import flygo` offers. docs/python-api.md is its manual."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flygo import paths
from flygo.atomic_io import validate_name
from flygo.connectome import registry
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.experiments.arguments import require_path
from flygo.experiments.inputs import TimedArray
from flygo.experiments.learning import CompartmentRule, LearningRule, SynapticActivity
from flygo.experiments.networks import Individual, build_network
from flygo.experiments.recording import Recording
from flygo.experiments.simulation import Simulation
from flygo.games.gomoku.board import Board, Rules
from flygo.games.protocols import GameState
from flygo.games.registry import create_game
from flygo.players.custom_agent import CustomAgent, create_custom_fly
from flygo.players.fly_player import FlyPlayer
from flygo.players.specs import FLY_KINDS, create_player
from flygo.simulation.parameters import PRESETS, NeuronParameters, resolve_parameters
from flygo.simulation.validation import require_choice, require_integer
from flygo.storage.checkpoint_file import read_checkpoint, read_header
from flygo.storage.checkpoint_store import CheckpointStore

if TYPE_CHECKING:
    import chess

__all__ = [
    "PRESETS",
    "Board",
    "CompartmentRule",
    "Connectome",
    "FlygoError",
    "LearningRule",
    "NeuronParameters",
    "Recording",
    "Rules",
    "SavedFly",
    "SynapticActivity",
    "TimedArray",
    "create_agent",
    "load_agent",
    "load_connectome",
    "load_fly",
    "make_brain",
]


def load_connectome(connectome: Connectome | str | None = None) -> Connectome:
    """Open a prepared connectome by name; by default, the one that the commands use. Nothing is downloaded."""
    if not isinstance(connectome, Connectome | str | None):
        raise FlygoError(f"connectome must be a name or a loaded connectome, got {connectome!r:.60}.")
    return connectome if isinstance(connectome, Connectome) else registry.load_connectome(connectome)


def make_brain(
    connectome: Connectome | str | None = None,
    seed: int = 0,
    parameters: NeuronParameters | str = "flygo",
    calibrate: bool = False,
) -> Simulation:
    """Create one individual at rest. `seed` sets its thresholds, weight jitter and noise."""
    connectome, seed = load_connectome(connectome), require_integer("seed", seed, -(2**63))
    calibrate = require_choice("calibrate", calibrate, (False, True))
    network = build_network(connectome, seed, resolve_parameters(parameters), calibrate)
    return Simulation(connectome, network, individual=Individual(seed, calibrate))


class SavedFly:
    """A trained fly to query. It does not learn here, and its save is never written."""

    def __init__(self, player: FlyPlayer) -> None:
        self._player, fly = player, player.fly
        self.name, self.connectome, self.games = fly.name, fly.connectome, fly.stats.games
        self.game = player.game.name
        self.rules: Rules | None = getattr(player.game, "rules", None)

    def __repr__(self) -> str:
        return f"<SavedFly {self.name} on {self.connectome.name}, after {self.games} games>"

    def move(self, position: "Board | chess.Board | str" = "", seed: int = 0, *, fen: str = "") -> str:
        """Return the move that the fly's spikes select after moves such as "h8 i9 h9" or "e4 e5"."""
        player, state = self._parse_position(position, fen)
        return player.game.format_action(player.select_action(state, require_integer("seed", seed, -(2**63))))

    def values(self, position: "Board | chess.Board | str" = "", seed: int = 0, *, fen: str = "") -> dict[str, float]:
        """Return the value of each candidate move, from MBON spikes, highest first."""
        player, state = self._parse_position(position, fen)
        player.select_action(state, require_integer("seed", seed, -(2**63)))
        ranked = sorted(player.get_action_values(state).items(), key=lambda item: -item[1])
        return {player.game.format_action(action): value for action, value in ranked}

    def brain(self) -> Simulation:
        """Return a copy of its calibrated, trained network for experiments."""
        agent = self._player.fly.agent
        return Simulation(self.connectome, agent.network, agent.plastic)

    def _parse_position(self, position: Any, fen: str) -> tuple[FlyPlayer, GameState]:
        if isinstance(position, Board):
            return self._player.bind_game(create_game("gomoku", asdict(position.rules))), position
        if self.game == "chess" and hasattr(position, "move_stack"):
            position, fen = " ".join(map(str, position.move_stack)), position.root().fen()
        if not isinstance(position, str):
            raise FlygoError(f"position must be a board or a string of moves, got {repr(position)[:60]}.")
        if not isinstance(fen, str):
            raise FlygoError(f"fen must be a string, got {fen!r:.60}.")
        return self._player, self._player.game.parse_position(position, fen)


def load_fly(name: str, connectome: Connectome | str | None = None, saves: Path | str | None = None) -> SavedFly:
    """Open a saved fly by name, or a shipped one as "pretrained:NAME". "NAME+N" searches N positions for a move."""
    saves = paths.get_default_saves_directory() if saves in (None, "") else require_path("saves", saves)
    store = CheckpointStore(saves, load_connectome(connectome))
    is_spec = isinstance(name, str) and ":" in name and name.partition(":")[0] in FLY_KINDS
    player = create_player(name if is_spec else f"fly:{validate_name(name, 'fly')}", store)
    assert isinstance(player, FlyPlayer)
    return SavedFly(player)


def create_agent(channels: Iterable[str], connectome: Connectome | str | None = None, seed: int = 0) -> CustomAgent:
    """Create a calibrated individual for a custom task."""
    seed = require_integer("seed", seed, -(2**63))
    return CustomAgent(create_custom_fly(load_connectome(connectome), channels, seed))


def load_agent(path: Path | str, connectome: Connectome | str | None = None) -> CustomAgent:
    """Open a file that `agent.save` wrote, by default on the connectome that it names."""
    path = require_path("path", path)
    if not path.is_file():
        raise FlygoError(f"path must name a file that agent.save wrote, got {path}.")
    return CustomAgent(read_checkpoint(path, load_connectome(connectome or read_header(path).connectome), path.stem))
