"""Eigenfaces on ORL and the constellation model on Caltech: python -m tests.benchmarks.objects DATA"""

import argparse
import tempfile
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.special import logsumexp

from framesift.pipeline import classify
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.classifying.constellation import Constellations
from framesift.pipeline.stages.classifying.constellation_training import train_category
from framesift.tasks.encoding.pictures import read_as_thumbnails
from framesift.tasks.objects.constellation import best_hypotheses, log_ratios
from framesift.tasks.objects.regions import find_regions, join
from tests.benchmarks.measure import Stopwatch
from tests.benchmarks.report import at_least, at_most, duration, say, table, verdict
from tests.tasks.objects.exhaustive import every_hypothesis, small_case

TARGETS = {"faces": 90, "motorbikes": 90, "airplanes": 88}
SIZE = (300, 200)


def run(work, train, test, **options):
    """Classify on one core, given the files and their labels."""
    catalogues = {work / "train.csv": train, work / "test.csv": test}
    for path, rows in catalogues.items():
        path.write_text("path,label\n" + "".join(f'"{file}",{label}\n' for file, label in rows))
    return classify(*catalogues, workers=1, **options)


def orl(data, work):
    def photos(people, numbers):
        return [(data / f"faces/orl/s{p}/{n}.pgm", f"s{p}") for p in people for n in numbers]

    def share(result, truths, labels):
        return f"{np.mean([r['label'] in labels for r in result['predictions'] if r['truth'] in truths]):.1%}"

    recognise = partial(run, work, method="eigenfaces")
    odd, even = range(1, 11, 2), range(2, 11, 2)
    rows = []
    for name, split in {"Odd": (odd, even), "First five": (range(1, 6), range(6, 11))}.items():
        accuracy = 100 * recognise(*(photos(range(1, 41), numbers) for numbers in split))["accuracy"]
        rows.append([name, f"{accuracy:.1f}%", at_least(accuracy, 95, "%")])
    table(["ORL's photos that train", "Accuracy", "Target"], rows)

    say(
        "Trained on 30 people. The other 10 are strangers; non-faces are Caltech's test half, less its faces."
    )
    kinds = ("background", "motorbikes", "airplanes")
    others = [(file, "non-face") for kind in kinds for file in halves(data, kind)[1]]
    others += [(file, "stranger") for file, _ in photos(range(31, 41), range(1, 11))]
    known = {f"s{p}" for p in range(1, 31)}
    rows = []
    for rejection in (None, 0, 0.1):
        result = recognise(
            photos(range(1, 31), odd), photos(range(1, 31), even) + others, rejection=rejection
        )
        rates = [
            (known, {"unknown person", "not a face"}),
            ({"stranger"}, known),
            ({"stranger"}, {"not a face"}),
        ]
        rates += [({"non-face"}, known), ({"non-face"}, known | {"unknown person"})]
        rows.append(
            ["Default" if rejection is None else rejection, *(share(result, *rate) for rate in rates)]
        )
    errors = [
        "Known refused",
        "Strangers named",
        "Strangers not a face",
        "Non-faces named",
        "Non-faces a face",
    ]
    table(["`--rejection`", *errors], rows)


def halves(data, kind):
    files = sorted((data / "caltech" / kind).iterdir())
    return files[::2], files[1::2]


def cut(data, work, kinds, half, change="plain"):
    """The files and labels of the training (0) or test (1) half, cut to one size."""
    rng, rows = np.random.default_rng(half), []
    for kind in kinds:
        for number, file in enumerate(halves(data, kind)[half]):
            target = work / f"{kind}-{change}-{file.stem}.png"
            rows.append((target, kind))
            angle = rng.uniform(0, 360)
            if target.exists():
                continue
            picture = ImageOps.fit(Image.open(file).convert("L"), SIZE)
            if change == "mirrored" and number % 2:
                picture = ImageOps.mirror(picture)
            if change == "turned":
                picture = ImageOps.pad(picture, (SIZE[0], SIZE[0]), color=128).rotate(angle, 2, fillcolor=128)
            picture.save(target, compress_level=1)
    return rows


def accuracies(data, work, kinds, train="plain", test="plain", **options):
    """Per cent, at equal error and at the default threshold."""
    kinds = [*kinds, "background"]
    sets = cut(data, work, kinds, 0, train), cut(data, work, kinds, 1, test)
    result = run(work, *sets, method="constellation", **options)
    return np.array([100 - 100 * result["equal_error_rate"], 100 * result["accuracy"]])


def shown(pair):
    return f"{pair[0]:.1f}% / {pair[1]:.1f}%"


def caltech(data, work):
    def row(kind):
        plain, mirrored = accuracies(data, work, [kind]), accuracies(data, work, [kind], "mirrored")
        target = at_least(plain.min(), TARGETS[kind], "%")
        return [
            kind,
            shown(plain),
            target,
            shown(mirrored),
            at_most(abs(plain - mirrored).max(), 3, " points"),
        ]

    say(f"Every second picture trains, all cut to {SIZE[0]} × {SIZE[1]}. At equal error / default threshold.")
    table(["Category", "Accuracy", "Target", "Half mirrored", "Target"], map(row, TARGETS))
    say(f"All three and the background at once: {accuracies(data, work, TARGETS)[1]:.1f}% labelled right.")


def options(data, work):
    def row(kind):
        yield kind
        yield shown(accuracies(data, work, [kind], context=False))
        for train, rotation in ("plain", False), ("plain", True), ("turned", True):
            yield shown(accuracies(data, work, [kind], train, "turned", rotation=rotation))

    turned = ["Test half turned", "The same, `--rotation`", "Both halves turned, `--rotation`"]
    table(["Category", "`--no-context`", *turned], map(row, TARGETS))


def speed(data, work):
    def regions(kind):
        files = [file for file, _ in cut(data, work, [kind], 0)]
        with clock(kind):
            greys = (read_as_thumbnails(BytesIO(file.read_bytes()), file.name)[None] for file in files)
            return join(list(map(find_regions, greys)))

    def row(kind):
        ours = regions(kind)
        with Runner(workers=1) as runner, clock(f"training {kind}"):
            train_category(runner, ours, background, Constellations.parts, context=True)
        times = clock[kind], clock[f"training {kind}"]
        return [
            kind,
            *map(duration, times),
            f"{times[1] / times[0]:.1f}×",
            at_most(times[1] / times[0], 100, "×"),
        ]

    clock = Stopwatch()
    best_hypotheses(*small_case(0))  # loads the kernel
    background = regions("background")
    table(["Category", "Its feature extraction", "Training", "Ratio", "Target"], map(row, TARGETS))


def search(data, work):
    agreed, error, cases = 0, 0.0, 40
    for seed in range(cases):
        model, regions = small_case(seed, parts=3 + seed % 2)
        every, found = every_hypothesis(model, regions), best_hypotheses(model, regions)
        (view,), (chosen,) = found.best()
        agreed += (view, tuple(chosen)) == max(every, key=every.get)
        error = max(error, abs(log_ratios(model, found)[0] - logsumexp([*every.values(), model.log_absence])))
    row = ["3 or 4 parts, 6 regions", f"{agreed} of {cases}", f"{error:.4f}", verdict(agreed == cases, "all")]
    table(
        ["Pruned against exhaustive", "Same best hypothesis", "Largest error in the log ratio", "Target"],
        [row],
    )


def main():
    sections = {section.__name__: section for section in (orl, caltech, speed, search, options)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections, help="only `speed` is timed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for name in arguments.only:
            sections[name](arguments.data.resolve(), Path(work))


if __name__ == "__main__":
    main()
