"""Lets a compiled kernel step MuJoCo, so that no Python runs between steps."""

import ctypes
import logging
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_LIBRARY_NAMES = ("libmujoco.so*", "libmujoco.*.dylib", "mujoco.dll")


@cache
def _load_library() -> ctypes.CDLL:
    # By default, MuJoCo prints its warnings on standard output and logs them in the working directory.
    mujoco.set_mju_user_warning(logging.getLogger(__name__).info)
    package = Path(mujoco.__file__).parent
    return ctypes.CDLL(str(next(path for name in _LIBRARY_NAMES for path in package.glob(name))))


def get_step_addresses(model: mujoco.MjModel, data: mujoco.MjData) -> tuple[int, int, int]:
    """Return the addresses of `mj_step` and its arguments, valid as long as `model` and `data` live."""
    return ctypes.c_void_p.from_buffer(_load_library().mj_step).value or 0, model._address, data._address


def _define_call(_: Any, function: Any, first: Any, second: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, addresses: Any) -> Any:
        pointer = context.get_value_type(types.voidptr)
        callee = builder.inttoptr(addresses[0], ir.FunctionType(ir.VoidType(), [pointer, pointer]).as_pointer())
        builder.call(callee, [builder.inttoptr(address, pointer) for address in addresses[1:]])
        return context.get_dummy_value()

    return types.void(function, first, second), generate_code


call_function = intrinsic(_define_call)
"""In a kernel, `call_function(*get_step_addresses(model, data))` takes one step. Unlike ctypes, it is cacheable."""
