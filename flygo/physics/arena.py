"""The geometry of the table, shared by the physics, the optics and the page.

Lengths are in cm. z is up and the board's top is z = 0. Seen from above, columns run along +x and rows along +y,
with the board's centre at the origin. Side 0 is at -x and side 1 at +x; a half turn about z maps one onto the other.

A location is an integer: the points of the board (`row * size + column`), then each side's supply, then tray slots.
"""

import math
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from flygo.arrays import FloatArray
from flygo.errors import FlygoError

TABLE_SIDES = (0, 1)
UP: FloatArray = np.array([0.0, 0.0, 1.0])
STONE = ""
"""The `piece` of a transport that carries a stone."""

_PIECE_HEIGHTS_CM = {"p": 0.315, "r": 0.36, "n": 0.414, "b": 0.459, "q": 0.518, "k": 0.576}
_TRAY_COLUMN_COUNT, _TRAY_ROW_COUNT = 2, 8
TRAY_SLOT_COUNT = _TRAY_COLUMN_COUNT * _TRAY_ROW_COUNT


@dataclass(frozen=True)
class Arena:
    kind: ClassVar[str] = "stones"

    size: int = 15
    spacing_cm: float = 0.25
    margin_cm: float = 0.3
    """From the outer points to the board's edge."""
    board_thickness_cm: float = 0.2
    stone_radius_cm: float = 0.1
    stone_height_cm: float = 0.08
    stone_mass_g: float = 1e-4
    bowl_radius_cm: float = 0.42
    bowl_top_cm: float = 0.1
    """The height of the heap, on which the next stone lies."""
    perch_radius_cm: float = 0.32
    perch_top_cm: float = 0.14

    @property
    def half_width_cm(self) -> float:
        return (self.size - 1) / 2 * self.spacing_cm + self.margin_cm

    @property
    def table_top_cm(self) -> float:
        return -self.board_thickness_cm

    @property
    def point_count(self) -> int:
        return self.size**2

    @property
    def clearance_height_cm(self) -> float:
        """With its centre of mass this high, a fly and its payload pass over everything on the table."""
        return 0.44

    def get_piece_height(self, piece: str) -> float:
        if piece != STONE:
            raise FlygoError(f"piece must be {STONE!r} on a board of stones, got {piece!r}. Use ChessArena for pieces.")
        return self.stone_height_cm

    def get_supply_location(self, side: int) -> int:
        """Return the location of a side's bowl, from which stones and promoted pieces come."""
        return self.point_count + side

    def get_surface_position(self, location: int) -> FloatArray:
        """Return the position of the surface on which a stone or piece stands at `location`, float[3]."""
        if location - self.point_count in TABLE_SIDES:
            return self.get_bowl_position(location - self.point_count)
        if not 0 <= location < self.point_count:
            raise FlygoError(f"location {location} is off a board of size {self.size}.")
        row, column = divmod(location, self.size)
        centre = (self.size - 1) / 2
        return np.array([(column - centre) * self.spacing_cm, (row - centre) * self.spacing_cm, 0.0])

    def get_payload_position(self, location: int, piece: str = STONE) -> FloatArray:
        """Return the centre of a stone at `location`, or of the stone-sized top of a piece there, float[3]."""
        return self.get_surface_position(location) + UP * (self.get_piece_height(piece) - self.stone_height_cm / 2)

    def get_point_position(self, point: int) -> FloatArray:
        """Return the centre of a stone that rests on `point`, float[3]."""
        return self.get_payload_position(point)

    def get_bowl_position(self, side: int) -> FloatArray:
        """Return the centre of the top of a side's heap of stones, float[3]."""
        return self._get_side_position(side, 0.65, -0.6, self.bowl_top_cm)

    def get_perch_position(self, side: int) -> FloatArray:
        """Return the centre of the top of a side's perch, float[3]."""
        return self._get_side_position(side, 0.65, 0.6, self.perch_top_cm)

    def get_perch_heading(self, side: int) -> float:
        """Return the angle, anticlockwise from +x, at which a perched fly faces the board's centre."""
        x, y, _ = self.get_perch_position(side)
        return math.atan2(-y, -x)

    def to_dict(self) -> dict[str, Any]:
        """Return everything that a viewer needs to draw the table."""
        return asdict(self) | {
            "kind": self.kind,
            "half_width_cm": self.half_width_cm,
            "table_top_cm": self.table_top_cm,
            "bowls": [self.get_bowl_position(side).tolist() for side in TABLE_SIDES],
            "perches": [self.get_perch_position(side).tolist() for side in TABLE_SIDES],
        }

    def _get_side_position(self, side: int, outward_cm: float, left_cm: float, height_cm: float) -> FloatArray:
        """Return a position `outward_cm` beyond a side's edge of the board, and `left_cm` to the left, facing it."""
        sign = 1 if side else -1
        return np.array([sign * (self.half_width_cm + outward_cm), -sign * left_cm, height_cm])


@dataclass(frozen=True)
class ChessArena(Arena):
    """Points are the centres of the squares. Each side has a tray for the pieces that it captures."""

    kind: ClassVar[str] = "chess"

    size: int = 8
    spacing_cm: float = 0.45
    margin_cm: float = 0.42
    piece_radius_cm: float = 0.15
    tray_spacing_cm: float = 0.36
    tray_distance_cm: float = 1.55
    """From the board's edge to the tray's centre."""

    @property
    def clearance_height_cm(self) -> float:
        return super().clearance_height_cm + 2 * (max(_PIECE_HEIGHTS_CM.values()) - self.stone_height_cm)

    def get_piece_height(self, piece: str) -> float:
        """`piece` is a FEN letter in either case."""
        if piece != STONE and piece.lower() not in _PIECE_HEIGHTS_CM:
            raise FlygoError(f"piece must be one of the FEN letters {', '.join(_PIECE_HEIGHTS_CM)}, got {piece!r}.")
        return _PIECE_HEIGHTS_CM.get(piece.lower(), self.stone_height_cm)

    def get_tray_location(self, side: int, slot: int) -> int:
        if not 0 <= slot < TRAY_SLOT_COUNT:
            raise FlygoError(f"slot must be between 0 and {TRAY_SLOT_COUNT - 1}, got {slot}.")
        return self.point_count + len(TABLE_SIDES) + side * TRAY_SLOT_COUNT + slot

    def get_surface_position(self, location: int) -> FloatArray:
        side, slot = divmod(location - self.get_tray_location(0, 0), TRAY_SLOT_COUNT)
        if side not in TABLE_SIDES:
            return super().get_surface_position(location)
        column, row = divmod(slot, _TRAY_ROW_COUNT)
        outward_cm = self.tray_distance_cm + (column - (_TRAY_COLUMN_COUNT - 1) / 2) * self.tray_spacing_cm
        return self._get_side_position(side, outward_cm, (row - (_TRAY_ROW_COUNT - 1) / 2) * self.tray_spacing_cm, 0.0)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "piece_heights_cm": dict(_PIECE_HEIGHTS_CM),
            "trays": [self._get_side_position(side, self.tray_distance_cm, 0.0, 0.0).tolist() for side in TABLE_SIDES],
            "tray_half_size_cm": [count * self.tray_spacing_cm / 2 for count in (_TRAY_COLUMN_COUNT, _TRAY_ROW_COUNT)],
            "tray_slots": [
                [
                    self.get_surface_position(self.get_tray_location(side, slot)).tolist()
                    for slot in range(TRAY_SLOT_COUNT)
                ]
                for side in TABLE_SIDES
            ],
        }
