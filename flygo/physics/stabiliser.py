"""The position and attitude controller, in place of the halteres. It is engineered, and runs once a beat.

A commanded velocity and yaw rate move a smooth target, and the stabiliser computes the wing controls that keep the
fly on it. Its inputs are means over a beat, since the body oscillates within each.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from flygo.arrays import FloatArray
from flygo.jit import compile_kernel
from flygo.physics.rig import PHYSICS
from flygo.physics.wingbeat import BEAT_S, CONTROL_LIMITS_RAD, CONTROLS

Triple: TypeAlias = tuple[float, float, float]


class StabiliserGains(NamedTuple):
    position_rad_s: float = 18.0
    attitude_rad_s: float = 100.0
    position_pid: Triple = (1.0, 0.3, 1.8)
    """P, I and D, in powers of the loop's frequency."""
    attitude_pid: Triple = (1.0, 0.15, 1.3)
    velocity_per_s: float = 27.0
    """The bandwidth with which the target follows the commanded velocity."""
    acceleration_per_s: float = 80.0
    yaw_rate_per_s: float = 40.0
    max_acceleration_cm_s2: float = 120.0
    max_tracking_error_cm: float = 0.3
    """The target's distance from the fly is limited to this on each axis."""
    support_fraction: float = 0.1
    """The fraction of its weight that a supported fly puts on its legs, so that it does not bounce."""
    gravity_cm_s2: float = PHYSICS.gravity_cm_s2


GAINS = StabiliserGains()

FLIGHT_STATE = np.dtype(
    [
        # The airframe: see `aerodynamics.ControlTable`.
        ("trim", float, len(CONTROLS)),
        ("trim_lift", float),
        ("controls_by_wrench", float, (len(CONTROLS), 6)),
        ("wrench_by_motion", float, (4, 6)),
        ("mass", float),
        ("inertia", float, (3, 3)),
        ("load_shift", float, 3),  # how far a carried stone moves the centre of mass, in the hover frame
        # Commands.
        ("command_velocity", float, 3),
        ("command_yaw_rate", float),
        ("supported", bool),  # the integrators are held while the legs bear weight
        ("launch_goal", float),
        # The target.
        ("target", float, 3),
        ("target_velocity", float, 3),
        ("target_acceleration", float, 3),
        ("heading", float),
        ("yaw_rate", float),
        # What the last beat measured, in the world. Rows of `axes` point forward, left and up.
        ("position", float, 3),
        ("velocity", float, 3),
        ("axes", float, (3, 3)),
        ("angular_velocity", float, 3),
        ("payload_position", float, 3),
        ("last_position", float, 3),
        ("last_axes", float, (3, 3)),
        # The integrators and the output.
        ("position_error_sum", float, 3),
        ("attitude_error_sum", float, 3),
        ("controls", float, len(CONTROLS)),
        ("launch_progress", float),  # from 0, standing with wings folded, to 1, flying
    ],
    align=True,
)


@compile_kernel
def to_triple(values: FloatArray) -> Triple:
    return values[0], values[1], values[2]


@compile_kernel
def compute_dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compile_kernel
def compute_cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compile_kernel
def _normalise_vector(a: Triple) -> Triple:
    length = math.sqrt(compute_dot(a, a))
    return a[0] / length, a[1] / length, a[2] / length


@compile_kernel
def _multiply_matrix(rows: FloatArray, a: Triple) -> Triple:
    return compute_dot(to_triple(rows[0]), a), compute_dot(to_triple(rows[1]), a), compute_dot(to_triple(rows[2]), a)


@compile_kernel
def compute_rotation_vector(axes: FloatArray, forward: Triple, left: Triple, up: Triple) -> Triple:
    """Return the small rotation, in the world frame, from the rows of `axes` to `forward`, `left` and `up`."""
    a, b, c = (
        compute_cross(to_triple(axes[0]), forward),
        compute_cross(to_triple(axes[1]), left),
        compute_cross(to_triple(axes[2]), up),
    )
    return (a[0] + b[0] + c[0]) / 2, (a[1] + b[1] + c[1]) / 2, (a[2] + b[2] + c[2]) / 2


@compile_kernel
def _compute_pid(gains: Triple, frequency: float, error: float, error_sum: float, error_rate: float) -> float:
    return frequency * (gains[2] * error_rate + frequency * (gains[0] * error + frequency * gains[1] * error_sum))


