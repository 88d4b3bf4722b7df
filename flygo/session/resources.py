"""What a session loads: the connectome, its store, its players and its bodies. Visitors share most of it."""

import asyncio
import shutil
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from flygo.agent.fly import Fly
from flygo.connectome import findings, registry
from flygo.connectome.download import get_malecns_release
from flygo.connectome.graph import Connectome
from flygo.connectome.labels import Labels
from flygo.embodiment.motor.transport import TransportSimulation
from flygo.embodiment.vision.columns import has_eyes
from flygo.experiments.capabilities import screen_flight, screen_sight
from flygo.experiments.neuron_groups import assign_neuron_groups
from flygo.games.player import Player
from flygo.games.protocols import Game
from flygo.physics import registry as bodies
from flygo.physics.arena import Arena
from flygo.physics.body_simulation import BodySimulation
from flygo.physics.replay import FlightLibrary, ReplaySimulation
from flygo.physics.transport_plan import Transport
from flygo.players.flies import get_default_fly_names
from flygo.players.fly_player import FlyPlayer
from flygo.players.pretrained import load_pretrained_fly
from flygo.players.specs import PlayerSpec, create_player
from flygo.progress import ProgressCallback, ignore_progress
from flygo.protocol.board import Side
from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import HUMAN, SessionConfig
from flygo.protocol.state import Capabilities, Capability, Downloads
from flygo.session.game_views import GameView, get_game_view
from flygo.session.shared_weights import SharedIndividual
from flygo.session.visitor_games import find_visitor_game
from flygo.session.visitor_store import VisitorStore, ensure_individual, load_shared_fly
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.storage.errors import FlyBusyError
from flygo.training.fly_setup import ensure_default_fly

FLYBODY_BYTES = 10_000_000
LOCK_RETRY_S = 0.2

_connectomes: dict[str | None, tuple[Connectome, Labels]] = {}
_pretrained_flies: dict[tuple[str, str], Fly] = {}
_connectome_lock, _flight_library_lock = threading.Lock(), threading.Lock()
_flight_recorder = ThreadPoolExecutor(1, "flight recorder")


def _load_connectome(name: str | None, progress: ProgressCallback) -> tuple[Connectome, Labels]:
    """Return the connectome and its neuron groups, loaded once in each process."""
    with _connectome_lock:
        if name not in _connectomes:
            connectome = registry.load_connectome(name, progress)
            connectome.require_populations()
            _connectomes[name] = _connectomes[connectome.name] = connectome, assign_neuron_groups(connectome)
        return _connectomes[name]


@cache
def _create_flight_library(body_name: str | None, arena: Arena) -> FlightLibrary:
    return FlightLibrary(bodies.load_body(body_name), arena)


def _convert_capability(capability: findings.Capability) -> Capability:
    return Capability() if capability.available else Capability(False, "check_failed", capability.reason)


class SessionResources:
    """The synchronous methods block, so call them in a thread."""

    store_type = CheckpointStore
    simulates_bodies = True

    def __init__(self, config: SessionConfig, progress: ProgressCallback = ignore_progress) -> None:
        self.config = config
        self.connectome, self.groups = _load_connectome(config.connectome, progress)
        self.store = self.store_type(config.saves_directory, self.connectome)

    @staticmethod
    def create_bodies(config: SessionConfig, arena: Arena, progress: ProgressCallback) -> BodySimulation:
        return TransportSimulation(bodies.load_body(config.body, progress), arena)

    def get_downloads(self, body_name: str) -> Downloads:
        """Offer the real connectome and body while their stand-ins are in use."""
        connectome_bytes = get_malecns_release().bytes if self.connectome.is_stand_in else None
        return Downloads(connectome_bytes, None if body_name == bodies.FLYBODY else FLYBODY_BYTES)

    async def load_flight_paths(self, arena: Arena, side: Side, transports: Sequence[Transport]) -> None:
        """Simulated flights need no paths."""

    def check_sight(self, view: GameView) -> Capability:
        if view.arena.kind != "stones":
            return Capability(False, "game", f"The eyes read only stones, so {view.game} needs direct senses.")
        stored = registry.read_capabilities(self.connectome.name)
        screening = screen_sight(self.connectome)
        if not (screening.available and has_eyes(self.connectome)):
            return Capability(False, "no_eye_columns", screening.reason)
        return _convert_capability(stored.sight if stored else screening)

    def check_capabilities(self, sight: Capability, fly: Fly | None) -> Capabilities:
        """Use the result of `prepare --check`. A connectome that was never checked is screened with `fly`."""
        if stored := registry.read_capabilities(self.connectome.name):
            return Capabilities(_convert_capability(stored.play), _convert_capability(stored.flight), sight)
        return Capabilities(flight=_convert_capability(screen_flight(fly)) if fly else Capability(), sight=sight)

    def get_default_players(self, game: Game) -> tuple[str, str]:
        first, second = get_default_fly_names(game)
        return f"fly:{first}", f"fly:{second}"

    def create_default_fly(self, game: Game, side: Side, progress: ProgressCallback) -> None:
        while True:
            try:
                ensure_default_fly(self.store, game, side, progress)
                return
            except FlyBusyError:  # Another process is creating this fly.
                progress("", 0, 0)
                time.sleep(LOCK_RETRY_S)

    def reset_fly(self, name: str, game: Game) -> None:
        raise ApiError("refused", "reset_fly is for visitors. Create a new fly, or roll this one back.")

    def load_player(self, spec: PlayerSpec, game: Game, progress: ProgressCallback = ignore_progress) -> Player:
        return create_player(str(spec), self.store, game, progress=progress)


