"""Learning in continuous time: the interface of a user's rule, and the mushroom body's compartment rule."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.compartments import compute_innervation, find_dopamine_cells
from flygo.connectome.graph import Connectome, Edges
from flygo.errors import FlygoError
from flygo.simulation.synapses import Synapses
from flygo.simulation.validation import require_number


class SynapticActivity:
    """The spikes of one update interval, as seen by each plastic connection. Arrays are float32[edge_count]."""

    def __init__(self, pathway: "PlasticPathway", time_s: float) -> None:
        self._pathway, self._counts = pathway, pathway.pending_counts.astype(np.float32)
        self.time_s, self.interval_s = time_s, pathway.interval_s
        self.initial_weights = pathway.initial_weights
        """The weights when the rule was set."""
        self.state = pathway.state
        """The rule's own variables, such as traces. It starts empty, and `reset` empties it."""

    @cached_property
    def pre_spikes(self) -> FloatArray:
        return self._counts.take(self._pathway.senders)

    @cached_property
    def post_spikes(self) -> FloatArray:
        return self._counts.take(self._pathway.receivers)

    @cached_property
    def dopamine_spikes(self) -> FloatArray:
        """The mean spike count of the dopamine cells that innervate the receiver, weighted by their innervation."""
        pathway = self._pathway
        by_receiver: FloatArray = (self._counts[pathway.dopamine_cells, None] * pathway.innervation).sum(axis=0)
        return by_receiver.take(pathway.receiver_columns)


class LearningRule(Protocol):
    """A rule keeps its variables in `activity.state`, so that one object can serve parallel trials."""

    def update_weights(self, weights: FloatArray, activity: SynapticActivity) -> FloatArray:
        """Return the new weights, float[edge_count]."""
        ...


@dataclass(frozen=True)
class CompartmentRule:
    """Dopamine depresses the recently active Kenyon-cell synapses of the compartments that it innervates.

    Each presynaptic spike sets an eligibility trace to 1, which decays exponentially, and each dopamine spike
    multiplies the weight by exp(-learning_rate x trace).
    """

    learning_rate: float = 0.025
    trace_time_constant_s: float = 1.0

    def __post_init__(self) -> None:
        require_number("learning_rate", self.learning_rate, 0, 1000)
        require_number("trace_time_constant_s", self.trace_time_constant_s, 0.001, 3600)

    def update_weights(self, weights: FloatArray, activity: SynapticActivity) -> FloatArray:
        decay = math.exp(-activity.interval_s / self.trace_time_constant_s)
        trace = activity.state["trace"] = np.minimum(activity.state.get("trace", 0.0) * decay + activity.pre_spikes, 1)
        trace[trace < 1e-20] = 0  # Denormals slow every later update.
        depressed: FloatArray = weights * np.exp(-self.learning_rate * trace * activity.dopamine_spikes)
        return depressed


class PlasticPathway:
    """Applies `rule` to `edges` at every multiple of `interval_s` on the simulation's clock."""

    def __init__(
        self, connectome: Connectome, synapses: Synapses, edges: Edges, rule: LearningRule, interval_s: float
    ) -> None:
        if isinstance(rule, type) or not callable(getattr(rule, "update_weights", None)):
            raise FlygoError(f"rule must be an object with a method update_weights(weights, activity), got {rule!r}.")
        self.rule, self.interval_s = rule, interval_s
        is_fast = synapses.fast[edges.senders]
        if not is_fast.any():
            raise FlygoError("senders have no connection with a fast effect to receivers. Select other cells.")
        self.senders, self.receivers = (np.asarray(cells[is_fast], np.intp) for cells in (edges.senders, edges.targets))
        self.edge_indices = edges.edge_indices[is_fast]
        self.initial_weights = synapses.weights[self.edge_indices]
        self.initial_weights.flags.writeable = False
        distinct_receivers, self.receiver_columns = np.unique(self.receivers, return_inverse=True)
        self.dopamine_cells = np.asarray(find_dopamine_cells(connectome))
        self.innervation = compute_innervation(connectome, self.dopamine_cells, distinct_receivers)
        self.pending_counts: IntArray = np.zeros(connectome.neuron_count, np.int32)
        self.state: dict[str, Any] = {}

    def copy_at_rest(self) -> Self:
        """Return the same rule and edges without traces or pending spikes."""
        clone = copy.copy(self)
        clone.pending_counts, clone.state = np.zeros_like(self.pending_counts), {}
        return clone

    def apply_rule(self, synapses: Synapses, time_s: float) -> None:
        """Update the weights from `pending_counts`, and clear those."""
        activity = SynapticActivity(self, time_s)
        self.pending_counts.fill(0)
        weights = self.rule.update_weights(synapses.weights[self.edge_indices], activity)
        is_valid = isinstance(weights, np.ndarray) and weights.shape == self.edge_indices.shape
        if not is_valid or weights.dtype.kind not in "fiu" or not (np.abs(weights) < 1e30).all():
            raise FlygoError(
                f"rule.update_weights must return an array of {len(self.edge_indices)} finite weights, "
                f"got {weights!r:.200} at {time_s:g} s."
            )
        synapses.set_weights(self.edge_indices, weights)
