"""What every method of `classify` provides, and where each is found."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from numpy.typing import NDArray

from framesift.tasks.arrays import Floats, Int64s, UInt8s
from framesift.tasks.checks import settings_from
from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

    from framesift.pipeline.stages.classifying.examples import Examples

Arrays = Mapping[str, NDArray[Any]]

_METHODS = {  # modules of this package, imported on demand
    "spm": "standard.Spm",
    "knn": "standard.Neighbours",
    "naive-bayes": "standard.NaiveBayes",
    "gaussian-bayes": "standard.GaussianBayes",
    "weighted-iso": "isomaps.WeightedIso",
    "iso-ada": "isomaps.IsoAda",
    "eigenfaces": "eigenfaces.Eigenfaces",
    "constellation": "constellation.Constellations",
}


class Verdicts(NamedTuple):
    """One entry a picture."""

    labels: Int64s  # places in the classes, followed by the classifier's `refusals`
    scores: Floats  # the higher, the surer


@dataclass(frozen=True)
class Classifier(ABC):
    """A method. Its fields are its options, which must be JSON scalars; its model is named arrays.

    Pictures are grey and at most as large as thumbnails, whether they come from files or from an index.
    """

    refusals: ClassVar[tuple[str, ...]] = ()  # verdicts that name no class, such as "not a face"

    @property
    def keeps_pixels(self) -> bool:
        """Whether the training pictures could be redrawn from the model."""
        return False

    @property
    def uses_dense_sift(self) -> bool:
        """Whether sandboxes should load its kernels as they start."""
        return False

    @abstractmethod
    def train(self, examples: "Examples") -> Arrays:
        """Learn a model. This runs on the driver."""

    @abstractmethod
    def predict(self, model: Arrays, pictures: Sequence[UInt8s]) -> Verdicts:
        """Judge at least one picture. This runs in a sandbox."""

    def figures(self, model: Arrays, truth: Int64s, verdicts: Verdicts) -> dict[str, float]:
        """What to report beside accuracy, for the labelled test pictures. An untrained class is -1."""
        return {}

    def draw(self, model: Arrays, test: "Examples") -> "Image":
        """A picture of the model, and of how it sees some test pictures. This runs on the driver."""
        raise NotImplementedError


def make_classifier(method: str, options: Mapping[str, Any]) -> Classifier:
    if method not in _METHODS:
        raise UsageError(f"There is no method {method!r}. Choose from {', '.join(_METHODS)}.")
    module, _, name = _METHODS[method].partition(".")
    kind: type[Classifier] = getattr(import_module(f"{__package__}.{module}"), name)
    return settings_from(kind, options, f"The method {method}")
