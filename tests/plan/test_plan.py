import pytest

from tests.lab.systemd import service
from tests.support import FACTS, PROXY, REPOSITORY, findings, routes

CREDENTIALS = {"file": "proxy-login"}


def kubeadm(version="v1.34.3", **rest):
    networking = {"serviceSubnet": "10.96.0.0/12", "podSubnet": "10.244.0.0/16"}
    head = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration"}
    return {**head, "kubernetesVersion": version, "networking": networking, **rest}


def deployment(name, namespace="ci", image="registry.corp.example/app", **metadata):
    template = {"metadata": metadata, "spec": {"containers": [{"name": "c", "image": image}]}}
    head = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": namespace}}
    return {**head, "spec": {"template": template}}


def test_the_smallest_policy_gives_just_what_it_says(work):
    plan = work.json("plan", work.policy("containerd"), "-f", work.write("k.yaml", kubeadm()))
    assert {name: part["env"] for name, part in plan["components"].items()} == {
        "containerd": {"HTTPS_PROXY": PROXY, "https_proxy": PROXY}
    }
    assert routes(plan, "containerd") == {"registry.k8s.io:443": "proxy"}
    assert set(routes(plan, "kube-apiserver").values()) == {"direct"}
    assert plan["findings"] == plan["pending"] == []


def test_a_wrong_way_exits_1_and_names_each_fix(work):
    policy = work.policy("kube-apiserver", cluster=FACTS)
    assert work.run("plan", policy).exit_code == 1
    assert {f["destination"]: f["fix"].split("`")[1] for f in findings(work.json("plan", policy))} == {
        "*.svc": "auto:clusterDNS",
        "10.96.0.0/12": "auto:services",
        "10.20.0.0/24": "auto:nodes",
        "10.244.0.0/16": "auto:pods",
    }


def test_half_a_range_is_not_enough(work):
    plan = work.json("plan", work.policy("kube-apiserver", cluster=FACTS, noProxy=["10.244.0.0/17"]))
    assert routes(plan, "kube-apiserver")["10.244.0.0/16"] == "proxy"


@pytest.mark.parametrize(("version", "destination"), [("v1.36.0", "*.svc"), ("v1.37.0", "10.96.0.0/12")])
def test_webhooks_are_dialled_by_address_from_1_37(work, version, destination):
    plan = work.json("plan", work.policy("kube-apiserver"), "-f", work.write("k.yaml", kubeadm(version)))
    assert [flow["destination"] for flow in plan["flows"] if flow["purpose"] == "webhooks"] == [destination]


def test_an_unknown_fact_is_pending_and_never_an_error(work):
    policy = work.policy("kubelet", noProxy=["auto:controlPlane"])
    plan = work.json("plan", policy)
    assert [item["entry"] for item in plan["pending"]] == ["auto:controlPlane"]
    assert list(routes(plan, "kubelet").values()) == ["unknown"]
    assert (work.run("plan", policy).exit_code, work.run("plan", policy, "--strict").exit_code) == (0, 1)


@pytest.mark.parametrize(
    ("spec", "severities"),
    [
        ({"cluster": {"directEgress": "none"}}, ["error"]),
        ({}, ["warning"]),
        ({"cluster": {"directEgress": "allowed"}}, []),
        ({"cluster": {"directEgress": "none"}, "noProxy": ["k8s.io"]}, []),
        ({"cluster": {"directEgress": "none"}, "expect": [{"destination": "registry.k8s.io", "route": "direct"}]}, []),
        ({"cluster": {"directEgress": "allowed"}, "expect": [{"destination": ".k8s.io", "route": "proxy"}]}, ["error"]),
    ],
)
def test_an_outside_call_that_goes_direct(work, spec, severities):
    plan = work.json("plan", work.policy("containerd", httpsProxy="", httpProxy=PROXY, **spec))
    assert routes(plan, "containerd") == {"registry.k8s.io:443": "direct"}
    assert [finding["severity"] for finding in plan["findings"]] == severities


