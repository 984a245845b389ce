import base64

import pytest

from tests.inject.streams import (
    API_NAMES,
    CREDENTIALS,
    container,
    injected,
    make_ca,
    objects_in,
    pod_spec,
    text_of,
    workload,
)
from tests.support import FACTS, PROXY, findings

TOKEN = "KAPPCTRL_KUBERNETES_SERVICE_HOST"
NO_PROXY = ["auto:kubernetesAPI", ".corp.example"]


def controller(reference=":v0.53.0"):
    image = f"ghcr.io/carvel-dev/kapp-controller{reference}"
    return workload(name="kapp-controller", namespace="tools", containers=[container("kapp-controller", image=image)])


def config(kind, **fields):
    metadata = {"name": "kapp-controller-config", "namespace": "tools"}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


def entries(data):
    if data["kind"] == "ConfigMap":
        return data["data"]
    return {key: base64.b64decode(text).decode() for key, text in data.get("data", {}).items()} | data.get(
        "stringData", {}
    )


def test_a_secret_is_made_and_the_pod_is_left_alone(work):
    text = text_of(controller())
    output = injected(work, work.policy("kapp-controller", noProxy=NO_PROXY), text).stdout
    secret = objects_in(output)[1]
    assert output.startswith(text) and secret["metadata"]["namespace"] == "tools"
    assert entries(secret) == {"httpsProxy": PROXY, "noProxy": f"{API_NAMES},.corp.example,{TOKEN}"}
    assert not findings(work.json("audit", "-f", work.write("out.yaml", output)))
    assert injected(work, work.policy("containerd"), output).stdout == text


@pytest.mark.parametrize(
    ("kind", "field", "value"), [("Secret", "data", "eA=="), ("Secret", "stringData", "x"), ("ConfigMap", "data", "x")]
)
def test_the_object_that_exists_is_edited_and_keeps_its_other_keys(work, kind, field, value):
    text = text_of(controller(), config(kind, **{field: {"dangerousSkipTLSVerify": value}}))
    output = injected(work, work.policy("kapp-controller", noProxy=NO_PROXY, cluster=FACTS), text).stdout
    _, edited = objects_in(output)
    assert entries(edited) == {
        "dangerousSkipTLSVerify": "x",
        "httpsProxy": PROXY,
        "noProxy": f"{TOKEN},{API_NAMES},.corp.example",
    }
    assert injected(work, work.policy("containerd"), output).stdout == text


@pytest.mark.parametrize("reference", [":v0.29.0", "@sha256:" + "0" * 64])
def test_an_older_or_unknown_version_needs_the_address(work, reference):
    text = text_of(controller(reference))
    result = work.run("inject", work.policy("kapp-controller", noProxy=NO_PROXY), input=text)
    assert (result.exit_code, result.stdout) == (1, "") and "serviceCIDRs" in result.stderr
    output = injected(work, work.policy("kapp-controller", noProxy=NO_PROXY, cluster=FACTS), text).stdout
    assert entries(objects_in(output)[1])["noProxy"] == f"10.96.0.1,{API_NAMES},.corp.example"


def test_a_release_states_its_version_in_an_annotation(work):
    release = controller("@sha256:" + "0" * 64)
    release["metadata"]["annotations"] = {"kapp-controller.carvel.dev/version": "v0.53.1"}
    assert TOKEN in injected(work, work.policy("kapp-controller", noProxy=NO_PROXY), text_of(release)).stdout


def test_the_ca_joins_those_that_are_there(work):
    ours, theirs = make_ca(work).read_text(), make_ca(work, "/CN=other", "other").read_text()
    text = text_of(controller(), config("ConfigMap", data={"caCerts": theirs}))
    output = injected(work, work.policy("kapp-controller", noProxy=NO_PROXY, trustedCA={"file": "ca.pem"}), text).stdout
    bundle = entries(objects_in(output)[1])["caCerts"]
    assert bundle.startswith(theirs) and ours in bundle
    assert objects_in(injected(work, work.policy("containerd"), output).stdout) == objects_in(text)


def test_with_credentials_the_whole_configuration_goes_to_the_secrets_file(work):
    text = text_of(controller(), config("ConfigMap", data={"dangerousSkipTLSVerify": "x"}))
    policy, secrets = (
        work.policy("kapp-controller", noProxy=NO_PROXY, credentials=CREDENTIALS),
        work.folder / "secrets.yaml",
    )
    assert injected(work, policy, text, "--secrets-out", secrets).stdout == text
    (secret,) = objects_in(secrets.read_text())
    assert secret["kind"] == "Secret" and entries(secret)["dangerousSkipTLSVerify"] == "x"
    assert entries(secret)["httpsProxy"].startswith("http://alice:")


def test_a_configuration_elsewhere_is_never_shadowed(work):
    elsewhere = work.write("live.yaml", config("ConfigMap", data={"dangerousSkipTLSVerify": "x"}))
    text = text_of(controller())
    result = injected(work, work.policy("kapp-controller", noProxy=NO_PROXY), text, "-f", elsewhere)
    assert result.stdout == text and "config-not-edited" in result.stderr


def test_with_only_the_pod_gets_the_sidecar_and_no_variables(work):
    scope = {"name": "kapp", "components": ["kapp-controller"], "only": ["github.com"], "relayPort": 3999}
    output = injected(work, work.policy(scopes=[scope], cluster=FACTS), text_of(controller())).stdout
    deployment, _, secret = objects_in(output)
    assert pod_spec(deployment)["initContainers"][0]["name"] == "outroute-relay"
    assert "env" not in pod_spec(deployment)["containers"][0]
    assert entries(secret)["httpsProxy"] == "http://127.0.0.1:3999"


def test_the_configuration_alone_matches_the_scope(work):
    policy = work.policy("kapp-controller", noProxy=NO_PROXY, cluster=FACTS)
    assert "matches nothing" not in injected(work, policy, text_of(config("Secret"))).stderr
