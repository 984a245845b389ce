import base64
import json
import subprocess
from urllib.parse import quote

import pytest

from outroute.formats.certificates import subject_hash
from tests.inject.streams import (
    API_NAMES,
    CCM_IMAGE,
    CREDENTIALS,
    IMAGE,
    KINDS,
    container,
    env_of,
    first_env,
    injected,
    make_ca,
    objects_in,
    pod_policy,
    pod_scope,
    pod_spec,
    text_of,
    workload,
)
from tests.lab.programs import need
from tests.support import FACTS, PASSWORD, PROXY

API = "$(KUBERNETES_SERVICE_HOST)"
ENV = {"HTTPS_PROXY": PROXY, "https_proxy": PROXY, "NO_PROXY": f"{API_NAMES},{API}", "no_proxy": f"{API_NAMES},{API}"}
GO = {"client": "go"}
ONLY = {"only": ["github.com"]}
CA = {"file": "ca.pem"}


def undone(work, text):
    return injected(work, work.policy("containerd"), text).stdout


@pytest.mark.parametrize("kind", KINDS)
def test_every_container_of_every_kind_gets_its_variables(work, kind):
    text = text_of(workload(kind, initContainers=[container("setup")], containers=[container(env={"A": "1"})]))
    output = injected(work, pod_policy(work, GO), text).stdout
    spec = pod_spec(objects_in(output)[0])
    assert env_of(spec["initContainers"][0]) == ENV
    assert env_of(spec["containers"][0]) == {"A": "1"} | ENV
    assert undone(work, output) == text


def test_pods_outside_the_scope_and_those_that_opt_out_stay(work):
    text = text_of(workload(namespace="shop"), workload(annotations={"outroute.dev/inject": "false"}))
    assert injected(work, pod_policy(work), text).stdout == text


def test_a_changed_policy_recomputes_only_what_is_owned(work):
    output = injected(work, pod_policy(work, GO, httpProxy=PROXY), text_of(workload())).stdout
    output += "        - name: LATER  # added by hand\n          value: $(HTTPS_PROXY)\n"
    assert injected(work, pod_policy(work, GO, httpProxy=PROXY), output).stdout == output
    again = injected(work, pod_policy(work, GO, httpsProxy="other.corp.example:8080"), output).stdout
    other = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), "http://other.corp.example:8080")
    assert list(first_env(again).items()) == list((ENV | other | {"LATER": "$(HTTPS_PROXY)"}).items())
    assert "# added by hand" in again
    assert first_env(undone(work, again)) == {"LATER": "$(HTTPS_PROXY)"}


def test_own_settings_are_kept_and_judged(work):
    own = {"HTTPS_PROXY": "http://bob:hunter2@old.corp.example:80"}
    text = text_of(workload(containers=[container(env=own), container("other")]))
    result = injected(work, pod_policy(work, GO, cluster=FACTS), text)
    kept, other = pod_spec(objects_in(result.stdout)[0])["containers"]
    assert (env_of(kept), env_of(other)["HTTPS_PROXY"]) == (own, PROXY)
    assert "keeps its own HTTPS_PROXY" in result.stderr
    assert "10.96.0.1:443 (Kubernetes API) would go to the proxy" in result.stderr
    assert "hunter2" not in result.stderr


def test_own_settings_are_replaced_when_asked(work):
    own = {"HTTPS_PROXY": "http://bob:hunter2@old:80", "ALL_PROXY": "socks5://old", "UPSTREAM_PROXY": "mine"}
    text = text_of(workload(containers=[container(env=own)]))
    result = injected(work, pod_policy(work, GO), text, "--replace")
    assert first_env(result.stdout) == ENV | {"UPSTREAM_PROXY": "mine"}
    assert "hunter2" not in result.output


def test_settings_from_env_from_are_own_settings_and_can_be_hidden(work):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "s", "namespace": "ci"}}
    settings["data"] = {"HTTP_PROXY": "http://old:80", "NO_PROXY": "old"}
    text = text_of(workload(containers=[container(envFrom=[{"configMapRef": {"name": "s"}}])]), settings)
    policy = pod_policy(work, GO)
    assert injected(work, policy, text).stdout == text
    output = injected(work, policy, text, "--replace").stdout
    assert first_env(output) == ENV | {"HTTP_PROXY": ""}
    assert injected(work, policy, output).stdout == output
    assert undone(work, output) == text