def test_a_named_component_beats_its_group_and_its_own_proxy_inherits_nothing(work):
    scopes = [
        {"name": "all", "components": ["control-plane"], "relay": True, "shareCredentialsWithNode": True},
        {"name": "one", "components": ["kube-scheduler"], "httpProxy": "other.corp.example:8080"},
    ]
    parts = work.json("plan", work.policy(scopes=scopes, credentials=CREDENTIALS))["components"]
    assert {name: part["scope"] for name, part in parts.items()} == {
        "kube-apiserver": "all",
        "kube-controller-manager": "all",
        "kube-scheduler": "one",
    }
    assert parts["kube-scheduler"]["env"] == dict.fromkeys(
        ("HTTP_PROXY", "http_proxy"), "http://other.corp.example:8080"
    )
    assert not parts["kube-scheduler"]["needsLogin"]


def test_pods_take_the_first_matching_scope_and_bind_the_api_late(work):
    scopes = [
        {"name": "first", "workloads": {"namespaces": ["ci"], "selector": {"matchLabels": {"egress": "proxy"}}}},
        {"name": "rest", "workloads": {"namespaces": ["ci"]}, "client": "wget"},
        {"name": "nobody", "workloads": {"namespaces": ["void"]}},
    ]
    pods = work.write(
        "pods.yaml",
        deployment("a", labels={"egress": "proxy"}, annotations={"outroute.dev/client": "go"}),
        deployment("b"),
        deployment("c", annotations={"outroute.dev/inject": "false"}),
    )
    plan = work.json("plan", work.policy(scopes=scopes, noProxy=["auto:kubernetesAPI"]), "-f", pods)

    assert [(name, part["scope"], part["client"]) for name, part in plan["components"].items()] == [
        ("ci/a", "first", "go"),
        ("ci/b", "rest", "wget"),
        ("void/*", "nobody", "default"),
    ]
    assert routes(plan, "ci/b") == {"$(KUBERNETES_SERVICE_HOST):443": "direct"}
    assert [finding["rule"] for finding in findings(plan, "error", "warning")] == ["scope-matches-nothing"]


def test_only_beats_no_proxy_and_leaves_a_hole_in_the_components_list(work):
    scope = {"name": "cloud", "components": ["cloud-provider"], "only": ["auto:cloudAPI"], "relayPort": 3129}
    facts = FACTS | {"cloudAPI": ["vcenter.corp.example", "10.20.0.200"]}
    ccm = work.write(
        "ccm.yaml", deployment("ccm", "kube-system", "registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:v1")
    )
    plan = work.json("plan", work.policy(scopes=[scope], noProxy=[".corp.example"], cluster=facts), "-f", ccm)

    assert routes(plan, "kube-system/ccm") == {
        "10.96.0.1:443": "direct",
        "vcenter.corp.example:443": "proxy",
        "10.20.0.200:443": "proxy",
    }
    env = plan["components"]["kube-system/ccm"]["env"]
    assert env["HTTPS_PROXY"] == "http://127.0.0.1:3129"
    assert "10.20.0.0/25" in env["NO_PROXY"].split(",")
    assert findings(plan) == []


def test_only_must_not_catch_the_cluster(work):
    scope = {"name": "cloud", "components": ["cloud-provider"], "only": [".corp.example"]}
    [error] = findings(work.json("plan", work.policy(scopes=[scope], cluster=FACTS)))
    assert (error["rule"], error["destination"]) == ("only-catches-cluster", "api.corp.example")


def test_cloud_provider_includes_an_in_tree_host(work):
    config = kubeadm("v1.20.0", controllerManager={"extraArgs": {"cloud-provider": "vsphere"}})
    plan = work.json("plan", work.policy("cloud-provider"), "-f", work.write("k.yaml", config))
    assert list(plan["components"]) == ["kube-controller-manager"]


@pytest.mark.parametrize("component", ["kube-apiserver", "rke2", "shell", "systemd", "kubeadm"])
def test_a_password_is_refused_where_it_would_show(work, component):
    def errors(**scope):
        scopes = [{"name": "s", "components": [component], **scope}]
        policy = work.policy(scopes=scopes, credentials=CREDENTIALS, noProxy=["auto:cluster"], cluster=FACTS)
        (work.folder / "proxy-login").unlink()  # plan never needs it.
        return [finding["rule"] for finding in findings(work.json("plan", policy))]

    assert errors() == errors(relay=True) == ["credentials-exposed"]
    assert errors(relay=True, shareCredentialsWithNode=True) == errors(only=["a.example"]) == []


