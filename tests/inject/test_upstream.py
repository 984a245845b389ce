"""The manifests that the cloud providers publish."""

import pytest

from tests.inject.streams import CREDENTIALS, IMAGE, env_of, injected, make_ca, objects_in, pod_spec
from tests.provisioners import upstream
from tests.support import FACTS, findings

MANIFESTS = ["vsphere-ccm", "vsphere-csi", "azure-ccm", "openstack-ccm", "cinder-csi"]
CLOUD = {"name": "cloud", "components": ["cloud-provider"]}
POLICIES = {
    "plain": {"noProxy": ["auto:cluster"], "scopes": [CLOUD]},
    "login and CA": {
        "noProxy": ["auto:cluster"],
        "scopes": [CLOUD],
        "credentials": CREDENTIALS,
        "trustedCA": {"file": "ca.pem"},
    },
    "relayed": {"cluster": FACTS, "scopes": [CLOUD | {"only": [".cloud.example"]}], "credentials": CREDENTIALS},
}


def is_subsequence(lines, within):
    rest = iter(within)
    return all(line in rest for line in lines)


@pytest.mark.parametrize("style", POLICIES)
@pytest.mark.parametrize("name", MANIFESTS)
def test_cloud_manifests_gain_lines_lose_none_and_audit_clean(work, name, style):
    text = upstream(f"manifests/{name}.yaml").read_text()
    make_ca(work)
    policy = work.policy(**POLICIES[style])
    output = injected(work, policy, text, "--image", IMAGE).stdout
    assert is_subsequence(text.splitlines(), output.splitlines())
    objects = [item for data in objects_in(output) for item in data.get("items", [data])]
    pods = [pod_spec(item) for item in objects if item["kind"] in ("Deployment", "DaemonSet")]
    on_linux = [pod for pod in pods if pod.get("nodeSelector", {}).get("kubernetes.io/os") != "windows"]
    assert on_linux and all("HTTPS_PROXY" in env_of(each) for pod in on_linux for each in pod["containers"])
    path = work.write("out.yaml", output.encode())
    for report in (work.json("audit", "-f", path), work.json("audit", "-f", path, "--policy", policy)):
        assert report["flows"] and not findings(report)
    assert injected(work, work.policy("containerd"), output).stdout.rstrip("\n") == text.rstrip("\n")
