"""Everything that schedules, stores or talks to people. Exports are lazy, so importing this loads no Dask."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from framesift.pipeline.stages.build import add, build, retrain
    from framesift.pipeline.stages.upkeep import compact, relocate, remove
    from framesift.pipeline.store.verify import verify

__all__ = ["add", "build", "compact", "relocate", "remove", "retrain", "verify"]

_MODULES = {
    **dict.fromkeys(["add", "build", "retrain"], "stages.build"),
    **dict.fromkeys(["compact", "relocate", "remove"], "stages.upkeep"),
    "verify": "store.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
