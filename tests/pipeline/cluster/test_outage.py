"""The loopback version of the benchmark in tests/benchmarks/cluster/network.py."""

import os
import signal

from framesift.pipeline import build
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.reports import read_reports
from tests.pipeline.archives import write_photos
from tests.pipeline.cluster.servers import Host, build_with_outage, dask_cluster, rankings


def test_a_build_over_tls_and_s3_outlives_a_worker_that_falls_silent(
    tmp_path, archive, index, client, s3, bucket
):
    photos = write_photos(archive, range(40))
    s3.pipe({f"{bucket}/photos/{photo.name}": photo.read_bytes() for photo in photos})
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "10s"}
    with dask_cluster(tmp_path, Host(), [Host(), Host()], environment) as (joining, workers):
        arguments = [f"{bucket}/photos", "--out", f"{bucket}/index", *joining]
        summary, messages = build_with_outage(
            Host(), arguments, environment, "Sampling", lambda: os.killpg(workers[1].pid, signal.SIGSTOP)
        )
    assert (summary["images"], summary["failed"]) == (40, 0)
    assert "its jobs will run elsewhere" in messages
    (report,) = read_reports(folder_at(f"{bucket}/index"))
    assert report["lost_workers"] == 1 and report["retries"] > 0
    build(archive, index, client)
    queries = [(photo, None) for photo in photos[:4]]
    local = rankings(index, queries)
    assert [hits[0][0] for hits in local] == [photo.name for photo in photos[:4]]
    assert rankings(f"{bucket}/index", queries) == local