def test_k3s_adds_its_ranges_but_not_its_nodes(work):
    unit = service("ExecStart=", "ExecStart=/usr/local/bin/k3s server --node-ip=10.20.0.5")
    plan = work.json("plan", work.policy("k3s"), "--root", work.tree({"/etc/systemd/system/k3s.service": unit}))
    assert [finding["destination"] for finding in findings(plan)] == ["10.20.0.5:10250"]
    assert routes(plan, "containerd") == {"registry.k8s.io:443": "proxy"}


def test_a_cni_plugin_makes_the_runtime_a_client_of_the_api(work):
    root = work.tree(
        {
            "/lib/systemd/system/containerd.service": service(),
            "/etc/cni/net.d/calico-kubeconfig": "clusters: [{cluster: {server: 'https://[10.96.0.1]:443'}}]",
        }
    )
    [error] = findings(work.json("plan", work.policy("containerd"), "--root", root))
    assert (error["component"], error["destination"]) == ("containerd", "10.96.0.1:443")
    assert findings(work.json("plan", work.policy("containerd", noProxy=["auto:cluster"]), "--root", root)) == []


def test_what_apt_cannot_be_told_is_reported(work):
    plan = work.json("plan", work.policy("apt", noProxy=["10.0.0.0/8", "10.1.0.0/31"]))
    direct = [name.rpartition("::")[2] for name in plan["components"]["apt"]["env"] if "http::Proxy::" in name]
    assert direct == ["10.1.0.0", "10.1.0.1"]
    [warning] = findings(plan, "warning")
    assert "`10.0.0.0/8`" in warning["message"]
    assert "relay" in warning["fix"]


def test_the_table_fits_80_columns(work, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    example = REPOSITORY / "examples/quickstart"
    shown = work.run("plan", example / "policy.yaml", "-f", example / "cluster").stdout
    table = shown[shown.index("COMPONENT") : shown.index("Not seen")].splitlines()
    assert max(map(len, table)) <= 80
    assert table[2].split() == ["containerd", "registry.k8s.io:443", "image", "pulls", "proxy"]


def test_the_first_node_alone_is_no_list_of_the_nodes(work):
    init = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "InitConfiguration"}
    source = work.write("kubeadm.yaml", init | {"localAPIEndpoint": {"advertiseAddress": "10.20.0.5"}}, kubeadm())

    def rules(component, **spec):
        report = work.json("plan", work.policy(component, noProxy=["auto:cluster"], **spec), "-f", source)
        return [finding["rule"] for finding in findings(report, "warning")]

    assert rules("kube-apiserver") == ["stale-node-list"]
    assert rules("kube-apiserver", cluster={"nodeCIDRs": ["10.20.0.0/24"]}) == rules("containerd") == []


def test_exec_asks_for_one_member_of_a_group(work):
    result = work.run("exec", work.policy("control-plane"), "--component", "control-plane", "--", "true")
    assert (result.exit_code, "name one of kube-apiserver" in result.stderr) == (2, True)


@pytest.mark.parametrize(("scoped", "rules"), [("containerd", []), ("apt", ["unscoped-settings"])])
def test_settings_of_k3s_stay_unless_its_containerd_is_scoped(work, scoped, rules):
    root = work.tree({"/etc/systemd/system/k3s.service": service(f"Environment=HTTPS_PROXY={PROXY}")})
    plan = work.json("plan", work.policy(scoped), "--root", root)
    assert [f["rule"] for f in plan["findings"] if (f["component"], f["rule"]) == ("k3s", "unscoped-settings")] == rules


def test_the_text_says_shared_entries_and_apts_hosts_once(work):
    example = REPOSITORY / "examples/private-network"
    text = work.run("plan", example / "policy.yaml", "-f", example / "cluster").stdout
    assert text.count("STANDS FOR") == 1 and text.count("the same as in scope machines") == 2
    assert text.count("DIRECT") == 1 and "DIRECT for localhost 127.0.0.1 " in text


def test_a_target_warns_only_about_what_it_writes(work):
    policy = work.policy("apt", "kube-apiserver", noProxy=["auto:cluster", ".corp.example"], cluster=FACTS)
    render = ("render", policy, "-f", work.write("k.yaml", kubeadm()), "--target")
    assert "warning apt" in work.run(*render, "node", "--out", work.folder / "node").stderr
    assert "warning apt" not in work.run(*render, "kubeadm", "--out", work.folder / "kubeadm").stderr
