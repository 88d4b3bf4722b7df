"""Replays recorded flights in place of the physics. It is engineered: no neuron steers or grasps in a replay.

A transport uses the nearest recording, displaced smoothly so that it starts and ends at the exact positions.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.arena import TABLE_SIDES
from flygo.physics.body_simulation import BodySimulation
from flygo.physics.flight_events import Phase, TransportEvent
from flygo.physics.flight_library import FlightLibrary
from flygo.physics.flight_recording import (
    COLUMN_COUNT,
    FLY_WEIGHTS,
    LAUNCH_PROGRESS,
    PAYLOAD,
    PAYLOAD_WEIGHTS,
    POSTURE_COUNT,
    THORAX,
    dequantise_values,
)
from flygo.physics.parts import PARTS
from flygo.physics.pose import STROKE_SAMPLE_COUNT, Pose
from flygo.physics.transforms import compose_transforms
from flygo.physics.transport_plan import Transport

__all__ = ["FlightLibrary", "ReplaySimulation"]

_SIDE_TRANSFORMS = np.array([(0, 0, 0, 0, 0, 0, 1), (0, 0, 0, 0, 0, 1, 0)], float)
"""From side 0's frame to each side's."""


def _transform_to_side(frames: FloatArray, side: int) -> FloatArray:
    """Return a copy of side 0's `frames`, float[frame_count, COLUMN_COUNT], as flown by `side`."""
    result = frames.copy()
    for columns in (THORAX, PAYLOAD):
        result[:, columns] = compose_transforms(_SIDE_TRANSFORMS[side], np.ascontiguousarray(frames[:, columns]))
    return result


class _Playback:
    def __init__(self, library: FlightLibrary, side: int, transport: Transport, is_last: bool) -> None:
        source, target = np.array(transport.get_positions(library.arena)) * ((-1, -1, 1) if side else 1)
        self.recording, self.transport, self.is_last = library.find_recording(source, target), transport, is_last
        offsets = np.array([source - self.recording.source, target - self.recording.target])
        frames = dequantise_values(self.recording.frames).reshape(-1, COLUMN_COUNT)
        frames[:, THORAX][:, :3] += frames[:, FLY_WEIGHTS] @ offsets
        frames[:, PAYLOAD][:, :3] += frames[:, PAYLOAD_WEIGHTS] @ offsets
        self.frames, self.frame_index, self.is_placed = _transform_to_side(frames, side), 0, False


class ReplaySimulation(BodySimulation):
    """Each transport is a flight from the perch and back, and starts only once the previous flight has landed."""

    def __init__(self, library: FlightLibrary) -> None:
        super().__init__(library.body, library.arena)
        self._library = library
        recording = library.load_recording(0)
        postures = dequantise_values(recording.postures).reshape(POSTURE_COUNT, -1)
        self._posture_parts = postures[:, : 7 * len(PARTS)].reshape(POSTURE_COUNT, -1, 7).copy()
        strokes = postures[:, 7 * (len(PARTS) + 1) : -1].reshape(POSTURE_COUNT, 2, STROKE_SAMPLE_COUNT, 4)
        self._posture_strokes, self._posture_beating = strokes.astype(np.float32), postures[:, -1].tolist()
        last_frame = dequantise_values(recording.frames)[None, -COLUMN_COUNT:]
        self._perched_poses = [self._create_pose(_transform_to_side(last_frame, side)[0]) for side in TABLE_SIDES]
        self._queues: list[deque[_Playback]] = [deque() for _ in TABLE_SIDES]

    def start_transports(self, side: int, transports: Sequence[Transport], level: int, seed: int) -> None:
        """`level` and `seed` have no effect on a replay."""
        playbacks = [
            _Playback(self._library, side, transport, is_last=index == len(transports) - 1)
            for index, transport in enumerate(transports)
        ]
        self.return_to_perch(side)
        self._queues[side].extend(playbacks)

    def return_to_perch(self, side: int) -> None:
        """A fly that has placed its payload flies on. Any other is put on its perch at once."""
        self._queues[side] = deque(playback for playback in self._queues[side] if playback.is_placed)

    def reset(self) -> None:
        for queue in self._queues:
            queue.clear()
        self.set_stones(np.zeros_like(self.cells))

    def close(self) -> None:
        self.reset()

    def get_level(self, side: int) -> int:
        return 1

    def get_phase(self, side: int) -> Phase:
        if not (queue := self._queues[side]):
            return "perched"
        return next(phase for start, phase in reversed(queue[0].recording.phases) if start <= queue[0].frame_index)

    def get_transport(self, side: int) -> Transport | None:
        queue = self._queues[side]
        return queue[0].transport if queue and not queue[0].is_placed else None

    def get_pose(self, side: int) -> Pose:
        queue = self._queues[side]
        return self._create_pose(queue[0].frames[queue[0].frame_index]) if queue else self._perched_poses[side]

    def _create_pose(self, frame: FloatArray) -> Pose:
        posture = round(float(frame[LAUNCH_PROGRESS]) * (POSTURE_COUNT - 1))
        parts = compose_transforms(frame[THORAX], self._posture_parts[posture]).astype(np.float32)
        payload = frame[PAYLOAD].astype(np.float32)
        return Pose(parts, payload, self._posture_strokes[posture], self._posture_beating[posture])

    def _advance_period(self) -> list[TransportEvent]:
        events = []
        for side, queue in enumerate(self._queues):
            if not queue:
                continue
            playback = queue[0]
            playback.frame_index += 1
            for frame_index, kind in playback.recording.events:
                if frame_index == playback.frame_index:
                    playback.is_placed |= kind == "placed"
                    error_mm = 0.0 if kind == "placed" else None
                    events.append(
                        TransportEvent(side, kind, self.time_s, playback.transport, playback.is_last, error_mm)
                    )
            if playback.frame_index == len(playback.frames) - 1:
                queue.popleft()
        return events
