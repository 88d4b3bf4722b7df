"""Calibrates vision: a decoder of darkness for each column, and each eye's rotation from marked points."""

import numpy as np

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.arrays import FloatArray, IntArray
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.connectome.graph import Connectome
from flygo.embodiment.networks import fork_unperturbed_network
from flygo.embodiment.vision.columns import EyeColumns, get_eye_columns
from flygo.embodiment.vision.pathway import ColumnDecoder, create_individual_eyes, create_nominal_eyes
from flygo.embodiment.vision.settings import VISION
from flygo.physics.arena import Arena
from flygo.physics.meshes import normalise_vectors
from flygo.physics.optics import Eye, get_point_darkness
from flygo.physics.scan_geometry import compute_viewpoint
from flygo.physics.scene import BLACK_STONE, Scene
from flygo.progress import ProgressCallback, ignore_progress
from flygo.simulation.network import Network
from flygo.simulation.parameters import DEFAULT_PARAMETERS

EXTRAS_KEY = "sight"

_IMAGE_BATCH_SIZE = 20
_MARK_RADIUS_POINTS = 3
"""Marks lie within this many points of the centre."""
_MARK_WIDTH_RAD = 0.09


def calibrate_vision(fly: Fly, progress: ProgressCallback = ignore_progress) -> bool:
    """Store a vision calibration in the fly unless it has one, and return whether one was made. No weight changes."""
    if EXTRAS_KEY in fly.extras:
        return False
    network = fork_unperturbed_network(fly.agent.network)
    network.seed_noise(randomness.derive_seed(fly.seed, "sight lessons"))
    decoder = calibrate_columns(fly.connectome, network, fly.seed, progress)
    rotations = locate_marks(decoder, network, fly.seed, progress)
    fly.extras[EXTRAS_KEY] = decoder.to_arrays(fly.connectome) | {"eye_turns": rotations}
    return True


def check_vision_calibration(decoder: ColumnDecoder, eye_rotations: FloatArray) -> CheckResult:
    """Report how many columns are decoded within the tolerance, why others are not, and how many eyes localise."""
    column_count, usable_count = len(decoder.columns), int((decoder.reliability > 0).sum())
    readerless_count = column_count - len(np.unique(decoder.column_indices))
    sides = list(decoder.columns.eyes)
    localised_count = sum(not np.array_equal(eye_rotations[side], np.eye(3)) for side in sides)
    detail = (
        f"{usable_count:,} of {column_count:,} eye columns are decoded with an error below {VISION.max_column_error}, "
        f"and {VISION.min_column_count} must be: {readerless_count:,} have no target cell of their own, and the "
        f"targets of {column_count - usable_count - readerless_count:,} respond too weakly. "
        f"{localised_count} of {len(sides)} eyes localise marks within "
        f"{VISION.max_localisation_error_deg:g} degrees; one must."
    )
    return create_check_result(
        "vision calibration", usable_count >= VISION.min_column_count and localised_count, detail
    )