def test_a_charts_empty_variables_are_filled_and_given_back(work):
    text = text_of(workload(containers=[container(env={"HTTP_PROXY": "", "HTTPS_PROXY": "", "SSL_CERT_DIR": ""})]))
    make_ca(work)
    output = injected(work, pod_policy(work, GO, trustedCA=CA), text).stdout
    assert first_env(output).items() >= (ENV | {"HTTP_PROXY": ""}).items()
    assert objects_in(undone(work, output)) == objects_in(text)


def test_java_options_are_merged_and_unmerged(work):
    own = '-Xmx1g -Dgreeting="a  b"'
    text = text_of(workload(containers=[container(env={"JAVA_TOOL_OPTIONS": own})]))
    output = injected(work, pod_policy(work, {"client": "java"}), text).stdout
    (options,) = first_env(output).values()
    assert options.startswith(own) and "-Dhttps.proxyHost=proxy.corp.example" in options and API in options
    assert undone(work, output) == text


def test_options_added_by_hand_to_the_variable_that_outroute_made_stay(work):
    policy = pod_policy(work, {"client": "java"})
    by_hand = injected(work, policy, text_of(workload())).stdout.replace("value: -D", "value: -Xmx1g -D")
    assert first_env(injected(work, policy, by_hand).stdout) == first_env(by_hand)
    assert first_env(undone(work, by_hand)) == {"JAVA_TOOL_OPTIONS": "-Xmx1g"}


def test_javas_own_proxy_is_kept_unless_replaced(work):
    text = text_of(workload(containers=[container(env={"JAVA_TOOL_OPTIONS": "-Xmx1g -Dhttps.proxyHost=old"})]))
    policy = pod_policy(work, {"client": "java"})
    assert injected(work, policy, text).stdout == text
    options = first_env(injected(work, policy, text, "--replace").stdout)["JAVA_TOOL_OPTIONS"]
    assert options.startswith("-Xmx1g") and "=old" not in options


def test_a_container_with_jvm_options_gets_javas_properties_whatever_the_scopes_client(work):
    text = text_of(workload(containers=[container(env={"JAVA_OPTS": "-Xmx1g -Dhttps.proxyHost=old"})]))
    for scope in (GO, {"client": "java"}):
        env = first_env(injected(work, pod_policy(work, scope), text, "--replace").stdout)
        assert env["JAVA_OPTS"] == "-Xmx1g" and "-Dhttps.proxyHost=proxy.corp.example" in env["JAVA_TOOL_OPTIONS"]


def test_java_options_from_a_reference_are_left_and_reported(work):
    variable = {"name": "JAVA_TOOL_OPTIONS", "valueFrom": {"configMapKeyRef": {"name": "jvm", "key": "options"}}}
    text = text_of(workload(containers=[container() | {"env": [variable]}]))
    result = injected(work, pod_policy(work, {"client": "java"}), text)
    assert result.stdout == text and "does not get the proxy" in result.stderr


def test_java_options_from_env_from_are_referred_to_and_never_copied(work):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "jvm", "namespace": "ci"}}
    given = work.write("jvm.yaml", secret | {"stringData": {"JAVA_TOOL_OPTIONS": "-Dkey=hunter2 -Dhttp.proxyHost=old"}})
    text = text_of(workload(containers=[container(envFrom=[{"secretRef": {"name": "jvm"}}])]))
    assert "hunter2" not in injected(work, pod_policy(work, GO), text, "-f", given, "--replace").output
    policy = pod_policy(work, {"client": "java"})
    options = first_env(injected(work, policy, text, "-f", given, "--replace").stdout)["JAVA_TOOL_OPTIONS"]
    assert options.startswith("$(JAVA_TOOL_OPTIONS) -D")
    assert "own-settings-unseen" in injected(work, policy, text).stderr


def test_a_leak_into_the_control_plane_is_reported(work):
    leaked = container("kube-apiserver", {"https_proxy": PROXY})
    text = text_of(workload("Pod", "kube-apiserver", "kube-system", containers=[leaked]))
    result = injected(work, work.policy("containerd"), text)
    assert result.stdout == text and "unscoped-settings" in result.stderr


