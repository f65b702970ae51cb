import json
import shutil
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from framesift.pipeline import build, duplicates, remove
from framesift.pipeline.stages import merging
from framesift.tasks.errors import FramesiftError, UsageError
from tests.benchmarks.duplicates.edits import EDITS, MARKS
from tests.pipeline.archives import files_in, run, write_photo, write_photos
from tests.samples import panning, textured, write_video

FAST = {"preset": "fast", "pixels": 200_000, "max_features": 600}


def photo(seed):
    return Image.fromarray(textured(seed))


def written(picture, text, place=(20, 20), size=14):
    picture = picture.copy()
    ImageDraw.Draw(picture).text(place, text, "black", font_size=size)
    return picture


def page(seed):
    """Text under a letterhead."""
    letters = np.random.default_rng(seed).choice(list("abcdeghiklmnoprstu    "), (18, 44))
    sheet = written(Image.new("RGB", (360, 480), "white"), "MINISTRY OF WORKS", size=30)
    return written(sheet, "\n".join(map("".join, letters)), (20, 90))


def pictures():
    """By name. Those whose names agree up to the dash are copies."""
    random = np.random.default_rng(1)
    yield "edit-original", photo(1)
    yield from ((f"edit-{kind}", edit(photo(1), random)) for kind, edit in EDITS.items())
    yield "edit-stretched", photo(1).resize((240, 240))
    for number, mark in enumerate(MARKS):
        for seed in 10 + 2 * number, 11 + 2 * number:
            yield f"{mark.__name__}{seed}", mark(photo(seed), np.random.default_rng(2))
    yield "view", photo(2)
    tilt = np.array([[1, 0.01, 0], [0, 1, 0], [1e-4, 0, 1]])
    yield (
        "tilted",
        Image.fromarray(cv2.warpPerspective(textured(2), tilt, (320, 240), borderMode=cv2.BORDER_REFLECT)),
    )
    light = 6 * np.sin(np.arange(64) / 4)[:, None, None]
    yield "sitting", photo(8).resize((64, 64), box=(0, 0, 200, 200))
    relit = np.asarray(photo(8).resize((64, 64), box=(10, 6, 210, 206))) + light
    yield "relit", Image.fromarray(relit.clip(0, 255).astype(np.uint8))
    yield from ((f"letter{seed}", page(seed)) for seed in (1, 2))
    yield from ((f"form-{sum_}", written(page(3), f"Paid: {sum_}", (20, 440))) for sum_ in ("100", "700"))
    yield from (("squeezed-a", photo(7)), ("squeezed-b", photo(7).resize((320, 236))))
    yield "tone-colour", photo(3).resize((240, 180))
    yield "tone-grey", ImageOps.grayscale(photo(3))
    dull = photo(4).point(lambda level: 110 + level // 8)
    yield from (("dull-whole", dull), ("dull-crop", dull.crop((60, 40, 290, 210))))
    yield from (("tiny-a", photo(5).resize((64, 48))), ("tiny-b", ImageOps.mirror(photo(5).resize((64, 48)))))
    yield from ((f"blank-{number}", Image.new("RGB", (80, 60), "white")) for number in (1, 2))
    yield from ((f"plain{width}", Image.new("RGB", (width, 60), "white")) for width in (60, 70))
    yield "beige", Image.new("RGB", (80, 60), "beige")
    for seed in 30, 31:
        soft = photo(seed).resize((10, 10)).resize((64, 64), Image.Resampling.BICUBIC)
        yield from ((f"soft{seed}-large", soft), (f"soft{seed}-small", soft.resize((20, 16))))
    yield from ((f"twin-{number:02}", photo(6).resize((96, 72))) for number in range(20))


@pytest.fixture(scope="module")
def stills(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stills")
    for name, picture in pictures():
        picture.save(folder / f"{name}.jpg", quality=90)
    index = tmp_path_factory.mktemp("index")
    build(folder, index, client, settings=FAST)
    return index


@pytest.fixture(scope="module")
def found(client, stills):
    before = files_in(stills)
    result = duplicates(stills, client, groups=True)
    assert files_in(stills) == before
    return result


def named(pairs):
    return {(Path(pair.a).stem, Path(pair.b).stem): pair for pair in pairs}


def family(name):
    return name.partition("-")[0]


def test_every_edit_is_paired_with_every_other(found):
    names = sorted(name for name, _ in pictures() if family(name) == "edit" and "stretch" not in name)
    assert set(combinations(names, 2)) <= named(found.pairs).keys()
    others = ("dull-crop", "dull-whole"), ("tiny-a", "tiny-b"), ("edit-original", "edit-stretched")
    assert set(others) <= named(found.pairs).keys()


def test_marks_letterheads_other_views_and_other_blanks_make_no_pair(found):
    assert [(a, b) for a, b in named(found.pairs) if family(a) != family(b)] == []


def test_copies_with_few_features_or_none_are_paired(found):
    pairs = named(found.pairs)
    for pair in ("blank-1", "blank-2"), ("soft30-large", "soft30-small"), ("soft31-large", "soft31-small"):
        assert (pairs[pair].inliers, pairs[pair].overlap) == (0, 1)


def test_a_crowd_of_near_copies_is_one_group_by_few_pairs(client, stills, archive, index):
    for width in range(120, 144):
        photo(1).resize((width, width * 3 // 4)).save(archive / f"{width}.png")
    build(archive, index, client, vocabulary=stills)
    result = duplicates(index, client, groups=True)
    assert [member.group for member in result.groups] == [1] * 24
    assert len(result.pairs) <= 5 * 24


def test_a_pair_tells_its_overlap_and_mirroring(found):
    crop, mirror = (named(found.pairs)[f"edit-{kind}", "edit-original"] for kind in ("crop", "mirror"))
    assert (crop.overlap, crop.mirrored, crop.a_time) == (pytest.approx(0.5, abs=0.03), False, None)
    assert (mirror.overlap, mirror.mirrored) == (pytest.approx(1, abs=0.01), True)


def test_many_identical_files_are_each_paired_with_the_first(found):
    twins = [pair for pair in named(found.pairs) if family(pair[0]) == "twin"]
    assert twins == [("twin-00", f"twin-{number:02}") for number in range(1, 20)]


def test_groups_keep_whatever_shows_something_of_its_own(found):
    members = {Path(member.source).stem: member for member in found.groups}
    assert len({(family(name), member.group) for name, member in members.items()}) == 10
    assert members["edit-original"].best and members["dull-whole"].best and members["twin-00"].best
    for name in "edit-caption", "form-100", "form-700", "tone-colour", "tone-grey", "blank-2":
        assert members[name].keep, name
    for name in "edit-crop", "edit-mirror", "dull-crop", "twin-07":
        assert not members[name].keep, name


def test_the_result_does_not_depend_on_segments(client, stills, found, index, monkeypatch):
    monkeypatch.setattr(merging, "SEGMENT_KEYFRAMES", 12)
    build(Path(found.pairs[0].a).parent, index, client, vocabulary=stills)
    assert len(list((index / "segments").iterdir())) > 3
    again = duplicates(index, client, groups=True)
    assert (again.pairs, again.groups) == (found.pairs, found.groups)


def test_a_collage_is_paired_with_its_parts_and_joins_no_group(client, stills, archive, index):
    for seed in range(4):
        photo(seed).save(archive / f"part{seed}.png")
    rows = [np.hstack([textured(seed), textured(seed + 1)]) for seed in (0, 2)]
    Image.fromarray(np.vstack(rows)).save(archive / "collage.png")
    build(archive, index, client, vocabulary=stills)
    remove(index, archive / "part3.png", client)
    result = duplicates(index, client, groups=True)
    assert list(named(result.pairs)) == [("collage", f"part{seed}") for seed in range(3)]
    assert result.groups == []


def test_shots_pages_and_stills_are_paired_once_and_all_kept(client, stills, archive, index):
    first, second, third = (panning(seed, 30, 160, 120) for seed in (1, 2, 3))
    write_video(archive / "film.mp4", first + second + first[3:], rate=10)
    write_video(archive / "trailer.mp4", third + second[4:], rate=10)
    Image.fromarray(third[17]).save(archive / "frame.png")
    photo(7).save(archive / "book.tif", save_all=True, append_images=[photo(8), photo(7)])
    build(archive, index, client, vocabulary=stills)
    result = duplicates(index, client, groups=True)
    book, repeat, reuse, still = result.pairs
    assert list(named(result.pairs)) == [
        ("book", "book"),
        ("film", "film"),
        ("film", "trailer"),
        ("frame", "trailer"),
    ]
    assert (book.a_page, book.b_page) == (1, 3)
    assert repeat.a_time < 3 and repeat.b_time >= 6 and 3 <= reuse.a_time < 6 and reuse.b_time >= 3
    assert still.a_time is None and still.b_time < 3
    assert [member.keep for member in result.groups] == [True] * 8


@pytest.fixture
def split(client, tmp_path):
    """A training and a test set, each with a vocabulary of its own and a pair within it."""
    train, test = tmp_path / "train", tmp_path / "test"
    photos = write_photos(train, range(5))
    shutil.copy(photos[4], train / "again.jpg")
    shutil.copy(write_photo(test / "own.jpg", 9), test / "own again.jpg")
    ImageOps.mirror(Image.open(photos[0])).save(test / "leak.jpg")
    (train / "empty.jpg").touch()
    for folder in train, test:
        Image.new("L", (32, 32)).save(folder / "black.png")
    build(train, tmp_path / "train.idx", client, settings=FAST)
    build([test, photos[1]], tmp_path / "test.idx", client, settings=FAST)
    return tmp_path


def test_leaks_are_found_from_whichever_sources_are_at_hand(client, split, caplog):
    train, test, shared = split / "train.idx", split / "test.idx", split / "shared.idx"
    build([split / "test", split / "train" / "1.jpg"], shared, client, vocabulary=train)
    before, leaks = [files_in(train), files_in(test)], [("0", "leak"), ("1", "1"), ("black", "black")]
    result = duplicates(train, client, against=test)
    assert list(named(result.pairs)) == leaks
    assert f"Not compared: 1 of the sources of {train}." in caplog.text
    assert result.sheet().width > 800
    with pytest.raises(UsageError, match="only pairs"):
        duplicates(train, client, against=test, groups=True)

    shutil.rmtree(split / "test")
    assert {(b, a) for a, b in named(duplicates(test, client, against=train).pairs)} == set(leaks)
    shutil.rmtree(split / "train")
    with pytest.raises(FramesiftError, match=r"different vocabularies.*offline.*--vocabulary"):
        duplicates(train, client, against=test)
    assert list(named(duplicates(train, client, against=shared).pairs)) == leaks
    assert [files_in(train), files_in(test)] == before


def test_the_command_prints_pairs_and_draws_them(stills, found, tmp_path):
    status, output, _ = run(
        "duplicates", stills, "--workers", 1, "--format", "json", "--sheet", tmp_path / "s.png"
    )
    fields = "a", "b", "a_time", "b_time", "inliers", "overlap"
    assert status == 0
    assert json.loads(output) == [{name: getattr(pair, name) for name in fields} for pair in found.pairs]
    assert Image.open(tmp_path / "s.png").width > 2 * found.sheet().width - 200


def test_the_command_draws_over_no_source(stills, found):
    status, _, messages = run("duplicates", stills, "--sheet", found.pairs[0].a)
    assert status == 2 and "overwrite" in messages
