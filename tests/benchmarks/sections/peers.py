"""Whole builds and queries against those of the OpenCV + faiss baseline and COLMAP."""

from collections.abc import Iterator

from tests.benchmarks.peers.settings import FEATURES, ROUNDS, SAMPLES_PER_WORD, VERIFIED, WORDS
from tests.benchmarks.report import duration, say, speed_row, table, verdict, versions
from tests.benchmarks.workbench import Workbench

_VOCABULARY = f"{WORDS:,} words by {ROUNDS} rounds of k-means on {SAMPLES_PER_WORD} samples a word"
_TIMING = (
    "Our build is the whole `framesift build` process; the peer's leaves out start-up and writes nothing. "
    "A query is warm, and runs from the file to the ranking."
)


def baseline(bench: Workbench) -> None:
    say("## Against OpenCV + faiss")
    say(
        f"`cv2.SIFT_create({FEATURES})`, RootSIFT, {_VOCABULARY} over an HNSW index "
        f"({versions('faiss-cpu')}), SciPy tf-idf, and `estimateAffine2D` on the top {VERIFIED}. {_TIMING}"
    )
    table(["figure", "framesift", "baseline", "ratio", "target"], compare(bench, "baseline", 6, 3))


def colmap(bench: Workbench) -> None:
    say("## Against COLMAP")
    say(
        f"{versions('pycolmap')} on the CPU: `max_num_features={FEATURES}`, {_VOCABULARY} (its own default "
        f"is 3 × 100 rounds), the top {VERIFIED} verified and returned, and otherwise its defaults. {_TIMING}"
    )
    table(["figure", "framesift", "COLMAP", "ratio", "target"], compare(bench, "colmap", 20, 15))


def compare(bench: Workbench, peer: str, build_target: float, query_target: float) -> Iterator[list[str]]:
    for name, theirs in bench.peer(peer).items():
        built, searched = bench.built(name), bench.searched(name)
        targets = (build_target, query_target) if name == "oxford" else (None, None)
        yield speed_row(f"`{name}` build", built.seconds, theirs.build_seconds, targets[0])
        for stage, seconds in theirs.stages.items():
            yield [f"– {stage}", "", duration(seconds), "", ""]
        yield speed_row(f"`{name}` query", searched.query_seconds, theirs.query_seconds, targets[1])
        scores = searched.mean_average_precision, theirs.mean_average_precision
        yield [
            f"`{name}` mAP",
            *(f"{score:.3f}" for score in scores),
            "",
            verdict(scores[0] > scores[1], "higher"),
        ]
