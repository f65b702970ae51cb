"""A stand-in for Kubernetes with the Dask operator, on loopback. It runs the pods' commands as processes."""

import asyncio
import json
import os
import socket
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress

from tornado import web, websocket
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from tests.pipeline.cluster.servers import daemon


class Kubernetes:
    def __init__(self, scratch):
        self.scratch, self.pods = scratch, ExitStack()
        self.cluster, self.deleted = None, False
        self.stuck = {}  # the status of the containers of each role that cannot start
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def run_pods(self, secret):
        for name, content in secret["stringData"].items():
            (self.scratch / name).write_text(content)
        for role in {"scheduler", "worker"} - self.stuck.keys():
            (container,) = self.cluster["spec"][role]["spec"]["containers"]
            line = " ".join([*container["command"], *container["args"]])
            for there, here in {
                container["volumeMounts"][0]["mountPath"]: str(self.scratch),
                f"{secret['metadata']['name']}-scheduler": "127.0.0.1",
                "0.0.0.0": "127.0.0.1",
                "8786": str(self.port),
                "$(DASK_WORKER_NAME)": "pod-0 --host=127.0.0.1",
            }.items():
                line = line.replace(there, here)
            variables = {entry["name"]: entry["value"] for entry in container["env"]}
            variables["DASK_SCHEDULER_ADDRESS"] = f"tcp://127.0.0.1:{self.port}"  # as the operator sets it
            command = [sys.executable, "-m", *line.split()]
            self.pods.enter_context(daemon(command, self.scratch / f"{role}.log", env=os.environ | variables))

    def pod(self, role):
        with socket.socket() as probe:
            ready = probe.connect_ex(("127.0.0.1", self.port)) == 0
        running = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(ready)}]}
        stuck = {"phase": "Pending", "containerStatuses": [self.stuck.get(role)]}
        metadata = {"name": f"{role}-0", "namespace": "archive"}
        return {"kind": "Pod", "metadata": metadata, "status": stuck if role in self.stuck else running}


class _Objects(web.RequestHandler):
    def get(self, path):
        if path.endswith("namespaces/archive/pods"):
            role = "scheduler" if "=scheduler" in self.get_argument("labelSelector") else "worker"
            self.write({"items": [self.settings["state"].pod(role)], "metadata": {}})
        else:  # discovery
            self.write({"versions": [], "groups": [], "resources": [], "gitVersion": "v1.33.0"})

    def post(self, path):
        state, body = self.settings["state"], json.loads(self.request.body)
        body["metadata"]["uid"] = "1234"
        if path == "apis/kubernetes.dask.org/v1/namespaces/archive/daskclusters":
            state.cluster = body
        elif path == "api/v1/namespaces/archive/secrets":
            state.run_pods(body)
        else:
            self.set_status(404)
            body = {"message": "not found"}
        self.write(body)

    def delete(self, path):
        state = self.settings["state"]
        state.deleted = bool(state.cluster) and path.endswith(
            f"daskclusters/{state.cluster['metadata']['name']}"
        )
        state.pods.close()
        self.write({})


class _Forward(websocket.WebSocketHandler):
    writer = None

    async def open(self):
        try:
            reader, self.writer = await asyncio.open_connection("127.0.0.1", self.settings["state"].port)
        except OSError:
            return self.close()
        self.relaying = asyncio.create_task(self.relay(reader))
        return None

    async def relay(self, reader):
        with suppress(OSError, websocket.WebSocketClosedError):
            for greeting in (b"\0\x52\x22", b"\1\x52\x22"):  # each channel starts with the port
                await self.write_message(greeting, binary=True)
            while data := await reader.read(1 << 16):
                await self.write_message(b"\0" + data, binary=True)
        self.close()

    def on_message(self, message):
        if self.writer:
            self.writer.write(message[1:])

    def on_close(self):
        if self.writer:
            self.writer.close()


@contextmanager
def serving(scratch):
    """Give its state, and a kubeconfig file that leads to it."""
    state, sockets, loop = Kubernetes(scratch), bind_sockets(0, "127.0.0.1"), asyncio.new_event_loop()
    routes = [(r".*/pods/scheduler-0/portforward", _Forward), (r"/(.*)", _Objects)]
    server = HTTPServer(web.Application(routes, state=state, log_function=lambda _: None))
    loop.call_soon(server.add_sockets, sockets)
    threading.Thread(target=loop.run_forever, daemon=True).start()
    config = {
        "current-context": "test",
        "contexts": [
            {"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "archive"}}
        ],
        "clusters": [
            {"name": "test", "cluster": {"server": f"http://127.0.0.1:{sockets[0].getsockname()[1]}"}}
        ],
        "users": [{"name": "test", "user": {"token": "test"}}],
    }
    (scratch / "kubeconfig").write_text(json.dumps(config))
    try:
        yield state, scratch / "kubeconfig"
    finally:
        state.pods.close()
        loop.call_soon_threadsafe(server.stop)
        loop.call_soon_threadsafe(loop.stop)
