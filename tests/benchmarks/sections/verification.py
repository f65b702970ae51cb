"""Whether `verified` can be trusted."""

from pathlib import Path

from framesift.pipeline.query import Index, Ranking
from tests.benchmarks.report import at_most, duration, say, table, verdict
from tests.benchmarks.workbench import Workbench

STRANGERS = 1000
BURROW_BOX = (170, 110, 340, 240)


def strangers(bench: Workbench) -> None:
    index = Index.open(bench.built("oxford").index)
    paths = [*bench.dataset("ukbench").pictures, *sorted((bench.data / "covers").rglob("*.jpg"))]
    scenes, lacking = sorted((bench.data / "scene15").rglob("*.jpg")), STRANGERS - len(paths)
    paths += [scenes[number * len(scenes) // lacking] for number in range(lacking)]
    fooled = drifted = 0
    for path in paths:
        picture = index.read(path)
        hits = index.search_picture(picture)
        fooled += any(hit.verified for hit in hits)
        drifted += hits != index.search_picture(picture, ranking=Ranking(expansion=False))
    say("## Pictures that are not in the index")
    say(
        f"{len(paths):,} queries of the `oxford` index: all of `ukbench` and `covers`, and some of `scene15`."
    )
    table(
        ["figure", "measured", "target"],
        [
            ["queries with a verified hit", fooled, at_most(fooled, 5)],
            ["queries whose top 20 are changed by expansion", drifted, at_most(drifted, 5)],
        ],
    )


def burrow(bench: Workbench) -> None:
    films = bench.data / "video"
    built = bench.build([films])
    hits = Index.open(built.index).search(
        films / "bunny_captioned.mp4", at=26, box=BURROW_BOX, top=built.summary["keyframes"]
    )
    verified = [(Path(hit.source).name, hit) for hit in hits if hit.verified]
    wanted = [hit for name, hit in verified if name == "bunny_trailer.webm" and hit.start <= 5.5 < hit.end]
    found = ", ".join(f"{hit.start:.1f}–{hit.end:.1f} s, {hit.inliers} inliers" for hit in wanted)
    wrong = sum(not name.startswith("bunny") for name, _ in verified)
    say("## Video")
    say(f"The query is the burrow at 26 s of `bunny_captioned.mp4`, in the box {BURROW_BOX}.")
    table(
        ["figure", "measured", "target"],
        [
            [f"build of `video` ({built.summary['keyframes']} keyframes)", duration(built.seconds), ""],
            ["its shot in `bunny_trailer.webm`", found or "not verified", verdict(bool(wanted), "verified")],
            ["verified hits in other films", wrong, verdict(not wrong, "none")],
        ],
    )
