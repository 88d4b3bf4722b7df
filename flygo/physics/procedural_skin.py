"""The procedural fly's mesh: a male Drosophila melanogaster. The left side is modelled, and mirrored."""

import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.meshes import (
    Skin,
    Surface,
    blend_colours,
    create_bristle,
    create_ellipsoid,
    create_hairs,
    create_hull,
    create_surface,
    create_tube,
    normalise_vectors,
    sample_spline,
)
from flygo.physics.parts import LEG_SEGMENTS
from flygo.physics.procedural import LEFT_EYE, LEFT_LEG_POINTS, LEFT_WING_HINGE
from flygo.randomness import draw_uniform

TAN = (0.76, 0.54, 0.26, 1.0)
AMBER = (0.60, 0.37, 0.15, 1.0)
CREAM = (0.90, 0.79, 0.57, 1.0)
BAND = (0.13, 0.08, 0.05, 1.0)
HAIR = (0.09, 0.06, 0.04, 1.0)
LENS, LENS_RIM = (0.86, 0.13, 0.07, 1.0), (0.52, 0.03, 0.03, 1.0)
MEMBRANE, VEIN = (0.80, 0.84, 0.86, 0.3), (0.42, 0.29, 0.15, 0.95)

# Rows of x, the centre's z, half-width and half-height.
_THORAX = [(-0.055, -0.004, 1e-4, 1e-4), (-0.049, -0.004, 0.022, 0.025), (-0.028, -0.002, 0.037, 0.042),
           (0.0, 0.0, 0.043, 0.048), (0.028, 0.001, 0.04, 0.043), (0.048, 0.0, 0.027, 0.028),
           (0.057, -0.003, 1e-4, 1e-4)]  # fmt: skip
_ABDOMEN = [(-0.186, -0.034, 1e-4, 1e-4), (-0.181, -0.032, 0.014, 0.014), (-0.16, -0.025, 0.031, 0.029),
            (-0.128, -0.017, 0.042, 0.037), (-0.095, -0.011, 0.044, 0.039), (-0.065, -0.007, 0.038, 0.034),
            (-0.04, -0.005, 0.022, 0.022)]  # fmt: skip

# Rows of the distance from the hinge along the wing and the distance behind the leading edge's line.
_LEADING_EDGE = [(0, -0.004), (0.04, -0.009), (0.1, -0.012), (0.16, -0.01), (0.215, 0.0), (0.248, 0.016), (0.26, 0.036)]
_TRAILING_EDGE = [(0, 0.006), (0.035, 0.036), (0.08, 0.074), (0.14, 0.091), (0.2, 0.084), (0.245, 0.06), (0.26, 0.036)]
_VEINS = (
    [(0, -0.002), (0.04, -0.002), (0.075, -0.011)],
    [(0.02, 0.0), (0.08, 0.0), (0.16, 0.002), (0.222, 0.003)],
    [(0.03, 0.002), (0.09, 0.013), (0.18, 0.022), (0.258, 0.029)],
    [(0.005, 0.003), (0.09, 0.025), (0.17, 0.04), (0.251, 0.053)],
    [(0.005, 0.005), (0.07, 0.034), (0.14, 0.062), (0.19, 0.086)],
    [(0.01, 0.008), (0.045, 0.034), (0.075, 0.058)],
    [(0.092, 0.013), (0.091, 0.019), (0.09, 0.025)],
    [(0.148, 0.036), (0.145, 0.05), (0.14, 0.062)],
)
"""The longitudinal veins L1 to L6, and the two crossveins."""

_SEGMENT_RADII = ((0.006, 0.0085, 0.007, 0.0045), (0.0035, 0.0066, 0.0062, 0.0036), (0.003, 0.0034, 0.004, 0.0036))


