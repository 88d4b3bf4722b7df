"""The neuron model's parameters, its presets and its membrane noise.

Every neuron follows

    membrane_time_constant_s * d voltage / dt = resting_voltage - voltage + current + noise
    synaptic_time_constant_s * d current / dt = -current

and a spike adds the edge's weight to each target's current. Kernels store voltages relative to `reset_voltage`.
"""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np

from flygo import randomness
from flygo.arrays import FloatArray
from flygo.errors import FlygoError
from flygo.simulation.validation import require_choice, require_number

NOISE_PERIOD = 1 << 16
MAX_QUEUE_TICKS = 1000
"""Upper bound of the delay and the refractory period, in ticks."""

_DECIMAL_COUNT = 12
"""Coefficients are rounded so that they do not depend on the platform's `exp`."""

_NUMERIC_RANGES = {
    "tick_s": (1e-5, 0.01),
    "membrane_time_constant_s": (1e-5, 10.0),
    "synaptic_time_constant_s": (1e-5, 10.0),
    "resting_voltage": (-1000.0, 1000.0),
    "reset_voltage": (-1000.0, 1000.0),
    "noise_sd": (0.0, 1000.0),
    "synaptic_gain": (0.0, 1000.0),
    "weight_jitter_sd": (0.0, 2.0),
}


@dataclass(frozen=True, kw_only=True)
class NeuronParameters:
    """Leaky integrate-and-fire parameters. Voltages, currents and weights share one unit, which is the user's."""

    tick_s: float = 0.002
    membrane_time_constant_s: float = 0.002 / 0.095
    synaptic_time_constant_s: float = 0.008
    integration: Literal["euler", "exact"] = "euler"
    resting_voltage: float = 0.10
    reset_voltage: float = 0.0
    threshold_range: tuple[float, float] = (0.26, 0.40)
    """Each neuron's threshold is drawn uniformly from this interval."""
    noise_sd: float = 0.08
    """Standard deviation of the noise current, which is drawn once a tick."""
    delay_s: float = 0.0
    """With 0, a spike affects its targets' voltages on the next tick."""
    refractory_s: float = 0.0
    """After a spike, the voltage stays at `reset_voltage` and the current at 0 for this long."""
    normalize_weights: bool = True
    synaptic_gain: float = 2.0
    """With `normalize_weights`, the total magnitude of a neuron's input weights; otherwise, one synapse's weight."""
    weight_jitter_sd: float = 0.15
    """Standard deviation of the logarithm of each weight between individuals."""
    transmitter_signs: Mapping[str, float] = field(default_factory=dict, hash=False)
    """Overrides of the connectome's sign for each transmitter; "unclear" also covers cells without one."""

    def __post_init__(self) -> None:
        for name, (minimum, maximum) in _NUMERIC_RANGES.items():
            require_number(name, getattr(self, name), minimum, maximum)
        require_choice("integration", self.integration, ("euler", "exact"))
        require_choice("normalize_weights", self.normalize_weights, (True, False))
        for name in ("delay_s", "refractory_s"):
            require_number(name, getattr(self, name), 0, MAX_QUEUE_TICKS * self.tick_s)
        for name in ("membrane_time_constant_s", "synaptic_time_constant_s"):
            if getattr(self, name) <= self.tick_s:
                raise FlygoError(f"{name} must exceed tick_s ({self.tick_s}), got {getattr(self, name)}.")
        self._validate_thresholds()
        if not isinstance(self.transmitter_signs, Mapping):
            raise FlygoError(
                f'transmitter_signs must be a dict such as {{"gaba": -1}}, got {self.transmitter_signs!r}.'
            )
        for transmitter, sign in self.transmitter_signs.items():
            require_number(f"transmitter_signs[{transmitter!r}]", sign, -100, 100)
        object.__setattr__(self, "transmitter_signs", dict(self.transmitter_signs))

    def _validate_thresholds(self) -> None:
        if not isinstance(self.threshold_range, tuple | list) or len(self.threshold_range) != 2:
            raise FlygoError(f"threshold_range must be a pair (minimum, maximum), got {self.threshold_range!r}.")
        minimum, maximum = (require_number("threshold_range", value, -1000, 1000) for value in self.threshold_range)
        if not self.reset_voltage < minimum <= maximum:
            raise FlygoError(
                f"threshold_range must be ascending and above reset_voltage ({self.reset_voltage}), "
                f"got {self.threshold_range}."
            )
        object.__setattr__(self, "threshold_range", (minimum, maximum))

    def replace(self, **changes: Any) -> Self:
        """Return a copy with `changes` applied to the named fields."""
        for name in changes:
            require_choice("A field of NeuronParameters", name, PARAMETER_NAMES)
        return dataclasses.replace(self, **changes)

    def _compute_decay(self, time_constant_s: float) -> float:
        ratio = self.tick_s / time_constant_s
        return round(1 - ratio if self.integration == "euler" else math.exp(-ratio), _DECIMAL_COUNT)

    @property
    def membrane_decay(self) -> float:
        return self._compute_decay(self.membrane_time_constant_s)

    @property
    def current_decay(self) -> float:
        return self._compute_decay(self.synaptic_time_constant_s)

    @property
    def current_coupling(self) -> float:
        """The voltage that one unit of synaptic current adds in one tick."""
        membrane_s, synaptic_s = self.membrane_time_constant_s, self.synaptic_time_constant_s
        if self.integration == "euler":
            return 1 - self.membrane_decay
        if math.isclose(membrane_s, synaptic_s, rel_tol=1e-4):
            return self.tick_s / membrane_s * self.membrane_decay
        return synaptic_s / (synaptic_s - membrane_s) * (self.current_decay - self.membrane_decay)

    @property
    def delay_ticks(self) -> int:
        return round(self.delay_s / self.tick_s)

    @property
    def refractory_ticks(self) -> int:
        return round(self.refractory_s / self.tick_s)


