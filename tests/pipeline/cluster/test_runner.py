import asyncio
import operator
import os
import time
from functools import partial
from ipaddress import ip_address

import psutil
import pytest
from distributed import Client

from framesift.pipeline.cluster.dispatch import Dispatcher
from framesift.pipeline.cluster.runner import Runner


def listening():
    sockets = psutil.Process().net_connections("inet")
    return {socket.laddr for socket in sockets if socket.status == psutil.CONN_LISTEN}


def test_our_cluster_listens_on_loopback_only_and_leaves_nothing_behind():
    sockets, children = listening(), set(psutil.Process().children())
    with Runner(workers=2) as runner:
        runner.expect(10)
        assert runner.map(abs, range(0, -30, -1)) == list(range(30))
        opened = listening() - sockets
        assert opened
        assert all(ip_address(address.ip).is_loopback for address in opened)
        assert not any(child.net_connections("inet") for child in set(psutil.Process().children()) - children)
    assert listening() == sockets
    assert set(psutil.Process().children()) <= children


def test_one_shard_needs_no_cluster_but_still_a_sandbox():
    sockets = listening()
    with Runner(workers=2) as runner:
        runner.expect(1)
        assert runner.call(operator.call, os.getpid) != os.getpid()
        assert listening() == sockets


def test_chores_use_a_sandbox_only_if_one_is_running():
    with Runner(workers=1) as runner:
        assert runner.chores(operator.call, [os.getpid]) == [os.getpid()]
        sandbox = runner.call(operator.call, os.getpid)
        assert runner.chores(operator.call, [os.getpid]) == [sandbox]
        runner.cool_down()
        assert not psutil.pid_exists(sandbox)
        assert runner.call(abs, -1) == 1


def test_jobs_outlive_a_broken_connection_to_the_scheduler(client, monkeypatch):
    with Client(client.scheduler.address, set_as_default=False) as own:
        connect = own._ensure_connected

        async def connect_slowly(**options):
            await asyncio.sleep(0.3)
            await connect(**options)

        monkeypatch.setattr(own, "_ensure_connected", connect_slowly)
        replies = Dispatcher(own, backlog=8).run([partial(time.sleep, 0.1)] * 8)
        first = next(replies)
        own.loop.add_callback(own.scheduler_comm.comm.abort)
        assert sorted(number for number, _, _ in [first, *replies]) == list(range(8))


def test_an_error_reaches_the_driver_as_itself(client):
    with Runner(client) as runner, pytest.raises(ValueError, match="invalid literal"):
        runner.map(int, ["1", "one"])