@pytest.mark.parametrize(
    ("component", "image"),
    [
        ("cloud-provider", "registry.k8s.io/provider-aws/cloud-controller-manager:v1.31.0"),
        ("cloud-provider", "public.ecr.aws/ebs-csi-driver/aws-ebs-csi-driver:v1.38.1"),
        ("cloud-provider", "mcr.microsoft.com/oss/v2/kubernetes-csi/azuredisk-csi:v1.32.0"),
        ("cloud-provider", "mirror.corp.example:5000/k8s/cloud-provider-vsphere@sha256:" + "0" * 64),
        ("dns-controller", "registry.k8s.io/kops/dns-controller:1.30.0"),
        ("kops-controller", "registry.k8s.io/kops/kops-controller:1.30.0"),
        ("protokube", "registry.corp.example/kops/protokube:1.19.0"),
        ("kube-dns", "registry.k8s.io/dns/k8s-dns-kube-dns:1.23.1"),
        ("coredns", "registry.k8s.io/coredns/coredns:v1.11.3"),
    ],
)
def test_components_are_recognised_by_their_image(work, component, image):
    text = text_of(workload(namespace="kube-system", containers=[container(image=image)]))
    policy = work.policy(component, noProxy=["auto:cluster"], cluster=FACTS)
    assert first_env(injected(work, policy, text).stdout)["HTTPS_PROXY"] == PROXY


def test_the_password_comes_by_reference_and_is_written_only_when_asked(work):
    policy, text = pod_policy(work, credentials=CREDENTIALS), text_of(workload(), workload(name="second"))
    secrets = work.write("secrets.yaml", "old")
    result = injected(work, policy, text, "--secrets-out", secrets)
    reference = {"secretKeyRef": {"name": "outroute-login-apps", "key": "httpsProxy"}}
    assert first_env(result.stdout)["https_proxy"] == reference
    assert "alice" not in result.output and [item["kind"] for item in objects_in(result.stdout)] == ["Deployment"] * 2
    (secret,) = objects_in(secrets.read_text())
    url = f"http://alice:{quote(PASSWORD, safe='')}@proxy.corp.example:3128"
    assert (secret["metadata"]["namespace"], base64.b64decode(secret["data"]["httpsProxy"]).decode()) == ("ci", url)
    assert secrets.stat().st_mode & 0o777 == 0o600
    (work.folder / "proxy-login").unlink()
    assert injected(work, policy, text).stdout == result.stdout


@pytest.mark.parametrize(
    ("password", "relay", "is_noted"), [("é", False, True), ("é", True, False), ("%C3%A9", False, False)]
)
def test_credentials_that_requests_would_send_as_latin_1_get_a_note(work, password, relay, is_noted):
    scopes = [{"name": "apps", "workloads": {"namespaces": ["ci"]}, "relay": relay}]
    policy = work.policy(scopes=scopes, noProxy=["auto:cluster"], cluster=FACTS, credentials=CREDENTIALS)
    work.write("proxy-login", f"alice:{password}\n")
    result = injected(work, policy, text_of(workload()), "--secrets-out", work.folder / "secrets.yaml")
    assert ("Latin-1" in result.stderr) == is_noted


@pytest.mark.parametrize("name", ["-", "proxy-login", "policy.yaml", ".", "link", "missing/secrets.yaml"])
def test_the_secrets_go_only_to_a_plain_file_of_their_own(work, name):
    policy = pod_policy(work, credentials=CREDENTIALS)
    (work.folder / "link").symlink_to(work.write("elsewhere", "kept"))
    before = {path: path.read_text() for path in work.folder.iterdir()}
    path = name if name == "-" else work.folder / name
    result = work.run("inject", policy, "--secrets-out", path, input=text_of(workload()))
    assert (result.exit_code, result.stdout) == (2, "")
    assert {path: path.read_text() for path in work.folder.iterdir()} == before


def test_an_error_prints_and_writes_nothing_unless_forced(work):
    policy = pod_policy(work, GO, noProxy=[], cluster=FACTS, credentials=CREDENTIALS)
    command = ("inject", policy, "--secrets-out", work.folder / "secrets.yaml")
    result = work.run(*command, input=text_of(workload()))
    assert (result.exit_code, result.stdout) == (1, "") and "auto:kubernetesAPI" in result.stderr
    assert not (work.folder / "secrets.yaml").exists()
    assert "HTTPS_PROXY" in work.run(*command, "--force", input=text_of(workload())).stdout


