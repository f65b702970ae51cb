import pytest

from framesift.pipeline.locations import absolute, join, split


@pytest.mark.parametrize("location", ["/a/b::c.jpg", "s3://bucket/a.jpg", "zip://a.jpg::/b/c.zip"])
def test_join_undoes_split(location):
    assert split(location)[1].endswith(".jpg")
    assert join(*split(location)) == location


def test_a_file_url_is_recorded_as_a_path():
    assert absolute("file:///a/b/") == "/a/b"
