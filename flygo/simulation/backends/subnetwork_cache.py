"""Learns a subnetwork for each set of driven cells, and shares it between the forks of a network.

What is cached here decides only how fast a trial runs, never its spikes, so threads may race on the statistics.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from flygo.arrays import IntArray
from flygo.simulation.backends.exclusion import Exclusion
from flygo.simulation.backends.subnetwork import MAX_MEMBER_COUNT, Subnetwork, build_subnetwork, select_members
from flygo.simulation.network import NO_CELLS, Network
from flygo.simulation.synapses import Synapses

REBUILD_TICK_COUNT = 360
"""Ticks that run on the whole network before the subnetwork is rebuilt. Together they cost about one rebuild."""

_MAX_ENTRY_COUNT = 6


class BoundedSubnetwork(NamedTuple):
    subnetwork: Subnetwork
    exclusion: Exclusion


class CacheEntry:
    """The activity that one set of driven cells has caused, and the subnetwork that was last built from it."""

    def __init__(self, network: Network) -> None:
        self.observed_peaks = np.zeros(network.neuron_count, np.float32)
        """Each neuron's highest peak response under the present weights."""
        self.bounded: BoundedSubnetwork | None = None
        self.is_oversized = False
        self._previous_peaks = self.observed_peaks
        self._threshold = network.threshold  # Keeps the id in the cache key from being reused.
        self._version = network.synapses.version
        self._fallback_ticks = 0
        self._idle_forks: SimpleQueue[Network] = SimpleQueue()

    @contextmanager
    def borrow_recording_fork(self, network: Network) -> Iterator[Network]:
        """Yield a recording fork of `network` on the CPU, without background drive. A new one costs about a trial."""
        try:
            fork = self._idle_forks.get_nowait()
        except Empty:
            fork = network.fork()
            fork.tick_kernel = None
            fork.set_background_drive(NO_CELLS, 0)
            fork.start_recording()
        fork.synapses = network.synapses
        yield fork
        del fork.synapses  # The cache must not keep its own key alive.
        self._idle_forks.put(fork)

    def follow_weights(self, synapses: Synapses) -> None:
        """Discard the subnetwork if the weights have changed. The last weights' peaks remain as a first estimate."""
        if self._version != synapses.version:
            self._previous_peaks, self.observed_peaks = self.observed_peaks, np.zeros_like(self.observed_peaks)
            self.bounded, self.is_oversized, self._fallback_ticks = None, False, 0
            self._version = synapses.version

    def record_fallback(self, network: Network, driven_cells: IntArray, tick_count: int) -> None:
        """Count a trial that had to run on the whole network, and rebuild after REBUILD_TICK_COUNT such ticks."""
        self._fallback_ticks += tick_count
        if self._fallback_ticks >= REBUILD_TICK_COUNT:
            self._fallback_ticks = 0
            peak_limits = np.maximum(self.observed_peaks, self._previous_peaks)
            members, exclusion = select_members(network, driven_cells, peak_limits)
            self.is_oversized = len(members) > MAX_MEMBER_COUNT
            if not self.is_oversized:
                self.bounded = BoundedSubnetwork(build_subnetwork(network, members, driven_cells), exclusion)


_entries: WeakKeyDictionary[Synapses, dict[tuple[int, bytes, bytes], CacheEntry]] = WeakKeyDictionary()
_lock = threading.Lock()


def get_cache_entry(network: Network, driven_cells: IntArray) -> CacheEntry:
    """Return the entry for these weights, thresholds, driven cells and silenced cells, evicting the least recent."""
    key = id(network.threshold), driven_cells.tobytes(), network.silenced.tobytes()
    with _lock:
        entries = _entries.setdefault(network.synapses, {})
        entry = entries[key] = entries.pop(key) if key in entries else CacheEntry(network)
        if len(entries) > _MAX_ENTRY_COUNT:
            del entries[next(iter(entries))]
        entry.follow_weights(network.synapses)
    return entry
