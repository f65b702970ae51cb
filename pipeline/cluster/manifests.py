"""The Kubernetes objects of a cluster: a DaskCluster for the dask-kubernetes operator, and its keys."""

from typing import Any

from distributed import Security

from framesift.pipeline.cluster.commands import ENVIRONMENT, key_files, private_flags
from framesift.pipeline.cluster.description import Description
from framesift.tasks.errors import UsageError

Manifest = dict[str, Any]

PORT = 8786
_KEYS = "/run/framesift-tls"
_LABELS = {"app.kubernetes.io/managed-by": "framesift"}
_TYPES: dict[str, type] = {
    **dict.fromkeys(["image", "namespace"], str),
    **dict.fromkeys(["env", "volumes", "pod"], dict),
    "secrets": list,
}
_SCHEDULER = {
    "resources": {"requests": {"cpu": "1", "memory": "1Gi"}},
    "ports": [{"name": "tcp-comm", "protocol": "TCP", "containerPort": PORT}],
    "startupProbe": {"tcpSocket": {"port": "tcp-comm"}, "periodSeconds": 1, "failureThreshold": 300},
}


def check(description: Description) -> None:
    description.check_options(_TYPES, _TYPES)
    if "image" not in description.options:
        raise UsageError('The cluster needs a line such as image = "registry.example/framesift:0.1.0".')
    if "containers" in description.options.get("pod", {}):
        raise UsageError("The cluster's [pod] may hold any field of a pod's spec but containers.")


def dask_cluster(name: str, description: Description) -> Manifest:
    """The operator adds a deployment for the scheduler and each worker, and a service NAME-scheduler."""
    options = description.options
    claims = {f"volume-{number}": pair for number, pair in enumerate(options.get("volumes", {}).items())}
    size = {"cpu": str(description.cores), "memory": str(description.memory)}
    worker = _pod(
        name,
        description,
        "worker",
        # The address that the operator would supply is always tcp://.
        [f"tls://{name}-scheduler:{PORT}", "--name=$(DASK_WORKER_NAME)", "--no-nanny"],
    )
    container = worker["containers"][0]
    container["args"] += [f"--nthreads={description.cores}"]
    container["resources"] = {"requests": size, "limits": size}
    container["envFrom"] = [{"secretRef": {"name": secret}} for secret in options.get("secrets", [])]
    container["env"][:0] = _variables(options.get("env", {}))
    for volume, (path, claim) in claims.items():
        container["volumeMounts"].append({"name": volume, "mountPath": path})
        worker["volumes"].append({"name": volume, "persistentVolumeClaim": {"claimName": claim}})
    scheduler = _pod(name, description, "scheduler", ["--host=0.0.0.0", f"--port={PORT}"])
    scheduler["containers"][0] |= _SCHEDULER
    service = {
        "type": "ClusterIP",
        "selector": {"dask.org/cluster-name": name, "dask.org/component": "scheduler"},
        "ports": [{"name": "tcp-comm", "protocol": "TCP", "port": PORT, "targetPort": "tcp-comm"}],
    }
    return {
        "apiVersion": "kubernetes.dask.org/v1",
        "kind": "DaskCluster",
        "metadata": {"name": name, "labels": _LABELS},
        "spec": {
            "worker": {"replicas": description.jobs, "spec": worker},
            "scheduler": {"spec": scheduler, "service": service},
        },
    }


def keys_secret(cluster: Manifest, security: Security) -> Manifest:
    """It belongs to a DaskCluster that exists already, and so is deleted with it."""
    name, uid = cluster["metadata"]["name"], cluster["metadata"]["uid"]
    owner = {"apiVersion": cluster["apiVersion"], "kind": cluster["kind"], "name": name, "uid": uid}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/tls",
        "metadata": {"name": name, "labels": _LABELS, "ownerReferences": [owner]},
        "stringData": key_files(security),
    }


def _pod(name: str, description: Description, role: str, arguments: list[str]) -> Manifest:
    given = description.options.get("pod", {})
    container = {
        "name": role,
        "image": description.options["image"],
        "command": ["dask", role],
        "args": [*arguments, "--protocol=tls", *private_flags(_KEYS)],
        "env": _variables(ENVIRONMENT),
        "volumeMounts": [{"name": "tls", "mountPath": _KEYS, "readOnly": True}],
        "terminationMessagePolicy": "FallbackToLogsOnError",  # so that a crash's cause is in the pod's status
    }
    volumes = [*given.get("volumes", []), {"name": "tls", "secret": {"secretName": name}}]
    return {"automountServiceAccountToken": False, **given, "containers": [container], "volumes": volumes}


def _variables(values: dict[str, Any]) -> list[Manifest]:
    return [{"name": name, "value": str(value)} for name, value in values.items()]
