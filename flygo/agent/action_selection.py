"""The highest-valued candidates each drive an action pool, and the pool with most descending spikes is selected."""

from dataclasses import dataclass

import numpy as np

from flygo import randomness
from flygo.agent.settings import SELECTION
from flygo.agent.trials import TrialRunner
from flygo.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Decision:
    """In a spike recording it spans one stimulus trial for each of `trial_indices`, then the selection trial."""

    action: int
    actions: IntArray
    """The candidates, ascending."""
    stimuli: BoolArray
    """The distinct stimuli, bool[stimulus_count, channel_count]."""
    stimulus_indices: IntArray
    """The row in `stimuli` of each of `actions`."""
    trial_indices: IntArray
    """The row in `stimuli` of each trial: every stimulus once, in order, and then the repeats."""
    approach: FloatArray
    """For each stimulus, the mean spike count of the approach MBONs in a trial; `avoid` likewise."""
    avoid: FloatArray
    stimulus_values: FloatArray
    """(approach - avoid) / spikes_per_value."""
    pool_actions: IntArray
    """The action that drove each pool, or -1."""
    pool_spikes: IntArray
    """The descending spikes of each pool that had an action. If all are 0, the action was drawn at random."""

    @property
    def values(self) -> FloatArray:
        """The value of each of `actions`."""
        return self.stimulus_values[self.stimulus_indices]

    def get_stimulus_index(self, action: int) -> int:
        return int(self.stimulus_indices[np.searchsorted(self.actions, action)])


class ActionSelector:
    """One individual's assignment of actions to pools, and its bias for some pools."""

    def __init__(self, pool_count: int, seed: int) -> None:
        pools = np.arange(pool_count)
        self._action_seed = randomness.derive_seed(seed, "points")
        self._pool_order = randomness.draw_permutation(randomness.derive_seed(seed, "lanes"), pools)
        ranks = randomness.draw_permutation(randomness.derive_seed(seed, "bias"), pools)
        self._pool_bias = np.exp(SELECTION.pool_gain_sd * randomness.compute_normal_quantiles(pool_count)[ranks])

    def select_action(
        self, runner: TrialRunner, actions: IntArray, values: FloatArray, seed: int
    ) -> tuple[int, IntArray, IntArray]:
        """Return the selected action, and `Decision.pool_actions` and `Decision.pool_spikes`."""
        pool_count, order = len(self._pool_order), randomness.draw_permutation(self._action_seed, actions)
        candidates = order[np.sort(np.argsort(-values[order], kind="stable")[:pool_count])]
        pools = self._pool_order[: len(candidates)]
        pool_actions, drives = np.full(pool_count, -1), np.zeros((1, pool_count), np.float32)
        pool_actions[pools] = actions[candidates]
        drives[0, pools] = self._pool_bias[pools] * np.exp((values[candidates] - values.max()) / SELECTION.temperature)
        spikes = runner.drive_pools(drives)[0] * (pool_actions >= 0)
        best = pool_actions[spikes == spikes.max()] if spikes.any() else actions
        return int(best[randomness.draw_integer(len(best), seed, "tie")]), pool_actions, spikes


def count_selective_pools(runner: TrialRunner) -> int:
    """Count the pools that, driven alone, fire their own descending neurons more than those of any other pool."""
    spikes = runner.drive_pools(np.eye(len(runner.circuit.pool_inputs)))
    own_spikes = spikes.diagonal().copy()
    np.fill_diagonal(spikes, 0)
    return int((own_spikes > spikes.max(axis=1)).sum())
