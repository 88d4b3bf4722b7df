"""The CUDA back end, in Numba. Its modules are imported only when it is selected."""

import importlib.util

from numba import config

from flygo.errors import FlygoError


def require_gpu() -> None:
    """Raise a `FlygoError` unless CUDA kernels can run, on a GPU or with NUMBA_ENABLE_CUDASIM=1."""
    if config.ENABLE_CUDASIM:
        return
    if importlib.util.find_spec("numba_cuda") is None:
        raise FlygoError('backend "cuda" needs the extra gpu. Run `pip install "flygo[gpu]"`, or use backend "cpu".')
    from numba import cuda

    if not cuda.is_available():
        raise FlygoError('backend "cuda" found no NVIDIA GPU with a working driver. Use backend "cpu".')
