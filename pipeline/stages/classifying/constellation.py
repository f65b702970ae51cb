"""`classify --method constellation`."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.stages.classifying.constellation_training import FOLDS, TooPlainError, train_category
from framesift.pipeline.stages.classifying.examples import Examples
from framesift.pipeline.stages.classifying.method import Arrays, Classifier, Verdicts
from framesift.tasks.arrays import Int64s, UInt8s
from framesift.tasks.errors import FramesiftError, UsageError
from framesift.tasks.objects import sheets
from framesift.tasks.objects.appearance import Basis
from framesift.tasks.objects.category import Category, Judge, equal_error_rate
from framesift.tasks.objects.constellation import Constellation, best_hypotheses
from framesift.tasks.objects.regions import Regions, find_regions, join

BACKGROUND = "background"
MOST_PARTS = len(sheets.COLOURS)  # each further part doubles the tables of shape
MOST_PICTURES = 400  # a class, on average; the driver holds their patches
_JUDGED_TOGETHER = 32  # pictures; with rotation, each has a quarter of a megabyte of patches
_LOOKED_AT, _HYPOTHESES, _PATCHES = 24, 5, 20  # on the sheet, for each class


@dataclass(frozen=True)
class Constellations(Classifier):
    """A model for each class but the background. A score is the highest of their `Category.scores`."""

    parts: int = 6
    rotation: bool = False  # objects may be turned by any angle
    context: bool | None = None  # all of a picture's regions count, not only its parts

    def __post_init__(self) -> None:
        if not 2 <= self.parts <= MOST_PARTS:
            raise UsageError(f"A constellation has from 2 to {MOST_PARTS} parts, not {self.parts}.")

    def train(self, examples: Examples) -> Arrays:
        background = _background(examples.classes)
        regions = self._regions_by_class(examples)
        # With a choice of 32 views, some view of any picture fits the context, which then only adds errors.
        context = not self.rotation if self.context is None else self.context
        names, categories = [name for name in examples.classes if name != background], []
        with examples.runner.showing(Stage("Learning", "categories"), len(names)) as advance:
            for name in names:
                pair = regions[name], regions[background]
                try:
                    categories.append(train_category(examples.runner, *pair, self.parts, context))
                except TooPlainError:
                    raise FramesiftError(
                        f"The pictures of {name!r} are too plain for {self.parts} parts. Ask for fewer."
                    ) from None
                advance(1)
        return {
            **_stack(categories),
            "labels": np.array([examples.classes.index(name) for name in [*names, background]]),
            "names": np.frombuffer(json.dumps(names).encode(), np.uint8),  # for the sheet
        }

    def predict(self, model: Arrays, pictures: Sequence[UInt8s]) -> Verdicts:
        categories, batches = _unstack(model), []
        for start in range(0, len(pictures), _JUDGED_TOGETHER):
            patches = join(
                [find_regions(grey, self.rotation) for grey in pictures[start : start + _JUDGED_TOGETHER]]
            )
            batches.append(np.column_stack([category.scores(patches) for category in categories]))
        scores = np.concatenate(batches)
        best = scores.max(axis=1)
        return Verdicts(
            model["labels"][np.where(best > 0, scores.argmax(axis=1), -1)], best.astype(np.float32)
        )

    def figures(self, model: Arrays, truth: Int64s, verdicts: Verdicts) -> dict[str, float]:
        objects, background = np.isin(truth, model["labels"][:-1]), truth == model["labels"][-1]
        if not (objects.any() and background.any()):
            return {}
        scores = verdicts.scores.astype(np.float64)
        return {"equal_error_rate": equal_error_rate(scores[objects], scores[background])}

    def draw(self, model: Arrays, test: Examples) -> Image.Image:
        categories = _unstack(model)
        seen, _, _ = test.describe(
            partial(self._sight, categories), "Drawing", _LOOKED_AT * len(model["labels"])
        )
        names = json.loads(model["names"].tobytes())
        rows: list[tuple[str, list[sheets.Tile]]] = []
        for name, category, sightings in zip(names, categories, zip(*seen, strict=True), strict=True):
            best = sorted(sightings, key=lambda sighting: -sighting.score)
            tiles = [
                (sheets.shape_picture(category.judge.constellation), "shape, and how often each part is seen")
            ]
            tiles += [
                (sheets.hypothesis_picture(each), f"score {each.score:.0f}") for each in best[:_HYPOTHESES]
            ]
            rows.append((f"{name}: the model, the best hypotheses, and each part's patches", tiles))
            for part in range(self.parts):
                showing = [each for each in best if each.score > 0 and each.chosen[part] >= 0][:_PATCHES]
                rows.append(("", [(sheets.part_picture(each, part), "") for each in showing]))
        return sheets.lay_out(rows)

    def _regions_by_class(self, examples: Examples) -> dict[str, Regions]:
        most = MOST_PICTURES * len(examples.classes)
        if len(examples.examples) > most:
            logging.getLogger("framesift").warning("Learning from a sample of %d training pictures.", most)
        find = partial(find_regions, rotation=self.rotation)
        found, labels, _ = examples.describe(find, "Finding regions", most)
        regions = {}
        for place, name in enumerate(examples.classes):
            usable = [found[at] for at in np.flatnonzero(labels == place) if found[at].counts[0]]
            if len(usable) < FOLDS:
                raise FramesiftError(
                    f"Each class needs {FOLDS} pictures that aren't blank, and {name!r} has {len(usable)}."
                )
            regions[name] = join(usable)
        return regions

    def _sight(self, categories: list[Category], grey: UInt8s) -> list[sheets.Sighting]:
        patches = find_regions(grey, self.rotation)
        poses, sightings = patches.poses[0, 0, : patches.counts[0]], []
        for category in categories:
            (view,), (chosen,) = best_hypotheses(
                category.judge.constellation, category.basis.project(patches)
            ).best()
            sightings.append(
                sheets.Sighting(grey, category.scores(patches)[0], int(view), poses, chosen.tolist())
            )
        return sightings


def _background(classes: Sequence[str]) -> str:
    named = [name for name in classes if name.casefold() == BACKGROUND]
    if len(named) != 1:
        raise UsageError(
            f"The constellation model needs one class named {BACKGROUND!r}, of pictures that show none of "
            f"the objects. The training classes are: {', '.join(classes)}."
        )
    return named[0]


def _stack(categories: Sequence[Category]) -> Arrays:
    """Named arrays with a row for each category."""
    rows = [
        {**basis._asdict(), **judge.constellation._asdict(), "context": judge.context, "threshold": threshold}
        for basis, judge, threshold in categories
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _unstack(model: Arrays) -> list[Category]:
    def read(names: Sequence[str], row: int) -> list[np.ndarray]:
        # Copies, since a read-only array would have the search compiled a second time.
        return [np.array(model[name][row]) for name in names]

    return [
        Category(
            Basis(*read(Basis._fields, row)),
            Judge(Constellation(*read(Constellation._fields, row)), model["context"][row]),
            threshold,
        )
        for row, threshold in enumerate(model["threshold"])
    ]
