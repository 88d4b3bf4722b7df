"""Writes a fly as binary glTF: one skinned mesh with a primitive for each material and a bone for each part."""

import json
import struct
from dataclasses import replace
from typing import Any

import numpy as np

from flygo.arrays import Array, FloatArray
from flygo.physics.meshes import Skin, merge_surfaces
from flygo.physics.parts import PARTS
from flygo.physics.skeleton import Skeleton

_MATERIALS: dict[str, dict[str, Any]] = {
    "cuticle": {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.45}},
    "eye": {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.35}},
    "wing": {
        "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.25},
        "alphaMode": "BLEND",
        "doubleSided": True,
    },
}
_COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}


class _Buffer:
    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[dict[str, Any]] = []
        self.accessors: list[dict[str, Any]] = []

    def add_accessor(self, values: Array, **attributes: Any) -> int:
        """Store rows of numbers and return their accessor."""
        self.accessors.append(
            {
                "bufferView": len(self.views),
                "componentType": _COMPONENT_TYPES[values.dtype.name],
                "count": len(values),
                "type": f"VEC{values.shape[1]}" if values.ndim == 2 else "SCALAR",
            }
            | attributes
        )
        self.views.append({"buffer": 0, "byteOffset": len(self.content), "byteLength": values.nbytes})
        self.content += values.tobytes() + bytes(-values.nbytes % 4)
        return len(self.accessors) - 1


def encode_glb(skeleton: Skeleton, skin: Skin, standing: FloatArray, credit: str) -> bytes:
    """`standing` has a position and an x, y, z, w quaternion for each part. Vertices go in their own part's frame."""
    buffer = _Buffer()
    primitives = [
        _create_primitive(buffer, skeleton, skin, material) | {"material": index}
        for index, material in enumerate(_MATERIALS)
    ]
    bones = [
        {"name": name, "translation": row[:3], "rotation": row[3:]}
        for name, row in zip(PARTS, standing.tolist(), strict=True)
    ]
    document = {
        "asset": {"version": "2.0", "generator": "flygo", "copyright": credit},
        "scene": 0,
        "scenes": [{"nodes": [len(bones), len(bones) + 1]}],
        "nodes": [
            *bones,
            {"name": "bones", "children": list(range(len(bones)))},
            {"name": "fly", "mesh": 0, "skin": 0},
        ],
        "skins": [{"joints": list(range(len(bones)))}],
        "meshes": [{"primitives": primitives}],
        "materials": [{"name": name} | properties for name, properties in _MATERIALS.items()],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.content)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer.content), b"BIN")
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(buffer.content)) + chunks + buffer.content


def _create_primitive(buffer: _Buffer, skeleton: Skeleton, skin: Skin, material: str) -> dict[str, Any]:
    surfaces = [
        (bone, replace(surface, vertices=surface.vertices - skeleton.get_origin(part)))
        for bone, part in enumerate(PARTS)
        for surface in skin[part]
        if surface.material == material
    ]
    surface = merge_surfaces(surface for _, surface in surfaces)
    positions = surface.vertices.astype(np.float32)
    joints, weights = np.zeros((2, len(positions), 4), np.uint8)
    joints[:, 0] = np.concatenate([np.full(len(surface.vertices), bone) for bone, surface in surfaces])
    weights[:, 0] = 255
    linear = surface.colours ** (2.2, 2.2, 2.2, 1)
    return {
        "attributes": {
            "POSITION": buffer.add_accessor(positions, min=positions.min(0).tolist(), max=positions.max(0).tolist()),
            "NORMAL": buffer.add_accessor(surface.compute_normals().astype(np.float32)),
            "COLOR_0": buffer.add_accessor(np.rint(linear * 255).astype(np.uint8), normalized=True),
            "JOINTS_0": buffer.add_accessor(joints),
            "WEIGHTS_0": buffer.add_accessor(weights, normalized=True),
        },
        "indices": buffer.add_accessor(
            surface.faces.ravel().astype(np.uint16 if len(positions) < 65535 else np.uint32)
        ),
    }
