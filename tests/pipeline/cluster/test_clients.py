import json
import logging

import pytest
from distributed import LocalCluster, Security

from framesift.pipeline.cluster.clients import LOOPBACK, join
from framesift.tasks.errors import FramesiftError, UsageError
from tests.pipeline.cluster.servers import write_keys


def files(folder):
    write_keys(folder)
    return folder / "tls.crt", folder / "tls.crt", folder / "tls.key"


def test_a_scheduler_is_joined_by_address_or_file(tmp_path):
    ca_file, cert, key = keys = files(tmp_path / "keys")
    security = Security(
        tls_ca_file=str(ca_file),
        **{f"tls_{role}_cert": str(cert) for role in ("client", "scheduler")},
        **{f"tls_{role}_key": str(key) for role in ("client", "scheduler")},
    )
    quiet = {"dashboard_address": LOOPBACK, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=0, host="127.0.0.1", security=security, **quiet) as cluster:
        address = cluster.scheduler_address
        (tmp_path / "scheduler.json").write_text(json.dumps({"address": address}))
        for name in (address, address.removeprefix("tls://"), str(tmp_path / "scheduler.json")):
            with join(name, *keys) as client:
                assert client.scheduler.address == address
        with pytest.raises(FramesiftError, match=r"Cannot reach.*TLS files"):
            join(address, *files(tmp_path / "other"))
        with pytest.raises(UsageError, match="needs --tls-ca-file"):
            join(address)
        with pytest.raises(UsageError, match="must be PEM"):
            join(address, ca_file, cert, tmp_path / "other" / "tls.key")
        with pytest.raises(UsageError, match="not a tls:// address"):
            join(address.replace("tls", "tcp"), *keys)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), ("{", "not JSON"), ("[]", "not JSON")]
)
def test_a_wrong_scheduler_file_is_not_waited_for(tmp_path, content, cause):
    if content:
        (tmp_path / "scheduler.json").write_text(content)
    with pytest.raises(UsageError, match=cause):
        join(str(tmp_path / "scheduler.json"))
