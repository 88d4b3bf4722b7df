"""The Python API for custom tasks, with few and with many channels."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from flygo.agent.stimuli import draw_random_stimuli
from flygo.api import create_agent
from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds

_WARM_UP_STIMULI = 300


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    for channel_count, active_count in ((6, 2), (200, 16)):
        channels, start_time = [f"channel {index}" for index in range(channel_count)], time.perf_counter()
        agent, prefix = create_agent(channels, context.connectome), f"agent_{channel_count}"
        yield Measurement(
            f"{prefix}_create_s", time.perf_counter() - start_time, f"create_agent, {channel_count} channels"
        )
        rows = draw_random_stimuli(0, _WARM_UP_STIMULI, channel_count, active_count)
        stimuli = [{name for name, is_active in zip(channels, row, strict=True) if is_active} for row in rows]
        agent.evaluate_stimuli(stimuli)
        calls: dict[str, partial[Any]] = {
            "evaluate_1": partial(agent.evaluate_stimuli, stimuli[:1]),
            "evaluate_100": partial(agent.evaluate_stimuli, stimuli[:100]),
            "select_4": partial(agent.select_action, stimuli[:4]),
            "dopamine": partial(agent.apply_dopamine, stimuli[0], 0.1),
        }
        for name, call in calls.items():
            seconds = measure_seconds(call, 5 if context.quick else 51)
            yield Measurement(f"{prefix}_{name}_ms", 1000 * seconds, f"{call.func.__name__}, {channel_count} channels")
