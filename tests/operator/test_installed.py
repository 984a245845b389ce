"""The chart, installed by real Helm, with the operator run as its Deployment says and under its ServiceAccount.

The tests share one cluster, each in namespaces of its own. Those that kill something come last.
"""

import json
import signal
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import yaml

from tests.lab.node import ADDRESS, wait_for
from tests.lab.operator_lab import CHART, HOME, POLICIES, Admin, bypass_list, cluster_crd, condition, env_of, pod
from tests.lab.programs import need
from tests.lab.squid import Squid
from tests.support import PASSWORD, PROXY, policy_document

pytestmark = pytest.mark.lab

CREDENTIALS = {"secretRef": {"namespace": HOME, "name": "proxy-login"}}
IMAGE = "registry.corp.example/outroute:0.1.0"
METRICS = "http://127.0.0.1:8080"
LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{HOME}/leases/outroute"
SELECTED = {"egress": "proxy"}


@pytest.fixture(scope="module")
def lab(control_plane):
    admin, node = Admin(control_plane), control_plane.node
    control_plane.start_controller_manager()
    admin.namespace(HOME)
    admin.patch(
        f"/api/v1/namespaces/{HOME}", {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    )
    values = "image.repository=registry.corp.example/outroute,image.tag=0.1.0,rbac.restarts=true"
    admin.helm("install", "outroute", CHART, "--namespace", HOME, "--set", values)
    admin.set_credentials(PASSWORD)
    deployment = admin.get(f"/apis/apps/v1/namespaces/{HOME}/deployments/outroute")
    arguments = [*deployment["spec"]["template"]["spec"]["containers"][0]["args"], "--lease-seconds=6"]
    service = admin.get(f"/api/v1/namespaces/{HOME}/services/outroute")
    control_plane.forward(service["spec"]["clusterIP"], 443, f"{ADDRESS}:9443")
    # The operator's own environment names a proxy that admits nothing of the cluster.
    squid = Squid(node, ["nothing.example"])
    leaked = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy"), squid.url)
    # Its token lasts as long as this Secret does.
    admin.create(f"/api/v1/namespaces/{HOME}/secrets", {"metadata": {"name": "first-token"}})
    env = admin.mount_service_account("--bound-object-kind=Secret", "--bound-object-name=first-token") | leaked
    leader = admin.start_operator("operator-1", *arguments, env=env)
    admin.set_policy(policy(admin.namespace("first")))
    admin.wait_for_injection("first", pod(labels=SELECTED))
    return SimpleNamespace(admin=admin, node=node, squid=squid, env=env, arguments=arguments, leader=leader)


@pytest.fixture
def admin(lab):
    return lab.admin


def policy(*namespaces, scope=None, **spec):
    workloads = {"namespaces": list(namespaces), "selector": {"matchLabels": SELECTED}}
    scopes = [{"name": "builds", "workloads": workloads, **(scope or {})}]
    return policy_document(
        **{"noProxy": ["auto:cluster", ".corp.example"], "credentials": CREDENTIALS, "scopes": scopes} | spec
    )


def credentials_copy(admin, namespace):
    return (admin.entries("secrets", namespace, "outroute-login-builds") or {}).get("httpsProxy", "")


def deploy(admin, namespace, name):
    template = {"metadata": {"labels": SELECTED | {"app": name}}, "spec": pod()["spec"]}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, "strategy": {"type": "Recreate"}}
    admin.create(f"/apis/apps/v1/namespaces/{namespace}/deployments", {"metadata": {"name": name}, "spec": spec})
    return wait_for(lambda: pods_of(admin, namespace, name), "the Deployment's pod")[0]


def pods_of(admin, namespace, name):
    return admin.get(f"/api/v1/namespaces/{namespace}/pods?labelSelector=app%3D{name}")["items"]


def add_node(admin, name, address):
    admin.create(
        "/api/v1/nodes",
        {"metadata": {"name": name}, "status": {"addresses": [{"type": "InternalIP", "address": address}]}},
    )


