"""Builds a session from its configuration, and reports each step."""

import asyncio

from msgspec.structs import replace

from flygo.errors import FlygoError
from flygo.games.protocols import Game
from flygo.physics.body_simulation import BodySimulation
from flygo.players.builtin import list_builtin_players
from flygo.players.pretrained import list_pretrained_flies
from flygo.players.specs import find_player_game
from flygo.protocol.board import SIDES
from flygo.protocol.errors import ApiError, ErrorInfo
from flygo.protocol.ipc import GameProgress, PreparedResources, SaveStatus, SeatRequest, SessionConfig, SessionSnapshot
from flygo.protocol.state import Capabilities, Score
from flygo.session.compute_thread import ComputeThread
from flygo.session.game_session import GameSession
from flygo.session.game_views import GameView, create_game_view, get_game_view
from flygo.session.playback_clock import PlaybackClock
from flygo.session.player_validation import parse_spec, validate_player
from flygo.session.progress import ProgressTracker
from flygo.session.publisher import Publisher
from flygo.session.resources import SessionResources, VisitorResources, get_resources_type
from flygo.session.session_state import SessionState
from flygo.session.simulation_runner import SimulationRunner
from flygo.session.slot_manager import SaveFailure, SlotManager
from flygo.session.visitor_store import get_connectome_key, load_shared_fly
from flygo.training.trainer import play_training_game


def _load_resources(config: SessionConfig, tracker: ProgressTracker) -> SessionResources:
    with tracker.track_step("connectome") as progress:
        return get_resources_type(config)(config, progress)


def _load_bodies(config: SessionConfig, view: GameView, tracker: ProgressTracker) -> BodySimulation:
    with tracker.track_step("body") as progress:
        return get_resources_type(config).create_bodies(config, view.arena, progress)


def _infer_game(snapshot: SessionSnapshot, resources: SessionResources) -> SessionSnapshot:
    """Switch to the game of the first fly or UCI engine, if that is another game altogether."""
    for spec in (parse_spec(seat.player, resources) for seat in snapshot.seats):
        view = create_game_view("chess", None) if spec.kind == "uci" else None
        if game := find_player_game(spec, resources.store):
            view = get_game_view(game)
        if view:
            is_same = view.name == snapshot.game
            return snapshot if is_same else replace(snapshot, game=view.name, rules=view.rules, progress=GameProgress())
    return snapshot


def _resolve_snapshot(config: SessionConfig, resources: SessionResources, view: GameView) -> SessionSnapshot:
    """Fill in the default players, and drop whatever a stored snapshot names that is no longer valid."""

    def resolve_seat(seat: SeatRequest, default_player: str, game: Game) -> SeatRequest:
        if seat.player and not config.is_resumed:
            return replace(seat, player=str(parse_spec(seat.player, resources)))
        try:
            return replace(seat, player=str(validate_player(seat.player, resources, game, is_seat=True)))
        except ApiError:
            return SeatRequest(default_player)

    snapshot, defaults = config.snapshot, resources.get_default_players(view.game)
    seats = tuple(resolve_seat(snapshot.seats[side], defaults[side], view.game) for side in SIDES)
    snapshot = replace(snapshot, seats=seats, score=snapshot.score if seats == snapshot.seats else Score())
    try:
        is_playable = view.replay_moves(snapshot.progress.moves).get_outcome() is None
    except FlygoError:
        is_playable = False
    return snapshot if is_playable else replace(snapshot, progress=GameProgress(snapshot.progress.number + 1))


def _report_save(publisher: Publisher, failure: SaveFailure | None, unsaved_error: ErrorInfo | None) -> None:
    publisher.channel.send(SaveStatus(unsaved_error))
    if failure:
        publisher.publish_event("save_failed", fly=failure.fly, reason=failure.error.message, error=failure.error)


async def create_session(
    config: SessionConfig, publisher: Publisher, tracker: ProgressTracker, compute: ComputeThread
) -> GameSession:
    """Return a session whose players are not loaded yet."""
    view = create_game_view(config.snapshot.game, config.snapshot.rules)
    resources, bodies = await asyncio.gather(
        compute.submit_call(_load_resources, config, tracker), asyncio.to_thread(_load_bodies, config, view, tracker)
    )
    if config.infers_game:
        config = replace(config, snapshot=await compute.submit_call(_infer_game, config.snapshot, resources))
        if config.snapshot.game != view.name:
            bodies.close()
            view = create_game_view(config.snapshot.game, config.snapshot.rules)
            bodies = await compute.submit_call(_load_bodies, config, view, tracker)
    config = replace(config, snapshot=await compute.submit_call(_resolve_snapshot, config, resources, view))
    sight, connectome = await compute.submit_call(resources.check_sight, view), resources.connectome
    pretrained = await compute.submit_call(list_pretrained_flies, view.game)
    publisher.publish_state(
        connectome=connectome.name,
        is_stand_in=connectome.is_stand_in,
        neurons=connectome.neuron_count,
        edges=connectome.edge_count,
        game=view.name,
        rules=view.rules,
        body=bodies.body.kind,
        downloads=resources.get_downloads(bodies.body.kind),
        flight_replayed=not resources.simulates_bodies,
        built_in=list_builtin_players(view.game),
        pretrained=[f"pretrained:{name}" for name in pretrained],
        engines=list(config.engines),
        default_players=list(resources.get_default_players(view.game)),
    )
    loop = asyncio.get_running_loop()

    def report_save(failure: SaveFailure | None, unsaved_error: ErrorInfo | None) -> None:
        loop.call_soon_threadsafe(_report_save, publisher, failure, unsaved_error)

    slots = SlotManager(resources, view.game, sight.available, tracker, report_save)
    settings = config.snapshot.settings
    clock = PlaybackClock(settings.speed, settings.paused, publisher.frame_interval_s if config.is_visitor else 0.0)
    state = SessionState(config, view, slots.slots, Capabilities(sight=sight), publisher)
    runner = SimulationRunner(bodies, resources.groups, view, clock, publisher)
    return GameSession(resources, state, slots, runner, clock, compute, publisher)


async def seat_players(session: GameSession, tracker: ProgressTracker) -> None:
    """Load the players, find out what works on this connectome, and publish the game."""
    state = session.state
    with tracker.track_step("seating"):
        await session.prepare_turn()
    with tracker.track_step("capabilities"):
        fly = next((slot.fly for slot in session.slots.fly_slots.values()), None)
        state.capabilities = await session.compute.submit_call(
            session.resources.check_capabilities, state.capabilities.sight, fly
        )
    session.publisher.publish_state(capabilities=state.capabilities, in_force=state.move_settings)
    state.change_settings()
    state.announce_game()


def prepare_visitor_resources(config: SessionConfig, tracker: ProgressTracker) -> PreparedResources:
    """Create the individual of the first game, and compile its kernels. The other games follow on first use."""
    resources, view = _load_resources(config, tracker), create_game_view(config.snapshot.game, config.snapshot.rules)
    assert isinstance(resources, VisitorResources)
    _load_bodies(config, view, tracker)
    with tracker.track_step("schooling"):
        path = resources.ensure_individual(view.game)
        play_training_game(load_shared_fly(path, resources.connectome, path.stem))
    return PreparedResources(resources.connectome.name, get_connectome_key(resources.connectome))
