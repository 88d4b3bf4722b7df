"""The messages that the server sends on the websocket."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType

from flygo.protocol.board import PieceTransport, Side
from flygo.protocol.commands import Senses
from flygo.protocol.errors import ErrorInfo
from flygo.protocol.jobs import JobKind
from flygo.protocol.limits import Limits
from flygo.protocol.state import State

BrainPhase: TypeAlias = Literal["waiting", "looking", "glancing", "racing", "learning", "flying"]
EventCode: TypeAlias = Literal[
    "game_started", "move", "game_won", "game_drawn", "forfeit", "resigned", "undone",
    "seated", "seat_failed", "setting_applied", "misread", "veto", "fallback", "dropped", "blowup",
    "save_failed", "game_not_kept", "job_done", "job_failed", "job_cancelled", "table_restarted",
    "fly_copied", "fly_renamed", "fly_deleted", "fly_restored", "fly_rolled_back", "fly_reset", "fly_imported",
]  # fmt: skip


class Message(Struct, frozen=True, tag_field="type"):
    pass


class FlyFrame(Struct, frozen=True):
    phase: BrainPhase
    spikes: bytes
    """A zlib stream of one bit for each neuron, set if it fired since the last frame."""
    glance: list[str]
    """The moves that share the stimulus being presented."""
    target: str | None
    """The point to which the chosen move goes."""
    values: bytes | None
    """Gomoku: float32 for each point, NaN where not evaluated yet. Only for the fly that is to move."""
    move_values: dict[str, float] | None
    """Chess: the values of the moves evaluated so far."""
    reward: int
    punishment: int
    pose: bytes
    """float32[268]. The loose stone stands for the piece of the current transport."""
    errand: str
    level: int
    """The autonomy level being flown: 1 after a fallback."""
    transports: list[PieceTransport]
    """The flights of the move being shown; empty between moves."""
    transport_index: int
    """The flight under way. Earlier ones are complete."""


class Frame(Message, frozen=True, tag="frame"):
    time_s: float
    sides: tuple[FlyFrame | None, FlyFrame | None]


class FiringRates(Struct, frozen=True):
    rate_hz: float
    rates_hz: dict[str, float]


class Sample(Message, frozen=True, tag="sample"):
    time_s: float
    sides: tuple[FiringRates | None, FiringRates | None]
    structural_r: float | None = None
    fluctuation_r: float | None = None
    structural_band: tuple[float, float] | None = None
    fluctuation_band: tuple[float, float] | None = None
    senses: Senses | None = None
    """The senses with which the correlation was measured."""


class EventDetails(Struct, frozen=True, omit_defaults=True):
    side: Side | None = None
    player: str | None = None
    black: str | None = None
    white: str | None = None
    point: str | None = None
    """The move. For `veto`, the vetoed move."""
    notation: str | None = None
    played: str | None = None
    """For `veto`, the move that was played instead."""
    moves: int | None = None
    outcome: str | None = None
    """The `reason` of the game's result."""
    reason: str | UnsetType | None = UNSET
    """English. `error` has the same with codes."""
    error: ErrorInfo | None = None
    fly: str | UnsetType | None = UNSET
    new_name: str | None = None
    checkpoint: str | None = None
    kind: JobKind | None = None
    setting: Literal["autonomy", "senses", "safety"] | None = None
    value: str | int | bool | None = None


class SessionEvent(Message, frozen=True, tag="event"):
    id: int
    time: float
    code: EventCode
    message: str
    details: EventDetails


class Hello(Message, frozen=True, tag="hello"):
    may_control: bool
    limits: Limits
    state: State
    events: list[SessionEvent]
    samples: list[Sample]


class Patch(Message, frozen=True, tag="patch"):
    state: Annotated[dict[str, Any], Meta(extra={"typescript": "Partial<State>"})]
    """Top-level keys of the state, each of which replaces the old value."""


class Reply(Message, frozen=True, tag="reply"):
    id: int | None
    """Null for a refused connection."""
    error: ErrorInfo | None


ServerMessage: TypeAlias = Hello | Patch | Frame | Sample | SessionEvent | Reply
