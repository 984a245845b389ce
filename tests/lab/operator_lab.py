"""The operator beside a real control plane, and a quick way to talk to that control plane from the test."""

import base64
import json
import re
import tempfile
from pathlib import Path

import httpx
import yaml

from tests.lab.control_plane import KUBECONFIG
from tests.lab.node import ADDRESS, wait_for
from tests.lab.programs import need
from tests.provisioners import upstream
from tests.support import OUTROUTE, REPOSITORY

CHART = REPOSITORY / "charts/outroute"
HOME = "outroute-system"
POLICIES = "/apis/outroute.dev/v1alpha1/proxypolicies"
ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"


class Admin:
    """The API as its administrator, through `kubectl proxy` on a socket that both sides of the node can see."""

    def __init__(self, control_plane):
        self.plane, self.node = control_plane, control_plane.node
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        path = Path(self._folder.name, "api")
        proxy = self.node.start("kubectl-proxy", "kubectl", "--kubeconfig", KUBECONFIG, "proxy", "--unix-socket", path)
        proxy.wait_for(lambda: "Starting to serve" in proxy.log)
        transport = httpx.HTTPTransport(uds=str(path))
        self.http = httpx.Client(transport=transport, base_url="http://localhost", timeout=60, trust_env=False)

    def get(self, path):
        """The object, or None."""
        response = self.http.get(path)
        return None if response.status_code == 404 else _checked(response)

    def create(self, path, data, **parameters):
        return _checked(self.http.post(path, json=data, params=parameters))

    def patch(self, path, patch):
        return _checked(self.http.patch(path, json=patch, headers={"Content-Type": "application/merge-patch+json"}))

    def delete(self, path):
        response = self.http.delete(path)
        assert response.status_code in (200, 202, 404), response.text

    def put(self, collection, data):
        """Create it, or replace it. Returns the response, whatever that says."""
        path = f"{collection}/{data['metadata']['name']}"
        while old := self.get(path):
            response = self.http.put(path, json=data | {"metadata": old["metadata"] | data["metadata"]})
            if response.status_code != 409:
                return response
        return self.http.post(collection, json=data)

    def namespace(self, name):
        _checked(self.put("/api/v1/namespaces", {"metadata": {"name": name}}))
        self.http.post(f"/api/v1/namespaces/{name}/serviceaccounts", json={"metadata": {"name": "default"}})
        return name

    def set_credentials(self, password, name="proxy-login"):
        secret = {"metadata": {"name": name}, "stringData": {"username": "alice", "password": password}}
        _checked(self.put(f"/api/v1/namespaces/{HOME}/secrets", secret))

    def entries(self, plural, namespace, name):
        """The keys of a Secret or a ConfigMap as text, or None."""
        found = self.get(f"/api/v1/namespaces/{namespace}/{plural}/{name}")
        decode = (lambda text: base64.b64decode(text).decode()) if plural == "secrets" else str
        return found and {key: decode(value) for key, value in found.get("data", {}).items()}

    def set_policy(self, document):
        """Returns the status that answers it."""
        generation = _checked(self.put(POLICIES, document))["metadata"]["generation"]
        return self.status(lambda status: status.get("observedGeneration") == generation, document["metadata"]["name"])

    def status(self, condition=bool, name="cluster"):
        """Wait for a status that meets the condition."""

        def read():
            return self.get(f"{POLICIES}/{name}").get("status", {})

        return wait_for(lambda: (status := read()) and condition(status) and status, lambda: yaml.safe_dump(read()))

    def try_pod(self, namespace, data):
        """What the pod would be admitted as, and the warnings."""
        response = self.http.post(f"/api/v1/namespaces/{namespace}/pods", json=data, params={"dryRun": "All"})
        return _checked(response), response.headers.get_list("Warning")

    def wait_for_injection(self, namespace, data):
        """The API server takes a moment to read a webhook's configuration."""
        return wait_for(lambda: env_of(self.try_pod(namespace, data)[0]), "the webhook")

    def install_crd(self, text):
        self.plane.kubectl("apply", "-f", "-", input=text)
        self.plane.wait_for_crds()

    def helm(self, *arguments, **options):
        return self.node.run(need("helm", "helm4"), "--kubeconfig", KUBECONFIG, *arguments, **options)

    def mount_service_account(self, *token_options):
        """Give the node what the kubelet gives the chart's pods. Returns their variables."""
        folder = self.node.path(ACCOUNT)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "namespace").write_text(HOME)
        (folder / "ca.crt").write_text(self.node.path("/etc/kubernetes/pki/ca.crt").read_text())
        (folder / "new").write_text(
            self.plane.kubectl("create", "token", "outroute", "-n", HOME, *token_options).stdout
        )
        (folder / "new").replace(folder / "token")
        return {"KUBERNETES_SERVICE_HOST": ADDRESS, "KUBERNETES_SERVICE_PORT": "6443"}

    def start_operator(self, name, *arguments, env):
        daemon = self.node.start(name, *OUTROUTE, *arguments, env=env)
        return daemon.wait_for(lambda: "serving the webhooks" in daemon.log)

    def metric(self, url, series):
        """The sum of the series whose names and labels start so."""
        text = self.node.run(need("curl"), "-qsk", f"{url}/metrics").stdout
        return sum(map(float, re.findall(rf"^outroute_operator_{re.escape(series)}\S* (\S+)$", text, re.MULTILINE)))


def _checked(response):
    assert response.is_success, response.text
    return json.loads(response.content)


def pod(name="app", image="app:1", labels=None, annotations=None, **container):
    metadata = {"name": name, "labels": labels or {}, "annotations": annotations or {}}
    spec = {"containers": [{"name": "main", "image": image, **container}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def env_of(data):
    variables = data["spec"]["containers"][0].get("env", [])
    return {variable["name"]: variable.get("value", variable.get("valueFrom")) for variable in variables}


def condition(status, kind="Ready"):
    return next(each for each in status["conditions"] if each["type"] == kind)


def bypass_list(status, scope=0):
    return {item["entry"]: item for item in status["scopes"][scope]["noProxy"]}


def cluster_crd():
    """Cluster API's own. Without it, the test is skipped."""
    return upstream("schemas/capi-clusters.yaml").read_text()
