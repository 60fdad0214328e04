"""pytest fixtures that give each test an empty Kubernetes API. They need the command `edgeplane` on PATH."""

import secrets
import subprocess
import time

import pytest

START_SECONDS = 60


def pytest_configure(config):
    config.addinivalue_line("markers", "tenant(nodes=None, crds=()): what the test's tenant starts with")


@pytest.fixture(scope="session")
def edgeplane_server(tmp_path_factory):
    """Runs a server for the whole session, and gives the path of its operator's kubeconfig."""
    data = tmp_path_factory.mktemp("edgeplane")
    kubeconfig = data / "kubeconfig"
    with subprocess.Popen(["edgeplane", "serve", "--secure-port", "0", "--data-dir", data]) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not kubeconfig.exists():
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail("edgeplane did not start")
                time.sleep(0.02)
            yield kubeconfig
        finally:
            server.terminate()


def _flags(nodes=None, crds=()):
    paths = crds if isinstance(crds, (list, tuple)) else [crds]
    return [f"--crds={path}" for path in paths] + ([] if nodes is None else [f"--nodes={nodes}"])


@pytest.fixture
def tenant(edgeplane_server, request, tmp_path, monkeypatch):
    """Makes a tenant for this test, and gives the path of its kubeconfig, which is also in KUBECONFIG."""
    marker = request.node.get_closest_marker("tenant")
    flags = _flags(*marker.args, **marker.kwargs) if marker else []
    create = ["edgeplane", "tenant", "create", f"test-{secrets.token_hex(6)}", "--kubeconfig", edgeplane_server]
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_bytes(subprocess.check_output(create + flags))
    monkeypatch.setenv("KUBECONFIG", str(kubeconfig))
    return str(kubeconfig)
