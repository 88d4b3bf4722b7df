"""Spiking whole-brain fruit flies that learn through dopamine.

The public names are imported on first use, so that importing flygo starts nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flygo.api import (
        PRESETS,
        Board,
        CompartmentRule,
        Connectome,
        FlygoError,
        LearningRule,
        NeuronParameters,
        Recording,
        Rules,
        SavedFly,
        SynapticActivity,
        TimedArray,
        create_agent,
        load_agent,
        load_connectome,
        load_fly,
        make_brain,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'flygo' has no attribute {name!r}")
        return getattr(import_module("flygo.api"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "PRESETS",
    "Board",
    "CompartmentRule",
    "Connectome",
    "FlygoError",
    "LearningRule",
    "NeuronParameters",
    "Recording",
    "Rules",
    "SavedFly",
    "SynapticActivity",
    "TimedArray",
    "create_agent",
    "load_agent",
    "load_connectome",
    "load_fly",
    "make_brain",
]
