"""The callback through which long operations report their progress."""

from collections.abc import Callable
from typing import TypeAlias

ProgressCallback: TypeAlias = Callable[[str, int, int], None]
"""Called with the name of the current step, the completed units and the total units (0 if unknown)."""


def ignore_progress(step: str, done: int, total: int) -> None:
    """The default callback, which does nothing."""
