import pytest

from framesift.pipeline.cluster import retries
from tests.pipeline.archives import FAULTS


@pytest.fixture(scope="session")
def client():
    """A user's cluster with threaded workers. Its sandboxes stay warm from test to test."""
    from distributed import Client

    loopback = "127.0.0.1:0"
    options = {"dashboard_address": loopback, "worker_dashboard_address": loopback, "host": "127.0.0.1"}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FAULTS)
        patch.setattr(retries, "PAUSES", (0.01, 0.01, 0.01))
        with Client(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            set_as_default=False,
            **options,
        ) as client:
            yield client
    retries.pools["shared"].close()


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return tmp_path / "archive"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "archive.idx"