PARAMETER_NAMES = tuple(parameter.name for parameter in dataclasses.fields(NeuronParameters))
DEFAULT_PARAMETERS = NeuronParameters()
TICK_S = DEFAULT_PARAMETERS.tick_s

SHIU_2024 = NeuronParameters(
    tick_s=0.0001,
    membrane_time_constant_s=0.020,
    synaptic_time_constant_s=0.005,
    integration="exact",
    resting_voltage=-52.0,
    reset_voltage=-52.0,
    threshold_range=(-45.0, -45.0),
    noise_sd=0.0,
    delay_s=0.0018,
    refractory_s=0.0022,
    normalize_weights=False,
    synaptic_gain=0.275,
    weight_jitter_sd=0.0,
    transmitter_signs={"dopamine": 1.0, "serotonin": 1.0, "octopamine": 1.0, "unclear": 1.0},
)
"""The whole-brain model of Shiu et al. 2024 (Nature 634, 210), in millivolts."""

PRESETS = {"flygo": DEFAULT_PARAMETERS, "shiu2024": SHIU_2024}


def resolve_parameters(parameters: NeuronParameters | str) -> NeuronParameters:
    """Return `parameters` itself, or the preset of that name."""
    if isinstance(parameters, NeuronParameters):
        return parameters
    return PRESETS[require_choice("parameters", parameters, tuple(PRESETS))]


def generate_noise(parameters: NeuronParameters = DEFAULT_PARAMETERS) -> FloatArray:
    """Return one period of resting input, float64[NOISE_PERIOD]. Each neuron reads it from its own offset."""
    quantiles = randomness.compute_normal_quantiles(1024)
    draws = randomness.hash_keys(randomness.derive_seed("noise"), np.arange(NOISE_PERIOD)) % np.uint64(len(quantiles))
    return parameters.resting_voltage - parameters.reset_voltage + parameters.noise_sd * quantiles[draws]


@lru_cache(maxsize=16)
def compute_resting_voltages(parameters: NeuronParameters = DEFAULT_PARAMETERS) -> FloatArray:
    """Return the voltage of a neuron that receives only noise and never fires, float32[NOISE_PERIOD].

    The model is linear between spikes, so any voltage is this plus an offset that depends on input alone. A neuron
    with no offset needs no computation, and noise is read only for neurons near their threshold.
    """
    voltages = (1 - parameters.membrane_decay) * generate_noise(parameters)
    lag, decay = 1, parameters.membrane_decay
    while decay > 1e-12:
        voltages = voltages + decay * np.roll(voltages, lag)
        lag, decay = 2 * lag, decay * decay
    return voltages.astype(np.float32)
