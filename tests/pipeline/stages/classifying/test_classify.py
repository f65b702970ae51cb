import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from framesift.pipeline import add, build, classify
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import FramesiftError, UsageError
from tests.pipeline.archives import give_fault, run
from tests.samples import encode_image, encode_video, panning

GRAINS = {"=across": (9, 1), "café": (3, 3), "down": (1, 9)}  # how each class's noise is blurred
SHAPES = [(120, 160), (200, 90), (220, 300), (128, 128)]
QUICK = {"words": 16, "scales": 1, "step": 16}


def write_texture(path, label, seed):
    noise = np.random.default_rng(seed).normal(size=SHAPES[seed % 4]).astype(np.float32)
    grey = cv2.normalize(cv2.blur(noise, GRAINS[label]), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(grey).convert("RGB" if seed % 2 else "L").save(path)
    return path


@pytest.fixture(scope="module")
def data(tmp_path_factory, client):
    root = tmp_path_factory.mktemp("textures")
    for number, label in enumerate(GRAINS):
        for seed in range(7):
            part = "train" if seed < 5 else "test"
            write_texture(root / part / label / f"{seed}.png", label, 8 * number + seed)
    classify(root / "train", None, client, save=root / "model.npz")
    return root


def labels(result):
    return {Path(row["source"]).name: row["label"] for row in result["predictions"]}


@pytest.mark.parametrize(
    "options",
    [
        {"levels": 1, **QUICK},
        {"over": "words", "prepare": "standardise", **QUICK},
        {"over": "topics", "topics": 4, **QUICK},
        {"method": "knn", "components": 2, **QUICK},
        {"method": "naive-bayes", "over": "words", **QUICK},
        {"method": "gaussian-bayes", "components": 3, **QUICK},
    ],
    ids=str,
)
def test_each_method_learns_and_its_saved_model_says_the_same(data, tmp_path, client, options):
    result = classify(data / "train", data / "test", client, save=tmp_path / "m.npz", **options)
    assert result["accuracy"] == 1
    assert classify(tmp_path / "m.npz", data / "test", client) == result


def test_pixels_recognise_the_training_pictures(data, client):
    assert classify(data / "train", data / "train", client, method="knn", over="pixels")["accuracy"] == 1


def test_the_command(data, tmp_path):
    flags = "--format", "json", "--workers", 1, "--sheet", tmp_path / "confusion.png"
    status, output, _ = run("classify", data / "model.npz", data / "test", *flags)
    result = json.loads(output)
    assert (status, result["accuracy"]) == (0, 1)
    assert result["classes"] == [{"label": label, "pictures": 2, "accuracy": 1} for label in GRAINS]
    first = result["predictions"][0]
    assert (first["source"], first["label"]) == (str(data / "test/=across/5.png"), "=across")
    assert -1 < first["score"] < 2
    assert Image.open(tmp_path / "confusion.png").width > 400


def test_an_index_is_labelled_as_its_files_are_and_stays_labelled(data, tmp_path, index, client):
    build([data / "test"], index, client)
    expected = classify(data / "model.npz", data / "test", client)
    for store in False, True:
        result = classify(data / "model.npz", index, client, store=store)
        assert ("labels" in Snapshot.open(index).analyses) == store
        assert result["classes"] == expected["classes"]
        scores = ([row["score"] for row in own["predictions"]] for own in (result, expected))
        np.testing.assert_allclose(*scores, atol=0.05)
    add(index, [write_texture(tmp_path / "new.png", "down", 99)], client)
    snapshot = Snapshot.open(index)
    classes = snapshot.analysis("labels").settings["classes"]
    assert sorted(classes[label] for label in snapshot.rows("labels", "label")[:, 0]) == sorted(
        [*GRAINS] * 2 + ["down"]
    )


def test_catalogues_give_labels_to_files_and_to_an_index(data, tmp_path, index, client):
    names = {"=across": "a\xa0b", "café": "cafe\u0301", "down": ""}
    rows = [f"{path};{names[path.parent.name]}" for path in sorted(data.glob("train/*/*"))]
    (tmp_path / "train.csv").write_text("\r\n".join(["Path;Label", *rows]), "utf-8-sig")
    build([tmp_path / "train.csv"], index, client)
    for train in tmp_path / "train.csv", index:
        result = classify(train, data / "test", client, **QUICK)
        assert [row["label"] for row in result["predictions"][:4]] == ["a b", "a b", "café", "café"]
        assert [row["accuracy"] for row in result["classes"]] == [0, 1, 0]
        assert [row["reason"] for row in result["left_out"]] == ["has no label"] * 5


def test_every_page_of_a_scan_counts_as_it_does_in_an_index(data, archive, index, client, monkeypatch):
    monkeypatch.setattr("framesift.pipeline.stages.classifying.features._SAMPLED_PICTURES", 6)
    for label in GRAINS:
        paths = sorted((data / "train" / label).iterdir())
        pages = [
            Image.fromarray(np.asarray(Image.open(path).convert("L"), np.uint16) * 257) for path in paths
        ]
        (archive / label).mkdir()
        pages[0].save(archive / label / "book.tif", save_all=True, append_images=pages[1:])
    build(archive, index, client, settings={"words": 64})
    files, keyframes = (classify(archive, test, client, lazy=True, **QUICK) for test in (archive, index))
    assert [row["page"] for row in files["predictions"][:]] == [1, 2, 3, 4, 5] * 3
    assert files["accuracy"] == 1
    for one, other in zip(files["predictions"], keyframes["predictions"], strict=True):
        assert one == {**other, "score": pytest.approx(other["score"], abs=0.1)}


def test_labels_that_differ_only_in_case_are_pointed_out(data, tmp_path, client, caplog):
    (tmp_path / "train.csv").write_text(f"path,label\n{data}/train/down,Bark\n{data}/test/down,bark")
    classify(tmp_path / "train.csv", None, client, over="pixels", save=tmp_path / "m.npz")
    assert "'Bark' and 'bark' are trained as two classes" in caplog.text


@pytest.mark.parametrize("name", ["x.png", "1950/x.png"])
def test_pictures_without_labels_have_no_accuracy(data, archive, client, name):
    write_texture(archive / name, "down", 50)
    result = classify(data / "model.npz", archive, client)
    assert (result["accuracy"], result["classes"], labels(result)) == (None, [], {"x.png": "down"})


def test_bad_files_are_reported_and_shift_no_label(data, archive, client):
    shutil.copytree(data / "train", archive, dirs_exist_ok=True)
    (archive / "broken").mkdir()
    (archive / "broken" / "empty.jpg").touch()
    (archive / "café" / "0 cut.png").write_bytes((archive / "café" / "0.png").read_bytes()[:300])
    (archive / "down" / "notes.txt").write_text("a sidecar")
    (archive / "down" / "clip.mp4").write_bytes(encode_video(panning(0, 3, 64, 48)).read())
    (archive / "down" / "dot.png").write_bytes(encode_image(np.zeros((1, 1), np.uint8), "PNG").read())
    give_fault(archive / "=across" / "1.png", "segfault")
    result = classify(archive, data / "test", client, **QUICK)
    reasons = {Path(row["source"]).name: row["reason"] for row in result["left_out"]}
    assert {name for name in reasons if name[0] != "."} == {
        "empty.jpg",
        "0 cut.png",
        "notes.txt",
        "clip.mp4",
        "1.png",
    }
    assert "crashed" in reasons["1.png"]
    assert result["accuracy"] == 1


@pytest.mark.parametrize(
    ("train", "options", "cause"),
    [
        ("train/down", {}, "at least two classes"),
        ("train", {"method": "forest"}, "no method 'forest'"),
        ("train", {"neighbours": 3}, "no option 'neighbours'"),
        ("train", {"over": "words", "levels": 2}, "does not apply"),
        ("train", {"components": 9}, "only where"),
        ("train", {"words": 5000}, "from 2 to 1,024"),
        ("train", {"save": "model.pkl"}, r"\.npz"),
        ("train", {"model_sheet": "x.png"}, "no picture"),
        ("model.npz", {"words": 50}, "saved model keeps"),
    ],
)
def test_wrong_usage(data, client, train, options, cause):
    with pytest.raises(UsageError, match=cause):
        classify(data / train, data / "test", client, **options)


def test_no_file_of_the_users_is_overwritten_or_unpickled(data, tmp_path, client):
    np.savez(own := tmp_path / "own.npz", framesift=np.array([{}], object))
    (cut := tmp_path / "cut.npz").write_bytes((data / "model.npz").read_bytes()[:-100])
    for target in {"save": own}, {"sheet": data / "test/down/5.png"}:
        with pytest.raises(UsageError, match="would overwrite"):
            classify(data / "train", data / "test", client, **target)
    for model in own, cut:
        with pytest.raises(FramesiftError, match="is damaged, or is not a model"):
            classify(model, data / "test", client)
    with pytest.raises(FramesiftError, match="no pictures"):
        classify(data / "train", tmp_path / "missing", client)
