"""`classify --method eigenfaces`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from PIL import Image

from framesift.pipeline.stages.classifying.examples import Examples
from framesift.pipeline.stages.classifying.method import Arrays, Classifier, Verdicts
from framesift.tasks.arrays import Int64s, UInt8s
from framesift.tasks.errors import FramesiftError, UsageError
from framesift.tasks.objects.eigenfaces import FaceSpace, fit_face_space, fit_limits, small_face
from framesift.tasks.objects.sheets import FACE_SIZE, face_picture, lay_out

_SHOWN = 12  # faces in a row of the sheet


@dataclass(frozen=True)
class Eigenfaces(Classifier):
    """Each class is a person. A score is the cosine to that person's nearest training face."""

    refusals: ClassVar[tuple[str, ...]] = ("unknown person", "not a face")

    components: int = 100
    rejection: float | None = None  # the share of known people's photos that may be called unknown

    def __post_init__(self) -> None:
        if self.components < 1:
            raise UsageError("Eigenfaces need at least one component.")
        if self.rejection is not None and not 0 <= self.rejection < 1:
            raise UsageError(
                f"The rejection is a share from 0 to below 1, such as 0.05, not {self.rejection}."
            )

    @property
    def keeps_pixels(self) -> bool:
        return True

    def train(self, examples: Examples) -> Arrays:
        results, people, _ = examples.describe(small_face, "Reading faces")
        if len(set(people)) < 2:
            raise FramesiftError("Eigenfaces need readable photos of at least two people.")
        faces = np.array(results)
        return {
            **fit_face_space(faces, people, self.components)._asdict(),
            "limits": fit_limits(faces, people, self.components, self.rejection),
            "refusals": len(examples.classes) + np.arange(2),
        }

    def predict(self, model: Arrays, pictures: Sequence[UInt8s]) -> Verdicts:
        space = _space(model)
        matches = [space.match(small_face(picture)) for picture in pictures]
        labels = np.array([match.person for match in matches])
        distances = np.array([(match.distances.min(), match.strangeness) for match in matches])
        for refusal, beyond in zip(model["refusals"], (distances > model["limits"]).T, strict=True):
            labels[beyond] = refusal
        return Verdicts(labels, (1 - distances[:, 0]).astype(np.float32))

    def figures(self, model: Arrays, truth: Int64s, verdicts: Verdicts) -> dict[str, float]:
        refused = np.isin(verdicts.labels, model["refusals"])
        errors = {"known_refused": refused[truth >= 0], "others_accepted": ~refused[truth < 0]}
        return {name: float(wrong.mean()) for name, wrong in errors.items() if len(wrong)}

    def draw(self, model: Arrays, test: Examples) -> Image.Image:
        space = _space(model)
        greys, _, examples = test.describe(np.asarray, "Drawing", most=_SHOWN)
        matches = [space.match(small_face(grey)) for grey in greys]
        eigenfaces = [
            (face_picture(face), str(n + 1)) for n, face in enumerate(space.eigenfaces[: _SHOWN - 1])
        ]
        pictures = [
            (Image.fromarray(grey).resize(FACE_SIZE), (example.label or "")[:14])
            for grey, example in zip(greys, examples, strict=True)
        ]
        reconstructions = [
            (face_picture(match.reconstruction), f"{match.strangeness / model['limits'][1]:.2f}")
            for match in matches
        ]
        return lay_out(
            [
                ("The mean face and the first eigenfaces", [(face_picture(space.mean), "mean"), *eigenfaces]),
                ("Test pictures", pictures),
                (
                    "Their reconstructions, and distances from face space: over 1 is not a face",
                    reconstructions,
                ),
            ]
        )


def _space(model: Arrays) -> FaceSpace:
    return FaceSpace(*(model[name] for name in FaceSpace._fields))
