"""The messages between the server and its worker processes."""

from pathlib import Path
from typing import Any, Literal, Protocol

from msgspec import Struct

from flygo.arrays import FloatArray
from flygo.protocol.board import BoardRules, GameName, Side
from flygo.protocol.commands import AutonomyLevel, JobCommand, Senses
from flygo.protocol.errors import ErrorInfo
from flygo.protocol.jobs import Picture
from flygo.protocol.limits import Limits
from flygo.protocol.messages import EventCode, EventDetails
from flygo.protocol.responses import MoveLesson
from flygo.protocol.state import Score

HUMAN = "human"
DEFAULT_PLAYER = ""
"""Stands for the default fly of a side until the session has resolved it."""


class Channel(Protocol):
    """One end of a two-way message stream between the server and a task in a worker process."""

    def send(self, message: object) -> None: ...

    async def receive(self) -> Any:
        """Return the next message, or None once the other end has closed the channel or died."""


class SeatRequest(Struct, frozen=True):
    player: str = DEFAULT_PLAYER
    stimulated: frozenset[str] = frozenset()
    silenced: frozenset[str] = frozenset()

    @property
    def is_manipulated(self) -> bool:
        return bool(self.stimulated or self.silenced)


class SessionSettings(Struct, frozen=True):
    """What viewers have requested. None selects the best that the connectome supports."""

    senses: Senses | None = None
    autonomy: AutonomyLevel | None = None
    safety: bool = False
    speed: float | None = 1.0
    paused: bool = False


class GameProgress(Struct, frozen=True):
    """An unfinished game."""

    number: int = 0
    """Seeds the game."""
    first_side: Side = 0
    moves: tuple[str, ...] = ()
    movers: tuple[tuple[Side, str], ...] = ()
    """The side and the player spec behind each move."""
    lessons: tuple[MoveLesson, ...] = ()


class SessionSnapshot(Struct, frozen=True):
    """Everything from which a session resumes. It is stored as JSON, so its keys are a file format."""

    game: GameName = "gomoku"
    rules: BoardRules | None = BoardRules()
    seats: tuple[SeatRequest, SeatRequest] = (SeatRequest(), SeatRequest())
    settings: SessionSettings = SessionSettings()
    progress: GameProgress = GameProgress()
    score: Score = Score()


class SessionConfig(Struct, frozen=True):
    saves_directory: Path
    connectome: str | None = None
    body: str | None = None
    seed: int = 0
    engines: tuple[str, ...] = ()
    """The engine specs from the command line. No other engine may be seated."""
    max_search_positions: int = Limits().search_positions
    snapshot: SessionSnapshot = SessionSnapshot()
    lent_fly: str | None = None
    """The fly that a job is training, whose lock the session must not take."""
    is_resumed: bool = False
    """If true, a seat whose player no longer loads passes to the default player instead of failing the start."""
    infers_game: bool = False
    """If true, the first seated fly's own game replaces one that it cannot play."""
    individuals_directory: Path | None = None
    """Set for a visitor's session: the store of the individuals that all visitors share."""

    @property
    def is_visitor(self) -> bool:
        return self.individuals_directory is not None


class PrepareResources(Struct, frozen=True):
    """Starts a task that loads what all visitors' sessions share, and sends `PreparedResources`."""

    config: SessionConfig


class PreparedResources(Struct, frozen=True):
    connectome: str
    key: str
    """A directory name that differs between connectomes, even under one name."""


class Request(Struct, frozen=True):
    id: int
    body: object


class Response(Struct, frozen=True):
    id: int
    value: Any = None
    error: ErrorInfo | None = None


class Query(Struct, frozen=True):
    """Calls the read-only method `get_{topic}` of `QueryHandler`."""

    topic: Literal[
        "neurons", "neuron", "circuit", "explanation", "fly_profile", "journal", "fly_file",
        "body", "mesh_path", "eyes", "move_values",
    ]  # fmt: skip
    arguments: tuple[Any, ...] = ()


class ImportFly(Struct, frozen=True):
    content: bytes
    name: str | None


class ValidateJob(Struct, frozen=True):
    """Checks a job against the store. The response is the name of its fly, if any."""

    command: JobCommand
    pending_flies: frozenset[str]
    """The flies that open jobs will create."""


class LendFly(Struct, frozen=True):
    """Makes the session save this fly and release its lock to a job. None ends the loan."""

    fly: str | None


class EncodedFrame(Struct, frozen=True):
    content: bytes


class Event(Struct, frozen=True):
    code: EventCode
    details: EventDetails = EventDetails()


class SaveStatus(Struct, frozen=True):
    """`error` is set while a fly's learning is not on disk."""

    error: ErrorInfo | None


class JobSpec(Struct, frozen=True):
    command: JobCommand
    fly: str | None
    config: SessionConfig
    pictures: tuple[tuple[Picture, FloatArray], ...] = ()


class JobUpdate(Struct, frozen=True):
    """New values for fields of a `Job`."""

    changes: dict[str, Any]