@compile_kernel
def _advance_target(flight: Any) -> None:
    max_acceleration, max_error = GAINS.max_acceleration_cm_s2, GAINS.max_tracking_error_cm
    for axis in range(3):
        acceleration = GAINS.velocity_per_s * (flight.command_velocity[axis] - flight.target_velocity[axis])
        jerk = GAINS.acceleration_per_s * (
            min(max(acceleration, -max_acceleration), max_acceleration) - flight.target_acceleration[axis]
        )
        flight.target_acceleration[axis] += jerk * BEAT_S
        flight.target_velocity[axis] += flight.target_acceleration[axis] * BEAT_S
        error = flight.target[axis] + flight.target_velocity[axis] * BEAT_S - flight.position[axis]
        flight.target[axis] = flight.position[axis] + min(max(error, -max_error), max_error)
    flight.yaw_rate += GAINS.yaw_rate_per_s * (flight.command_yaw_rate - flight.yaw_rate) * BEAT_S
    flight.heading += flight.yaw_rate * BEAT_S


@compile_kernel
def _compute_drag(flight: Any, component: int) -> float:
    """Return one component of the aerodynamic wrench on a fly that moves as the target does."""
    forward, left, up = _multiply_matrix(flight.axes, to_triple(flight.target_velocity))
    jacobian = flight.wrench_by_motion
    translational = jacobian[0, component] * forward + jacobian[1, component] * left + jacobian[2, component] * up
    return float(translational + jacobian[3, component] * flight.yaw_rate)


@compile_kernel
def _compute_force(flight: Any, axis: int) -> float:
    # The target is at the end of the coming beat, and the position is that of the middle of the last.
    error = flight.target[axis] - 1.5 * BEAT_S * flight.target_velocity[axis] - flight.position[axis]
    if not flight.supported:
        flight.position_error_sum[axis] += error * BEAT_S
    rate_error = flight.target_velocity[axis] - flight.velocity[axis]
    correction = _compute_pid(
        GAINS.position_pid, GAINS.position_rad_s, error, flight.position_error_sum[axis], rate_error
    )
    gravity = GAINS.gravity_cm_s2 * (1 - GAINS.support_fraction * flight.supported) * (axis == 2)
    force = flight.mass * (correction + flight.target_acceleration[axis] + gravity)
    for component in range(3):
        force -= _compute_drag(flight, component) * flight.axes[component, axis]
    return float(force)


@compile_kernel
def _compute_angular_acceleration(flight: Any, errors: Triple, axis: int) -> float:
    if not flight.supported:
        flight.attitude_error_sum[axis] += errors[axis] * BEAT_S
    rate_error = flight.yaw_rate * flight.axes[axis, 2] - compute_dot(
        to_triple(flight.axes[axis]), to_triple(flight.angular_velocity)
    )
    return _compute_pid(
        GAINS.attitude_pid, GAINS.attitude_rad_s, errors[axis], flight.attitude_error_sum[axis], rate_error
    )


@compile_kernel
def update_controls(flight: Any) -> None:
    """Set the controls of the next beat in `flight`, a record of type FLIGHT_STATE."""
    _advance_target(flight)
    force = _compute_force(flight, 0), _compute_force(flight, 1), _compute_force(flight, 2)
    up = _normalise_vector(force)
    left = _normalise_vector(compute_cross(up, (math.cos(flight.heading), math.sin(flight.heading), 0.0)))
    errors = _multiply_matrix(flight.axes, compute_rotation_vector(flight.axes, compute_cross(left, up), left, up))
    angular_acceleration = (
        _compute_angular_acceleration(flight, errors, 0),
        _compute_angular_acceleration(flight, errors, 1),
        _compute_angular_acceleration(flight, errors, 2),
    )

    body_force, torque = _multiply_matrix(flight.axes, force), _multiply_matrix(flight.inertia, angular_acceleration)
    load_torque = compute_cross(to_triple(flight.load_shift), body_force)
    for control in range(len(flight.controls)):
        gains = flight.controls_by_wrench[control]
        angle = flight.trim[control] - gains[2] * flight.trim_lift
        for axis in range(3):
            angle += gains[axis] * body_force[axis]
            angle += gains[3 + axis] * (torque[axis] + load_torque[axis] - _compute_drag(flight, 3 + axis))
        flight.controls[control] = min(max(angle, CONTROL_LIMITS_RAD[0, control]), CONTROL_LIMITS_RAD[1, control])
