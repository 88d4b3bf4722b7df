"""Access to the GPU, and the few operations in which it differs from Numba's CUDA simulator."""

import operator
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numba import config, cuda

DeviceArray: TypeAlias = Any
Arrays = TypeVar("Arrays", bound=tuple[Any, ...])

IS_SIMULATED = bool(config.ENABLE_CUDASIM)

multiply_rounded: Callable[[Any, Any], Any] = operator.mul if IS_SIMULATED else cuda.libdevice.fmul_rn
"""A float32 product that the compiler cannot fuse with an addition, which would round differently from the CPU."""

# A small batch has few blocks by design.
warnings.filterwarnings("ignore", message=".*Grid size .* will likely result in GPU under-utilization")


class DeviceLimits(NamedTuple):
    name: str
    block_size: int
    """Threads in each block."""
    processor_count: int
    shared_memory_bytes: int


@cache
def get_device_limits() -> DeviceLimits:
    if IS_SIMULATED:
        return DeviceLimits("Numba's CUDA simulator", 3, 1, 1 << 16)
    device = cuda.get_current_device()
    return DeviceLimits(device.name, 512, device.MULTIPROCESSOR_COUNT, device.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)


def compile_device_kernel(function: Callable[..., None]) -> Any:
    """Compile for the GPU, cached on disk, with few enough registers for two blocks on each processor."""
    return cuda.jit(function) if IS_SIMULATED else cuda.jit(cache=True, max_registers=64)(function)


def compile_device_function(function: Callable[..., Any]) -> Any:
    return cuda.jit(device=True)(function)


def upload_arrays(arrays: Arrays) -> Arrays:
    """Return the same named tuple with its NumPy arrays copied to the GPU."""
    # The copy makes an array writable. Kernels then have one signature for the arrays of every caller.
    fields = (
        cuda.to_device(np.require(a, requirements=("C", "W"))) if isinstance(a, np.ndarray) else a for a in arrays
    )
    return type(arrays)(*fields)


def launch_kernel(kernel: Any, block_count: int, *arguments: Any, shared_memory_bytes: int = 0) -> None:
    kernel[block_count, get_device_limits().block_size, 0, shared_memory_bytes](*arguments)


def _get_overload(kernel: Any, arguments: tuple[Any, ...]) -> Any:
    """Return the machine code of `kernel` for the types of `arguments`."""
    if IS_SIMULATED:
        return kernel.overloads[None]
    return kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))


def allow_shared_memory(kernel: Any, arguments: tuple[Any, ...], byte_count: int) -> None:
    """Raise the default limit of 48 kB on the dynamic shared memory of `kernel`."""
    if not IS_SIMULATED:
        from numba.cuda.cudadrv.driver import binding, driver

        attribute = binding.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        function = _get_overload(kernel, arguments).library.get_cufunc()
        driver.cuKernelSetAttribute(attribute, byte_count, function.handle, cuda.get_current_device().id)


def count_cooperative_blocks(kernel: Any, arguments: tuple[Any, ...]) -> int:
    """Return how many blocks of `kernel` run at once, which is the limit for a grid-wide barrier."""
    return int(_get_overload(kernel, arguments).max_cooperative_grid_blocks(get_device_limits().block_size))


@compile_device_kernel
def _assign_elements(destination: DeviceArray, indices: DeviceArray, values: DeviceArray) -> None:
    for position in range(cuda.grid(1), len(indices), cuda.gridsize(1)):
        destination[indices[position]] = values[position]


class DeviceWeights:
    """Weights on the GPU, of which those at `plastic_positions` follow `plastic_edge_indices` of the host's."""

    def __init__(self, weights: Any, plastic_positions: Any, plastic_edge_indices: Any) -> None:
        self.array = cuda.to_device(np.require(weights, requirements="W"))
        self._positions = cuda.to_device(plastic_positions.astype(np.uint32))
        self._edge_indices, self._values = plastic_edge_indices, weights[plastic_positions]

    def refresh_plastic_weights(self, source_weights: Any) -> None:
        values = source_weights[self._edge_indices]
        if not np.array_equal(values, self._values):
            block_count = get_device_limits().processor_count
            launch_kernel(_assign_elements, block_count, self.array, self._positions, cuda.to_device(values))
            self._values = values
