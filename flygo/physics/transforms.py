"""Rigid transforms, each a position and an x, y, z, w quaternion."""

import numpy as np

from flygo.arrays import FloatArray
from flygo.jit import compile_kernel
from flygo.physics.stabiliser import compute_cross, compute_dot, to_triple


@compile_kernel
def compose_transforms(parent: FloatArray, children: FloatArray) -> FloatArray:
    """Return `children`, float[count, 7], transformed by `parent`, float[7]."""
    axis, scalar = (parent[3], parent[4], parent[5]), parent[6]
    result = np.empty(children.shape)
    for row in range(len(children)):
        child = children[row]
        child_axis = child[3], child[4], child[5]
        first = compute_cross(axis, to_triple(child))
        second, axis_product = compute_cross(axis, first), compute_cross(axis, child_axis)
        for index in range(3):
            result[row, index] = parent[index] + child[index] + 2 * (scalar * first[index] + second[index])
            result[row, 3 + index] = scalar * child_axis[index] + child[6] * axis[index] + axis_product[index]
        result[row, 6] = scalar * child[6] - compute_dot(axis, child_axis)
    return result
