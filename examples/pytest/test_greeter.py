import subprocess
import sys
import time
from pathlib import Path

import pytest
from kubernetes import client, config

HERE = Path(__file__).parent
GREETINGS = ("examples.edgeplane.dev", "v1", "default", "greetings")


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


@pytest.fixture
def api(tenant):
    with config.new_client_from_config(tenant) as api:
        yield api


@pytest.fixture
def operator(tenant):
    """A process of its own, because the `kubernetes` package reads KUBECONFIG only when it is imported."""
    with subprocess.Popen([sys.executable, "-m", "kopf", "run", "--all-namespaces", HERE / "greeter.py"]) as process:
        yield
        process.terminate()


@pytest.mark.tenant(crds=HERE / "crd.yaml")
def test_operator_follows_a_greeting(api, operator):
    core, custom = client.CoreV1Api(api), client.CustomObjectsApi(api)

    def texts():
        maps = core.list_namespaced_config_map("default").items
        return {item.metadata.name: item.data["text"] for item in maps if "text" in (item.data or {})}

    def greeting():
        return custom.get_namespaced_custom_object(*GREETINGS, "a")

    body = {"apiVersion": "examples.edgeplane.dev/v1", "kind": "Greeting", "metadata": {"name": "a"}, "spec": {"to": "kopf"}}
    custom.create_namespaced_custom_object(*GREETINGS, body)
    eventually(lambda: greeting().get("status", {}).get("greet") == {"configMap": "a"})
    assert texts() == {"a": "Hello, kopf"}
    assert greeting()["metadata"]["finalizers"] == ["kopf.zalando.org/KopfFinalizerMarker"]

    custom.patch_namespaced_custom_object(*GREETINGS, "a", {"spec": {"to": "Python"}})
    eventually(lambda: texts() == {"a": "Hello, Python"})
    eventually(lambda: any(event.message == "Hello, Python" for event in core.list_namespaced_event("default").items))

    # The garbage collector removes the first ConfigMap once kopf has let the Greeting go.
    custom.delete_namespaced_custom_object(*GREETINGS, "a")
    eventually(lambda: texts() == {"a-farewell": "Goodbye, Python"})


@pytest.mark.tenant(nodes=2)
def test_pods_run_on_simulated_nodes(api):
    core = client.CoreV1Api(api)
    core.create_namespaced_pod("default", {"metadata": {"name": "a"}, "spec": {"containers": [{"name": "main", "image": "app"}]}})
    eventually(lambda: core.read_namespaced_pod("a", "default").status.phase == "Running")
    assert core.read_namespaced_pod_log("a", "default") == ""


def test_each_tenant_starts_empty(api):
    assert client.ApiextensionsV1Api(api).list_custom_resource_definition().items == []
    assert client.CoreV1Api(api).list_pod_for_all_namespaces().items == []