class VisitorResources(SessionResources):
    store_type = VisitorStore
    simulates_bodies = False

    @staticmethod
    def create_bodies(config: SessionConfig, arena: Arena, progress: ProgressCallback) -> BodySimulation:
        with _flight_library_lock:
            return ReplaySimulation(_create_flight_library(config.body, arena))

    def get_downloads(self, body_name: str) -> Downloads:
        return Downloads()

    async def load_flight_paths(self, arena: Arena, side: Side, transports: Sequence[Transport]) -> None:
        """A path that is not cached yet takes a second to record, which must not block the event loop."""

        def start_scratch_replay() -> None:
            self.create_bodies(self.config, arena, ignore_progress).start_transports(side, transports, 1, 0)

        await asyncio.wrap_future(_flight_recorder.submit(start_scratch_replay))

    def check_sight(self, view: GameView) -> Capability:
        return Capability(False, "visitors", "Visitors' flies have direct senses.")

    def check_capabilities(self, sight: Capability, fly: Fly | None) -> Capabilities:
        flight = Capability(False, "visitors", "Visitors' flights are replayed from cached paths.")
        return Capabilities(super().check_capabilities(sight, None).play, flight, sight)

    def get_default_players(self, game: Game) -> tuple[str, str]:
        return HUMAN, f"fly:{self._get_fly_name(game)}"

    def ensure_individual(self, game: Game) -> Path:
        assert self.config.individuals_directory is not None
        return ensure_individual(self.config.individuals_directory, self.connectome, self._get_fly_name(game), game)

    def create_default_fly(self, game: Game, side: Side, progress: ProgressCallback) -> None:
        self.reset_fly(self._get_fly_name(game), game)

    def reset_fly(self, name: str, game: Game) -> None:
        fly = load_shared_fly(self.ensure_individual(game), self.connectome, name)
        fly.log_event("milestone", milestone="born")
        with self.store.lock_fly(name):
            shutil.rmtree(self.store.get_fly_directory(name), ignore_errors=True)
            self.store.save_fly(fly)

    def load_player(self, spec: PlayerSpec, game: Game, progress: ProgressCallback = ignore_progress) -> Player:
        """A pretrained fly never learns, so all visitors play forks of one."""
        if spec.kind != "pretrained":
            return super().load_player(spec, game, progress)
        key = self.connectome.name, spec.name
        if key not in _pretrained_flies:
            fly = load_pretrained_fly(spec.name, self.connectome, progress)
            learned_state = fly.copy_learned_state()
            fly.agent = SharedIndividual(fly.agent).create_untrained_agent()
            fly.restore_learned_state(learned_state)
            _pretrained_flies.setdefault(key, fly)
        return FlyPlayer(_pretrained_flies[key].fork(), game, str(spec), max_positions=spec.max_positions)

    @staticmethod
    def _get_fly_name(game: Game) -> str:
        view = get_game_view(game)
        visitor_game = find_visitor_game(view.name, view.rules)
        assert visitor_game is not None
        return visitor_game.fly_name


def get_resources_type(config: SessionConfig) -> type[SessionResources]:
    return VisitorResources if config.is_visitor else SessionResources
