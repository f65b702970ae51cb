import json
import pickle
import re
import subprocess
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image, ImageDraw

from framesift.pipeline import build
from framesift.pipeline.query import Index, Ranking
from framesift.pipeline.query.sheet import draw_sheet
from framesift.pipeline.stages import merging, planning
from framesift.tasks.errors import NothingToMatchError, UnreadableSourceError, UsageError
from framesift.tasks.retrieval import ranking
from tests.samples import encode_image, panning, textured, write_video

POSTER = textured(100, 240, 180)
CORNERS = np.float32([(0, 0), (240, 0), (240, 180), (0, 180)])
PLACES = {
    "small": [(300, 40), (420, 40), (420, 130), (300, 130)],
    "turned": [(330, 60), (400, 270), (240, 320), (170, 110)],
    "slanted": [(60, 40), (300, 90), (300, 250), (60, 310)],
    "mirrored": [(380, 100), (140, 100), (140, 280), (380, 280)],
}
BOX = (100, 80, 340, 260)


def hang(poster, seed, corners):
    scene = textured(seed, 480, 360).copy()
    homography = cv2.getPerspectiveTransform(CORNERS, np.float32(corners))
    return cv2.warpPerspective(poster, homography, (480, 360), scene, borderMode=cv2.BORDER_TRANSPARENT)


def names(hits, **wanted):
    chosen = [hit for hit in hits if all(getattr(hit, key) == value for key, value in wanted.items())]
    return [Path(hit.source).stem for hit in chosen]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("search")
    (folder / "archive").mkdir()
    pictures = {name: hang(POSTER, seed, corners) for seed, (name, corners) in enumerate(PLACES.items(), 1)}
    pictures |= {f"other{seed}": textured(seed, 480, 360) for seed in range(10, 22)}
    pictures["blank"] = np.zeros((50, 50, 3), np.uint8)
    for name, picture in pictures.items():
        Image.fromarray(picture).save(folder / "archive" / f"{name}.jpg", quality=90)
    write_video(folder / "archive" / "film.mp4", panning(30, 50) + panning(31, 100))
    Image.fromarray(hang(POSTER, 10, CORNERS + BOX[:2])).save(folder / "query.png")
    build([folder / "archive"], folder / "index", client)
    return folder


@pytest.fixture(scope="module")
def opened(folder):
    return Index.open(folder / "index")


def test_a_box_finds_its_object_and_outlines_it(opened, folder):
    hits = opened.search(folder / "query.png", box=BOX, top=100)
    assert sorted(names(hits[:4], verified=True)) == sorted(PLACES)
    assert names(hits, mirrored=True) == ["mirrored"]
    for name, hit in zip(names(hits), hits[:4], strict=False):
        assert np.abs(np.subtract(hit.outline, PLACES[name])).max() < 3
        assert (hit.time, hit.page, hit.width) == (None, None, 480)
    assert all(not hit.verified and hit.outline is None for hit in hits[4:])
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert "blank" not in names(hits)


def test_without_a_box_the_background_matches_too(opened, folder):
    assert set(names(opened.search(folder / "query.png"), verified=True)) == {*PLACES, "other10"}


def test_top_only_cuts_the_list(opened, folder):
    assert opened.search(folder / "query.png", top=2) == opened.search(folder / "query.png", top=50)[:2]


def test_a_moment_of_a_video_finds_its_shot_once(opened, folder):
    hits = opened.search(folder / "archive" / "film.mp4", at=4.2)
    assert names(hits, verified=True) == ["film"]
    assert (hits[0].start, hits[0].end) == pytest.approx((2, 6))
    assert 2 <= hits[0].time < 6
    assert len({(hit.source, hit.start) for hit in hits}) == len(hits)


def test_a_shot_that_spans_segments_is_one_hit(archive, index, client, monkeypatch):
    monkeypatch.setattr(planning, "_RANGE", 30.0)
    monkeypatch.setattr(merging, "SEGMENT_FEATURES", 1)
    write_video(archive / "film.mp4", panning(0, 300, 160, 120), rate=5)
    build([archive], index, client)
    opened = Index.open(index)
    assert len(opened.snapshot.segments) > 1
    (hit,) = opened.search(archive / "film.mp4", at=30)
    assert (hit.verified, hit.start, hit.end) == (True, 0, pytest.approx(60))


def test_absent_pictures_are_not_verified_or_expanded(opened):
    for seed in range(50, 60):
        hits = opened.search(encode_image(textured(seed)))
        assert not names(hits, verified=True)
        assert hits == opened.search(encode_image(textured(seed)), ranking=Ranking(expansion=False))


def test_pages_of_different_text_do_not_verify_each_other(archive, index, client):
    random = np.random.default_rng(0)
    words = ["".join(random.choice([*"etaoinshrdlucmfwyp"], length)) for length in random.integers(2, 9, 500)]

    def page():
        picture = Image.new("L", (900, 1200), 255)
        text = "\n".join(" ".join(random.choice(words, 12)) for _ in range(38))
        ImageDraw.Draw(picture).text((40, 40), text, 0, font_size=22, spacing=8)
        return picture

    for number in range(4):
        page().save(archive / f"{number}.png")
    build([archive], index, client)
    opened = Index.open(index)
    for _ in range(4):
        assert not names(opened.search(encode_image(page())), verified=True)
    copy = Image.open(archive / "2.png").rotate(5, Image.Resampling.BICUBIC).reduce(2)
    assert names(opened.search(encode_image(copy)), verified=True) == ["2"]


