"""The two-image choice: side-balanced trials of a tethered fly, with or without conditioning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.arrays import FloatArray
from flygo.embodiment.vision.tether import Tether
from flygo.progress import ProgressCallback, ignore_progress


class Trial(NamedTuple):
    """Images are numbered 0 and 1."""

    trial: int
    left: int
    """With one eye, the image that came first."""
    chosen: int
    turn: float
    left_value: float
    right_value: float


@dataclass(frozen=True)
class ChoiceResult:
    rewarded: int | None
    measure: Literal["head_turn", "value"]
    trials: list[Trial]

    def get_choice_fraction(self, image: int) -> float:
        return sum(trial.chosen == image for trial in self.trials) / len(self.trials)

    def to_dict(self) -> dict[str, Any]:
        return {
            "shares": [self.get_choice_fraction(0), self.get_choice_fraction(1)],
            "rewarded": self.rewarded,
            "measure": self.measure,
            "trials": [trial._asdict() for trial in self.trials],
        }


def run_trials(
    tether: Tether, images: Sequence[FloatArray], rewarded: int | None, trials: int, seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> ChoiceResult:  # fmt: skip
    """Start from an untrained fly, condition it unless `rewarded` is None, and test it with no more dopamine.

    The images swap sides on every trial, so an odd index of trials is rounded up. A tie goes to a seeded draw.
    """
    tether.reset_learning()
    if rewarded is not None:
        tether.run_conditioning(images[rewarded], images[1 - rewarded], seed, progress)
    results, trials = [], trials + trials % 2
    for index in range(trials):
        left, trial_seed = index % 2, randomness.derive_seed(seed, "trial", index)
        left_value, right_value, turn = tether.measure_response(images[left], images[1 - left], trial_seed)
        to_left = turn > 0 if turn else randomness.draw_integer(2, trial_seed, "tie")
        measures = (round(measure, 4) for measure in (turn, left_value, right_value))
        results.append(Trial(index + 1, left, left if to_left else 1 - left, *measures))
        progress("Choosing", index + 1, trials)
    return ChoiceResult(rewarded, "head_turn" if tether.motor else "value", results)


def run_image_choice(
    fly: Fly, images: Sequence[FloatArray], rewarded: int | None, trials: int = 40, seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> ChoiceResult:  # fmt: skip
    """Tether a copy of `fly` and run its trials. `images` come from `image_loading.decode_image`."""
    return run_trials(Tether(fly, progress), images, rewarded, trials, seed, progress)
