"""A cluster that the dask-kubernetes operator runs.

That package's own KubeCluster reaches a scheduler only over plain TCP, so the objects are made directly.
"""

import logging
import os
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import kr8s
from distributed import Client, Security
from kr8s.objects import Pod, Secret, Service, new_class

from framesift.pipeline.cluster import manifests
from framesift.pipeline.cluster.description import Description
from framesift.tasks.errors import FramesiftError

DaskCluster: Any = new_class("DaskCluster", "kubernetes.dask.org/v1", asyncio=False)

_STUCK = {"CrashLoopBackOff", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError"}
_OPERATOR_SECONDS = 120  # within which the operator makes pods
_CONNECT_SECONDS = 60

_log = logging.getLogger("framesift")


class KubernetesFleet:
    """Watches the pods of one cluster, which Kubernetes itself replaces. What it starts, `stack` ends."""

    def __init__(self, description: Description, stack: ExitStack) -> None:
        manifests.check(description)
        self._description, self._stack = description, stack
        self._name = f"framesift-{uuid.uuid4().hex[:8]}"
        self._started = time.monotonic()

    def start(self, security: Security) -> Client:
        """Create the cluster, and wait for its scheduler."""
        with _explained():
            self._api = kr8s.api()
            self._namespace = self._description.options.get("namespace") or self._api.namespace
            where: dict[str, Any] = {"namespace": self._namespace, "api": self._api}
            cluster = DaskCluster(manifests.dask_cluster(self._name, self._description), **where)
            self._stack.callback(self._delete, cluster)  # first, as an interrupted request may still succeed
            cluster.create()
            Secret(manifests.keys_secret(cluster.raw, security), **where).create()
            _log.info("Created DaskCluster %s in %s; waiting for its scheduler.", self._name, self._namespace)
            while not (running := [pod for pod in self._pods("scheduler") if _ready(pod)]):
                time.sleep(1)
            if "KUBERNETES_SERVICE_HOST" in os.environ:  # this process is in a pod too
                host, port = Service.get(f"{self._name}-scheduler", **where).spec.clusterIP, manifests.PORT
            else:
                forward = running[0].portforward(manifests.PORT, local_port="auto")
                host, port = "127.0.0.1", self._stack.enter_context(forward)
            address = f"tls://[{host}]:{port}" if ":" in host else f"tls://{host}:{port}"
            return Client(address, security=security, set_as_default=False, timeout=_CONNECT_SECONDS)

    def tend(self, present: Collection[str], stopping: threading.Event) -> None:
        if not present:
            with suppress(kr8s.ServerError, kr8s.APITimeoutError):  # pods may start without the server
                self._pods("worker")

    def _pods(self, role: str) -> list[Any]:
        """List the pods of a role, and give up if none of them will ever run."""
        labels = {"dask.org/cluster-name": self._name, "dask.org/component": role}
        pods: list[Any] = list(Pod.list(api=self._api, namespace=self._namespace, label_selector=labels))
        if pods:
            self._started = time.monotonic()
        elif time.monotonic() > self._started + _OPERATOR_SECONDS:
            raise FramesiftError(
                f"No {role} pod was made in {_OPERATOR_SECONDS} s. Is the Dask operator running, and "
                f"does the namespace's quota allow it? `kubectl get events -n {self._namespace}` may tell."
            )
        faults = [_fault(pod) for pod in pods]
        if faults and all(faults):
            raise FramesiftError(f"Pod {pods[0].name} cannot start: {faults[0]}")
        return pods

    def _delete(self, cluster: Any) -> None:
        try:
            cluster.delete()
        except kr8s.NotFoundError:
            pass
        except Exception as error:
            if "uid" in cluster.raw["metadata"]:
                command = f"kubectl delete daskcluster {self._name} -n {self._namespace}"
                _log.warning("The cluster may still be running (%s). Run `%s`.", error, command)


def _ready(pod: Any) -> bool:
    conditions = pod.raw.get("status", {}).get("conditions", [])
    return any((own["type"], own["status"]) == ("Ready", "True") for own in conditions)


def _fault(pod: Any) -> str | None:
    for container in pod.raw.get("status", {}).get("containerStatuses", []):
        waiting = container.get("state", {}).get("waiting", {})
        if waiting.get("reason") in _STUCK:
            ended = container.get("lastState", {}).get("terminated", {})
            said = ended.get("message") or waiting.get("message") or ""
            return " ".join([f"{waiting['reason']}.", *said.strip().splitlines()[-1:]])
    return None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except FramesiftError:
        raise
    except Exception as error:  # kr8s passes on those of its HTTP client and of the configuration's parser
        missing = getattr(getattr(error, "response", None), "status_code", None) == 404
        hint = " Do the namespace and the Dask operator's custom resources exist?" if missing else ""
        raise FramesiftError(
            f"Cannot launch on Kubernetes: {str(error) or type(error).__name__}.{hint}"
        ) from error
