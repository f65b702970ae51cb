"""Everything that schedules, stores or talks to people. Exports are lazy, so importing this loads no Dask."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from framesift.pipeline.cluster.launching import launch
    from framesift.pipeline.stages.analyses.clustering import cluster_keyframes, fit_clusters
    from framesift.pipeline.stages.analyses.embedding import embed, fit_embedding
    from framesift.pipeline.stages.analyses.encoding import encode
    from framesift.pipeline.stages.analyses.topic_fitting import fit_topics
    from framesift.pipeline.stages.analyses.topics import topics
    from framesift.pipeline.stages.build import add, build, retrain
    from framesift.pipeline.stages.classifying.classify import classify
    from framesift.pipeline.stages.copies.duplicates import duplicates
    from framesift.pipeline.stages.estimating.estimate import plan
    from framesift.pipeline.stages.upkeep import compact, forget, relocate, remove
    from framesift.pipeline.store.verify import verify

__all__ = [
    "add",
    "build",
    "classify",
    "cluster_keyframes",
    "compact",
    "duplicates",
    "embed",
    "encode",
    "fit_clusters",
    "fit_embedding",
    "fit_topics",
    "forget",
    "launch",
    "plan",
    "relocate",
    "remove",
    "retrain",
    "topics",
    "verify",
]

_MODULES = {
    **dict.fromkeys(["add", "build", "retrain"], "stages.build"),
    **dict.fromkeys(["compact", "forget", "relocate", "remove"], "stages.upkeep"),
    "classify": "stages.classifying.classify",
    "cluster_keyframes": "stages.analyses.clustering",
    "duplicates": "stages.copies.duplicates",
    "embed": "stages.analyses.embedding",
    "encode": "stages.analyses.encoding",
    "fit_topics": "stages.analyses.topic_fitting",
    "fit_clusters": "stages.analyses.clustering",
    "fit_embedding": "stages.analyses.embedding",
    "launch": "cluster.launching",
    "plan": "stages.estimating.estimate",
    "topics": "stages.analyses.topics",
    "verify": "store.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
