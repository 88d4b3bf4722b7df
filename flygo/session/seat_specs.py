"""Converts player specs to the seats that viewers see, and a session's configuration to its first state."""

from flygo.players.specs import ENGINE_KINDS, PlayerSpec, parse_player_spec
from flygo.protocol.ipc import SessionConfig
from flygo.protocol.state import Seat, State
from flygo.session.game_views import create_game_view


def describe_seat(spec: PlayerSpec | str) -> Seat:
    """Return the seat of a player that is not loaded yet."""
    spec = parse_player_spec(spec) if isinstance(spec, str) else spec
    return Seat(
        player=str(spec),
        kind="engine" if spec.kind in ENGINE_KINDS else spec.kind,  # type: ignore[arg-type]
        fly=spec.name if spec.kind in ("fly", "naive") else None,
        search=spec.max_positions if spec.max_positions > 1 else 0,
    )


def create_initial_state(config: SessionConfig) -> State:
    """Return the state of a session that has loaded nothing yet."""
    snapshot, view = config.snapshot, create_game_view(config.snapshot.game, config.snapshot.rules)
    settings, (first, second) = snapshot.settings, (describe_seat(seat.player) for seat in snapshot.seats)
    return State(
        connectome=config.connectome or "",
        body=config.body or "procedural",
        game=view.name,
        rules=view.rules,
        position=view.describe_position(view.game.create_state()),
        seats=(first, second),
        paused=settings.paused,
        speed=settings.speed,
        autonomy=settings.autonomy or 3,
        senses=settings.senses or "eyes",
        safety=settings.safety,
    )
