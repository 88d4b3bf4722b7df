"""The time to load bodies and to simulate flight."""

from collections.abc import Iterator
from functools import partial

from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds
from flygo.embodiment.motor.calibration import calibrate_motor_pathways, create_motor_controller
from flygo.embodiment.motor.transport import TransportSimulation
from flygo.experiments.flight import carry_stones
from flygo.physics import registry
from flygo.physics.arena import Arena
from flygo.physics.flight_controller import LEVELS

_MAX_BOARD_SIZE = 26


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    body = registry.load_body()
    network = context.fly.agent.network.fork()
    calibration_s = measure_seconds(partial(calibrate_motor_pathways, network, context.connectome))
    yield Measurement("motor_calibration_s", calibration_s, "calibrating a fly's motor pools")
    yield Measurement(
        "bodies_ready_s",
        measure_seconds(lambda: TransportSimulation(registry.load_body(), Arena()).close()),
        f"two bodies ({body.kind})",
    )

    motors = [create_motor_controller(context.fly), create_motor_controller(context.fly)]
    runs = [(level, 15) for level in LEVELS] + ([] if context.quick else [(3, _MAX_BOARD_SIZE)])
    for level, size in runs:
        log = carry_stones(body, motors, level, 2 if context.quick else 8, size, seed=0)
        yield Measurement(
            f"flight_level_{level}_size_{size}_realtime",
            log.simulated_s / log.wall_s,
            f"two brains and two bodies in flight at level {level} on {size}x{size}, times real time",
        )
