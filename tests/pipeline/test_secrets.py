import pytest

from framesift.pipeline.locations import absolute, reaching
from framesift.pipeline.secrets import redacted
from framesift.tasks.errors import UsageError

SECRET = [
    "ftp://user:hush@localhost/photos",
    "ftp://user:hush@hush@localhost/photos",
    "ftp://me@work:hush@localhost/photos",
    "s3://KEYID:hush/hush+hush@bucket/photos",
    "https://hush@localhost/a.jpg",
    "https://localhost/a.jpg?X-Amz-Credential=hush&X-Amz-Signature=hush",
    "https://localhost/a.jpg?sv=1&sig=hush",
    "zip://a.jpg::https://localhost/a.zip?access_token=hush",
]
OPEN = [
    "sftp://user@localhost/photos",
    "sftp://user@localhost:22/a@2x.png",
    "abfs://container@account/photos",
    "http://localhost:8000/icon@2x.png",
    "https://localhost/a.jpg?width=300",
    "zip://a@2x.png::/b/c.zip",
    "s3://bucket/10:30 a@b.jpg",
    "/photos/what?key=1.jpg",
]


@pytest.mark.parametrize("location", SECRET)
def test_a_credential_is_neither_recorded_nor_repeated(location):
    with pytest.raises(UsageError) as refusal:
        absolute(location)
    with pytest.raises(OSError) as fault, reaching(location):
        raise RuntimeError(f"403, url='{location}'")
    assert "hush" not in f"{refusal.value} {fault.value}"
    assert fault.value.__suppress_context__


@pytest.mark.parametrize("location", OPEN)
def test_other_locations_are_left_alone(location):
    assert redacted(location) == location
