"""Argument checks whose errors name the parameter, its value and the valid values."""

import reprlib
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from flygo.arrays import FloatArray
from flygo.errors import FlygoError

Choice = TypeVar("Choice")


def require_number(name: str, value: Any, minimum: float, maximum: float) -> float:
    """Return `value` as a float if it is a real number in [minimum, maximum]."""
    if isinstance(value, bool) or not isinstance(value, Real) or not minimum <= value <= maximum:  # type: ignore[operator]
        raise FlygoError(f"{name} must be a number between {minimum:g} and {maximum:g}, got {reprlib.repr(value)}.")
    return float(value)


def require_integer(name: str, value: Any, minimum: int = 0, maximum: int = 2**63 - 1) -> int:
    """Return `value` as an int if it is an integer in [minimum, maximum]."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        raise FlygoError(f"{name} must be an integer between {minimum} and {maximum}, got {reprlib.repr(value)}.")
    return int(value)


def require_numbers(name: str, values: Any, count: int, minimum: float, maximum: float) -> FloatArray:
    """Return float64[count] from one number or `count` numbers, each in [minimum, maximum]."""
    if isinstance(values, str) or not np.iterable(values):
        return np.full(
            count, require_number(name, values[()] if isinstance(values, np.ndarray) else values, minimum, maximum)
        )
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise FlygoError(f"{name} must be one number or {count} numbers, got {reprlib.repr(values)}.") from error
    if array.shape != (count,):
        raise FlygoError(f"{name} must be one number or {count} numbers, got an array of shape {array.shape}.")
    for extreme in (array.min(initial=maximum), array.max(initial=minimum)):
        require_number(name, float(extreme), minimum, maximum)
    return array


def require_choice(name: str, value: Any, choices: Sequence[Choice]) -> Choice:
    """Return the element of `choices` that equals `value`."""
    if not isinstance(value, str | bool | np.bool_) or value not in choices:
        raise FlygoError(f"{name} must be one of {', '.join(map(repr, choices))}, got {reprlib.repr(value)}.")
    return choices[choices.index(value)]
