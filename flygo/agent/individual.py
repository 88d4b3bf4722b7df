"""Creates one individual's network from a connectome."""

import dataclasses

import numpy as np
from numpy import uint64

from flygo import randomness
from flygo.agent.config import AgentConfig
from flygo.arrays import IntArray
from flygo.connectome.graph import Connectome
from flygo.jit import compile_kernel
from flygo.randomness import mix_bits
from flygo.simulation.network import Network
from flygo.simulation.synapses import Synapses

_SEPARATE_POPULATIONS = ("kenyon", "mbon", "pam", "ppl1", "apl", "projection")


def create_network(connectome: Connectome, seed: int) -> Network:
    """Return an uncalibrated individual: its own thresholds and weight jitter on the shared wiring."""
    synapses = Synapses(
        connectome.offsets, connectome.targets, connectome.synapses, connectome.signs, connectome.ids, seed
    )
    return Network(synapses, connectome.ids, seed)


def get_wiring(connectome: Connectome, config: AgentConfig) -> Connectome:
    return shuffle_wiring(connectome, config.seed) if config.control == "shuffled-wiring" else connectome


@compile_kernel
def shuffle_within_groups(order: IntArray, groups: IntArray, targets: IntArray, seed: int) -> None:
    """Apply a Fisher-Yates shuffle to the `targets` of each group. `order` sorts the edges by group."""
    start = 0
    for index in range(len(order)):
        if groups[order[index]] != groups[order[start]]:
            start = index
        draw = mix_bits(uint64(seed) + uint64(index))  # type: ignore[arg-type]
        edge, other_edge = order[index], order[start + np.int64(draw % uint64(index - start + 1))]
        targets[edge], targets[other_edge] = targets[other_edge], targets[edge]


def shuffle_wiring(connectome: Connectome, seed: int) -> Connectome:
    """Permute the receivers among the edges that connect the same two cell groups.

    Every neuron keeps its in-degree and out-degree, and every pathway its size. A group is a mushroom-body population,
    or else a superclass. The result may contain parallel edges.
    """
    labels = connectome.superclasses.codes.astype(np.int64) + len(_SEPARATE_POPULATIONS)
    for label, population in enumerate(_SEPARATE_POPULATIONS):
        labels[getattr(connectome.populations, population)] = label
    groups = np.unique(labels, return_inverse=True)[1].astype(np.uint16)
    pairs = np.repeat(groups << 8, np.diff(connectome.offsets)) | groups[connectome.targets]
    targets = np.array(connectome.targets)
    shuffle_within_groups(np.argsort(pairs, kind="stable"), pairs, targets, randomness.derive_seed(seed, "shuffle"))
    totals = np.bincount(targets, connectome.synapses, connectome.neuron_count).astype(np.float32)
    targets.flags.writeable = totals.flags.writeable = False
    return dataclasses.replace(connectome, targets=targets, input_totals=totals)
