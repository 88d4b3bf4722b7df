"""Back ends that run batches of trials. All of them give the spikes of `Network.run_trials`."""

from flygo.simulation.backends.cpu import CpuBackend
from flygo.simulation.backends.cuda import require_gpu
from flygo.simulation.backends.protocols import SimulationBackend, SpikeCounts, TrialBatch
from flygo.simulation.network import Network, TickKernel
from flygo.simulation.validation import require_choice, require_integer

__all__ = ["BACKEND_NAMES", "SimulationBackend", "SpikeCounts", "TrialBatch", "create_backend", "get_tick_kernel"]

BACKEND_NAMES = ("cpu", "cuda")


def create_backend(name: str, network: Network, thread_count: int = 1) -> SimulationBackend:
    """Return the back end `name` for the trials of `network`. Each fork of a network needs its own.

    The CPU back end splits each batch among `thread_count` threads.
    """
    if require_choice("backend", name, BACKEND_NAMES) == "cpu":
        return CpuBackend(network, require_integer("thread_count", thread_count, 1, 1024))
    require_gpu()
    from flygo.simulation.backends.cuda.backend import CudaBackend

    return CudaBackend(network)


def get_tick_kernel(name: str) -> TickKernel | None:
    """Return the value of `Network.tick_kernel` with which a whole network runs on the back end `name`."""
    if require_choice("backend", name, BACKEND_NAMES) == "cpu":
        return None
    require_gpu()
    from flygo.simulation.backends.cuda.network_runner import run_ticks_on_device

    return run_ticks_on_device