def test_a_static_pod_refers_to_nothing(work):
    make_ca(work)
    pod = workload("Pod", "ccm", "kube-system", hostNetwork=True, containers=[container(image=CCM_IMAGE)])
    spec = {"cluster": FACTS | {"cloudAPI": ["vc.corp.example"]}, "credentials": CREDENTIALS, "trustedCA": CA}
    refused = work.policy("cloud-provider", noProxy=["auto:cluster"], **spec)
    result = work.run("inject", refused, "--static", "--force", input=text_of(pod))
    assert (result.exit_code, result.stdout) == (1, "") and "static pod" in result.stderr
    scope = {"name": "cloud", "components": ["cloud-provider"], "only": ["auto:cloudAPI"], "relayPort": 3999}
    output = injected(work, work.policy(scopes=[scope], **spec), text_of(pod), "--static").stdout
    assert first_env(output)["HTTPS_PROXY"] == "http://127.0.0.1:3999"
    assert not any(word in output for word in ("valueFrom", "volume", "initContainers", "ConfigMap", "$("))


def test_the_ca_is_added_to_the_public_roots(work):
    pem = make_ca(work).read_text()
    text = text_of(workload(containers=[container(), container("own", {"SSL_CERT_DIR": "/mine"})]))
    output = injected(work, pod_policy(work, GO, trustedCA=CA), text).stdout
    deployment, bundle, _ = objects_in(output)
    plain, own = map(env_of, pod_spec(deployment)["containers"])
    assert plain["SSL_CERT_DIR"] == "/etc/outroute/ca:/etc/ssl/certs:/etc/pki/tls/certs"
    assert own["SSL_CERT_DIR"] == "/mine:/etc/outroute/ca"
    assert bundle["data"] == {"ca.crt": pem, f"{subject_hash(pem)}.0": pem}
    make_ca(work)
    renewed = objects_in(injected(work, pod_policy(work, GO, trustedCA=CA), output).stdout)
    assert renewed[0] != deployment and renewed[1]["data"]["ca.crt"] != pem, "a new CA must replace the pods"
    assert undone(work, output) == text


def test_a_client_that_cannot_add_a_ca_is_reported(work):
    make_ca(work)
    result = injected(work, pod_policy(work, {"client": "wget"}, trustedCA=CA), text_of(workload()))
    assert "ca-not-trusted" in result.stderr and "--ca-certificate" in result.stderr
    assert first_env(result.stdout).keys() == ENV.keys()


@pytest.mark.parametrize("subject", ["/CN=a", "/C=DE/O=  Große   Firma /CN=B+OU=a", "/DC=Corp/CN=" + "É" * 60])
def test_certificates_are_named_as_openssl_looks_for_them(work, subject):
    path = make_ca(work, subject)
    expected = subprocess.check_output([need("openssl"), "x509", "-noout", "-subject_hash", "-in", path], text=True)
    assert subject_hash(path.read_text()) == expected.strip()


def test_the_relay_is_the_first_native_sidecar_and_alone_has_the_credentials(work):
    text = text_of(workload("Job", initContainers=[container("setup")]))
    policy = pod_policy(work, ONLY | {"relayPort": 3999}, credentials=CREDENTIALS)
    output = injected(work, policy, text, "--image", IMAGE).stdout
    job, config = objects_in(output)
    sidecar, setup = pod_spec(job)["initContainers"]
    assert (sidecar["name"], sidecar["image"], sidecar["restartPolicy"]) == ("outroute-relay", IMAGE, "Always")
    assert sidecar["args"][-1] == "127.0.0.1:3999"
    assert ":0F9F " in sidecar["startupProbe"]["exec"]["command"][2]
    assert env_of(setup)["HTTPS_PROXY"] == "http://127.0.0.1:3999" and "volumeMounts" not in setup
    assert objects_in(config["data"]["policy.yaml"])[0]["spec"]["scopes"][0]["only"] == ["github.com"]
    assert injected(work, policy, output).stdout == output, "the image stays when none is named"
    assert undone(work, output) == text