def create_skin() -> Skin:
    left = {"wing_left": _create_wing()}
    for pair, points in LEFT_LEG_POINTS.items():
        left |= {
            f"{name}_{pair}_left": part for name, part in zip(LEG_SEGMENTS, _create_leg(np.array(points)), strict=True)
        }
    right = {
        name.replace("left", "right"): [surface.mirror_sideways() for surface in part] for name, part in left.items()
    }
    return {"thorax": _create_thorax() + _create_abdomen(), "head": _create_head()} | left | right


def _add_mirror_images(left: list[Surface]) -> list[Surface]:
    return left + [surface.mirror_sideways() for surface in left]


def _scatter_hairs(
    surface: Surface, mask: FloatArray, count: int, length_cm: float, tilt: FloatArray | tuple[float, ...]
) -> Surface:
    """Return short hairs on `count` of the vertices at which `mask` is positive."""
    candidates = np.flatnonzero(mask > 0)
    selected = candidates[np.argsort(draw_uniform(count, candidates))[:count]]
    directions = normalise_vectors(surface.compute_normals()[selected] + tilt) * length_cm
    return create_hairs(surface.vertices[selected], directions, 0.00035, HAIR)


def _attach_bristle(surface: Surface, near: tuple[float, ...], length_cm: float, tilt: tuple[float, ...]) -> Surface:
    """Return a long bristle on the vertex nearest to `near`, curved towards `tilt`."""
    root = np.linalg.norm(surface.vertices - near, axis=1).argmin()
    direction = normalise_vectors(surface.compute_normals()[root] + tilt) * length_cm
    return create_bristle(
        surface.vertices[root], direction, 0.0008, HAIR, list(0.3 * length_cm * normalise_vectors(tilt))
    )


def _create_thorax() -> list[Surface]:
    def compute_colours(points: FloatArray) -> FloatArray:
        _, y, z = points.T
        streaks = 0.18 * np.cos(y * 330) * (np.abs(y) < 0.024)
        return blend_colours(
            blend_colours(CREAM, TAN, (z + 0.04) / 0.035), AMBER, (z - 0.004) / 0.04 + streaks * (z > 0.02)
        )

    notum = create_hull(_THORAX, TAN, 36, 48).paint_vertices(compute_colours)
    scutellum = create_ellipsoid((-0.042, 0, 0.027), (0.023, 0.02, 0.013), AMBER, 12)
    backward = (-1.3, 0.0, 0.0)
    bristles = [(-0.004, 0.014, 0.047), (-0.022, 0.014, 0.042), (0.012, 0.03, 0.034), (-0.012, 0.033, 0.03),
                (-0.028, 0.027, 0.027), (0.04, 0.03, 0.014), (0.024, 0.038, 0.018), (0.0, 0.035, -0.027)]  # fmt: skip
    left = [
        *(_attach_bristle(notum, near, 0.024, backward) for near in bristles),
        *(
            _attach_bristle(scutellum, near, 0.028, backward)
            for near in [(-0.062, 0.005, 0.033), (-0.046, 0.018, 0.033)]
        ),
        create_ellipsoid((0.038, 0.025, 0.008), (0.012, 0.01, 0.011), TAN).paint_vertices(compute_colours),
        create_ellipsoid((0.004, 0.016, -0.032), (0.026, 0.018, 0.02), TAN).paint_vertices(compute_colours),
        create_ellipsoid(LEFT_WING_HINGE - (0, 0.002, 0), (0.009, 0.005, 0.006), AMBER, 6),
        create_tube([(-0.036, 0.028, -0.004), (-0.045, 0.047, -0.002)], (0.0025, 0.0013), CREAM, 6),
        create_ellipsoid((-0.047, 0.05, -0.002), (0.0055, 0.0065, 0.005), CREAM, 8),
    ]
    return [
        notum,
        scutellum,
        _scatter_hairs(notum, notum.vertices[:, 2] - 0.02, 220, 0.007, backward),
        *_add_mirror_images(left),
    ]


