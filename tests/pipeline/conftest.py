import pytest

from framesift.pipeline.cluster import retries
from tests.pipeline.archives import FAULTS, cluster


@pytest.fixture(scope="session")
def client():
    """A user's cluster with threaded workers. Its sandboxes stay warm from test to test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FAULTS)
        patch.setattr(retries, "PAUSES", (0.01, 0.01, 0.01))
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
