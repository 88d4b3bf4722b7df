"""The graph, the individuals and their decision circuits, as data for the browser's kernel."""

import zlib
from typing import Any

import numpy as np

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.agent.individual import create_network
from flygo.agent.settings import SELECTION
from flygo.agent.stimuli import compute_projection_rates
from flygo.arrays import FloatArray
from flygo.connectome.graph import Connectome
from flygo.simulation.backends.exclusion import compute_impulse_response
from flygo.simulation.network import Network
from flygo.simulation.synapses import compute_jitter_table
from flygo.site.data_files import DataFiles

EDGES_PER_FILE = 1 << 21
"""At most 13 MB before compression. An interrupted download resumes at the start of a file."""


def add_edge_files(files: DataFiles, connectome: Connectome) -> list[dict[str, Any]]:
    """Each file is uint8[6, count]: the bytes of each target's delta modulo the neuron count, then of its count."""
    chunks = []
    for start in range(0, connectome.edge_count, EDGES_PER_FILE):
        edges = slice(start, start + EDGES_PER_FILE)
        deltas = (np.diff(connectome.targets[edges], prepend=0) % connectome.neuron_count).astype("<u4")
        planes = [
            column.view(np.uint8).reshape(len(column), -1).T.tobytes()
            for column in (deltas, connectome.synapses[edges].astype("<u2"))
        ]
        chunks.append({"file": files.add_bytes(b"".join(planes), zlib.Z_RLE), "start": start, "count": len(deltas)})
    return chunks


def describe_model(connectome: Connectome, network: Network, max_tick_count: int) -> dict[str, Any]:
    """Return what every individual shares, for trials of up to `max_tick_count`."""
    parameters = network.parameters
    return {
        "offsets": connectome.offsets,
        "sender_gains": connectome.signs * np.float32(parameters.synaptic_gain),
        "jitter_table": compute_jitter_table(parameters.weight_jitter_sd),
        "tick_s": parameters.tick_s,
        "dynamics": network.dynamics._asdict(),
        "resting_voltages": network.resting_voltages,
        "max_resting_voltage": float((network.threshold - network.firing_lower_bounds).max()),
        "impulse_response": compute_impulse_response(network.dynamics, max_tick_count)._asdict(),
    }


def compute_weight_checksum(weights: FloatArray) -> int:
    """Return the sum of each weight's bits times (2 x edge + 1), modulo 2**32. Any one change alters it."""
    return int(np.dot(weights.view(np.uint32), np.arange(1, 2 * len(weights), 2, dtype=np.uint32)))


def describe_network(files: DataFiles, fly: Fly) -> dict[str, Any]:
    """The kernel derives the innate weights. Only those that calibration or learning changed are exported."""
    network, weights = fly.agent.network, fly.agent.network.synapses.weights
    changed_edges = np.flatnonzero(weights != create_network(fly.connectome, fly.seed).synapses.weights)
    jitter_keys = randomness.hash_keys(randomness.derive_seed(fly.seed, "jitter"), network.ids) >> np.uint64(32)
    neurons = {
        "threshold": network.threshold,
        "noise_offsets": network.noise_offsets,
        "initial_phases": network.initial_phases,
        "jitter_keys": jitter_keys.astype(np.uint32),
    }
    return {
        "neurons_file": files.add_document(neurons),
        "override_edge_deltas": np.diff(changed_edges, prepend=0),
        "override_weights": weights[changed_edges],
        "weight_checksum": compute_weight_checksum(weights),
        "silenced": network.silenced,
    }


def describe_agent(fly: Fly) -> dict[str, Any]:
    """Return the cells, rates and schedule of the trials of one decision."""
    circuit, settings, selector = fly.agent.circuit, fly.config.trial, fly.agent._selector
    channel_count = len(fly.config.channel_names)
    stimuli_by_active_count = np.tri(channel_count + 1, channel_count, -1, dtype=bool)
    return {
        **{name: getattr(circuit, name) for name in ("projection", "projection_channels", "kenyon", "mbon")},
        "is_approach": circuit.valence > 0,
        "channel_names": fly.config.channel_names,
        "rate_by_active_count": compute_projection_rates(stimuli_by_active_count, np.zeros(1, int), settings),
        "trial": settings,
        "selection": SELECTION,
        "pool_inputs": circuit.pool_inputs,
        "pool_descending": circuit.pool_descending,
        "pool_order": selector._pool_order,
        "pool_bias": selector._pool_bias,
        "action_seed": str(selector._action_seed),
    }
