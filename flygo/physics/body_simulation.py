"""The interface of both sides' bodies at one table, whether they are simulated or replayed."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

import numpy as np

from flygo.arrays import IntArray
from flygo.errors import FlygoError
from flygo.physics.arena import STONE, Arena
from flygo.physics.flight_events import FlightEventKind, Phase, TransportEvent
from flygo.physics.pose import Pose
from flygo.physics.registry import Body
from flygo.physics.scene import BLACK_STONE, WHITE_STONE
from flygo.physics.transport_plan import Transport
from flygo.physics.world import PERIOD_S


class BodySimulation(ABC):
    """Time advances in whole control periods, so its division into calls of `advance_time` changes nothing."""

    def __init__(self, body: Body, arena: Arena) -> None:
        self.body, self.arena = body, arena
        self.counts: Counter[FlightEventKind] = Counter()
        self.colours = [BLACK_STONE, WHITE_STONE]
        self.cells = np.zeros(arena.point_count, np.int8)
        self._period_count, self._remainder_s = 0, 0.0

    @property
    def time_s(self) -> float:
        return self._period_count * PERIOD_S

    def advance_time(self, milliseconds: float) -> list[TransportEvent]:
        """Return the events of that time. A fraction of a period is kept for the next call."""
        period_count, self._remainder_s = divmod(self._remainder_s + milliseconds / 1000 + 1e-12, PERIOD_S)
        events = []
        for _ in range(int(period_count)):
            self._period_count += 1
            for event in self._advance_period():
                events.append(event)
                self.counts[event.kind] += 1
                if event.kind == "placed" and event.transport and event.transport.piece == STONE:
                    self.cells[event.transport.target] = self.colours[event.side]
                    self.set_stones(self.cells)
        return events

    def start_transport(self, side: int, point: int, colour: int, level: int, seed: int) -> None:
        """Carry a stone of `colour` (1 black, 2 white) from the side's bowl to `point`."""
        if not 0 <= point < self.arena.point_count:
            raise FlygoError(f"point {point} is off a board of size {self.arena.size}.")
        self.start_transports(side, [Transport(self.arena.get_supply_location(side), point)], level, seed)
        self.set_colour(side, colour)

    def set_colour(self, side: int, colour: int) -> None:
        """Set the colour of the stones in a side's bowl."""
        self.colours[side] = colour

    def set_stones(self, cells: IntArray) -> None:
        """`cells` holds 0 (empty), 1 (black) or 2 (white) for each point."""
        self.cells[:] = cells

    @abstractmethod
    def start_transports(self, side: int, transports: Sequence[Transport], level: int, seed: int) -> None:
        """Start one move, from the perch or from the air. One "placed" event follows for each of `transports`."""

    @abstractmethod
    def return_to_perch(self, side: int) -> None:
        """Cancel the side's command. No "placed" event follows."""

    @abstractmethod
    def reset(self) -> None:
        """Put both flies on their perches at once, and clear the board."""

    @abstractmethod
    def close(self) -> None:
        """Release threads."""

    @abstractmethod
    def get_pose(self, side: int) -> Pose: ...

    @abstractmethod
    def get_phase(self, side: int) -> Phase: ...

    @abstractmethod
    def get_level(self, side: int) -> int:
        """Return the autonomy level in force, which is 1 after a fallback."""

    @abstractmethod
    def get_transport(self, side: int) -> Transport | None:
        """Return the transport whose payload `Pose.stone` shows."""

    @abstractmethod
    def _advance_period(self) -> list[TransportEvent]: ...
