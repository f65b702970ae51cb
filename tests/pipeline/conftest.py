import logging
import os
import socket
import uuid

import fsspec
import pytest

from framesift.pipeline.cluster import retries
from framesift.tasks.kernels.compiler import cache_folder
from tests.pipeline.archives import FAULTS, S3_SECRET, cluster


@pytest.fixture(scope="session")
def s3_address(tmp_path_factory):
    """Where `bucket` will serve S3. Sandboxes take their environment when they start, so it is set first."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*address))
        patch.setenv("AWS_ACCESS_KEY_ID", "test-key-id")
        patch.setenv("AWS_SECRET_ACCESS_KEY", S3_SECRET)
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NUMBA_CACHE_DIR", str(cache_folder().parent))  # which the next line would move
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield address


@pytest.fixture(scope="session")
def s3(s3_address):
    """The file system of a local S3 server."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(*s3_address, verbose=False)
    server.start()
    yield fsspec.filesystem("s3")
    server.stop()


@pytest.fixture
def bucket(s3):
    """The URL of a new, empty bucket. This process and those that it starts can reach it."""
    s3.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}"


@pytest.fixture(scope="session")
def client(s3_address):
    """A user's cluster with threaded workers. Its sandboxes stay warm from test to test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FAULTS)
        patch.setattr(retries, "PAUSES", (0.01, 0.01, 0.01))
        patch.setattr(retries, "OUTAGE_SECONDS", 0)
        with cluster() as client:
            yield client
    retries.pools["shared"].close()


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return tmp_path / "archive"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "archive.idx"