def _select_readers(
    connectome: Connectome, network: Network, columns: EyeColumns
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the cells that each column excites most: their indices, their columns, and their ranks in them."""
    edges = connectome.edges_between(columns.lamina)
    # The individual's own synapses, since a control may have shuffled them.
    targets = network.synapses.targets[edges.edge_indices]
    fractions = network.synapses.weights[edges.edge_indices] / DEFAULT_PARAMETERS.synaptic_gain
    is_strong = (fractions >= VISION.min_reader_input_fraction) & ~np.isin(targets, columns.lamina)
    column_indices = columns.column_indices[np.searchsorted(columns.lamina, edges.senders[is_strong])]
    order = np.lexsort((connectome.ids[targets[is_strong]], -fractions[is_strong].round(4), column_indices))
    readers, column_indices = targets[is_strong][order], column_indices[order]
    ranks = np.arange(len(readers)) - np.searchsorted(column_indices, column_indices)
    is_kept = ranks < VISION.readers_per_column
    return readers[is_kept], column_indices[is_kept], ranks[is_kept]


def _generate_images(seed: int, column_count: int) -> FloatArray:
    """Return darkness, float[image_count, column_count]: bare wood, or part or all of a black or a white stone."""
    draws = randomness.draw_uniform(
        randomness.derive_seed(seed, "images"), np.arange(2 * VISION.calibration_image_count * column_count)
    )
    kinds, coverages = draws.reshape(2, -1, column_count)
    darkness = get_point_darkness()
    contrasts = darkness[(3 * kinds).astype(int)] - darkness[0]
    images: FloatArray = darkness[0] + contrasts * np.minimum(1.5 * coverages, 1)
    return images


def calibrate_columns(
    connectome: Connectome, network: Network, seed: int, progress: ProgressCallback = ignore_progress
) -> ColumnDecoder:
    """Fit a ridge regression for each column, from its readers' spikes to its darkness."""
    columns = get_eye_columns(connectome)
    readers, column_indices, ranks = _select_readers(connectome, network, columns)
    images = _generate_images(seed, len(columns))
    spikes = np.zeros((len(images), len(columns), VISION.readers_per_column))
    for start in range(0, len(images), _IMAGE_BATCH_SIZE):
        batch = slice(start, start + _IMAGE_BATCH_SIZE)
        spikes[batch, column_indices, ranks] = columns.present_images(
            network, images[batch], VISION.exposure_ticks, readers
        )
        progress("Calibrating sight", min(batch.stop, len(images)), len(images))

    centred_spikes = (spikes - spikes.mean(axis=0)).transpose(1, 2, 0)
    centred_images = (images - images.mean(axis=0)).T[..., None]
    moments = centred_spikes @ centred_spikes.transpose(0, 2, 1) + VISION.ridge * np.eye(VISION.readers_per_column)
    weights = np.linalg.solve(moments, centred_spikes @ centred_images)[..., 0]
    # A ridge regression is biased towards the mean. Remove the bias, since many readings of a point are averaged later.
    slopes = ((spikes * weights).sum(axis=2) * centred_images[..., 0].T).mean(axis=0) / images.var(axis=0)
    weights /= np.maximum(slopes, 0.1)[:, None]
    residuals = images - (spikes * weights).sum(axis=2)
    return ColumnDecoder(
        columns, readers, column_indices, weights[column_indices, ranks], residuals.mean(axis=0), residuals.std(axis=0)
    )


def locate_marks(
    decoder: ColumnDecoder, network: Network, seed: int, progress: ProgressCallback = ignore_progress
) -> FloatArray:
    """Localise single black stones at known points of an empty board.

    Return, for the left and the right eye, the rotation from apparent to actual directions, float[2, 3, 3].
    """
    arena, columns = Arena(), decoder.columns
    scene = Scene.from_arena(arena)
    nominal_eyes, individual_eyes = create_nominal_eyes(columns), create_individual_eyes(columns, seed)
    head = compute_viewpoint(np.zeros(3), nominal_eyes, side=0).get_head_pose()
    near = np.abs(np.arange(arena.size) - arena.size // 2) <= _MARK_RADIUS_POINTS
    points = np.flatnonzero(np.outer(near, near))
    marks = points[randomness.draw_permutation(randomness.derive_seed(seed, "marks"), points)[: VISION.mark_count]]
    readings = []
    for mark in marks:
        scene.set_stones(BLACK_STONE * (np.arange(arena.size**2) == mark))
        readings.append(
            decoder.decode_darkness(network, np.concatenate([eye.sample_scene(scene, head) for eye in individual_eyes]))
        )
        progress("Finding marked points", len(readings), len(marks))

    contrast = (readings - np.mean(readings, axis=0)) * (decoder.reliability > 0)
    positions = np.array([arena.get_point_position(mark) for mark in marks])
    rotations = np.array([np.eye(3), np.eye(3)])
    for eye, indices in zip(nominal_eyes, columns.eyes.values(), strict=True):
        actual = normalise_vectors((positions - head.positions[eye.side]) @ head.rotation)
        rotations[eye.side] = _fit_rotation(_estimate_mark_directions(eye, contrast[:, indices]), actual)
    return rotations


def _estimate_mark_directions(eye: Eye, contrast: FloatArray) -> FloatArray:
    """Return, for each row of `contrast`, the direction of its darkest patch, float[row_count, 3]."""
    directions = normalise_vectors(eye.rays.mean(axis=1))
    proximity = np.exp((directions @ directions.T - 1) / _MARK_WIDTH_RAD**2)
    patches = proximity[(contrast @ proximity).argmax(axis=1)] > np.exp(-1)
    return normalise_vectors((patches * np.maximum(contrast, 0) ** 2) @ directions)


def _fit_rotation(apparent: FloatArray, actual: FloatArray) -> FloatArray:
    """Return Kabsch's rotation, refitted without outliers, or the identity if the marks were not localised."""
    is_kept = np.ones(len(actual), bool)
    for _ in range(3):
        left, _, right = np.linalg.svd(actual[is_kept].T @ apparent[is_kept])
        rotation: FloatArray = (left * (1, 1, np.linalg.det(left @ right))) @ right
        residuals = np.linalg.norm(apparent @ rotation.T - actual, axis=1)
        is_kept = residuals <= 2.5 * np.median(residuals)
    return rotation if np.median(residuals) <= np.radians(VISION.max_localisation_error_deg) else np.eye(3)
