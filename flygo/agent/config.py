"""What is fixed when an agent is created, and what training has counted since. Field names are the keys of saves."""

from typing import Any, Literal, TypeAlias, get_args

import msgspec

from flygo.agent.settings import TrialSettings

Reward: TypeAlias = Literal["error", "classic", "outcome"]
Control: TypeAlias = Literal[
    "none", "no-dopamine", "random-dopamine", "shuffled-wiring", "no-kenyon", "no-apl", "no-pam", "no-ppl1"
]
Senses: TypeAlias = Literal["eyes", "direct"]
REWARDS: tuple[Reward, ...] = get_args(Reward)
CONTROLS: tuple[Control, ...] = get_args(Control)
LESIONS = {
    "no-dopamine": ("pam", "ppl1"),
    "no-kenyon": ("kenyon",),
    "no-apl": ("apl",),
    "no-pam": ("pam",),
    "no-ppl1": ("ppl1",),
}
"""The populations that each control silences."""
_BASELINE_STEP = 0.06


class Task(msgspec.Struct, frozen=True):
    """Names the source of an agent's stimuli. The agent stores it and does not interpret it."""

    game: str
    options: dict[str, Any]
    encoder: str
    encoder_version: int


class AgentConfig(msgspec.Struct, frozen=True):
    seed: int
    channel_names: tuple[str, ...]
    task: Task | None = None
    """None for a user's own task."""
    control: Control = "none"
    reward: Reward = "error"
    error_rule: Literal["ranking", "comparison"] = "ranking"
    """The learning rule of the "error" reward."""
    plasticity: Literal["global", "compartment"] = "global"
    """Whether dopamine acts on every plastic synapse alike, or only in the compartments that each cell innervates."""
    trial: TrialSettings = TrialSettings()


class CurvePoint(msgspec.Struct, frozen=True):
    """The score of a periodic evaluation, after `games` of training."""

    games: int
    opponent: str
    score: float
    interval: tuple[float, float]


class RunOptions(msgspec.Struct, frozen=True):
    """The options of a training run, stored until it finishes so that it resumes with them. Players are specs."""

    opponents: tuple[str, ...] = ()
    """Replaces the default schedule of opponents."""
    teacher: str | None = None
    """Replaces the default teacher."""
    senses: Senses = "direct"
    exam_every: int = 100
    """Games between the evaluations of the learning curve; 0 for none."""
    exam_games: int = 40


class TrainingStats(msgspec.Struct):
    """Counts only the games in which the agent learned."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    dopamine_events: int = 0
    positions: int = 0
    """The number of positions taught by the ranking rule, which sets its learning rate."""
    curve: list[CurvePoint] = []
    baselines: dict[str, float] = msgspec.field(default_factory=dict, name="expectations")
    """The moving average of the score, by side and opponent."""
    goal: int = 0
    """The game count at which the last training run ends."""
    run: RunOptions | None = None
    """The options of the last training run, while it is unfinished."""
    journal_bytes: int = 0
    """The length of the prefix of the training log that belongs to this checkpoint."""

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    def update_baseline(self, pairing: str, score: float) -> float:
        """Return the advantage of `score` over the baseline of `pairing`, and add it to that baseline."""
        baseline = self.baselines.get(pairing, 0.5)
        self.baselines[pairing] = baseline + _BASELINE_STEP * (score - baseline)
        return score - baseline

    def count_game(self, score: float) -> None:
        self.wins += score == 1
        self.draws += score == 0.5
        self.losses += score == 0