def events(admin):
    return admin.get("/api/v1/namespaces/default/events?fieldSelector=involvedObject.kind%3DProxyPolicy")["items"]


def test_the_chart_makes_two_restricted_replicas_whose_probes_answer(lab, admin):
    def replicas():
        return admin.get(f"/api/v1/namespaces/{HOME}/pods")["items"]

    wait_for(lambda: len(replicas()) == 2, "the pods, in a namespace that enforces `restricted`")
    [container] = replicas()[0]["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    for probe in (container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness")):
        lab.node.run("curl", "-qsf", f"http://{ADDRESS}:{ports[probe['port']]}{probe['path']}")
    assert "InForce" in admin.plane.kubectl("get", "proxypolicies").stdout


@pytest.mark.parametrize(
    "action",
    [
        "create pods",
        "patch nodes",
        "update proxypolicies",
        "create clusterrolebindings",
        "patch mutatingwebhookconfigurations/other",
        "update leases/kube-scheduler -n kube-system",
    ],
)
def test_the_service_account_may_not(admin, action):
    answer = admin.plane.kubectl(
        "auth", "can-i", *action.split(), f"--as=system:serviceaccount:{HOME}:outroute", check=False
    )
    assert answer.stdout.strip() == "no"


def test_a_pod_in_a_scope_gets_its_settings_and_others_get_none(admin):
    admin.namespace("other")
    admin.set_policy(policy(admin.namespace("ci"), HOME))
    env = env_of(deploy(admin, "ci", "build"))
    assert env["HTTPS_PROXY"] == {"secretKeyRef": {"name": "outroute-login-builds", "key": "httpsProxy"}}
    assert {"10.96.0.0/12", ".svc", ".corp.example"} <= set(env["NO_PROXY"].split(","))
    assert credentials_copy(admin, "ci") == f"http://alice:{quote(PASSWORD, safe='')}@proxy.corp.example:3128"

    assert not env_of(admin.try_pod("ci", pod())[0])
    assert not env_of(admin.try_pod("other", pod(labels=SELECTED))[0])
    assert not env_of(admin.try_pod("ci", pod(labels=SELECTED, annotations={"outroute.dev/inject": "false"}))[0])
    assert not credentials_copy(admin, "other")
    assert not credentials_copy(admin, HOME)


def test_the_webhook_does_exactly_what_inject_does(lab, admin, work):
    certificate = lab.node.certificate("corp-ca", "DNS:ca.corp.example").read_text()
    ca = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca", "namespace": HOME}}
    admin.put(f"/api/v1/namespaces/{HOME}/configmaps", ca := ca | {"data": {"ca.crt": certificate}})
    facts = {"serviceCIDRs": ["10.96.0.0/12"], "podCIDRs": ["10.244.0.0/16"], "controlPlaneEndpoint": f"{ADDRESS}:6443"}
    document = policy(
        admin.namespace("same"),
        scope={"relay": True},
        noProxy=["auto:kubernetesAPI", "auto:services", "auto:clusterDNS", ".corp.example"],
        cluster=facts,
        trustedCA={"configMapRef": {"name": "ca"}},
    )
    admin.set_policy(document)
    original = pod(labels=SELECTED, env=[{"name": "KEPT", "value": "$$yes"}])
    original["metadata"]["namespace"] = "same"
    # So that the API server adds no token volume to either, at different moments.
    original["spec"]["automountServiceAccountToken"] = False
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "outroute", "namespace": HOME}}
    result = work.run(
        "inject",
        work.write("p.yaml", document),
        "--image",
        IMAGE,
        "-f",
        work.write("cluster.yaml", ca, service),
        input=yaml.safe_dump(original),
    )
    assert result.exit_code == 0, result.stderr
    injected = {each["metadata"]["name"]: each for each in yaml.safe_load_all(result.stdout)}

    admitted, _ = admin.try_pod("same", original)
    defaulted, _ = admin.try_pod(admin.namespace("unscoped"), _opted_out_of_cleaning(injected["app"]))
    assert admitted["spec"] == defaulted["spec"]
    assert admitted["spec"]["initContainers"][0]["image"] == IMAGE
    by_webhook, by_inject = (
        json.loads(each["metadata"]["annotations"]["outroute.dev/injected"]) for each in (admitted, injected["app"])
    )
    assert by_webhook == by_inject | {"by": "webhook"}
    for name in ("outroute-trusted-ca", "outroute-relay-builds"):
        assert admin.entries("configmaps", "same", name) == injected[name]["data"]


