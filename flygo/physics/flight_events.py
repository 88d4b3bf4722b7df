"""The phases of a flight and the events that it reports. Their strings are sent to the page."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from flygo.physics.transport_plan import Transport

Phase: TypeAlias = Literal[
    "perched", "take_off", "to_stone", "grab", "carry", "place", "go_round", "to_perch", "land", "survey", "hover"
]
FlightEventKind: TypeAlias = Literal[
    "took_off", "grabbed", "missed", "dropped", "placed", "landed", "fallback", "blow_up", "crash", "watchdog"
]


@dataclass(frozen=True)
class TransportEvent:
    side: int
    kind: FlightEventKind
    time_s: float
    transport: Transport | None
    """The side's current transport, or its latest one."""
    is_last: bool
    """Whether `transport` is the last of its move."""
    detail: float | None = None
    """For "placed", the payload's distance from its target in mm. None if the flight failed and it was set there."""

    @property
    def point(self) -> int | None:
        """The target location of `transport`."""
        return None if self.transport is None else self.transport.target
