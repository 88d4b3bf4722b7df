"""The constants of vision, at the board and on the tether."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VisionSettings:
    exposure_ticks: int = 10
    min_reader_input_fraction: float = 0.2
    """A column is read from the cells that take at least this much of their input from one of its lamina cells."""
    readers_per_column: int = 8
    calibration_image_count: int = 120
    ridge: float = 2.0
    max_column_error: float = 0.2
    """A column whose darkness is read worse than this, as a root mean square, is ignored."""
    min_column_error: float = 0.05
    """No column is weighted more than one with this error."""
    min_column_count: int = 500
    """With fewer usable columns, the eyes do not resolve the points of a board."""
    max_convergence_distance: float = 4.0
    """Wiring is retinotopic if the median distance between a cell's two strongest columns is at most this."""
    mounting_sd_deg: float = 3.0
    """The rotation of an individual's eye from the nominal one, about each axis. Localisation estimates it."""
    max_localisation_error_deg: float = 4.0
    """An estimated rotation whose median residual exceeds this is discarded."""
    mark_count: int = 24
    pause_ticks: tuple[int, int] = (30, 55)
    """Each fly's mean pause before a visual sample lies in this range."""


VISION = VisionSettings()


@dataclass(frozen=True)
class TetherSettings:
    exposure_ticks: int = 40
    sway_deg: float = 2.0
    """The maximum rotation of a tethered head about each axis, drawn anew for each exposure."""
    adapted_contrast: float = 0.3
    """Photoreceptors adapt: an image's brightness is scaled to about this standard deviation."""
    min_contrast: float = 0.03
    """A lower contrast than this is not scaled in full."""
    retained_mean_fraction: float = 0.3
    calibration_image_count: int = 12
    """For each round of calibration."""
    projection_spikes: float = 4.0
    """In an exposure, for each visual projection neuron that reaches Kenyon cells."""
    kenyon_active_fraction: float = 0.3
    mbon_spikes: float = 5.0
    tolerance: float = 0.3
    """The relative deviation from those three targets beyond which a stage is reported as failed."""
    max_projection_gain: float = 30.0
    max_gain: float = 300.0
    min_kenyon_partner_count: int = 3
    """The visual Kenyon cells that an MBON must receive input from for its spikes to count."""
    spikes_per_value: float = 10.0
    pairing_count: int = 30
    """Of each image with dopamine."""
    target_value: float = 0.5
    """The target value of the rewarded image. The other's is its negative."""
    learning_rate: float = 0.6
    full_turn_value: float = 0.3
    """The difference in value that commands a full turn of the neck."""
    turn_s: float = 0.2


TETHER = TetherSettings()
