"""The schedule of drives, currents and silencing in an experiment."""

import reprlib
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.errors import FlygoError
from flygo.simulation.validation import require_number, require_numbers

MAX_TIME_S = 1e9
_NEVER = 1 << 62


class TimedArray:
    """A value that changes every `step_s` seconds: `values[step]`, or `values[step, cell]`. The last step persists."""

    def __init__(self, values: Any, step_s: float) -> None:
        self.step_s = require_number("step_s", step_s, 1e-5, MAX_TIME_S)
        try:
            self.values: FloatArray = np.array(values, np.float64)
        except (TypeError, ValueError) as error:
            raise FlygoError(f"values must be an array of numbers, got {reprlib.repr(values)}.") from error
        if self.values.ndim not in (1, 2) or not self.values.size:
            raise FlygoError(f"values must have the shape (steps,) or (steps, cells), got {self.values.shape}.")


InputValue: TypeAlias = "float | list[float] | FloatArray | TimedArray"


@dataclass(frozen=True, eq=False)
class ScheduledInput:
    """Piecewise-constant values for `cells`, between `step_times_s[0]` and `stop_s`."""

    cells: IntArray
    values: FloatArray
    """float[step_count, cell_count]."""
    step_times_s: FloatArray
    """The start of each step, float[step_count]."""
    stop_s: float | None
    process: Literal["regular", "poisson"] = "regular"

    def remove_cells(self, cells: IntArray) -> "ScheduledInput":
        is_kept = ~np.isin(self.cells, cells)
        return self if is_kept.all() else replace(self, cells=self.cells[is_kept], values=self.values[:, is_kept])

    def locate_step(self, tick: int, tick_s: float) -> tuple[int | None, int]:
        """Return the step that applies on `tick`, or None, and the tick of the next change."""
        stop_tick = _NEVER if self.stop_s is None else round(self.stop_s / tick_s)
        if tick >= stop_tick:
            return None, _NEVER
        next_step = int(np.searchsorted(self.step_times_s, (tick + 0.5) * tick_s))
        is_last = next_step == len(self.step_times_s)
        next_tick = stop_tick if is_last else max(round(self.step_times_s[next_step] / tick_s), tick + 1)
        return (next_step - 1 if next_step else None), min(next_tick, stop_tick)


def create_input(
    cells: IntArray, name: str, value: InputValue, limits: tuple[float, float], start_s: float, stop_s: float | None
) -> ScheduledInput:
    """Validate `value`, the parameter `name`: one number, one for each cell, or a `TimedArray` from `start_s`."""
    if not isinstance(value, TimedArray):
        return ScheduledInput(
            cells, require_numbers(name, value, len(cells), *limits)[None], np.array([start_s]), stop_s
        )
    values = value.values
    if values.ndim == 2 and values.shape[1] != len(cells):
        raise FlygoError(f"{name} must have one column for each of {len(cells)} cells, got {values.shape[1]}.")
    require_numbers(name, values.ravel(), values.size, *limits)
    values = np.broadcast_to(values.reshape(len(values), -1), (len(values), len(cells)))
    return ScheduledInput(cells, values, start_s + value.step_s * np.arange(len(values)), stop_s)


@dataclass(frozen=True, eq=False)
class ActiveInput:
    """The cells with a nonzero value on one tick, in ascending order, and the tick of the next change."""

    cells: IntArray
    values: FloatArray
    is_poisson: BoolArray
    stop_tick: int


@dataclass(frozen=True)
class Schedule:
    """Inputs of one kind. Where several apply to a cell at once, the one added last takes precedence."""

    inputs: tuple[ScheduledInput, ...] = ()

    def add_input(self, added: ScheduledInput, time_s: float) -> "Schedule":
        """Return the schedule with `added`, and without inputs that cannot apply from `time_s` on."""
        is_permanent = added.stop_s is None and added.step_times_s[0] <= time_s
        earlier = self.remove_cells(added.cells) if is_permanent else self
        return Schedule((*(entry for entry in earlier.inputs if entry.stop_s is None or entry.stop_s > time_s), added))

    def remove_cells(self, cells: IntArray) -> "Schedule":
        remaining = (entry.remove_cells(cells) for entry in self.inputs)
        return Schedule(tuple(entry for entry in remaining if len(entry.cells)))

    def resolve_tick(self, tick: int, tick_s: float) -> ActiveInput:
        cells: list[IntArray] = [np.zeros(0, np.int32)]
        values: list[FloatArray] = [np.zeros(0)]
        is_poisson, stop_tick = [np.zeros(0, bool)], _NEVER
        for entry in reversed(self.inputs):
            step, next_tick = entry.locate_step(tick, tick_s)
            stop_tick = min(stop_tick, next_tick)
            if step is not None:
                cells.append(entry.cells)
                values.append(entry.values[step])
                is_poisson.append(np.full(len(entry.cells), entry.process == "poisson"))
        all_cells, all_values = np.concatenate(cells), np.concatenate(values)
        latest = np.unique(all_cells, return_index=True)[1]
        latest = latest[all_values[latest] != 0]
        return ActiveInput(all_cells[latest], all_values[latest], np.concatenate(is_poisson)[latest], stop_tick)
