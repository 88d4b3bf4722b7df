"""A few recorded flights that cover an arena, recorded on first use and cached on disk."""

import gzip
import hashlib
import itertools
import threading
import zlib
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from flygo import paths
from flygo.arrays import FloatArray
from flygo.atomic_io import open_atomic
from flygo.physics.arena import Arena, ChessArena
from flygo.physics.flight_recording import COLUMN_COUNT, QUANTISATION_SCALE, FlightRecording, record_flight
from flygo.physics.registry import Body
from flygo.physics.transport_plan import Transport
from flygo.physics.world import PERIOD_S
from flygo.progress import ProgressCallback, ignore_progress

FORMAT = 1
"""Increment this with any change to the recordings' format or to how flights are flown."""

_GRID_SIZE = 5
_DISPLACEMENT_WEIGHT = 2.0
"""An error in the vector from source to target shows as sideways flight, so it counts more than one at either end."""


def list_reference_transports(arena: Arena) -> list[Transport]:
    """Return the transports that are recorded. Chess uses the king, whose flights clear every other piece."""
    supply = arena.get_supply_location(0)
    if not isinstance(arena, ChessArena):
        lines = np.unique(((np.arange(_GRID_SIZE) + 0.5) * arena.size / _GRID_SIZE).astype(int)).tolist()
        return [Transport(supply, row * arena.size + column) for row, column in itertools.product(lines, lines)]
    sources = [row * arena.size + column for row, column in itertools.product((2, 5), (2, 5))]
    steps = [row * arena.size + column for row, column in itertools.product((-2, 0, 2), repeat=2) if row or column]
    back_ranks = 3, arena.point_count - 4
    routes = [
        *((source, source + step) for source in sources for step in steps),
        *((source, arena.get_tray_location(0, 3)) for source in sources),
        *((square, supply) for square in back_ranks),
        *((supply, square) for square in back_ranks),
    ]
    return [Transport(source, target, "k") for source, target in routes]


class FlightLibrary:
    """Any number of threads and `ReplaySimulation`s may share one."""

    def __init__(self, body: Body, arena: Arena) -> None:
        self.body, self.arena = body, arena
        self._transports = list_reference_transports(arena)
        self._endpoints = np.array([transport.get_positions(arena) for transport in self._transports])
        digest = hashlib.sha256(msgspec.json.encode([FORMAT, body, arena.to_dict()])).hexdigest()[:16]
        self._directory = paths.get_cache_directory() / "flights" / f"{body.kind}-{arena.kind}-{arena.size}-{digest}"
        self._recordings: dict[int, FlightRecording] = {}
        self._lock = threading.Lock()

    def find_recording(self, source: FloatArray, target: FloatArray) -> FlightRecording:
        """Return the recording that is nearest to a transport of side 0 between these payload positions."""
        errors = self._endpoints[:, :, :2] - np.array([source, target])[:, :2]
        costs = np.linalg.norm(errors, axis=2).sum(axis=1)
        costs += _DISPLACEMENT_WEIGHT * np.linalg.norm(errors[:, 1] - errors[:, 0], axis=1)
        return self.load_recording(int(costs.argmin()))

    def load_recording(self, index: int) -> FlightRecording:
        """Read a recording from the cache. One that is missing or damaged is simulated, which takes about a second."""
        if index not in self._recordings:
            with self._lock:
                self._recordings[index] = self._recordings.get(index) or self._load_cached_recording(index)
        return self._recordings[index]

    def load_recordings(self, progress: ProgressCallback = ignore_progress) -> list[FlightRecording]:
        recordings = []
        for index in range(len(self._transports)):
            recordings.append(self.load_recording(index))
            progress("Recording flights", index + 1, len(self._transports))
        return recordings

    def export(self, progress: ProgressCallback = ignore_progress) -> dict[str, Any]:
        """Return every recording as data for JSON, with bytes in Base64."""
        flights = msgspec.to_builtins(self.load_recordings(progress))
        postures, *_ = [flight.pop("postures") for flight in flights]
        return {
            "format": FORMAT,
            "period_s": PERIOD_S,
            "scale": QUANTISATION_SCALE,
            "column_count": COLUMN_COUNT,
            "displacement_weight": _DISPLACEMENT_WEIGHT,
            "arena": self.arena.to_dict(),
            "postures": postures,
            "flights": flights,
        }

    def _load_cached_recording(self, index: int) -> FlightRecording:
        path = self._directory / f"{index}.json.gz"
        with suppress(OSError, EOFError, zlib.error, msgspec.DecodeError):
            return msgspec.json.decode(gzip.decompress(path.read_bytes()), type=FlightRecording)
        recording = record_flight(self.body, self.arena, self._transports[index])
        with open_atomic(path) as file:
            file.write(gzip.compress(msgspec.json.encode(recording)))
        return recording
