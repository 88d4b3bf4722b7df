"""The bodies of HTTP responses."""

from typing import Literal, TypeAlias

from msgspec import Struct

from flygo.protocol.board import BoardRules, GameName, Position, Side
from flygo.protocol.errors import ErrorInfo
from flygo.protocol.jobs import CurvePoint, ExamResult

Winner: TypeAlias = Literal["black", "white", "none"]
Vector: TypeAlias = tuple[float, float, float]


class ErrorResponse(Struct, frozen=True):
    error: ErrorInfo


class Neurons(Struct, frozen=True):
    """`GET api/neurons`, in MessagePack."""

    count: int
    positions: bytes
    """float32[count * 3]."""
    estimated: bytes
    """uint8[count]."""
    group: bytes
    """uint8[count]: indices into `groups`."""
    groups: list[str]


class Partner(Struct, frozen=True):
    index: int
    id: str
    type: str
    synapses: int


class Neuron(Struct, frozen=True):
    """`GET api/neurons/{index}?side=0`."""

    index: int
    id: str
    type: str
    superclass: str
    side: str
    transmitter: str
    group: str
    position_estimated: bool
    rate_hz: float | None
    inputs: list[Partner]
    outputs: list[Partner]


class Circuit(Struct, frozen=True):
    """`GET api/circuit/{side}`, in MessagePack; null without a fly."""

    neurons: bytes
    """int32[n]."""
    role: bytes
    """uint8[n]: indices into `roles`."""
    roles: list[str]
    edges: bytes
    """uint16[e * 2]: sender and receiver, as indices into `neurons`."""
    synapses: bytes
    """uint16[e]."""


class Arena(Struct, frozen=True):
    size: int
    spacing_cm: float
    margin_cm: float
    half_width_cm: float
    board_thickness_cm: float
    table_top_cm: float
    stone_radius_cm: float
    stone_height_cm: float
    stone_mass_g: float
    bowl_radius_cm: float
    bowl_top_cm: float
    perch_radius_cm: float
    perch_top_cm: float
    bowls: tuple[Vector, Vector]
    perches: tuple[Vector, Vector]
    kind: Literal["stones", "chess"] = "stones"
    piece_heights_cm: dict[str, float] = {}
    """By lowercase FEN letter. This and the following keys describe a chess set."""
    piece_radius_cm: float = 0.0
    tray_slots: list[list[Vector]] = []
    trays: list[Vector] = []
    tray_half_size_cm: tuple[float, float] = (0.0, 0.0)


class Body(Struct, frozen=True):
    """`GET api/body`."""

    body: str
    parts: list[str]
    arena: Arena


class Eye(Struct, frozen=True):
    side: Literal["left", "right"]
    x: list[float]
    y: list[float]


class Eyes(Struct, frozen=True):
    """`GET api/eyes`."""

    eyes: list[Eye]


class JournalDetails(Struct, frozen=True, omit_defaults=True):
    opponent: str | None = None
    colour: str | None = None
    parent: str | None = None
    positions: int | None = None
    score: float | None = None


class JournalEntry(Struct, frozen=True):
    games: int
    code: str
    message: str
    details: JournalDetails


class JournalPage(Struct, frozen=True):
    """`GET api/flies/{name}/journal?before=CURSOR`: entries oldest first."""

    entries: list[JournalEntry]
    before: int | None
    """The cursor of the preceding page, or null at the start."""


class MemoryRow(Struct, frozen=True):
    type: str
    valence: int


class MemoryMap(Struct, frozen=True):
    rows: list[MemoryRow]
    columns: int
    gains: list[list[float]]


class FlyProfile(Struct, frozen=True):
    """`GET api/flies/{name}`."""

    name: str
    games: int
    wins: int
    draws: int
    losses: int
    dopamine_events: int
    game: GameName
    rules: BoardRules | None
    curve: list[CurvePoint]
    exams: list[ExamResult]
    journal: list[JournalEntry]
    journal_before: int | None
    """The cursor of the page that precedes `journal`."""
    memory: MemoryMap


class ImportedFly(Struct, frozen=True):
    """`POST api/flies?name=NAME`."""

    name: str


class MoveLesson(Struct, frozen=True):
    """What one of its own moves taught a fly."""

    number: int
    """Counts the moves of the game from 1."""
    side: Side
    move: str
    value: float
    best: str | None
    """The teacher's move, if there was a teacher."""
    reward: int
    punishment: int
    strengthened: int
    weakened: int


class GameSummary(Struct, frozen=True):
    number: int
    time: float
    game: GameName
    black: str
    white: str
    winner: Winner
    length: int


class GameList(Struct, frozen=True):
    """`GET api/games`."""

    games: list[GameSummary]


class Replay(Struct, frozen=True):
    game: GameName
    rules: BoardRules | None
    start: str
    moves: list[str]
    notation: list[str]
    positions: list[Position]
    """Before the first move and after each."""
    line: list[str]
    black: str
    white: str
    winner: Winner
    reason: str | None


class ArchivedGame(Replay, frozen=True):
    """`GET api/games/{number}`."""

    number: int
    time: float
    length: int
    connectome: str
    formats: list[str]
    """The suffixes with which it can be downloaded."""
    lessons: list[MoveLesson]


class RecordSummary(Struct, frozen=True):
    number: int
    black: str
    white: str
    length: int
    fault: ErrorInfo | None


class OpenedRecord(Replay, frozen=True):
    """`POST api/records?name=FILE&game=N&encoding=NAME`. Without `game`, the first one that has moves."""

    number: int
    games: int
    index: list[RecordSummary]
    """The first 500 games of the file."""
    warning: str | None
    fault: ErrorInfo | None
    """`warning` with codes."""


class MoveValues(Struct, frozen=True):
    """`POST api/values`."""

    move: str
    values: dict[str, float]
    expected_line: list[str] = []
