"""The state that every viewer of a session sees."""

from typing import Literal, TypeAlias

from msgspec import Struct, field

from flygo.protocol.board import BoardRules, GameName, Position, Side
from flygo.protocol.commands import AutonomyLevel, Senses
from flygo.protocol.errors import ErrorInfo
from flygo.protocol.jobs import Job

PlayerKind: TypeAlias = Literal["fly", "naive", "pretrained", "built_in", "engine", "human"]
NotLearningReason: TypeAlias = Literal["locked", "both_sides", "manipulated"]
StartupCode: TypeAlias = Literal["connectome", "capabilities", "schooling", "body", "seating", "restarting"]


class StartupProgress(Struct, frozen=True):
    code: StartupCode
    fly: str | None = None
    step: str = ""
    done: int = 0
    total: int = 0
    """0 if unknown."""


class Downloads(Struct, frozen=True):
    """The size in bytes of each download that is on offer."""

    connectome: int | None = None
    body: int | None = None


class Capability(Struct, frozen=True):
    available: bool = True
    reason: Literal["no_eye_columns", "check_failed", "game", "visitors"] | None = None
    """Why it is off: the connectome has no retinotopy, it failed the check, or the game or mode does not offer it."""
    detail: str = ""
    """The measurement behind `reason`, in English."""


class Capabilities(Struct, frozen=True):
    """Without `flight` the autonomy level is 1, and without `sight` the senses are direct."""

    play: Capability = Capability()
    flight: Capability = Capability()
    sight: Capability = Capability()


class MoveSettings(Struct, frozen=True):
    autonomy: AutonomyLevel = 3
    senses: Senses = "eyes"
    safety: bool = False


class GameResult(Struct, frozen=True):
    winner: Side | None
    line: list[str]
    reason: str
    """`line`, `full`, `forfeit`, `resignation`, `checkmate`, `stalemate` or another draw of chess."""
    players: tuple[list[str], list[str]]
    """By side, everyone who moved in this game, in order. The seats may have changed since."""


class Score(Struct, frozen=True):
    wins: tuple[int, int] = (0, 0)
    draws: int = 0


class Seat(Struct, frozen=True):
    player: str
    kind: PlayerKind
    fly: str | None
    search: int = 0
    """The N of `PLAYER+N`, or 0 without search."""
    loading: bool = True
    learning: bool = False
    not_learning: NotLearningReason | None = None
    stimulated: list[str] = []
    """As requested. A group is pending until it is in `stimulated_in_force`."""
    silenced: list[str] = []
    stimulated_in_force: list[str] = []
    silenced_in_force: list[str] = []
    games: int = 0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    dopamine_events: int = 0
    rate_hz: float = 0.0
    flights: int = 0
    """Transports flown in this seat, of which `fallbacks` fell back to level 1."""
    fallbacks: int = 0
    drops: int = 0
    blowups: int = 0


class Decision(Struct, frozen=True):
    number: int
    """Counts the moves of the game from 1."""
    move: str
    values: dict[str, float]
    expected_line: list[str] = []
    """With search, the moves that the fly expects, starting with `move`."""
    searched_positions: int = 0


class Hint(Struct, frozen=True):
    """A suggested move in the current position. It is cleared when the position changes."""

    move: str
    player: str
    """Who suggests it."""


class Sight(Struct, frozen=True):
    view: bytes
    """uint8 brightness for each ommatidium of `api/eyes`."""
    picture: list[int]
    """The estimated board: 0 empty, 1 black, 2 white."""
    move_count: int
    """The number of moves in the position that was observed."""
    unseen: list[str]
    mistakes: list[str]
    glimpse: int
    glimpses: int
    wrong_moves: int


class PopulationCorrelation(Struct, frozen=True):
    structural_r: float | None
    fluctuation_r: float | None


class Correlation(PopulationCorrelation, frozen=True):
    """An r is null where a network was silent or nothing varied. A band holds 95% of chance values."""

    structural_band: tuple[float, float] | None
    fluctuation_band: tuple[float, float] | None
    active_share: float
    populations: dict[str, PopulationCorrelation]
    senses: Senses
    """The senses with which it was measured."""


class FlySummary(Struct, frozen=True):
    name: str
    games: int
    game: GameName
    rules: BoardRules | None
    playable: bool
    """Whether it can play the game and rules in force."""
    goal: int
    """The total that its last training run aimed for. `continue_training` is possible while `games` is lower."""
    checkpoints: list[str]
    revision: str
    """Changes with every save, exam and roll-back."""


class Visitor(Struct, frozen=True):
    fly: str
    """The visitor's own fly for the game in force."""
    training_games_left: int
    training_quota: int
    """Training games an hour."""
    training_burst: int
    """The number of games that one click should train."""
    time_to_live_s: int
    notice: Literal["connectome_changed"] | None = None


class State(Struct):
    """The state that every viewer of a session sees."""

    status: Literal["starting", "playing", "failed"] = "starting"
    progress: list[StartupProgress] = []
    failure: ErrorInfo | None = None
    save_failure: ErrorInfo | None = None
    """Set while learning or games cannot be written to disk."""
    epoch: str = ""
    connectome: str = ""
    is_stand_in: bool = False
    neurons: int = 0
    edges: int = 0
    body: str = "procedural"
    downloads: Downloads = Downloads()
    capabilities: Capabilities = Capabilities()
    flight_replayed: bool = False
    """True if flights are replayed from cached paths instead of being simulated."""
    game: GameName = "gomoku"
    rules: BoardRules | None = None
    """Null for chess."""
    moves: list[str] = []
    notation: list[str] = []
    """`moves` as people write them: SAN for chess."""
    position: Position = field(default_factory=lambda: Position(15, {}, None, [], []))
    in_transit: bool = False
    """True while the last of `moves` is already in `position` but its flight is still being shown (visitors only)."""
    black: Side = 0
    turn: Side | None = None
    result: GameResult | None = None
    waiting: bool = False
    """True if the finished game stays until `new_game`."""
    can_undo: bool = False
    hint: Hint | None = None
    games: int = 0
    score: Score = Score()
    seats: tuple[Seat, Seat] = field(default_factory=lambda: (Seat("", "built_in", None), Seat("", "built_in", None)))
    default_players: list[str] = []
    """The players that `reset_seats` seats."""
    paused: bool = False
    speed: float | None = 1.0
    realtime_factor: float | None = None
    autonomy: AutonomyLevel = 3
    senses: Senses = "eyes"
    safety: bool = False
    in_force: MoveSettings = MoveSettings()
    """The settings of the move being shown. A requested setting that differs is pending."""
    decisions: tuple[Decision | None, Decision | None] = (None, None)
    sight: tuple[Sight | None, Sight | None] = (None, None)
    correlation: Correlation | None = None
    flies: list[FlySummary] = []
    damaged_flies: list[str] = []
    deleted_flies: list[str] = []
    built_in: list[str] = []
    pretrained: list[str] = []
    """The `pretrained:NAME` players that can play these rules."""
    engines: list[str] = []
    jobs: list[Job] = []
    viewers: int = 0
    visitor: Visitor | None = None
    """Null at the shared table."""