@pytest.mark.parametrize("stated", [{}, {"relayPort": 3999}])
def test_host_network_pods_get_the_different_ports_that_the_plan_judged(work, stated):
    names = [f"agent-{number}" for number in range(150)]  # Enough for some names to hash alike.
    text = text_of(*(workload("DaemonSet", name, hostNetwork=True) for name in names))
    policy = pod_policy(work, ONLY | GO | stated)
    daemons = objects_in(work.run("inject", policy, input=text).stdout)[:-1]
    written = {f"ci/{d['metadata']['name']}": env_of(pod_spec(d)["containers"][0]) for d in daemons}
    assert len({env["HTTPS_PROXY"] for env in written.values()}) == len(names)
    plan = work.json("plan", policy, "-f", work.write("in.yaml", text))
    assert written == {name: item["env"] for name, item in plan["components"].items()}


def test_a_stated_port_is_kept_apart_between_runs_by_the_way_that_the_note_names(work):
    policy = pod_policy(work, ONLY | {"relayPort": 3999})
    first = injected(work, policy, text_of(workload("DaemonSet", "storage", hostNetwork=True)))
    assert "give this one with -f" in first.stderr
    second = text_of(workload("DaemonSet", "cloud", hostNetwork=True))
    alone, beside = (injected(work, policy, second, *more) for more in ((), ("-f", work.write("1.yaml", first.stdout))))
    assert first_env(alone.stdout)["HTTPS_PROXY"] == first_env(first.stdout)["HTTPS_PROXY"]
    assert first_env(beside.stdout)["HTTPS_PROXY"] != first_env(first.stdout)["HTTPS_PROXY"]


def test_two_kinds_with_one_name_get_their_own_ports_and_findings(work):
    text = text_of(workload("Deployment", hostNetwork=True), workload("DaemonSet", hostNetwork=True))
    pods = objects_in(injected(work, pod_policy(work, ONLY), text).stdout)[:2]
    assert len({env_of(pod_spec(pod)["containers"][0])["HTTPS_PROXY"] for pod in pods}) == 2

    job = workload("Job")
    job["spec"]["template"]["metadata"]["labels"] = {"app": "batch"}
    batch = {"name": "batch", "workloads": {"selector": {"matchLabels": {"app": "batch"}}}}
    policy = work.policy(cluster=FACTS, scopes=[batch, pod_scope(noProxy=["auto:kubernetesAPI"])])
    result = work.run("inject", policy, input=text_of(workload(), job))
    assert (result.exit_code, "error ci/web" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    "own", [{"env": {"KUBERNETES_SERVICE_HOST": "api.corp.example"}}, {"envFrom": [{"configMapRef": {"name": "api"}}]}]
)
def test_a_pod_that_is_told_of_another_api_address_bypasses_that_one(work, own):
    policy = pod_policy(work, GO, cluster=FACTS)
    plain, told = (
        objects_in(injected(work, policy, text_of(workload("Pod", containers=[container(**more)]))).stdout)[0]
        for more in ({}, own)
    )
    assert env_of(plain["spec"]["containers"][0])["NO_PROXY"] == f"10.96.0.1,{API_NAMES}"
    assert env_of(told["spec"]["containers"][0])["NO_PROXY"] == f"10.96.0.1,{API_NAMES},{API}"
    # The operator must not take such a pod for stale.
    assert plain["metadata"]["annotations"] == told["metadata"]["annotations"]


def test_an_old_cluster_and_a_windows_pod_get_no_sidecar(work):
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}}
    old = work.write("node.yaml", node | {"status": {"nodeInfo": {"kubeletVersion": "v1.27.3"}}})
    result = work.run("inject", pod_policy(work, ONLY), "-f", old, input=text_of(workload()))
    assert (result.exit_code, result.stdout) == (1, "") and "1.29" in result.stderr
    text = text_of(workload(nodeSelector={"kubernetes.io/os": "windows"}))
    result = injected(work, pod_policy(work, ONLY), text)
    assert result.stdout == text and "Windows" in result.stderr


def test_objects_without_a_namespace_are_judged_in_the_given_one_and_stay_without(work):
    text = text_of(workload(namespace=None))
    assert injected(work, pod_policy(work, ONLY), text).stdout == text
    deployment, config = objects_in(injected(work, pod_policy(work, ONLY), text, "-n", "ci").stdout)
    assert "namespace" not in deployment["metadata"] and config["metadata"]["namespace"] == "ci"


