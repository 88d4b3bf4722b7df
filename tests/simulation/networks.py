"""Generated graphs for tests of the kernel."""

import numpy as np
from scipy import sparse

from flygo.simulation.network import Network
from flygo.simulation.parameters import DEFAULT_PARAMETERS
from flygo.simulation.synapses import Synapses


def create_random_network(neuron_count=1500, seed=3, order=None, parameters=DEFAULT_PARAMETERS, degree=8):
    generator = np.random.default_rng(0)
    counts = sparse.random(neuron_count, neuron_count, degree / neuron_count, rng=generator, format="csr")
    counts.data = np.ceil(generator.pareto(1.2, counts.nnz) * 3).clip(1, 500)
    signs = generator.choice([1, -1, 0.5, 0], neuron_count, p=[0.62, 0.3, 0.04, 0.04])
    ids = generator.choice(10**18, neuron_count)
    if order is not None:
        counts, signs, ids = counts[order][:, order].sorted_indices(), signs[order], ids[order]
    arrays = counts.indptr.astype(np.int64), counts.indices.astype(np.int32), counts.data.astype(np.uint16)
    return Network(Synapses(*arrays, signs, ids, seed, parameters), ids, seed, parameters)


def list_spikes_by_tick(recording):
    return [sorted(recording.get_spikes_between(tick, tick + 1).tolist()) for tick in range(recording.tick_count)]
