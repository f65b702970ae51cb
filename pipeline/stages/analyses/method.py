"""What every analysis provides, and where each is found."""

import json
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.analyses.batches import Batch, Keyframes
from framesift.pipeline.store.analyses import Matrix, Model

Options = dict[str, Any]  # an analysis's settings, as JSON can hold them

FEATURES = "features"  # what a method needs if it reads the index's postings or vocabulary
SHOWN = "shown_keys"  # in a given model, the keyframes that it could redraw
RECIPE = "analysis "  # how the recipes of models, blocks and checkpoints start
# The stage module that holds each analysis's METHOD. One may need only those above it.
MODULES = {
    "encoding": "analyses.encoding",
    "topics": "analyses.topics",
    "embedding": "analyses.embedding",
    "clusters": "analyses.clustering",
    "labels": "classifying.classify",
}


class Method(NamedTuple):
    """How an analysis is computed. `apply` may run in sandboxes, so it is a module-level function."""

    fit: Callable[[Runner, Keyframes, Options], Model] | None  # None if the model is always given
    apply: Callable[[Model, Options, Batch], Mapping[str, Matrix]]  # a row may depend on no other
    defaults: Options
    needs: Callable[[Options], str | None]  # another analysis, FEATURES, or None for thumbnails alone
    stage: str  # for progress, such as "Encoding"
    batch: int = 512  # keyframes in a job
    light: bool = False  # `apply` reads stored rows, with libraries that `fit` loads in the driver
    # Whether a picture could be rebuilt from the model, which `compact` then fits again to erase it.
    keeps_pixels: Callable[[Options], bool] = lambda _: False


def method_of(name: str) -> Method:
    method: Method = import_module(f"framesift.pipeline.stages.{MODULES[name]}").METHOD
    return method


def settled(name: str, changes: Mapping[str, Any]) -> Options:
    """Give all settings of an analysis as they will be read back, so that they compare equal."""
    settings: Options = json.loads(json.dumps({**method_of(name).defaults, **changes}))
    return settings
