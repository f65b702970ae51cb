import numpy as np
import pytest
from PIL import Image, ImageColor

from framesift.pipeline import classify
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.classifying import constellation_training
from framesift.pipeline.stages.classifying.constellation_training import train_category
from framesift.tasks.errors import FramesiftError, UsageError
from framesift.tasks.objects.regions import find_regions, join
from framesift.tasks.objects.sheets import COLOURS
from tests.tasks.objects.drawings import scene, write

LABELS = ("Background", "kite", "ladle")
BLANK = np.full((40, 40), 125, np.uint8)


def either_way(label, seeds):
    return [scene(label, seed)[:, :: (-1) ** seed] for seed in seeds]


def test_shape_tells_objects_that_face_either_way_from_their_scattered_parts(tmp_path, client):
    train = write(tmp_path / "train", {label: either_way(label, range(16)) for label in LABELS})
    test = write(tmp_path / "test", {label: either_way(label, range(20, 30)) for label in LABELS})
    Image.fromarray(BLANK).save(test / "Background" / "blank.png")
    model, sheet = tmp_path / "model.npz", tmp_path / "sheet.png"
    result = classify(train, test, client, method="constellation", parts=4, context=False, save=model)
    assert result["accuracy"] > 0.9 and result["equal_error_rate"] <= 0.1
    assert all((row["score"] > 0) == (row["label"] != "Background") for row in result["predictions"])
    assert [row["label"] for row in result["predictions"] if "blank.png" in row["source"]] == ["Background"]

    assert classify(model, test, client, model_sheet=sheet) == result
    drawn = {colour for _, colour in Image.open(sheet).getcolors(1 << 24)}
    assert [ImageColor.getrgb(colour) in drawn for colour in COLOURS[:5]] == [True] * 4 + [False]


@pytest.mark.parametrize("rotation", [False, True])
def test_turned_objects_are_found_only_with_rotation(rotation):
    def regions(label, angles):
        return join([find_regions(scene(label, seed, angle), rotation) for seed, angle in enumerate(angles)])

    with Runner(workers=1) as runner:
        model = train_category(runner, regions("kite", [0] * 12), regions("background", [0] * 12), 4, False)
    found = model.scores(regions("kite", [0, 50, 90, 135, 200, 290])) > 0
    assert found[0] and (found.sum() >= 5 if rotation else found.sum() <= 2)


def test_a_cluster_learns_the_same_as_one_thread(client, monkeypatch):
    monkeypatch.setattr(constellation_training, "_BLOCK", 6)
    classes = [
        join([find_regions(scene(label, seed)) for seed in range(8)]) for label in ("kite", "background")
    ]
    scores = []
    for runner in (Runner(client), Runner(workers=1)):
        with runner:
            scores.append(train_category(runner, *classes, 3, True).scores(join(classes)))
    assert scores[0].tolist() == scores[1].tolist()
    assert scores[0][:8].min() > scores[0][8:].max()


def test_training_pictures_that_cannot_do_are_named(tmp_path, client):
    def train(name, pictures, **options):
        folder = write(tmp_path / name, pictures)
        classify(folder, folder, client, method="constellation", **options)

    some, dot = either_way("kite", range(4)), np.pad(np.full((9, 9), 130, np.uint8), 30, constant_values=125)
    with pytest.raises(UsageError, match=r"named 'background'.*kite, other"):
        train("unnamed", {"kite": some, "other": some})
    with pytest.raises(FramesiftError, match="'kite' has 3"):
        train("few", {"kite": [*some[:3], BLANK], "background": some})
    with pytest.raises(FramesiftError, match="'dot' are too plain for 8 parts"):
        train("plain", {"dot": [dot] * 4, "background": some}, parts=8)
    with pytest.raises(UsageError, match="from 2 to 8 parts"):
        train("many", {}, parts=9)
