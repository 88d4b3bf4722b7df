"""Background jobs and their results."""

from typing import Literal, TypeAlias

from msgspec import Struct

from flygo.protocol.errors import ErrorInfo

JobKind: TypeAlias = Literal["create", "train", "exam", "download", "choose"]
JobStatus: TypeAlias = Literal["queued", "running", "done", "failed", "cancelled"]
JobPhase: TypeAlias = Literal[
    "queued", "loading", "exam_before", "training", "exam", "exam_after", "downloading", "preparing", "choosing"
]


class CurvePoint(Struct, frozen=True):
    """The score of a short evaluation after `games` training games."""

    games: int
    opponent: str
    score: float
    interval: tuple[float, float]


class TrainingPoint(Struct, frozen=True):
    """The mean score of the latest training games of a job, after `games` of them."""

    games: int
    score: float


class LadderResult(Struct, frozen=True):
    opponent: str
    score: float
    interval: tuple[float, float]
    games: int = 0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    opponent_elo: float | None = None


class ExamResult(Struct, frozen=True, tag_field="kind", tag="exam"):
    games: int
    """The fly's number of training games when it was evaluated."""
    ladder: list[LadderResult]
    puzzles: dict[str, float]
    elo: float | None = None


class TrainingResult(Struct, frozen=True, tag_field="kind", tag="train"):
    """The result of `create` and `train`. A cancelled `train` has one too."""

    games: int
    before: ExamResult | None = None
    after: ExamResult | None = None


class Picture(Struct, frozen=True):
    """An uploaded image. `GET api/pictures/{id}.png` shows it."""

    id: str
    name: str


class ChoiceTrial(Struct, frozen=True):
    trial: int
    left: int
    chosen: int
    turn: float
    left_value: float
    right_value: float


class ChoiceResult(Struct, frozen=True, tag_field="kind", tag="choose"):
    fly: str
    pictures: tuple[Picture, Picture]
    shares: tuple[float, float]
    rewarded: int | None
    measure: Literal["head_turn", "value"]
    trials: list[ChoiceTrial]


class DownloadResult(Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="download"):
    connectome: str | None = None
    body: str | None = None


JobResult: TypeAlias = ExamResult | TrainingResult | ChoiceResult | DownloadResult


class Job(Struct, frozen=True):
    id: int
    kind: JobKind
    fly: str | None
    player: str | None = None
    """The player of an `exam`."""
    what: Literal["connectome", "body"] | None = None
    """The subject of a `download`."""
    status: JobStatus = "queued"
    phase: JobPhase = "queued"
    step: str = ""
    """The current step in English, for scripts."""
    done: int = 0
    """Games for `train`, in every phase; otherwise units of the current step."""
    total: int = 0
    """0 if unknown."""
    phase_fraction: float | None = None
    """The completed fraction of the current step of an exam phase."""
    curve: list[TrainingPoint] = []
    result: JobResult | None = None
    error: ErrorInfo | None = None
