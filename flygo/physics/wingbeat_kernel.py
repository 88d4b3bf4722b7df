"""The inner loop: whole wing beats of servo targets, physics steps and stabiliser, with no Python in between."""

from typing import Any, NamedTuple

from flygo.arrays import Array, FloatArray, IntArray
from flygo.jit import compile_kernel
from flygo.physics.mujoco_binding import call_function
from flygo.physics.parts import HOVER_AXES
from flygo.physics.stabiliser import compute_dot, compute_rotation_vector, to_triple, update_controls
from flygo.physics.wingbeat import BEAT_S, STEPS_PER_BEAT, set_wing_targets

LAUNCH_S = 0.25
"""From standing to flying, and back."""
WING_START = 0.8
"""The launch progress at which the fly has pitched up and unfolded its wings, and starts to beat them."""
_UNFOLD_START = 0.35
_DIVERGENCE_SPEED = 1e5
"""In cm/s or rad/s. A wing reaches 2,000."""


class DataViews(NamedTuple):
    """Views of arrays in MuJoCo's data."""

    wing_targets: FloatArray
    leg_targets: FloatArray
    velocities: FloatArray
    warnings: IntArray
    centre_of_mass: FloatArray
    thorax_axes: FloatArray
    payload_position: FloatArray
    quaternions: FloatArray
    """Of the thorax, the head and the two wings."""


@compile_kernel
def compute_smoothstep(value: float, start: float, end: float) -> float:
    fraction = min(max((value - start) / (end - start), 0.0), 1.0)
    return fraction * fraction * (3 - 2 * fraction)


@compile_kernel
def _set_leg_targets(targets: FloatArray, stances: FloatArray, launch_progress: float) -> None:
    position = compute_smoothstep(launch_progress, 0.0, WING_START) * (len(stances) - 1)
    lower = min(int(position), len(stances) - 2)
    for joint in range(len(targets)):
        targets[joint] = stances[lower, joint] + (position - lower) * (
            stances[lower + 1, joint] - stances[lower, joint]
        )


@compile_kernel
def _is_state_valid(velocities: FloatArray, warnings: IntArray) -> bool:
    is_valid = True
    for velocity in velocities:
        is_valid &= abs(velocity) < _DIVERGENCE_SPEED
    for count in warnings:
        is_valid &= count == 0
    return is_valid


@compile_kernel
def _get_hover_axis(thorax_axes: FloatArray, row: int, axis: int) -> float:
    return compute_dot(to_triple(thorax_axes[axis]), (HOVER_AXES[0, row], HOVER_AXES[1, row], HOVER_AXES[2, row]))


@compile_kernel
def _measure_velocities(flight: Any, views: DataViews) -> None:
    """Set the linear and angular velocity from the difference between the ends of two beats."""
    previous_axes = to_triple(flight.last_axes[0]), to_triple(flight.last_axes[1]), to_triple(flight.last_axes[2])
    for axis in range(3):
        flight.velocity[axis] = (views.centre_of_mass[axis] - flight.last_position[axis]) / BEAT_S
        flight.last_position[axis] = views.centre_of_mass[axis]
        for row in range(3):
            flight.last_axes[row, axis] = _get_hover_axis(views.thorax_axes, row, axis)
    reverse_rotation = compute_rotation_vector(flight.last_axes, previous_axes[0], previous_axes[1], previous_axes[2])
    for axis in range(3):
        flight.angular_velocity[axis] = -reverse_rotation[axis] / BEAT_S


@compile_kernel
def simulate_beats(
    flight_records: Array,
    views: DataViews,
    stances: FloatArray,
    stroke: FloatArray,
    addresses: tuple[int, int, int],
    beat_count: int,
) -> bool:
    """Advance by `beat_count`, and return False at once if the state diverges. `stroke` records the last beat."""
    flight = flight_records[0]
    max_progress_step = BEAT_S / STEPS_PER_BEAT / LAUNCH_S
    for _ in range(beat_count):
        if flight.launch_progress == 1 and flight.launch_goal == 1:
            update_controls(flight)
        _set_leg_targets(views.leg_targets, stances, flight.launch_progress)
        for phase in range(STEPS_PER_BEAT):
            flight.launch_progress += min(
                max(flight.launch_goal - flight.launch_progress, -max_progress_step), max_progress_step
            )
            spread, beating = (
                compute_smoothstep(flight.launch_progress, _UNFOLD_START, WING_START),
                compute_smoothstep(flight.launch_progress, WING_START, 1.0),
            )
            set_wing_targets(views.wing_targets, flight.controls, phase, spread, beating)
            call_function(addresses[0], addresses[1], addresses[2])
            if not _is_state_valid(views.velocities, views.warnings):
                return False

            weight = 1 / (phase + 1)
            for axis in range(3):
                flight.position[axis] += weight * (views.centre_of_mass[axis] - flight.position[axis])
                flight.payload_position[axis] += weight * (views.payload_position[axis] - flight.payload_position[axis])
                for row in range(3):
                    flight.axes[row, axis] += weight * (
                        _get_hover_axis(views.thorax_axes, row, axis) - flight.axes[row, axis]
                    )
            for part in range(4):
                for entry in range(4):
                    stroke[phase, part, entry] = views.quaternions[part, entry]
        _measure_velocities(flight, views)
    return True