def test_verification_goes_on_while_it_finds_more(opened, folder, monkeypatch):
    monkeypatch.setattr(ranking, "SHORTLIST", 1)
    hits = opened.search(folder / "query.png", box=BOX, ranking=Ranking(expansion=False))
    assert len(names(hits, verified=True)) == len(PLACES)


def test_expansion_lifts_a_picture_that_only_a_hit_matches(archive, index, client):
    covered, rest = POSTER.copy(), POSTER.copy()
    covered[:, 130:], rest[:, :150] = 128, 128
    pictures = {"whole": POSTER, "rest": rest, **{f"other{seed}": textured(seed) for seed in range(12)}}
    for name, picture in pictures.items():
        Image.fromarray(picture).save(archive / f"{name}.png")
    build([archive], index, client)
    noisy = np.clip(covered + np.random.default_rng(0).normal(0, 12, (180, 240, 1)), 0, 255).astype(np.uint8)
    plain, expanded = (
        Index.open(index).search(encode_image(noisy), ranking=Ranking(expansion=on)) for on in (False, True)
    )
    assert names(expanded)[:2] == ["whole", "rest"]
    assert names(expanded, verified=True) == ["whole"]
    assert expanded[1].score > 3 * dict(zip(names(plain), (hit.score for hit in plain), strict=True))["rest"]


def test_the_papers_ranking_finds_the_object_and_says_what_is_verified(opened, folder):
    hits = opened.search(folder / "query.png", box=BOX, ranking="tfidf")
    assert sorted(names(hits[:2])) == ["slanted", "turned"]
    assert sorted(names(hits, verified=True)) == ["slanted", "small", "turned"]
    assert not names(hits, mirrored=True)


def test_threads_get_the_same_answers(opened, folder):
    paths = sorted((folder / "archive").glob("other*"))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(opened.search, paths)) == [opened.search(path) for path in paths]


def test_mistakes_name_their_cause(opened, folder):
    with pytest.raises(NothingToMatchError, match="nothing to match"):
        opened.search(folder / "archive" / "blank.jpg")
    with pytest.raises(UsageError, match="ndarray"):
        opened.search(POSTER)
    (folder / "empty.jpg").touch()
    with pytest.raises(UnreadableSourceError, match=r"empty\.jpg"):
        opened.search(folder / "empty.jpg")
    for options in {"top": 0}, {"ranking": "best"}, {"box": (900, 900, 950, 950)}, {"box": (1, 2, 3)}:
        with pytest.raises(UsageError, match=next(iter(options))):
            opened.search(folder / "query.png", **options)


def test_the_sheet_outlines_verified_hits_only(opened, folder):
    picture = opened.read(folder / "query.png", box=BOX)
    hits = opened.search_picture(picture)

    def green(hit):
        return (np.asarray(draw_sheet(opened, picture, [hit])) == (0, 255, 0)).all(axis=2).sum()

    assert green(hits[0]) > 200
    assert green(hits[-1]) == 0


def test_searching_loads_no_dask(folder):
    script = (
        "import sys; from framesift.pipeline.query import Index;"
        "assert Index.open('index').search('query.png'); print({'dask', 'distributed'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True) == "set()\n"


def test_matching_points_lie_on_the_same_spot_of_the_object(opened, folder):
    hits = opened.search(folder / "query.png", box=BOX, points=1000)
    for name, hit in zip(names(hits), hits[:4], strict=False):
        homography = cv2.getPerspectiveTransform(np.float32(CORNERS + BOX[:2]), np.float32(PLACES[name]))
        here, there = np.hsplit(np.array(hit.points), 2)
        assert np.median(np.hypot(*(cv2.perspectiveTransform(here[None], homography)[0] - there).T)) < 1.5
        assert len(hit.points) == pytest.approx(hit.inliers, rel=0.2)
    assert not any(hit.points for hit in [*hits[4:], *opened.search(folder / "query.png", box=BOX)])
    assert opened.search(folder / "query.png", box=BOX, points=3)[0].points == hits[0].points[:3]


def test_a_hit_is_a_query_without_its_source(opened, folder):
    hits = opened.search(folder / "query.png", box=BOX)
    mirrored = hits[names(hits).index("mirrored")]
    again = opened.search_keyframe(mirrored.keyframe, box=(140, 100, 380, 280))
    assert sorted(names(again, verified=True)) == sorted(PLACES)
    assert sorted(names(again, mirrored=True)) == ["slanted", "small", "turned"]
    with pytest.raises(NothingToMatchError):
        opened.search_keyframe(mirrored.keyframe, box=(0, 0, 1, 1))


def test_jupyter_shows_hits_as_outlined_pictures(opened, folder):
    hits = opened.search(folder / "query.png", box=BOX)
    html = DisplayFormatter().format(hits[:2])[0]["text/html"]
    pictures = [Image.open(BytesIO(b64decode(each))) for each in re.findall('base64,([^"]*)', html)]
    assert len(pictures) == 2
    x, y = np.mean(hits[0].outline[:2], axis=0) * 256 / 480
    red, green, blue = pictures[0].getpixel((x, y))
    assert green > 1.3 * max(red, blue)
    marked_up = replace(hits[0], source="/a/<b>x").pictured(lambda: opened.thumbnail(hits[0]))
    assert "<b>" not in marked_up._repr_html_()


def test_hits_stay_plain_data(opened, folder):
    hits = opened.search(folder / "query.png", box=BOX)
    copies = pickle.loads(pickle.dumps(hits))
    assert (copies, copies._repr_html_()) == (hits, None)
    assert json.loads(json.dumps(vars(hits[0]))) == asdict(hits[0])
