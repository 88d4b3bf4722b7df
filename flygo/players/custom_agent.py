"""An agent for a user's own task, with stimuli given as sets of channel names."""

import numbers
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from flygo import randomness
from flygo.agent.agent import Agent
from flygo.agent.config import AgentConfig
from flygo.agent.dopamine import DopamineSpikes
from flygo.agent.fly import Fly
from flygo.agent.settings import DOPAMINE, TrialSettings
from flygo.arrays import BoolArray, FloatArray
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.storage.checkpoint_file import DamagedSaveError, read_header, write_checkpoint

Stimulus: TypeAlias = Collection[str] | BoolArray
DEFAULT_LEARNING_RATE = 0.3
_CALIBRATION_STIMULI = 1000
_TRIAL = TrialSettings(hashed_projection_count=36, apl_gain_scales_projection=True)


def _require_number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise FlygoError(f"{name} must be a number between {low:g} and {high:g}, got {repr(value)[:60]}.")
    return float(value)


def create_custom_fly(connectome: Connectome, channels: Iterable[str], seed: int) -> Fly:
    names = tuple(channels) if isinstance(channels, Iterable) and not isinstance(channels, str) else ()
    if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise FlygoError(f"channels must be a non-empty list of distinct strings, got {repr(channels)[:80]}.")
    # Hashed stimuli of any size have the same statistics, so single channels of a wide code calibrate them all.
    samples = np.eye(_CALIBRATION_STIMULI, dtype=bool)
    return Fly("agent", Agent(connectome, AgentConfig(seed, tuple(map(str, names)), trial=_TRIAL), samples=samples))


class CustomAgent:
    """A stimulus is a set of channel names, or a boolean array with one entry for each channel.

    The noise of each call follows from the seed and the number of calls so far, which is saved.
    """

    def __init__(self, fly: Fly) -> None:
        self._fly, self._agent = fly, fly.agent
        self.channels, self.connectome = fly.config.channel_names, fly.connectome
        self._channel_indices = {name: index for index, name in enumerate(self.channels)}
        self._call_count = fly.extras.setdefault("agent", {"call_count": np.zeros(1, np.int64)})["call_count"]

    def __repr__(self) -> str:
        return f"<Agent with {len(self.channels)} channels on {self.connectome.name}>"

    def _encode_stimulus(self, stimulus: Stimulus) -> BoolArray:
        if isinstance(stimulus, np.ndarray) and stimulus.dtype == bool and stimulus.shape == (len(self.channels),):
            return stimulus
        if isinstance(stimulus, str) or not isinstance(stimulus, Iterable):
            raise FlygoError(f'A stimulus must be a set of channel names, such as {{"a"}}, got {repr(stimulus)[:60]}.')
        row = np.zeros(len(self.channels), bool)
        for name in stimulus:
            if not isinstance(name, str) or name not in self._channel_indices:
                known = ", ".join(self.channels[:10]) + ", ..." * (len(self.channels) > 10)
                raise FlygoError(f"The stimulus names {repr(name)[:60]}, which is not one of channels: {known}.")
            row[self._channel_indices[name]] = True
        return row

    def _encode_stimuli(self, stimuli: Iterable[Stimulus]) -> BoolArray:
        if not isinstance(stimuli, Iterable):
            raise FlygoError(f"stimuli must be a list of stimuli, got {repr(stimuli)[:60]}.")
        return np.array([self._encode_stimulus(each) for each in stimuli], bool).reshape(-1, len(self.channels))

    def _advance_noise(self) -> int:
        self._call_count += 1
        seed = randomness.derive_seed(self._fly.seed, "call", int(self._call_count[0]))
        self._agent.network.seed_noise(seed)
        return seed

    def evaluate_stimuli(self, stimuli: Iterable[Stimulus]) -> FloatArray:
        """Return one value for each stimulus, from MBON spikes. Untrained values lie near 0."""
        rows = self._encode_stimuli(stimuli)
        self._advance_noise()
        return self._agent.evaluate_stimuli(rows)

    def select_action(self, stimuli: Iterable[Stimulus]) -> int:
        """Return the index of the stimulus that the descending neurons select.

        The 64 highest-valued stimuli compete.
        """
        rows = self._encode_stimuli(stimuli)
        if not len(rows):
            raise FlygoError("stimuli must hold at least one stimulus, got none.")
        return self._agent.select_action(rows, self._advance_noise()).action

    def apply_dopamine(
        self, stimulus: Stimulus, prediction_error: float, learning_rate: float = DEFAULT_LEARNING_RATE
    ) -> DopamineSpikes:
        """Present `stimulus`, then drive PAM cells if `prediction_error` is positive and PPL1 cells if it is negative.

        The stimulus's value changes by roughly `learning_rate * prediction_error`. Returns the dopamine spike counts.
        """
        error = _require_number("prediction_error", prediction_error, -1, 1) * DOPAMINE.max_error
        rate = _require_number("learning_rate", learning_rate, 0, 2) / DOPAMINE.max_error
        row = self._encode_stimulus(stimulus)
        self._advance_noise()
        return self._agent.apply_dopamine(row[None], np.array([error]), rate)[0]

    def save(self, path: Path | str, force: bool = False) -> None:
        """Write one file for `flygo.load_agent`. Without `force`, it replaces only an earlier save of this agent."""
        path = Path(path).expanduser()
        if not force and path.exists() and path.stat().st_size and not self._is_own_save(path):
            raise FlygoError(f"{path} exists and holds other content. Give another path, or pass force=True.")
        write_checkpoint(self._fly, path)

    def _is_own_save(self, path: Path) -> bool:
        try:
            return read_header(path).config == self._fly.config
        except DamagedSaveError:
            return False
