import json
from importlib.metadata import distribution
from pathlib import Path

import jsonschema
import kr8s
import pytest
import yaml

from framesift.pipeline.cluster import launching, manifests
from framesift.pipeline.cluster.description import describe
from framesift.pipeline.cluster.launching import launch
from framesift.pipeline.cluster.runner import Runner
from framesift.tasks.errors import FramesiftError
from tests.pipeline.cluster.kubernetes_api import serving

EXAMPLE = Path(__file__).parents[3] / "deploy" / "kubernetes.toml"
DEFINITION = "dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator/crds/daskcluster.yaml"
CLUSTER = {"kind": "kubernetes", "image": "framesift", "jobs": 1, "cores": 2, "memory": "4GB"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("pods")) as (state, config), pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(config))
        patch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
        patch.setattr(launching, "_FIRST_PAUSE", 0.1)
        assert kr8s.api().auth.server.startswith("http://127.0.0.1:")
        yield state


@pytest.fixture
def kubernetes(server):
    server.cluster, server.deleted, server.stuck = None, False, {}
    return server


def strictly(schema):
    """Kubernetes drops unknown fields without a word, so have them fail."""
    if not isinstance(schema, dict):
        return schema
    closed = (
        {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {}
    )
    return {**closed, **{name: strictly(value) for name, value in schema.items()}}


def test_the_cluster_fits_the_operators_schema():
    text = distribution("dask-kubernetes").locate_file(DEFINITION).read_text()
    schema = yaml.load(text, yaml.CSafeLoader)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    description = describe(EXAMPLE)
    description.options.update(volumes={"/data": "archive"}, pod={"nodeSelector": {"pool": "batch"}})
    manifests.check(description)
    spec = manifests.dask_cluster("framesift-0", description)["spec"]
    validator = jsonschema.Draft4Validator(strictly(schema["properties"]["spec"]))
    validator.validate(spec)
    assert spec["worker"]["replicas"] == description.jobs
    assert {"name": "volume-0", "mountPath": "/data"} in spec["worker"]["spec"]["containers"][0][
        "volumeMounts"
    ]
    spec["worker"]["spec"]["containers"][0]["arguments"] = []
    assert not validator.is_valid(spec)


def test_the_pods_commands_make_a_cluster_that_is_deleted_afterwards(kubernetes):
    with launch(CLUSTER) as client, Runner(client) as runner:
        assert runner.map(abs, [-1, -2]) == [1, 2]
        assert [address[:6] for address in client.nthreads()] == ["tls://"]
        assert "PRIVATE KEY" not in json.dumps(kubernetes.cluster)
        assert not kubernetes.deleted
    assert kubernetes.deleted


def test_a_pod_that_cannot_start_ends_the_wait(kubernetes):
    waiting = {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}
    kubernetes.stuck = dict.fromkeys(["scheduler", "worker"], {"state": {"waiting": waiting}})  # noqa: RUF024
    with (
        pytest.raises(FramesiftError, match=r"scheduler-0 cannot start: ImagePull.*pulling"),
        launch(CLUSTER),
    ):
        pass
    assert kubernetes.deleted


def test_a_missing_operator_is_named(kubernetes):
    with (
        pytest.raises(FramesiftError, match="operator's custom resources"),
        launch({**CLUSTER, "namespace": "b"}),
    ):
        pass
