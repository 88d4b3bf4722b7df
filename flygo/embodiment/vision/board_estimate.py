"""Estimates the board from a sequence of visual samples."""

import copy
import math
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.arrays import FloatArray, IntArray
from flygo.embodiment.vision.calibration import EXTRAS_KEY, calibrate_vision, check_vision_calibration
from flygo.embodiment.vision.pathway import ColumnDecoder, create_individual_eyes, create_nominal_eyes
from flygo.embodiment.vision.settings import VISION
from flygo.errors import FlygoError
from flygo.physics.arena import Arena
from flygo.physics.optics import OPTICS, HeadPose, Viewpoint, get_point_darkness
from flygo.physics.scan_geometry import NO_POINT, compute_coverage, compute_viewpoint, plan_route
from flygo.physics.scene import Scene

_DAMPING = 2.0
"""Regularises every point towards empty, in the units of `ColumnDecoder.reliability`."""


class Misread(NamedTuple):
    """The fly chose an occupied point that it had estimated as empty."""

    point: int


class Vision:
    """One fly's eyes and their calibration. Like the fly's network, it is for one thread.

    A failed calibration is refused unless `allow_unusable`, since the fly would play on a board that it cannot see.
    """

    def __init__(self, fly: Fly, allow_unusable: bool = False) -> None:
        calibrate_vision(fly)
        calibration = fly.extras[EXTRAS_KEY]
        self.fly = fly
        self.decoder = ColumnDecoder.from_arrays(fly.connectome, calibration)
        self.calibration_check = check_vision_calibration(self.decoder, calibration["eye_turns"])
        if self.calibration_check.verdict == "fail" and not allow_unusable:
            raise FlygoError(
                f'Flies cannot see on connectome "{fly.connectome.name}". {self.calibration_check.detail} '
                "Pass --senses direct, or another --connectome."
            )
        self.eyes = create_individual_eyes(self.decoder.columns, fly.seed)
        self.calibrated_eyes = [
            eye.rotate_rays(calibration["eye_turns"][eye.side]) for eye in create_nominal_eyes(self.decoder.columns)
        ]
        """The ray directions that localisation estimated."""
        min_pause, max_pause = VISION.pause_ticks
        self.mean_pause_ticks = min_pause + randomness.draw_integer(max_pause - min_pause + 1, fly.seed, "rhythm")
        self._scene: Scene | None = None

    def copy_for_fly(self, fork: Fly) -> Self:
        """Return a copy that uses `fork` of the same fly."""
        vision = copy.copy(self)
        vision.fly, vision._scene = fork, None
        return vision

    def get_scene(self, cells: IntArray) -> Scene:
        """Return a scene with these stones and no body, for scanning without simulated flight."""
        size = math.isqrt(len(cells))
        if self._scene is None or self._scene.arena.size != size:
            self._scene = Scene.from_arena(Arena(size))
        self._scene.set_stones(cells)
        return self._scene

    def scan_board(self, scene: Scene, side: int = 0, seed: int = 0) -> "BoardEstimate":
        """Take every visual sample, each from exactly its planned viewpoint."""
        estimate = BoardEstimate(self, scene.arena.size, side, seed)
        while viewpoint := estimate.get_next_viewpoint():
            estimate.take_sample(scene, viewpoint.get_head_pose())
        return estimate


class BoardEstimate:
    """The visual samples of one position, and the board that fits them best. Arrays are indexed by point."""

    def __init__(self, vision: Vision, size: int, side: int, seed: int) -> None:
        self._vision, self._arena, self._side = vision, Arena(size), side
        self._seed = randomness.derive_seed(seed, vision.fly.seed, side, "glimpses")
        self._route = plan_route(self._arena, vision.calibrated_eyes, side)
        self._coverage_matrices: list[sparse.csr_array] = []
        self._contrasts: list[FloatArray] = []
        self._cells: IntArray | None = None
        self.sample_count = 0
        self.brightness = np.zeros(len(vision.decoder.columns), np.uint8)
        """Each ommatidium's brightness in the last sample."""
        self.seen = np.zeros(size**2, bool)

    @property
    def planned_sample_count(self) -> int:
        return len(self._route)

    def get_next_viewpoint(self) -> Viewpoint | None:
        return self._route[self.sample_count] if self.sample_count < self.planned_sample_count else None

    def resample_point(self, point: int) -> None:
        """Discard the readings of `point`, and plan one more sample centred on it."""
        for index, matrix in enumerate(self._coverage_matrices):
            is_elsewhere = matrix[:, [point]].toarray()[:, 0] == 0
            self._coverage_matrices[index] = matrix[is_elsewhere]
            self._contrasts[index] = self._contrasts[index][is_elsewhere]
        self._cells = None
        self._route.append(
            compute_viewpoint(self._arena.get_point_position(point), self._vision.calibrated_eyes, self._side)
        )

    def take_sample(self, scene: Scene, head: HeadPose) -> None:
        """Pause for a random interval, then expose the eyes. The estimate uses `head` and spikes, never `scene`."""
        vision, network = self._vision, self._vision.fly.agent.network
        seed = randomness.derive_seed(self._seed, self.sample_count)
        network.reset_state()
        network.seed_noise(seed)
        network.run(round(-vision.mean_pause_ticks * math.log((1 + randomness.draw_integer(100, seed, "pause")) / 101)))
        brightness = np.concatenate([eye.sample_scene(scene, head) for eye in vision.eyes])
        self._add_equations(vision.decoder.decode_darkness(network, brightness), head)
        self.brightness = np.rint(255 * brightness).astype(np.uint8)
        self.sample_count += 1

    def _add_equations(self, darkness: FloatArray, head: HeadPose) -> None:
        """Each column gives one equation: its contrast is the points' contrasts, by how much of it they fill."""
        decoder = self._vision.decoder
        reliability = decoder.reliability
        for eye, indices in zip(self._vision.calibrated_eyes, decoder.columns.eyes.values(), strict=True):
            ommatidia, points = compute_coverage(self._arena, eye, head)
            columns = indices[ommatidia]
            rows, rays = np.nonzero((points != NO_POINT) & (reliability[columns, None] > 0))
            entries = reliability[columns[rows]] / OPTICS.ray_count, (rows, points[rows, rays])
            self._coverage_matrices.append(sparse.csr_array(entries, shape=(len(columns), len(self.seen))))
            self._contrasts.append((darkness[columns] - get_point_darkness()[0]) * reliability[columns])
            self.seen[points[rows, rays]] = True
        self._cells = None

    @property
    def cells(self) -> IntArray:
        """For each point 0 (empty or not yet seen), 1 (black) or 2 (white): the least-squares fit to all samples."""
        if self._cells is None:
            contrasts = np.zeros(len(self.seen))
            if self.seen.any():
                contrasts = lsqr(
                    sparse.vstack(self._coverage_matrices), np.concatenate(self._contrasts), _DAMPING, 1e-3, 1e-3
                )[0]
            darkness = get_point_darkness()
            self._cells = np.abs(contrasts[:, None] + darkness[0] - darkness).argmin(axis=1).astype(np.int8)
        return self._cells

    def find_errors(self, cells: IntArray) -> IntArray:
        """Return the points that have been seen and whose estimate differs from `cells`."""
        return np.flatnonzero(self.seen & (self.cells != cells))