def _create_abdomen() -> list[Surface]:
    smooth = create_hull(_ABDOMEN, TAN, 110, 28)
    x, _, z = smooth.vertices.T
    sections = np.array(_ABDOMEN).T
    upward = (z - np.interp(x, sections[0], sections[1])) / np.interp(x, sections[0], sections[3])
    tergite, along = np.divmod((-0.046 - x) / 0.0245, 1)
    dark = np.where(tergite >= 4, 1, (along - 0.66 + 0.16 * upward) / 0.12)
    colours = blend_colours(
        CREAM, blend_colours(TAN, BAND, dark), (upward + 0.7 + 0.2 * tergite * (tergite >= 4)) / 0.3
    )
    # Each plate overlaps the next, which catches the light at its rear edge.
    plates = Surface(smooth.vertices + smooth.compute_normals() * 0.0014 * along[:, None], smooth.faces, colours)
    backward = (-1.6, 0.0, 0.0)
    return [
        plates,
        _scatter_hairs(smooth, upward + 0.4, 260, 0.007, backward),
        _scatter_hairs(smooth, np.minimum(along - 0.85, upward + 0.4), 110, 0.013, backward),
    ]


def _create_head() -> list[Surface]:
    capsule = create_ellipsoid((0.074, 0, -0.001), (0.021, 0.034, 0.031), TAN, 20)
    capsule = capsule.paint_vertices(
        lambda points: blend_colours(CREAM, (0.74, 0.44, 0.17, 1), (points[:, 2] + 0.018) / 0.035)
    )
    arista = sample_spline([(0.1, 0.011, 0.001), (0.109, 0.019, 0.008), (0.116, 0.03, 0.012)], 8)
    rays = np.array([(0.002, 0.001, 0.008), (0.003, 0.002, -0.006)] * 3)
    left = [
        *_create_eye(),
        create_ellipsoid((0.095, 0.007, 0.007), (0.005, 0.0045, 0.005), TAN, 6),
        create_ellipsoid((0.099, 0.008, -0.002), (0.0048, 0.0046, 0.0085), AMBER, 8),
        create_tube(arista, np.linspace(0.0007, 0.0002, 8), HAIR, 4),
        create_hairs(arista[1:7], rays, 0.0003, HAIR),
        create_ellipsoid((0.091, 0.007, -0.027), (0.006, 0.0025, 0.003), TAN, 6),
        create_ellipsoid((0.087, 0.004, -0.046), (0.009, 0.0055, 0.005), CREAM, 8),
        create_ellipsoid((0.071, 0.004, 0.0295), (0.002, 0.002, 0.0018), LENS_RIM, 6),
        *(_attach_bristle(capsule, (x, y, 0.03), 0.016, (-0.7, 0, 0.6)) for x, y in [(0.066, 0.012), (0.077, 0.013)]),
        *(_attach_bristle(capsule, (x, y, 0.024), 0.013, (0.4, 0, 0.8)) for x, y in [(0.076, 0.003), (0.087, 0.011)]),
        _attach_bristle(capsule, (0.09, 0.012, -0.02), 0.01, (0.8, 0, -0.3)),
    ]
    return [
        capsule,
        create_ellipsoid((0.077, 0, 0.0292), (0.002, 0.002, 0.0018), LENS_RIM, 6),
        create_tube([(0.048, 0, -0.003), (0.064, 0, -0.003)], 0.012, AMBER),
        create_tube(
            sample_spline([(0.078, 0, -0.02), (0.08, 0, -0.034), (0.086, 0, -0.045)], 5),
            np.linspace(0.012, 0.005, 5),
            TAN,
        ),
        *_add_mirror_images(left),
    ]


