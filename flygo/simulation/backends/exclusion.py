"""The proof that no neuron outside a subnetwork fired during a trial.

Until a neuron fires, its voltage offset is the sum over its senders of weight x response, where a sender's response is
the offset that its spikes cause through a weight of 1. The sum of positive weights x peak responses is therefore an
upper bound, and a neuron whose bound stays below its threshold lower bound cannot fire under any noise.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import uint64

from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.jit import compile_inline, compile_kernel
from flygo.simulation.state import Dynamics, Wiring

ROUNDING_MARGIN = 1 / 64
"""The fraction of each weight's magnitude that is added to the bound. It covers the float32 rounding of several
thousand additions to one neuron's current on every tick."""

_VOLTAGE, _CURRENT, _TICK, _PEAK = range(4)


class Exclusion(NamedTuple):
    """What holds for the neurons outside one subnetwork. Both arrays are float32[neuron_count]."""

    peak_limits: FloatArray
    """The peak response of each sender that `slack` already accounts for."""
    slack: FloatArray
    """The threshold lower bound minus the upper bound of the voltage offset; inf for neurons that need no proof."""


class ImpulseResponse(NamedTuple):
    """Float32 tables, indexed by the number of ticks that have passed."""

    membrane_decay: FloatArray
    current_decay: FloatArray
    voltage: FloatArray
    """The voltage offset that a current of 1 has caused."""
    rise_ticks: int
    """The index of the maximum of `voltage`."""


class Workspace(NamedTuple):
    """One thread's scratch arrays, with a row for each neuron. `traces` and `excess` are zero between calls."""

    traces: FloatArray
    excess: FloatArray
    senders: IntArray
    peaks: FloatArray


def allocate_workspace(neuron_count: int) -> Workspace:
    return Workspace(
        traces=np.zeros((neuron_count, 4), np.float32),
        excess=np.zeros(neuron_count, np.float32),
        senders=np.empty(neuron_count + 1, np.uint32),
        peaks=np.empty(neuron_count, np.float32),
    )


@lru_cache(maxsize=16)
def compute_impulse_response(dynamics: Dynamics, tick_count: int) -> ImpulseResponse:
    ticks = np.arange(tick_count + 2)
    membrane_decay, current_decay = dynamics.membrane_decay**ticks, dynamics.current_decay**ticks
    voltage = np.zeros(len(ticks))
    for tick in ticks[:-1]:
        voltage[tick + 1] = dynamics.membrane_decay * voltage[tick] + dynamics.current_coupling * current_decay[tick]
    tables = (
        np.where(table > 1e-12, table, 0).astype(np.float32) for table in (membrane_decay, current_decay, voltage)
    )
    return ImpulseResponse(next(tables), next(tables), next(tables), int(voltage.argmax()))


@compile_kernel
def measure_peaks(response: ImpulseResponse, neurons: IntArray, tick_offsets: IntArray, workspace: Workspace) -> int:
    """List one trial's distinct senders and their peak responses in `workspace`, and return their number.

    The spikes of tick `t` are `neurons[tick_offsets[t] : tick_offsets[t + 1]]`.
    """
    membrane_decay, current_decay, unit_voltage, rise_ticks = response
    traces, _, senders, peaks = workspace
    sender_count = 0
    for tick in range(len(tick_offsets) - 1):
        for index in range(uint64(tick_offsets[tick]), uint64(tick_offsets[tick + 1])):
            sender = np.uint32(neurons[index])
            voltage, current, peak = traces[sender, _VOLTAGE], traces[sender, _CURRENT], traces[sender, _PEAK]
            senders[uint64(sender_count)] = sender
            sender_count += current == 0
            elapsed = uint64(tick - np.int64(traces[sender, _TICK]))
            voltage = voltage * membrane_decay[elapsed] + current * unit_voltage[elapsed]
            current = current * current_decay[elapsed] + np.float32(1)
            # Without further spikes the response peaks within `rise_ticks`.
            for delay in range(uint64(1), uint64(rise_ticks + 1)):
                peak = max(peak, voltage * membrane_decay[delay] + current * unit_voltage[delay])
            traces[sender, _VOLTAGE], traces[sender, _CURRENT] = voltage, current
            traces[sender, _TICK], traces[sender, _PEAK] = tick, peak
    for index in range(sender_count):
        sender = senders[index]
        peaks[index] = traces[sender, _PEAK]
        for column in range(4):
            traces[sender, column] = 0
    return sender_count


@compile_inline
def _get_bounding_weight(weight: float) -> float:
    return weight * np.float32(1 + ROUNDING_MARGIN if weight > 0 else -ROUNDING_MARGIN)  # type: ignore[return-value]


@compile_kernel
def compute_voltage_bounds(wiring: Wiring, peak_limits: FloatArray) -> FloatArray:
    """Return the upper bound of each neuron's voltage offset while no sender exceeds `peak_limits`."""
    offsets, targets, weights = wiring.offsets, wiring.targets, wiring.weights
    bounds = np.zeros(len(peak_limits), np.float32)
    for sender in range(len(peak_limits)):
        if peak_limits[sender] > 0:
            for edge in range(uint64(offsets[sender]), uint64(offsets[sender + 1])):
                bounds[targets[edge]] += _get_bounding_weight(weights[edge]) * peak_limits[sender]
    return bounds


@compile_inline
def _exceeds_limit(fast: BoolArray, peak_limits: FloatArray, sender: int, peak: float) -> bool:
    return peak > peak_limits[sender] and fast[sender]  # type: ignore[no-any-return]


@compile_kernel
def verify_exclusion(
    wiring: Wiring, exclusion: Exclusion, senders: IntArray, peaks: FloatArray, excess: FloatArray
) -> bool:
    """Return whether the bounds still hold after adding what `senders` with these `peaks` exceed their limits by."""
    offsets, targets, weights, fast = wiring.offsets, wiring.targets, wiring.weights, wiring.fast
    peak_limits, slack = exclusion
    holds = True
    for index in range(len(senders)):
        sender = senders[index]
        if _exceeds_limit(fast, peak_limits, sender, peaks[index]):
            for edge in range(uint64(offsets[sender]), uint64(offsets[sender + 1])):
                excess[targets[edge]] += _get_bounding_weight(weights[edge]) * (peaks[index] - peak_limits[sender])
                holds &= excess[targets[edge]] < slack[targets[edge]]
    for index in range(len(senders)):
        sender = senders[index]
        if _exceeds_limit(fast, peak_limits, sender, peaks[index]):
            for edge in range(uint64(offsets[sender]), uint64(offsets[sender + 1])):
                excess[targets[edge]] = 0
    return holds


@compile_kernel
def update_maxima(maxima: FloatArray, indices: IntArray, values: FloatArray) -> None:
    for position in range(len(indices)):
        maxima[indices[position]] = max(maxima[indices[position]], values[position])