def test_the_config_maps_can_be_kept_apart(work):
    apart = work.folder / "support.yaml"
    output = injected(work, pod_policy(work, ONLY), text_of(workload()), "--support-out", apart).stdout
    assert [[item["kind"] for item in objects_in(text)] for text in (output, apart.read_text())] == [
        ["Deployment"],
        ["ConfigMap"],
    ]


DEPLOYMENT = workload()
SHAPES = {
    "json": json.dumps(DEPLOYMENT, indent=4),
    "json list": json.dumps({"apiVersion": "v1", "kind": "List", "items": [DEPLOYMENT]}),
    "json array": json.dumps([DEPLOYMENT]),
    "json stream": json.dumps(DEPLOYMENT) + json.dumps(workload(name="other", namespace="shop")),
    "typed list": json.dumps(
        {"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [{k: DEPLOYMENT[k] for k in ("metadata", "spec")}]}
    ),
    "yaml list": text_of({"apiVersion": "v1", "kind": "List", "items": [DEPLOYMENT]}),
    "crlf": text_of(DEPLOYMENT).replace("\n", "\r\n"),
    "utf-16": text_of(DEPLOYMENT).encode("utf-16"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_stream_reads_back_through_both_hops(work, shape):
    output = injected(work, pod_policy(work, ONLY | GO, cluster=FACTS), SHAPES[shape]).stdout_bytes
    assert output.count(b"outroute-relay-apps") == 2
    report = work.json("audit", "-f", work.write("out.yaml", output))
    assert {flow["route"] for flow in report["flows"] if flow["component"] == "ci/web"} == {"direct"}
    if shape in ("json", "json list", "json array", "typed list"):
        json.loads(output)
    if shape == "crlf":
        assert output.count(b"\n") == output.count(b"\r\n")


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"containers": [container() | {"env": {"A": "1"}}]}, "containers[0].env): must be a list"),
        ({"containers": [container(), "text"]}, "containers[1]): needs a `name`"),
        ({"containers": [container(), container()]}, "name of another container"),
        ({"volumes": "none"}, "volumes): must be a list"),
        ({"annotations": {"outroute.dev/injected": "{"}}, "is damaged"),
        ({"annotations": {"outroute.dev/relay-port": "$(x)"}}, "must be a port"),
        ({"annotations": {"outroute.dev/client": "gopher"}}, "unknown client"),
    ],
)
def test_a_malformed_pod_is_named_and_nothing_is_printed(work, spec, complaint):
    result = work.run("inject", pod_policy(work, ONLY), input=text_of(workload(**spec)))
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr and "<stdin>:" in result.stderr


def test_empty_input_passes_unless_strict(work):
    policy = pod_policy(work)
    assert work.run("inject", policy, input="# nothing\n").stdout == "# nothing\n"
    assert work.run("inject", policy, "--strict", input="").exit_code == 1
    assert work.run("inject", policy, input="Error from server\n").exit_code == 2


HOSTILE = ["a\"b'c", "a\nkind: Secret", "$(HOME)", "${HOME}", "{{ x }}", "100%s", "`id`", "a #b", "a -Dx=y", "a|*"]


@pytest.mark.parametrize("value", HOSTILE)
def test_hostile_values_are_refused_or_stay_text(work, value):
    text = text_of(workload())
    for spec in (
        {"httpsProxy": f"http://{value}:1"},
        {"noProxy": ["auto:kubernetesAPI", value]},
        {"cluster": {"dnsDomain": value}},
        {"cluster": {"controlPlaneEndpoint": value}},
        {"scope": {"name": value}},
        {"scope": {"only": [value]}},
        {"scope": {"client": value}},
    ):
        result = work.run("inject", pod_policy(work, **spec), input=text)
        # A fact that is a placeholder counts as unknown.
        assert (result.exit_code, result.stdout) == (2, "") or (
            "cluster" in spec and result.stdout and value not in result.stdout
        ), spec
    for option in ("--image", "--namespace") if value != "${HOME}" else ():
        assert work.run("inject", pod_policy(work, ONLY), option, value, input=text).exit_code == 2
    if "\n" not in value:
        policy, secrets = pod_policy(work, ONLY, credentials=CREDENTIALS), work.folder / "secrets.yaml"
        work.write("proxy-login", f"alice:{value}\n")
        assert value not in injected(work, policy, text, "--secrets-out", secrets).output
        assert base64.b64decode(objects_in(secrets.read_text())[0]["data"]["login"]).decode() == f"alice:{value}\n"