def _opted_out_of_cleaning(injected):
    """Without its record, and in a namespace outside the scope, only the API server's defaults are added."""
    return injected | {"metadata": {"name": "app"}}


def test_a_new_node_reaches_the_status_new_pods_and_the_relay(admin):
    document = policy(admin.namespace("grow"))
    document["spec"]["scopes"].append({"name": "relayed", "workloads": {"namespaces": ["grow"]}, "relay": True})
    status = admin.set_policy(document)
    assert "auto:nodes" in [item["entry"] for item in status["pending"]]
    assert condition(status, "FactsKnown")["status"] == "False"

    add_node(admin, "worker-1", "10.0.0.21")
    status = admin.status(lambda status: "10.0.0.21" in bypass_list(status))
    assert bypass_list(status)["10.0.0.21"] == {"entry": "10.0.0.21", "from": "auto:nodes", "origin": "Node worker-1"}
    assert "auto:nodes" not in [item["entry"] for item in status.get("pending", [])]
    assert "10.0.0.21" in env_of(admin.try_pod("grow", pod(labels=SELECTED))[0])["NO_PROXY"].split(",")
    assert "10.0.0.21" in admin.entries("configmaps", "grow", "outroute-relay-relayed")["policy.yaml"]


def test_facts_come_from_kubeadm_config_and_service_ranges(admin):
    admin.set_policy(policy("first"))
    admin.node.run(
        "kubeadm",
        "init",
        "phase",
        "upload-config",
        "kubeadm",
        "--config",
        admin.plane.config,
        "--kubeconfig",
        "/etc/kubernetes/super-admin.conf",
    )
    admin.create(
        "/apis/networking.k8s.io/v1/servicecidrs", {"metadata": {"name": "more"}, "spec": {"cidrs": ["10.200.0.0/24"]}}
    )
    status = admin.status(
        lambda status: {"10.200.0.0/24", "10.244.0.0/16", "api.corp.example"} <= bypass_list(status).keys()
    )
    assert "ConfigMap kube-system/kubeadm-config" in bypass_list(status)["10.244.0.0/16"]["origin"]


def test_a_rotated_password_is_copied_and_restarts_only_what_opts_in(admin):
    document = policy(admin.namespace("calm"))
    eager = {"name": "eager", "workloads": {"namespaces": [admin.namespace("eager")]}, "restartStale": True}
    document["spec"]["scopes"].append(eager)
    admin.set_policy(document)
    before = {name: deploy(admin, name, name)["metadata"]["uid"] for name in ("calm", "eager")}

    def stale(status):
        return {(item["kind"], item["name"]) for item in status.get("staleWorkloads", []) if item["name"] in before}

    admin.set_credentials("second-secret")
    wait_for(lambda: "second-secret" in credentials_copy(admin, "calm"), "the copy")
    admin.status(lambda status: ("Deployment", "calm") in stale(status))
    wait_for(
        lambda: [p for p in pods_of(admin, "eager", "eager") if p["metadata"]["uid"] != before["eager"]], "a restart"
    )
    admin.status(lambda status: stale(status) == {("Deployment", "calm")})
    assert [p["metadata"]["uid"] for p in pods_of(admin, "calm", "calm")] == [before["calm"]]
    wait_for(lambda: "Restarted Deployment eager/eager." in [event["message"] for event in events(admin)], "the Event")
    assert admin.metric(METRICS, "stale_workloads") >= 1
    admin.set_credentials(PASSWORD)


