"""Train a classifier on labelled pictures, and label others. In an index, that is the `labels` analysis."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.results import check_replaceable, save_sheet
from framesift.pipeline.stages.analyses.analysing import analyse
from framesift.pipeline.stages.analyses.batches import Batch
from framesift.pipeline.stages.analyses.encoding import sample_descriptors
from framesift.pipeline.stages.analyses.method import SHOWN, Method, Options
from framesift.pipeline.stages.classifying.examples import Example, Examples
from framesift.pipeline.stages.classifying.listing import KeyframeExamples, list_examples
from framesift.pipeline.stages.classifying.method import Arrays, Classifier, Verdicts, make_classifier
from framesift.pipeline.stages.classifying.report import report
from framesift.pipeline.store.analyses import Matrix, Model
from framesift.pipeline.store.classifiers import (
    SUFFIX,
    Trained,
    check_free,
    read_classifier,
    write_classifier,
)
from framesift.tasks.arrays import Int64s, UInt8s
from framesift.tasks.encoding.grid import Grid
from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from distributed import Client

_SOURCES = "training_sources"  # their digests, in a model that could redraw them


def classify(
    train: Location,
    test: Location | None = None,
    client: "Client | None" = None,
    *,
    method: str | None = None,
    save: Location | None = None,
    store: bool = True,
    lazy: bool = False,
    sheet: Location | None = None,
    model_sheet: Location | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Learn from `train` and label `test`: each a folder of class folders, a catalogue or an index.

    `train` may also be a model that `save` wrote. `options` are those of the method, which defaults to "spm".
    An index as `test` keeps the labels, unless `store` is false. `sheet` gets the confusion matrix, and
    `model_sheet` the method's own picture. Gives `accuracy`, `classes`, `predictions` and `left_out`.
    With `lazy`, the predictions are a sequence that makes each row when it is read, and not a list.
    """
    saved = read_classifier(train) if str(train).lower().endswith(SUFFIX) else None
    if saved and (method not in (None, saved.method) or options):
        raise UsageError("A saved model keeps the method and the options that it was trained with.")
    method = saved.method if saved else method or "spm"
    if method == "spm" and options.keys() & {"words", "levels"}:
        options.setdefault("over", "pyramids")
    classifier = make_classifier(method, saved.options if saved else options)
    if test is None and (save is None or sheet or model_sheet):
        raise UsageError("Name the pictures to label, or else only a file to save the model in.")
    if model_sheet and type(classifier).draw is Classifier.draw:
        raise UsageError(f"The method {method} has no picture of its model.")
    if save:
        check_free(save)
    for target in filter(None, [sheet, model_sheet]):
        check_replaceable(target)
    with Runner(client, workers, progress=progress) as runner:
        if classifier.uses_dense_sift:
            runner.warm_up(partial(sample_descriptors, np.zeros((1, 1), np.uint8), Grid(), 1))
        training = Examples(runner, []) if saved else _labelled(list_examples(runner, train), train)
        testing = Examples(runner, []) if test is None else list_examples(runner, test)
        trained = saved or _train(method, classifier, training)
        if save:
            write_classifier(save, trained)
        if test is not None and store and testing.snapshot:
            examples, verdicts = _label_index(runner, test, trained, testing)
        else:
            examples, verdicts = _label(classifier, trained.arrays, testing)
        if model_sheet:
            save_sheet(classifier.draw(trained.arrays, testing), model_sheet)
    result = report(classifier, trained, examples, verdicts)
    if sheet:
        _draw_confusion(result["predictions"], sheet)
    if not lazy:
        result["predictions"] = list(result["predictions"])
    unread = sorted((training.unread | testing.unread).items())
    return {"method": method, **result, "left_out": [{"source": path, "reason": why} for path, why in unread]}


