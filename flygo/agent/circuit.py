"""The cells of one individual's decision circuit, and the calibrated gains of its pathways."""

from dataclasses import dataclass

import numpy as np

from flygo.agent.settings import TrialSettings
from flygo.arrays import FloatArray, IntArray
from flygo.connectome.graph import Connectome, Edges
from flygo.simulation.network import Network


@dataclass(frozen=True, eq=False)
class Circuit:
    """Cells are indices into the connectome."""

    projection: IntArray
    projection_channels: IntArray
    """The channel of each of `projection`."""
    kenyon: IntArray
    kenyon_gain: FloatArray
    """Scales each Kenyon cell's input from `projection`."""
    apl: IntArray
    apl_gain: FloatArray
    """Scales the input of each APL, the giant cell that inhibits all Kenyon cells."""
    mbon: IntArray
    valence: IntArray
    """1 for approach and -1 for avoid."""
    mbon_gain: FloatArray
    """Scales each MBON's input from Kenyon cells."""
    pool_inputs: IntArray
    """int[pool_count, inputs_per_pool]."""
    pool_descending: IntArray
    """int[pool_count, descending_per_pool]."""
    pool_gain: FloatArray
    """Scales the synapses from each action pool's inputs to its own descending neurons."""
    recurrent: IntArray
    """Cells that sustained each other's firing after a stimulus had ended."""
    recurrent_gain: FloatArray
    """Scales the input of each of `recurrent` from the others."""

    CELL_FIELDS = ("projection", "kenyon", "apl", "mbon", "pool_inputs", "pool_descending", "recurrent")


class Pathway:
    """Edges whose innate weights calibration scales. `gain_indices` selects the gain of each edge."""

    def __init__(self, network: Network, edges: Edges, gain_indices: IntArray) -> None:
        self._edge_indices, self._gain_indices = edges.edge_indices, gain_indices
        self._synapses = network.synapses
        self._innate = network.synapses.weights[edges.edge_indices]

    def scale_weights(self, gains: FloatArray) -> None:
        self._synapses.set_weights(self._edge_indices, self._innate * gains[self._gain_indices])


def compute_row_indices(cells: IntArray, neuron_count: int) -> IntArray:
    """Return int32[neuron_count]: each neuron's row in `cells`, or -1."""
    rows = np.full(neuron_count, -1, np.int32)
    rows[cells.T] = np.arange(len(cells))
    return rows


def create_pathway(connectome: Connectome, network: Network, senders: IntArray, receivers: IntArray) -> Pathway:
    """Return the edges from `senders` to `receivers`, with one gain for each receiver."""
    edges = connectome.edges_between(senders, receivers)
    return Pathway(network, edges, compute_row_indices(receivers, connectome.neuron_count)[edges.targets])


def create_pool_pathway(connectome: Connectome, network: Network, circuit: Circuit) -> Pathway:
    """Return the edges from each action pool's inputs to its own descending neurons, with one gain for each pool."""
    edges = connectome.edges_between(circuit.pool_inputs.ravel(), circuit.pool_descending.ravel())
    pools = compute_row_indices(circuit.pool_inputs, connectome.neuron_count)[edges.senders]
    is_internal = pools == compute_row_indices(circuit.pool_descending, connectome.neuron_count)[edges.targets]
    return Pathway(network, Edges(*(column[is_internal] for column in edges)), pools[is_internal])


def create_apl_pathway(connectome: Connectome, network: Network, circuit: Circuit, settings: TrialSettings) -> Pathway:
    senders = np.union1d(circuit.kenyon, circuit.projection) if settings.apl_gain_scales_projection else circuit.kenyon
    return create_pathway(connectome, network, senders, circuit.apl)


def apply_gains(connectome: Connectome, network: Network, circuit: Circuit, settings: TrialSettings) -> None:
    """Apply the gains of a calibrated `circuit` to an uncalibrated `network`."""
    create_pathway(connectome, network, circuit.projection, circuit.kenyon).scale_weights(circuit.kenyon_gain)
    create_apl_pathway(connectome, network, circuit, settings).scale_weights(circuit.apl_gain)
    create_pathway(connectome, network, circuit.kenyon, circuit.mbon).scale_weights(circuit.mbon_gain)
    create_pool_pathway(connectome, network, circuit).scale_weights(circuit.pool_gain)
    create_pathway(connectome, network, circuit.recurrent, circuit.recurrent).scale_weights(circuit.recurrent_gain)