def test_it_cleans_up_only_what_it_made(admin):
    theirs = {"metadata": {"name": "outroute-login-builds"}, "stringData": {"httpsProxy": "theirs"}}
    admin.create(f"/api/v1/namespaces/{admin.namespace('taken')}/secrets", theirs)
    status = admin.set_policy(policy("taken", admin.namespace("left")))
    assert "Secret taken/outroute-login-builds: it exists and is not the operator's" in condition(status)["message"]
    admin.delete("/api/v1/namespaces/left/secrets/outroute-login-builds")
    wait_for(lambda: credentials_copy(admin, "left"), "the deleted Secret to come back")

    assert condition(admin.set_policy(policy("first")))["status"] == "True"
    assert not credentials_copy(admin, "left")
    assert credentials_copy(admin, "taken") == "theirs"


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"noProxy": ["auto:clutser"]}, "did you mean `auto:cluster`?"),
        ({"noProxy": "a.example,b.example"}, "must be of type array"),
        ({"httpsProxy": "http://alice:hunter2@proxy.corp.example"}, "credentials"),
        ({"credentials": {"file": "proxy-login"}}, "a file cannot be read in a cluster; use `secretRef`"),
        ({"credentials": {"secretRef": {"namespace": "ci", "name": "x"}}}, f"must be `{HOME}`"),
        ({"scope": {"client": "java"}}, "Java prints its options"),
    ],
)
def test_a_bad_policy_is_refused_on_admission(admin, spec, words):
    response = admin.put(POLICIES, policy("first", **spec))
    assert response.is_client_error
    assert words in response.json()["message"]
    assert "hunter2" not in response.text


def test_after_an_error_the_last_good_plan_stays_in_force(admin):
    good = admin.set_policy(policy("first"))
    status = admin.set_policy(policy("first", noProxy=[".corp.example"]))
    assert (condition(status)["status"], condition(status)["reason"]) == ("False", "PlanHasErrors")
    assert "auto:kubernetesAPI" in condition(status)["message"]
    assert (status["lastGood"], status["scopes"]) == (good["lastGood"], good["scopes"])
    assert "10.96.0.1" in env_of(admin.try_pod("first", pod(labels=SELECTED))[0])["NO_PROXY"]

    admin.set_policy(policy("first"))
    admin.delete(f"/api/v1/namespaces/{HOME}/secrets/proxy-login")
    admin.status(lambda status: condition(status)["reason"] == "ReferenceUnreadable")
    assert credentials_copy(admin, "first")
    admin.set_credentials(PASSWORD)
    admin.status(lambda status: condition(status)["status"] == "True")


def test_report_only_warns_and_changes_nothing(admin):
    status = admin.set_policy(policy(admin.namespace("trial"), operator={"reportOnly": True}))
    assert condition(status)["reason"] == "ReportOnly"
    admitted, warnings = admin.try_pod("trial", pod(labels=SELECTED))
    assert not env_of(admitted)
    assert "trial/app would get the settings of scope `builds`" in warnings[0]
    assert not credentials_copy(admin, "trial")


def test_kapp_controllers_other_keys_are_kept(admin):
    path = f"/api/v1/namespaces/{admin.namespace('kapp-controller')}"
    theirs = {"dangerousSkipTLSVerify": "lab.example"}
    admin.create(f"{path}/secrets", {"metadata": {"name": "kapp-controller-config"}, "stringData": theirs})
    admin.create(f"{path}/pods", pod("kapp-controller", "ghcr.io/carvel-dev/kapp-controller:v0.55.0"))

    def config():
        return admin.entries("secrets", "kapp-controller", "kapp-controller-config")

    admin.set_policy(policy(scopes=[{"name": "kapp", "components": ["kapp-controller"]}]))
    wait_for(lambda: "KAPPCTRL_KUBERNETES_SERVICE_HOST" in config().get("noProxy", ""), "its configuration")
    assert config()["httpsProxy"].startswith("http://alice:")
    assert theirs.items() <= config().items()
    admin.set_policy(policy("first"))
    assert config() == theirs


