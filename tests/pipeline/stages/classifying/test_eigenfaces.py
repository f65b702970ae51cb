import numpy as np
import pytest
from PIL import Image

from framesift.pipeline import classify
from framesift.tasks.errors import UsageError
from tests.tasks.objects.drawings import face, scene, write


def people(numbers, photos):
    return {f"person{number}": [face(number, photo) for photo in photos] for number in numbers}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, ramp = tmp_path_factory.mktemp("faces"), np.tile(np.arange(250, dtype=np.uint8), (99, 1))
    others = {
        "strangers": [face(number, 0) for number in range(20, 40)],
        "things": [
            scene("kite", 0),
            np.zeros((1, 1), np.uint8),
            np.full((90, 72), 128, np.uint8),
            ramp,
            ramp.T,
        ],
    }
    return write(root / "train", people(range(12), range(5))), write(
        root / "test", people(range(12), range(5, 8)) | others
    )


def labels(result, truth):
    return [row["label"] for row in result["predictions"] if row["truth"] == truth]


def test_people_are_named_and_strangers_and_things_are_told_apart(folders, client, tmp_path):
    result = classify(*folders, client, method="eigenfaces", model_sheet=tmp_path / "sheet.png")
    assert np.mean([row["accuracy"] for row in result["classes"] if "person" in row["label"]]) > 0.94
    assert labels(result, "things") == ["not a face"] * 5
    assert labels(result, "strangers").count("unknown person") >= 14
    assert result["known_refused"] < 0.06 and result["others_accepted"] < 0.2
    assert np.asarray(Image.open(tmp_path / "sheet.png")).std() > 40

    strict = classify(*folders, client, method="eigenfaces", rejection=0.5)
    assert 0.2 < strict["known_refused"] < 0.7


def test_one_photo_of_each_person_is_enough(tmp_path, client):
    train = write(tmp_path / "train", people(range(2), [0]))
    test = write(tmp_path / "test", people(range(2), [1, 2]))
    assert classify(train, test, client, method="eigenfaces")["accuracy"] == 1


@pytest.mark.parametrize("options", [{"components": 0}, {"rejection": 5}, {"rejection": float("nan")}])
def test_options_out_of_range_are_refused(folders, options):
    with pytest.raises(UsageError, match=r"component|share"):
        classify(*folders, method="eigenfaces", **options)