def _create_eye() -> list[Surface]:
    """Return about 700 domed hexagonal facets, laid out by angle from the eye's axis."""
    semi_axes = np.array([0.0195, 0.0175, 0.026])
    pitch_rad = 0.135
    across, up = np.mgrid[-20:21, -20:21].reshape(2, -1)
    centres = pitch_rad * np.stack([across + up / 2, up * 0.866], axis=-1)
    centres = centres[np.linalg.norm(centres, axis=1) < 1.9]
    angles = np.radians(30 + 60 * np.arange(6))
    corners = np.vstack([(0, 0), 0.577 * pitch_rad * np.stack([np.cos(angles), np.sin(angles)], axis=-1)])
    flat = centres[:, None] + corners
    off_axis = np.linalg.norm(flat, axis=-1, keepdims=True)
    sideways = flat * np.sinc(off_axis / np.pi)
    directions = np.concatenate([sideways[..., :1], np.cos(off_axis), sideways[..., 1:]], axis=-1)
    directions[:, 0] *= 1.02
    fan = np.array([(0, 1 + (corner + 1) % 6, 1 + corner) for corner in range(6)])
    faces = (7 * np.arange(len(centres))[:, None, None] + fan).reshape(-1, 3)
    colours = np.tile([LENS] + [LENS_RIM] * 6, (len(centres), 1))
    facets = Surface(LEFT_EYE + directions.reshape(-1, 3) * semi_axes, faces, colours, "eye")
    return [facets, create_ellipsoid(LEFT_EYE, semi_axes * 0.97, LENS_RIM).with_material("eye")]


def _sample_wing_outline(outline: list[tuple[float, float]], count: int) -> FloatArray:
    outward, behind = sample_spline(outline, count).T
    points: FloatArray = LEFT_WING_HINGE + np.stack([-behind, outward, 0 * outward], axis=-1)
    return points


def _create_wing() -> list[Surface]:
    count = 28
    leading, trailing = (
        _sample_wing_outline(list(_LEADING_EDGE), count),
        _sample_wing_outline(list(_TRAILING_EDGE), count),
    )
    faces = np.arange(count - 1)[:, None, None] + np.array([(0, 1, count), (1, count + 1, count)])
    surfaces = [
        create_tube(leading, np.linspace(0.0015, 0.0006, count), VEIN, 4),
        create_tube(trailing, 0.0003, VEIN, 3),
        *(
            create_tube(_sample_wing_outline(list(vein), 10), np.linspace(0.0009, 0.0006, 10), VEIN, 4)
            for vein in _VEINS
        ),
        create_surface(np.vstack([leading, trailing]), faces.reshape(-1, 3), MEMBRANE),
    ]
    return [surface.with_material("wing") for surface in surfaces]


def _create_leg(points: FloatArray) -> list[list[Surface]]:
    segments = []
    for start, end, radii in zip(points, points[1:], _SEGMENT_RADII, strict=False):
        limb = create_tube(np.linspace(start, end, 10), sample_spline(np.array(radii)[:, None], 10), TAN)
        hairs = _scatter_hairs(limb, np.ones(len(limb.vertices)), 30, 0.006, 1.5 * normalise_vectors(end - start))
        segments.append([limb, hairs, create_ellipsoid(end, radii[-1] * 1.1, AMBER, 6)])

    ankle, tip = points[3:]
    joints = ankle + np.array([0, 0.38, 0.57, 0.72, 0.84, 0.96])[:, None] * (tip - ankle)
    tarsus = []
    for index in range(5):
        path = joints[index] + np.array([0, 0.5, 0.9, 1.05])[:, None] * (joints[index + 1] - joints[index])
        tarsomere = create_tube(
            path, np.array([0.0018, 0.0024, 0.0028, 0.0014]) * (1 - 0.05 * index), TAN if index < 3 else AMBER
        )
        tarsus += [
            tarsomere,
            _scatter_hairs(tarsomere, np.ones(len(tarsomere.vertices)), 6, 0.004, 1.5 * normalise_vectors(tip - ankle)),
        ]
    spread = 0.002 * normalise_vectors(np.cross(tip - ankle, (0, 0, 1)))
    tarsus += [
        create_bristle(joints[5], 1.6 * (tip - joints[5]) + side * spread, 0.001, HAIR, (0, 0, -0.001))
        for side in (1, -1)
    ]
    return [*segments, tarsus]
