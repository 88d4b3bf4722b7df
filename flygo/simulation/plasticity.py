"""Synapses that learn by a three-factor rule: presynaptic trace x postsynaptic factor x dopamine."""

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.jit import compile_kernel
from flygo.simulation.synapses import Synapses

GAIN_RANGE = (-0.9, 4.0)


@compile_kernel
def _update_gains(
    offsets: IntArray, receivers: IntArray, edge_indices: IntArray, innate: FloatArray, gains: FloatArray,
    weights: FloatArray, traces: FloatArray, factors: FloatArray,
) -> None:  # fmt: skip
    for sender in range(len(traces)):
        if traces[sender] != 0:
            for edge in range(offsets[sender], offsets[sender + 1]):
                gain = gains[edge] + traces[sender] * factors[receivers[edge]]
                gains[edge] = min(max(gain, GAIN_RANGE[0]), GAIN_RANGE[1])
                weights[edge_indices[edge]] = innate[edge] * (np.float32(1) + gains[edge])


class PlasticSynapses:
    """A subset of the edges of `synapses`, each with weight = innate weight x (1 + gain).

    `senders` (ascending) and `receivers` index each edge's endpoints within their own populations.
    """

    def __init__(
        self,
        synapses: Synapses,
        edge_indices: IntArray,
        innate: FloatArray,
        senders: IntArray,
        receivers: IntArray,
        sender_count: int,
    ) -> None:
        self.edge_indices, self.innate = edge_indices, innate
        self.senders, self.receivers = senders, receivers.astype(np.uint32)
        self.gains: FloatArray = np.zeros(len(edge_indices), np.float32)
        self._weights = synapses.declare_plastic_edges(edge_indices)
        self._offsets = np.searchsorted(senders, np.arange(sender_count + 1))
        self.set_gains(self.gains)

    def copy_with_innate_weights(self, synapses: Synapses) -> "PlasticSynapses":
        """Return the same edges in `synapses`, a copy of the original, with their innate weights restored."""
        return PlasticSynapses(
            synapses, self.edge_indices, self.innate, self.senders, self.receivers, len(self._offsets) - 1
        )

    def set_gains(self, gains: FloatArray) -> None:
        self.gains[:] = gains
        self._weights[self.edge_indices] = self.innate * (1 + self.gains)

    def update_gains(self, traces: FloatArray, factors: FloatArray, dopamine: float) -> None:
        """Add traces[sender] x factors[receiver] x dopamine to each gain, clipped to GAIN_RANGE."""
        if dopamine:
            _update_gains(
                self._offsets, self.receivers, self.edge_indices, self.innate, self.gains, self._weights,
                traces.astype(np.float32), (dopamine * factors).astype(np.float32),
            )  # fmt: skip
