"""The response of `GET api/why/{side}`: one decision, from the stimulus to the synapses that changed."""

from typing import Literal, TypeAlias

from msgspec import Struct

from flygo.protocol.board import Position

NoLessonReason: TypeAlias = Literal["not_a_learner", "locked", "both_sides", "manipulated", "misread", "no_update"]


class LineChannel(Struct, frozen=True):
    """The lines of one class through a Gomoku point. Each class is listed once, with its count in `lines`."""

    whose: Literal["own", "opponent"]
    line: str
    stones: int
    several: bool
    lines: int


class KenyonCode(Struct, frozen=True):
    cells: int
    active: list[int]


class Candidate(Struct, frozen=True):
    point: str
    """The move."""
    value: float
    spikes: int


class Verdict(Struct, frozen=True):
    evaluator: str
    score: float
    best: str
    best_score: float


class DopamineSpikes(Struct, frozen=True):
    reward: int
    punishment: int


class SynapseChange(Struct, frozen=True):
    kenyon: str
    mbon: str
    mbon_type: str
    change: float


class SynapseChanges(Struct, frozen=True):
    strengthened: int
    weakened: int
    largest: list[SynapseChange]


class Explanation(Struct, frozen=True):
    player: str
    moves: list[str]
    position: Position
    move: str
    notation: str
    values: dict[str, float]
    channels: list[str]
    """The names of all active channels of the chosen move."""
    view: list[LineChannel]
    """Gomoku's line channels among them."""
    kenyon: KenyonCode
    approach: float
    avoid: float
    spikes_per_value: float
    value: float
    """Exactly (approach - avoid) / spikes_per_value."""
    race: list[Candidate]
    tied: list[str]
    """The moves among which a seeded draw chose, because their pools fired equally; otherwise empty."""
    vetoed: list[str]
    misread: list[str]
    """The points that the fly's eyes estimated wrongly."""
    expected_line: list[str]
    searched_positions: int
    verdict: Verdict | None = None
    dopamine: DopamineSpikes | None = None
    synapses: SynapseChanges | None = None
    no_lesson: NoLessonReason | None = None
