"""The synapses from a pool's drivers to its motor neurons, directly and through relay cells, with one gain a pool."""

from collections.abc import Sequence

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.connectome.motor_pathways import find_motor_pools
from flygo.simulation.network import Network

_MAX_RELAY_COUNT = 60


def _find_edges(
    network: Network, connectome: Connectome, senders: IntArray, receivers: IntArray | None = None
) -> tuple[IntArray, IntArray, IntArray]:
    """Return senders, targets and edge indices in the individual's own wiring, which a control may have shuffled."""
    edges = connectome.edges_between(senders)
    targets = network.synapses.targets[edges.edge_indices].astype(np.int32)
    is_selected = np.ones(len(targets), bool) if receivers is None else np.isin(targets, receivers)
    return edges.senders[is_selected], targets[is_selected], edges.edge_indices[is_selected]


def find_relays(network: Network, connectome: Connectome, drivers: Sequence[IntArray]) -> list[IntArray]:
    """Return, for each pool, the excitatory cells that relay most of its drivers' output. No cell serves two pools."""
    pools, weights, neuron_count = find_motor_pools(connectome), network.synapses.weights, connectome.neuron_count
    throughput = np.zeros((len(pools), neuron_count))
    for pool, (pool_drivers, motor_neurons) in enumerate(zip(drivers, pools, strict=True)):
        _, targets, edge_indices = _find_edges(network, connectome, pool_drivers)
        received = np.bincount(targets, weights[edge_indices], neuron_count)
        senders, _, edge_indices = _find_edges(network, connectome, np.unique(targets), motor_neurons)
        throughput[pool] = received * np.bincount(senders, weights[edge_indices], neuron_count)
        throughput[pool] /= max(len(motor_neurons), 1)
    throughput[:, np.concatenate([*drivers, *pools])] = 0
    cells = np.flatnonzero((throughput > 0).any(axis=0))
    # Rounded, so that the order in which edges are summed cannot change the ranking.
    cells = cells[np.lexsort((connectome.ids[cells], -throughput[:, cells].max(axis=0).round(9)))]
    best_pools = throughput[:, cells].argmax(axis=0)
    return [cells[best_pools == pool][:_MAX_RELAY_COUNT] for pool in range(len(pools))]


class PathwayGains:
    """Scales the motor pathways of one network. Networks that share its weights are not affected."""

    def __init__(
        self, network: Network, connectome: Connectome, drivers: Sequence[IntArray], relays: Sequence[IntArray]
    ) -> None:
        edge_indices = [
            np.concatenate(
                [
                    _find_edges(network, connectome, pool_drivers, np.concatenate([pool_relays, motor_neurons]))[2],
                    _find_edges(network, connectome, pool_relays, motor_neurons)[2],
                ]
            )
            for pool_drivers, pool_relays, motor_neurons in zip(
                drivers, relays, find_motor_pools(connectome), strict=True
            )
        ]
        self._network = network
        self._edge_indices, self._edge_pools = concatenate_groups(edge_indices)

    def apply_gains(self, gains: FloatArray) -> None:
        """Multiply each pool's pathway by its entry of `gains`, float[pool_count], replacing any earlier gains."""
        self._network.set_private_gains(self._edge_indices, gains[self._edge_pools])


def concatenate_groups(groups: Sequence[IntArray]) -> tuple[IntArray, IntArray]:
    """Return all members of `groups`, and for each member the index of its group."""
    return np.concatenate(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])
