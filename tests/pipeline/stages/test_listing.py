import os

import pytest

from framesift.pipeline.stages.listing import list_sources


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x")


def listed(root, *arguments, status="indexed"):
    sources = list_sources([str(root / argument) for argument in arguments]).sources.values()
    return sorted(os.path.relpath(source.path, root) for source in sources if source.status == status)


def test_each_file_is_listed_once_under_its_own_name(archive):
    touch(archive, "b/x.jpg", "c/x.jpg", "../outside/y.jpg")
    (archive / "a").symlink_to("b")
    (archive / "b/loop").symlink_to("..")
    (archive / "a.jpg").symlink_to("c/x.jpg")
    (archive / "far").symlink_to("../outside")
    assert listed(archive, ".", "b", "c/x.jpg", "*/*.jpg") == ["b/x.jpg", "c/x.jpg", "far/y.jpg"]


def test_a_catalogue_names_a_file_once_by_whichever_links(archive):
    touch(archive, "b/x.jpg")
    (archive / "a").symlink_to("b")
    (archive / "b/y.jpg").symlink_to("x.jpg")
    (archive / "list.csv").write_text("path\na/x.jpg\nb/x.jpg\na/y.jpg\n")
    assert listed(archive, "list.csv") == ["a/x.jpg"]


def test_a_link_to_nothing_fails_alone(archive):
    touch(archive, "x.jpg")
    (archive / "gone.jpg").symlink_to("nothing")
    (archive / "self.jpg").symlink_to("self.jpg")
    assert listed(archive, ".", status="failed") == ["gone.jpg", "self.jpg"]
    assert listed(archive, ".") == ["x.jpg"]


def test_clutter_is_skipped_and_an_index_is_not_even_counted(archive):
    clutter = [".DS_Store", "._x.jpg", "Thumbs.db", "x.txt", "x.csv"]
    touch(archive, "x.jpg", *clutter, ".thumbnails/x.jpg", "old.idx/framesift-index.txt", "old.idx/a/c.0")
    os.mkfifo(archive / "pipe.jpg")
    assert listed(archive, ".", status="skipped") == sorted([*clutter, ".thumbnails", "pipe.jpg"])
    assert listed(archive, ".") == listed(archive, "**/*") == ["x.jpg"]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("*.jpg", ["top.jpg"]),
        ("**/*.jpg", ["s 1/a.jpg", "s [1999]/deep/c.jpg", "top.jpg"]),
        ("s [1999]", ["s [1999]/b.png", "s [1999]/deep/c.jpg"]),
        ("s [1999]/*.png", ["s [1999]/b.png"]),
        ("s [0-5]", ["s 1/a.jpg"]),
        ("*.gif", []),
    ],
)
def test_globs_and_names_that_look_like_them(archive, argument, expected):
    touch(archive, "top.jpg", "s 1/a.jpg", "s [1999]/b.png", "s [1999]/deep/c.jpg")
    assert listed(archive, argument) == expected
