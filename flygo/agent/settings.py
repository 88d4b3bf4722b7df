"""The constants of the decision circuit. Rates are in spikes per tick."""

from dataclasses import dataclass

import msgspec


class TrialSettings(msgspec.Struct, frozen=True):
    """How a stimulus is presented and read out. Stored in every save; the defaults are those of format 1."""

    tick_count: int = 30
    projection_rate: float = 0.3
    typical_active_count: int = 2
    """The number of active channels at which each is driven at `projection_rate`."""
    gain_control: float = 0.5
    """The rate of each channel falls with this power of the number of active channels."""
    hashed_projection_count: int = 0
    """If above 0, channels share the projection neurons, and every stimulus drives this many of them."""
    kenyon_fraction: float = 0.12
    """The fraction of stimuli for which calibration makes each Kenyon cell fire."""
    mbon_rate: float = 0.2
    apl_rate: float = 0.15
    apl_gain_scales_projection: bool = False
    """Whether the APL's gain also scales its direct input from projection neurons, which alone exceeds its target."""
    spikes_per_value: float = 10.0
    repeat_rounds: int = 2
    """Rounds of further trials of the highest-valued stimuli. Their spike counts are averaged, which reduces noise."""
    max_repeated: int = 4
    repeat_margin: float = 0.06
    """A stimulus is repeated if its value is within this margin of the highest."""


@dataclass(frozen=True)
class SelectionSettings:
    pool_count: int = 64
    inputs_per_pool: int = 24
    descending_per_pool: int = 16
    tick_count: int = 120
    input_rate: float = 0.1
    """The drive of the highest-valued candidate; the others get exp((value - highest) / temperature) of it."""
    temperature: float = 0.02
    descending_rate: float = 0.06
    """The calibration target for a pool that is driven at `input_rate`."""
    pool_gain_sd: float = 0.14


@dataclass(frozen=True)
class DopamineSettings:
    tick_count: int = 10
    max_error: float = 0.5
    """The prediction error, in units of value, at which the dopamine cells fire on every tick."""
    mbon_factor_range: tuple[float, float] = (0.5, 1.5)
    """The lower bound lets a silent MBON recover."""


SELECTION = SelectionSettings()
DOPAMINE = DopamineSettings()
MIN_KENYON_PARTNERS = 30
"""MBONs with fewer presynaptic Kenyon cells are not read out."""
