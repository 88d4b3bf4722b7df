"""One simulated flight, from perch to perch, stored compactly so that it can be replayed without physics.

Flights are recorded on side 0 at level 1, with no network. docs/body.md describes the format.
"""

import msgspec
import numpy as np

from flygo.arrays import FloatArray
from flygo.errors import FlygoError
from flygo.physics.arena import Arena
from flygo.physics.flight_controller import FlightController
from flygo.physics.flight_events import FlightEventKind, Phase
from flygo.physics.pose import Pose
from flygo.physics.registry import Body
from flygo.physics.signals import MotorCommand
from flygo.physics.skeleton import Vector, to_vector
from flygo.physics.transforms import compose_transforms
from flygo.physics.transport_plan import Transport
from flygo.physics.world import World

QUANTISATION_SCALE = 4000
"""A stored int16 is a value times this."""
THORAX, PAYLOAD, FLY_WEIGHTS, PAYLOAD_WEIGHTS, LAUNCH_PROGRESS = (
    slice(7),
    slice(7, 14),
    slice(14, 16),
    slice(16, 18),
    18,
)
COLUMN_COUNT = 19
POSTURE_COUNT = 15

_SUCCESSFUL_EVENTS = ["took_off", "grabbed", "placed", "landed"]


class FlightRecording(msgspec.Struct, frozen=True):
    source: Vector
    """The payload's centre before the flight; `target` is its centre after."""
    target: Vector
    frames: bytes
    """Little-endian int16[frame_count, COLUMN_COUNT], one row for each control period."""
    phases: list[tuple[int, Phase]]
    """The frame at which each phase starts."""
    events: list[tuple[int, FlightEventKind]]
    postures: bytes
    """Little-endian int16[POSTURE_COUNT, 268]: packed poses in the thorax's frame, by launch progress."""


def quantise_values(values: FloatArray) -> bytes:
    return np.rint(values * QUANTISATION_SCALE).astype("<i2").tobytes()


def dequantise_values(content: bytes) -> FloatArray:
    values: FloatArray = np.frombuffer(content, "<i2") / QUANTISATION_SCALE
    return values


def record_flight(body: Body, arena: Arena, transport: Transport) -> FlightRecording:
    world = World(body, arena, side=0)
    controller = FlightController(world)
    controller.start_transports([transport], level=1)
    poses: list[Pose] = []
    launch_progress: list[float] = []
    phases: list[tuple[int, Phase]] = []
    events: list[tuple[int, FlightEventKind]] = []
    while controller.phase != "perched":
        events += [(len(poses), event.kind) for event in controller.advance_period(MotorCommand(), 0.0)]
        if not phases or phases[-1][1] != controller.phase:
            phases.append((len(poses), controller.phase))
        poses.append(world.get_pose())
        launch_progress.append(world.flight.launch_progress)
    if (kinds := [kind for _, kind in events]) != _SUCCESSFUL_EVENTS:
        raise FlygoError(f"The {body.kind} body could not fly {transport}: {', '.join(kinds)}. Build it again.")

    frames = np.zeros((len(poses), COLUMN_COUNT))
    frames[:, THORAX], frames[:, PAYLOAD] = [pose.parts[0] for pose in poses], [pose.stone for pose in poses]
    frames[:, LAUNCH_PROGRESS] = launch_progress
    grab_frame, place_frame = events[1][0], events[2][0]
    frames[:, FLY_WEIGHTS] = _compute_offset_weights(frames[:, :2], grab_frame, place_frame)
    frames[:grab_frame, PAYLOAD_WEIGHTS] = 1, 0
    frames[grab_frame:place_frame, PAYLOAD_WEIGHTS] = frames[grab_frame:place_frame, FLY_WEIGHTS]

    # The first frames are the launch, and the last of them is in steady flight.
    launch = np.array(launch_progress[: events[0][0]])
    posture_frames = [np.abs(launch - progress).argmin() for progress in np.linspace(0, 1, POSTURE_COUNT)[1:-1]]
    postures = [_remove_thorax_transform(poses[frame]) for frame in (-1, *posture_frames, events[0][0])]
    source, target = map(to_vector, transport.get_positions(arena))
    return FlightRecording(source, target, quantise_values(frames), phases, events, quantise_values(np.array(postures)))


def _compute_offset_weights(path: FloatArray, grab_frame: int, place_frame: int) -> FloatArray:
    """Return the weights of an offset of the source and of the target, float[frame_count, 2].

    They change with the horizontal distance flown along `path`, so that climbs and descents stay vertical.
    """
    distances = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
    knots = distances[[0, grab_frame, place_frame, -1]]
    return np.column_stack([np.interp(distances, knots, weights) for weights in ((0, 1, 0, 0), (0, 0, 1, 0))])


def _remove_thorax_transform(pose: Pose) -> FloatArray:
    """Return the packed pose with its parts in the thorax's frame, and no payload."""
    thorax = pose.parts[0].astype(float)
    inverse_rotation = thorax * (0, 0, 0, -1, -1, -1, 1)
    parts = compose_transforms(inverse_rotation, pose.parts - thorax * (1, 1, 1, 0, 0, 0, 0))
    return Pose(parts, np.zeros(7), pose.stroke, pose.beating).to_array()
