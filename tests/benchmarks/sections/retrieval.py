"""How much framesift finds: by default, with other settings, and with parts of the ranking left out."""

from dataclasses import fields
from typing import get_args

from framesift.pipeline.query import Ranking
from framesift.tasks.features.settings import PRESETS, Detector
from tests.benchmarks.datasets import LOADERS
from tests.benchmarks.report import at_least, at_most, duration, say, table
from tests.benchmarks.workbench import Workbench, search

TARGETS = {"oxford": 0.89, "ukbench": 0.98, "covers": 0.99}
_SCORES = [f"`{name}` mAP" for name in LOADERS]


def accuracy(bench: Workbench) -> None:
    say("## Accuracy and size")
    table(
        ["set", "pictures", "queries", "build", "query", "mAP", "target"],
        (accuracy_row(bench, name) for name in LOADERS),
    )
    index, _, summary = bench.built("oxford")
    extras = [*index.glob("segments/*/thumbnails.zarr/**/*"), *index.glob("vocabularies/**/*")]
    extra_bytes = sum(file.stat().st_size for file in extras if file.is_file())
    per_feature = (summary["bytes"] - extra_bytes) / summary["features"]
    per_photo = summary["bytes"] / summary["images"] / 1000
    table(
        ["`oxford` index", "measured", "target"],
        [
            ["features", f"{summary['features']:,}", ""],
            ["words", f"{summary['words']:,}", ""],
            [
                "bytes a feature, less thumbnails and vocabulary",
                f"{per_feature:.1f}",
                at_most(per_feature, 28),
            ],
            ["KB a photo, with them", f"{per_photo:.1f}", at_most(per_photo, 130)],
        ],
    )


def accuracy_row(bench: Workbench, name: str) -> list[object]:
    built, searched = bench.built(name), bench.searched(name)
    score = searched.mean_average_precision
    return [
        f"`{name}`",
        built.summary["images"],
        len(searched.rankings),
        duration(built.seconds),
        duration(searched.query_seconds),
        f"{score:.3f}",
        at_least(score, TARGETS[name]),
    ]


def presets(bench: Workbench) -> None:
    choices = [() if preset == "default" else ("--preset", preset) for preset in PRESETS]
    choices += [("--detector", name) for name in get_args(Detector) if name != PRESETS["default"].detector]
    say("## Presets and detectors")
    table(
        ["settings", *_SCORES, "`oxford` build", "`oxford` query", "KB a photo"],
        (settings_row(bench, options) for options in choices),
    )


def settings_row(bench: Workbench, options: tuple[str, ...]) -> list[str]:
    built = bench.built("oxford", *options)
    return [
        f"`{' '.join(options)}`" if options else "default",
        *(f"{bench.searched(name, *options).mean_average_precision:.3f}" for name in LOADERS),
        duration(built.seconds),
        duration(bench.searched("oxford", *options).query_seconds),
        f"{built.summary['bytes'] / built.summary['images'] / 1000:.0f}",
    ]


def ablation(bench: Workbench) -> None:
    parts = [field.name for field in fields(Ranking)]
    rankings = {"`--ranking tfidf`": "tfidf"}
    for count, label in enumerate(["signatures and idf", *(f"+ {part}" for part in parts)]):
        rankings[label] = Ranking(**{part: part in parts[:count] for part in parts})
    say("## What each part of the ranking adds")
    say("A row with + adds one switch of `Ranking` to the row above; the last is the default.")
    table(
        ["ranking", *_SCORES, "`oxford` query"],
        ([label, *ranking_cells(bench, ranking)] for label, ranking in rankings.items()),
    )


def ranking_cells(bench: Workbench, ranking: str | Ranking) -> list[str]:
    runs = {name: search(bench.built(name).index, bench.dataset(name), ranking=ranking) for name in LOADERS}
    scores = [f"{run.mean_average_precision:.3f}" for run in runs.values()]
    return [*scores, duration(runs["oxford"].query_seconds)]