def _labelled(examples: Examples, location: Location) -> Examples:
    if len(examples.classes) < 2:
        raise UsageError(
            f"Training needs at least two classes, and {location} has {len(examples.classes)}. "
            "Give a folder for each class, or a catalogue with a column named 'label'."
        )
    log, spellings = logging.getLogger("framesift"), dict[str, str]()
    for label in examples.classes:
        if (other := spellings.setdefault(" ".join(label.casefold().split()), label)) != label:
            log.warning(
                "%r and %r are trained as two classes. If they are one, spell them alike.", other, label
            )
    if unlabelled := {example.source for example in examples.examples if example.label is None}:
        log.warning("Sources not learnt from, as they have no label: %d.", len(unlabelled))
    examples.unread |= dict.fromkeys(unlabelled, "has no label")
    return examples


def _train(method: str, classifier: Classifier, examples: Examples) -> Trained:
    # An index stores a scalar as an array of one, so a model looks like that wherever it is used.
    arrays = {name: np.atleast_1d(array) for name, array in classifier.train(examples).items()}
    if classifier.keeps_pixels:
        arrays[_SOURCES] = _digests([own for own in examples.examples if own.source not in examples.unread])
    return Trained(method, asdict(classifier), examples.classes, arrays)


def _digests(examples: Sequence[Example]) -> Int64s:
    paths = (example.source.encode(errors="surrogateescape") for example in examples)
    return np.frombuffer(b"".join(hashlib.blake2b(path, digest_size=8).digest() for path in paths), np.int64)


def _label(classifier: Classifier, model: Arrays, test: Examples) -> tuple[Sequence[Example], Verdicts]:
    pairs: list[tuple[int, float]] = []
    examples: list[Example] = []
    if test.examples:
        pairs, _, examples = test.describe_batches(partial(_pairs, classifier, model), "Labelling")
    labels = np.array([label for label, _ in pairs], np.int64)
    return examples, Verdicts(labels, np.array([score for _, score in pairs], np.float32))


def _pairs(classifier: Classifier, model: Arrays, pictures: Sequence[UInt8s]) -> list[tuple[int, float]]:
    labels, scores = classifier.predict(model, pictures)
    return list(zip(labels.tolist(), scores.tolist(), strict=True))


def _label_index(
    runner: Runner, index: Location, trained: Trained, test: Examples
) -> tuple[Sequence[Example], Verdicts]:
    assert test.snapshot
    model = dict(trained.arrays)
    if _SOURCES in model:
        keys = test.snapshot.keys[[example.keyframe for example in test.examples]]
        model[SHOWN] = keys[np.isin(_digests(test.examples), model.pop(_SOURCES))]
    snapshot = analyse(runner, index, "labels", trained.description, model)
    examples = KeyframeExamples(snapshot)
    keyframes = np.array([example.keyframe for example in examples])
    return examples, Verdicts(
        *(snapshot.rows("labels", field, keyframes)[:, 0] for field in ("label", "score"))
    )


def _draw_confusion(predictions: Sequence[Mapping[str, Any]], sheet: Location) -> None:
    from framesift.tasks.classifiers.confusion import confusion_picture

    if not (labelled := [(row["truth"], row["label"]) for row in predictions if row["truth"] is not None]):
        logging.getLogger("framesift").warning(
            "The test pictures have no labels, so %s was not drawn.", sheet
        )
        return
    save_sheet(confusion_picture(*zip(*labelled, strict=True)), sheet)


def _apply(model: Model, settings: Options, batch: Batch) -> dict[str, Matrix]:
    from framesift.tasks.encoding.pictures import decode_thumbnail

    classifier = make_classifier(settings["method"], settings["options"])
    labels, scores = classifier.predict(model, list(map(decode_thumbnail, batch.thumbnails())))
    return {"label": labels.astype(np.int32)[:, None], "score": scores.astype(np.float32)[:, None]}


METHOD = Method(None, _apply, {}, lambda _: None, "Labelling", batch=128)
