import pytest

from framesift.pipeline.store.labels import column_labels, folder_labels


@pytest.mark.parametrize(
    ("paths", "root", "expected"),
    [
        (["/a/cats/1.jpg", "/a/cattle/x/2.jpg", "/a/3.jpg"], None, ["cats", "cattle", None]),
        (["/a/cats/1.jpg", "/a/cats/2.jpg"], None, [None, None]),
        (["/é/cats/1.jpg", "/é/cats/2.jpg"], "/é", ["cats", "cats"]),
        (["/cats/1.jpg"], "/", ["cats"]),
        (["/a/cafe\u0301/1.jpg", "/a/café/2.jpg", "/a/caf\udce9/3.jpg"], "/a", ["café", "café", r"caf\xe9"]),
        (["zip://cats/1.jpg::/a/pets.zip", "zip://2.jpg::/a/pets.zip"], None, ["cats", None]),
        (["zip://x/cats/1.jpg::/a/pets.zip"], "zip://x::/a/pets.zip", ["cats"]),
        (["zip://cats/1.jpg::/a/pets.zip"], "zip://::/a/pets.zip", ["cats"]),
        ([], None, []),
    ],
)
def test_a_label_is_the_first_folder_below_the_root(paths, root, expected):
    assert folder_labels(paths, root).spelled() == expected


def test_catalogues_may_spell_the_column_and_its_cells_differently():
    rows = [(("Label", "a\xa0b"),), (("year", "1950"), ("label", "a b")), (("label", ""),), ()]
    assert column_labels(rows).spelled() == ["a b", "a b", None, None]
    assert column_labels(rows[2:]).origin is None