def test_a_clusters_secret_waits_for_its_endpoint(admin):
    admin.install_crd(cluster_crd())  # Long after the operator started.
    document = policy(
        scopes=[{"name": "images", "components": ["containerd", "kubelet"]}],
        cluster={"nodeCIDRs": ["10.50.0.0/24"]},
        operator={"clusterAPINamespaces": ["fleet"]},
    )
    admin.set_policy(document | {"metadata": {"name": "edge"}})
    cluster = {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster"}
    cluster["metadata"] = {"name": "shop", "annotations": {"outroute.dev/policy": "edge"}}
    cluster["spec"] = {
        "clusterNetwork": {"services": {"cidrBlocks": ["100.64.0.0/13"]}, "pods": {"cidrBlocks": ["100.96.0.0/11"]}}
    }
    for namespace in ("fleet", "tenant"):
        admin.create(f"/apis/cluster.x-k8s.io/v1beta2/namespaces/{admin.namespace(namespace)}/clusters", cluster)

    def states(status):
        return {item["namespace"]: item["state"] for item in status.get("clusters", [])}

    admin.status(lambda status: states(status) == {"fleet": "Waiting", "tenant": "NotAllowed"}, "edge")
    assert admin.entries("secrets", "fleet", "shop-outroute") is None
    for namespace in ("tenant", "fleet"):
        endpoint = {"spec": {"controlPlaneEndpoint": {"host": "10.60.0.5", "port": 6443}}}
        admin.patch(f"/apis/cluster.x-k8s.io/v1beta2/namespaces/{namespace}/clusters/shop", endpoint)
    admin.status(lambda status: states(status)["fleet"] == "Ready", "edge")
    settings = admin.entries("secrets", "fleet", "shop-outroute")["containerd.env"]
    assert all(text in settings for text in ("10.60.0.5", "100.64.0.0/13", "10.50.0.0/24", "alice:"))
    assert "10.96.0." not in settings
    assert admin.entries("secrets", "tenant", "shop-outroute") is None

    admin.delete(f"{POLICIES}/edge")
    wait_for(lambda: admin.entries("secrets", "fleet", "shop-outroute") is None, "the Secret to go")


def test_it_ignores_the_proxy_in_its_own_environment(lab):
    assert lab.squid.targets() == set()
    control = lab.node.run(need("kubectl"), "get", "--raw", "/version", env=lab.env, check=False)
    assert "Forbidden" in control.stderr
    assert lab.squid.targets() == {f"{ADDRESS}:6443"}


def test_no_password_shows_in_a_pod_a_status_an_event_or_the_log(lab, admin):
    admin.set_policy(policy("first", "ci"))
    shown = [admin.get(path) for path in ("/api/v1/pods", "/api/v1/events", "/api/v1/configmaps", POLICIES)]
    text = (
        json.dumps(shown, ensure_ascii=False)
        + lab.leader.log
        + lab.node.run("curl", "-qs", f"{METRICS}/metrics").stdout
    )
    assert "outroute-login-builds" in text
    for secret in (PASSWORD[:6], quote(PASSWORD, safe="")[:8], "second-secret", "hunter2"):
        assert secret not in text
    assert "Traceback" not in lab.leader.log


def test_it_converges_after_an_api_server_restart_with_a_new_token_and_then_rests(lab, admin):
    admin.set_policy(policy("first", trustedCA=None))
    admin.mount_service_account()
    admin.delete(f"/api/v1/namespaces/{HOME}/secrets/first-token")
    rules = [
        {
            "level": "Metadata",
            "users": [f"system:serviceaccount:{HOME}:outroute"],
            "verbs": ["create", "update", "patch", "delete"],
        }
    ]
    audit_policy, audit_log = lab.node.folder / "audit.json", lab.node.folder / "audit.log"
    audit_policy.write_text(
        json.dumps(
            {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules}
        )
    )
    # Stopped, it misses these changes, and its watches come back with versions that the new server never had.
    lab.leader.signal("STOP")
    add_node(admin, "worker-2", "10.0.0.22")
    admin.plane.start_api_server(f"--audit-policy-file={audit_policy}", f"--audit-log-path={audit_log}")
    admin.set_credentials("third-secret")
    lab.leader.signal("CONT")
    lab.leader.process.send_signal(signal.SIGCONT)  # nsenter stops with its child.
    wait_for(lambda: "third-secret" in credentials_copy(admin, "first"), "the copy")
    admin.status(lambda status: "10.0.0.22" in bypass_list(status) and condition(status)["status"] == "True")
    assert "10.0.0.22" in admin.wait_for_injection("first", pod(labels=SELECTED))["NO_PROXY"]

    def writes():
        return [json.loads(line)["objectRef"]["resource"] for line in audit_log.read_text().splitlines()]

    assert "secrets" in writes()
    wait_for(lambda: writes()[-2:] == ["leases"] * 2, "the writes to end")
    start, passes = len(writes()), admin.metric(METRICS, "reconciles_total")
    # Neither a change that means nothing to it nor one that makes it think again is a reason to write.
    admin.patch("/api/v1/nodes/worker-2/status", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
    admin.patch(f"/api/v1/namespaces/{HOME}/secrets/proxy-login", {"metadata": {"labels": {"team": "net"}}})
    wait_for(lambda: admin.metric(METRICS, "reconciles_total") > passes, "another pass")
    wait_for(lambda: len(writes()) >= start + 2, "two more renewals of the Lease")
    assert set(writes()[start:]) == {"leases"}


def test_with_the_leader_killed_pods_are_still_created_and_the_other_replica_takes_over(lab, admin):
    admin.set_policy(policy("first"))
    arguments = [*lab.arguments, "--listen=:9444", "--metrics-listen=:8081"]
    follower = admin.start_operator("operator-2", *arguments, env=lab.env)
    lab.leader.stop()
    created = admin.create("/api/v1/namespaces/first/pods", pod("orphan", labels=SELECTED))
    assert not env_of(created)
    # Nothing validates this, and the new leader has to find the last good spec in the status.
    assert admin.put(POLICIES, policy("first", httpsProxy=PROXY, noProxy=["auto:typo"])).is_success

    lab.node.run("nft", "flush", "ruleset")
    address = admin.get(f"/api/v1/namespaces/{HOME}/services/outroute")["spec"]["clusterIP"]
    admin.plane.forward(address, 443, f"{ADDRESS}:9444")
    assert ".corp.example" in admin.wait_for_injection("first", pod(labels=SELECTED))["NO_PROXY"]
    status = admin.status(lambda status: condition(status)["reason"] == "InvalidSpec")
    assert {
        "namespace": "first",
        "kind": "Pod",
        "name": "orphan",
        "scope": "builds",
        "reason": "SettingsMissing",
    } in status["staleWorkloads"]
    assert admin.metric("http://127.0.0.1:8081", "leader") == 1
    admin.set_credentials("fourth-secret")
    wait_for(lambda: "fourth-secret" in credentials_copy(admin, "first"), "the new leader's copy")

    follower.signal("TERM")
    wait_for(lambda: not admin.get(LEASE)["spec"]["holderIdentity"], "the Lease to be given up")
    admin.helm("uninstall", "outroute", "--namespace", HOME)
    assert admin.get("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations")["items"] == []
    assert follower.process.wait(60) == 0
