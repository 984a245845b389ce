"""What is written works where it lands, or the cause is named."""

import base64
import json
import ssl
import subprocess

import pytest
import yaml

from outroute.targets.node.ca_stores import install_script
from tests.inject.streams import IMAGE, container, pod_policy, pod_spec, workload
from tests.lab.programs import need
from tests.lab.systemd import service
from tests.provisioners import CERTIFICATE_BODY, KOPS_WIDE, NODES, cluster_api, injected, kops, run_inject
from tests.support import FACTS, files_in, findings

CERTIFICATE = ssl.DER_cert_to_PEM_cert(base64.b64decode(CERTIFICATE_BODY))
INSIDE = {"noProxy": ["auto:cluster"], "cluster": FACTS | NODES}
CA = {"trustedCA": {"file": "ca.pem"}}
CREDENTIALS = {"credentials": {"file": "proxy-login"}}
CONTAINERD = {"/usr/lib/systemd/system/containerd.service": service()}
DOCKER = "/etc/systemd/system/docker.service"
DROP_IN = "/etc/systemd/system/containerd.service.d/zzz.conf"
LATER = {DROP_IN: "[Service]\nEnvironmentFile=/etc/proxy\n", "/etc/proxy": "HTTPS_PROXY=http://old.corp.example\n"}


@pytest.fixture(autouse=True)
def _certificate(work):
    work.write("ca.pem", CERTIFICATE)


def render(work, target, policy, *arguments):
    return work.run("render", policy, "--target", target, "--out", work.folder / "out", *arguments)


def said(result):
    return " ".join(result.stderr.split())


def certificates(folder):
    return [path for path, text in files_in(folder).items() if "BEGIN CERTIFICATE" in text and "/var/" not in path]


@pytest.mark.parametrize(
    ("release", "path", "command"),
    [
        ("ID=flatcar\nID_LIKE=coreos", "/etc/ssl/certs/outroute-1.pem", "update-ca-certificates"),
        ('ID="photon"', "/etc/ssl/certs/outroute-1.pem", "rehash_ca_certificates.sh"),
        ("ID=azurelinux", "/etc/pki/ca-trust/source/anchors/outroute-1.crt", "update-ca-trust"),
        ('ID="sle-micro"\nID_LIKE="suse"', "/etc/pki/trust/anchors/outroute-1.crt", "update-ca-certificates"),
        ("ID=arch", "/etc/ca-certificates/trust-source/anchors/outroute-1.crt", "update-ca-trust"),
    ],
)
def test_the_ca_comes_and_goes_in_the_systems_own_store(work, release, path, command):
    root = work.tree(CONTAINERD | {"/usr/lib/os-release": release})
    assert command in work.run("apply", work.policy("containerd", **CA), "--root", root).output
    assert certificates(root) == [path]
    assert command in work.run("apply", work.policy("containerd"), "--root", root).output
    assert certificates(root) == []


def test_debians_own_link_to_the_ca_is_no_leftover(work):
    root = work.tree(CONTAINERD | {"/etc/os-release": "ID=debian", "/etc/ssl/certs/outroute-1.pem": CERTIFICATE})
    work.run("apply", work.policy("containerd", **CA), "--root", root)
    assert (root / "etc/ssl/certs/outroute-1.pem").exists()


def test_an_unknown_system_is_named(work):
    root = work.tree(CONTAINERD | {"/etc/os-release": "NAME=NixOS\nID=nixos"})
    assert "trust store of NixOS" in said(render(work, "node", work.policy("containerd", **CA), "--root", root))


@pytest.mark.parametrize(
    ("command", "folder", "path"),
    [
        ("update-ca-certificates", "", "/usr/local/share/ca-certificates/outroute-1.crt"),
        ("update-ca-certificates", "/etc/pki/trust/anchors", "/etc/pki/trust/anchors/outroute-1.crt"),
        ("update-ca-trust", "/etc/pki/ca-trust/source/anchors", "/etc/pki/ca-trust/source/anchors/outroute-1.crt"),
        ("rehash_ca_certificates.sh", "", "/etc/ssl/certs/outroute-1.pem"),
    ],
)
def test_the_boot_script_finds_the_store(work, command, folder, path):
    root = work.tree({f"/bin/{command}": "#!/bin/sh\necho rebuilt\n", f"{folder}/present": ""})
    (root / "bin" / command).chmod(0o755)
    script = install_script([CERTIFICATE]).replace(" /etc/", f" {root}/etc/").replace(" /usr/", f" {root}/usr/")
    done = subprocess.run([need("dash"), "-c", script], env={"PATH": f"{root}/bin:/usr/bin"}, capture_output=True)
    assert (done.stdout, files_in(root)[path]) == (b"rebuilt\n", CERTIFICATE)


def test_boot_data_installs_the_ca_without_ca_certs(work):
    policy = work.policy("containerd", **CA)
    config = yaml.safe_load((work.render("cloud-init", policy) / "user-data.yaml").read_text())
    assert install_script([CERTIFICATE]) in config["bootcmd"]
    [part] = injected(work, policy, kops())[1]["spec"]["additionalUserData"]
    assert part["type"] == "text/cloud-boothook" and install_script([CERTIFICATE]) in part["content"]


def test_kops_names_the_pods_that_lack_the_ca(work):
    policy = work.policy(*KOPS_WIDE, "cloud-provider", **INSIDE, **CA)
    assert "useHostCertificates" in said(run_inject(work, policy, kops()))
    rest = said(run_inject(work, policy, kops(useHostCertificates=True)))
    assert "useHostCertificates" not in rest and "takes the CA into the pods of dns-controller" in rest


@pytest.mark.parametrize(
    ("component", "files", "cause"),
    [
        ("docker", {DOCKER: "[Service]\nExecStart=dockerd --no-proxy=*"}, "--no-proxy"),
        ("docker", {DOCKER: "[Service]\nExecStart=/usr/bin/env no_proxy=* dockerd"}, "no_proxy"),
        (
            "docker",
            {DOCKER: "[Service]\nExecStart=dockerd --config-file /d", "/d": '{"proxies": {"no-proxy": "*"}}'},
            "/d",
        ),
        ("containerd", CONTAINERD | LATER, "HTTPS_PROXY"),
        ("apt", {"/etc/apt/apt.conf": 'Acquire::https::Proxy "http://old.corp.example";'}, "acquire::https::proxy"),
    ],
)
def test_plan_and_render_report_what_would_win_on_a_node(work, component, files, cause):
    policy, root = work.policy(component), work.tree(files)
    [finding] = [f for f in findings(work.json("plan", policy, "--root", root)) if f["rule"] == "hand-made-wins"]
    result = render(work, "node", policy, "--root", root)
    assert cause in finding["message"] and cause in said(result) and result.exit_code == 1


def test_the_users_boot_files_that_would_win_are_refused(work):
    policy = work.policy("containerd")
    entries = [{"path": path, "content": text} for path, text in LATER.items()]
    inline = [{"path": path, "contents": {"inline": text}} for path, text in LATER.items()]
    user_data = work.write("user-data", "#cloud-config\n" + yaml.safe_dump({"write_files": entries}))
    butane = work.write("own.bu", {"variant": "flatcar", "version": "1.0.0", "storage": {"files": inline}})
    for result in (
        run_inject(work, policy, cluster_api(files=entries)),
        run_inject(work, policy, kops(fileAssets=entries)),
        render(work, "cloud-init", policy, "--into", user_data),
        render(work, "butane", policy, "--into", butane),
    ):
        assert result.exit_code == 1 and "your /etc/proxy" in said(result)


def test_mime_parts_that_would_replace_or_be_replaced(work):
    config = "#cloud-config\nca-certs: {trusted: [theirs]}\nwrite_files: [{path: /etc/environment, content: A=1}]\n"
    theirs = work.write("theirs", f"## template: jinja\n{config}")
    assert "replaces /etc/environment" in said(render(work, "cloud-init", work.policy("shell"), "--into", theirs))
    out = work.render("cloud-init", work.policy("containerd", **CA), "--into", theirs)
    assert "ca_certs" not in (out / "user-data.yaml").read_text()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"version": "1.0.0"}, "fcos 1.0.0"),
        ({"ignition": {"config": {"replace": {"source": "https://boot.corp.example/a.ign"}}}}, "config.replace"),
        ({"storage": {"links": [{"path": "/etc/environment", "target": "/var/environment"}]}}, "storage.links"),
    ],
)
def test_a_butane_config_that_cannot_take_the_settings_is_refused(work, config, cause):
    theirs = work.write("own.bu", {"variant": "fcos", "version": "1.5.0"} | config)
    result = render(work, "butane", work.policy("shell", **CA), "--into", theirs)
    assert result.exit_code == 1 and cause in said(result)


@pytest.mark.parametrize(
    ("op", "field", "names", "status"),
    [
        ("add", "/files", ["general"], 1),
        ("remove", "/preKubeadmCommands", ["gen*"], 1),
        ("replace", "", ["*"], 1),
        ("add", "/files/-", ["general"], 0),
        ("add", "/files", ["windows"], 0),
        ("add", "/users", ["general"], 0),
    ],
)
def test_a_cluster_class_patch_that_would_erase_the_settings_is_refused(work, op, field, names, status):
    template = cluster_api("v1beta2")[2]
    selector = {"kind": template["kind"], "matchResources": {"machineDeploymentClass": {"names": names}}}
    definition = {"selector": selector, "jsonPatches": [{"op": op, "path": f"/spec/template/spec{field}"}]}
    workers = {"class": "general", "bootstrap": {"templateRef": {"kind": template["kind"], "name": "shop"}}}
    spec = {"workers": {"machineDeployments": [workers]}, "patches": [{"name": "banner", "definitions": [definition]}]}
    owner = {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "a"}, "spec": spec}
    result = run_inject(work, work.policy("containerd"), [owner, template])
    assert (result.exit_code, "`banner`" in said(result)) == (status, bool(status))


def test_another_bootstrap_provider_is_not_passed_over_in_silence(work):
    other = {
        "apiVersion": "bootstrap.cluster.x-k8s.io/v1beta1",
        "kind": "RKE2ConfigTemplate",
        "metadata": {"name": "a"},
    }
    assert "RKE2ConfigTemplate a" in said(run_inject(work, work.policy("containerd"), [*cluster_api(), other]))


def test_clusterctl_moves_the_machines_secret(work):
    injected(work, work.policy("containerd", **CREDENTIALS), cluster_api(), "--secrets-out", work.folder / "s.yaml")
    assert (
        "clusterctl.cluster.x-k8s.io/move" in yaml.safe_load((work.folder / "s.yaml").read_text())["metadata"]["labels"]
    )


@pytest.mark.parametrize(("version", "name"), [("1.13.2", "control-plane.yaml"), ("1.14.0", "control-plane-1.14.yaml")])
def test_talos_gets_the_form_of_its_version_and_the_ca(work, version, name):
    status = {"nodeInfo": {"osImage": f"Talos (v{version})"}}
    node = work.write("node.yaml", {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "status": status})
    result = render(work, "talos", work.policy("control-plane", **INSIDE, **CA), "-f", node)
    assert result.stdout.strip().endswith(f"@{name}") and certificates(work.folder / "out") == ["/machine.yaml"]
    assert ("does not trust the CA" in said(result)) == ("1.14" in name)


def test_openshift_gets_only_names_that_it_takes(work):
    result = render(work, "openshift", work.policy("crio", noProxy=["a_b.corp.example", ".ok.example"]), "--force")
    assert "a_b.corp.example" in said(result)
    assert yaml.safe_load((work.folder / "out/proxy.yaml").read_text())["spec"]["noProxy"] == ".ok.example"


def test_openshift_keeps_the_cas_that_the_cluster_trusts(work):
    spec = {"noProxy": ".old.example", "trustedCA": {"name": "site"}}
    proxy = {"apiVersion": "config.openshift.io/v1", "kind": "Proxy", "metadata": {"name": "cluster"}, "spec": spec}
    metadata = {"name": "site", "namespace": "openshift-config"}
    bundle = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"ca-bundle.crt": "theirs\n"}}
    policy = work.policy("crio", noProxy=[".corp.example"], **CA)
    assert render(work, "openshift", policy, "-f", work.write("now.yaml", proxy)).exit_code == 1
    assert ".old.example" in said(render(work, "openshift", policy, "-f", work.write("now.yaml", proxy, bundle)))
    written = next(yaml.safe_load_all((work.folder / "out/proxy.yaml").read_text()))
    assert written["data"]["ca-bundle.crt"] == f"theirs\n{CERTIFICATE}"


def test_k3s_may_give_the_password_to_its_containerd_alone(work):
    root = work.tree({"/etc/systemd/system/k3s.service": "[Service]\nExecStart=/usr/local/bin/k3s server\n"})
    assert "Helm" in said(render(work, "node", work.policy("k3s", **INSIDE, **CREDENTIALS), "--root", root, "--force"))
    assert not (work.folder / "out").exists()
    out = work.render("node", work.policy("containerd", **INSIDE, **CREDENTIALS), "--root", root)
    assert "CONTAINERD_HTTPS_PROXY" in files_in(out)["/etc/outroute/k3s.env"]


def test_apts_own_credentials_are_no_drift(work):
    relayed = {"name": "logins", "components": ["shell"], "relay": True, "shareCredentialsWithNode": True}
    policy = work.policy(scopes=[{"name": "packages", "components": ["apt"]}, relayed], **INSIDE, **CREDENTIALS)
    root = work.tree({"/etc/apt/sources.list": "deb https://deb.vendor.example/ stable main\n"})
    assert work.run("apply", policy, "--root", root).exit_code == 0
    assert [f for f in work.json("audit", "--policy", policy, "--root", root)["findings"] if "drift" in f["rule"]] == []


def test_a_shared_file_is_handed_back_after_the_history_has_forgotten(work, monkeypatch):
    monkeypatch.setattr("outroute.node.state.KEPT_GENERATIONS", 2)
    root = work.tree({"/etc/dnf/dnf.conf": "[main]\n"})
    (conf := root / "etc/dnf/dnf.conf").chmod(0o644)
    shell = {"name": "logins", "components": ["shell"], "httpsProxy": "http://open.corp.example"}
    policy = work.policy(scopes=[{"name": "main", "components": ["dnf"]}, shell], **CREDENTIALS)
    for month in range(4):
        work.write("proxy-login", f"alice:month{month}\n")
        assert work.run("apply", policy, "--root", root).exit_code == 0
    assert "month" not in (root / "var/lib/outroute/pruned.json").read_text()
    work.run("apply", work.policy("dnf"), "--root", root)
    assert conf.stat().st_mode & 0o777 == 0o644 and not (root / "etc/environment").exists()


def limit_range(kind="Container", **item):
    head = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "small", "namespace": "ci"}}
    return head | {"spec": {"limits": [{"type": kind, **item}]}}


def with_relay(work, *others, **pod):
    app = container(resources={"requests": {"memory": "128Mi"}, "limits": {"memory": "128Mi"}})
    policy = pod_policy(work, {"only": ["github.com"]})
    return run_inject(work, policy, [workload(containers=[app], **pod), *others], "--image", IMAGE)


@pytest.mark.parametrize(
    ("others", "pod", "requests", "limits"),
    [
        ([], {}, "10m 64Mi", "192Mi"),
        ([limit_range(max={"cpu": "200m", "memory": "160Mi"})], {}, "10m 64Mi", "200m 160Mi"),
        ([limit_range(min={"cpu": 0.5, "memory": "100Mi"})], {}, "500m 100Mi", "192Mi"),
        ([limit_range(maxLimitRequestRatio={"cpu": 2, "memory": 1})], {}, "125m 192Mi", "250m 192Mi"),
        ([limit_range("Pod", max={"memory": "256Mi"})], {}, "10m 64Mi", "128Mi"),
        ([], {"resources": {"requests": {"memory": "128Mi"}, "limits": {"memory": "160Mi"}}}, "10m 0", "160Mi"),
        ([], {"annotations": {"outroute.dev/relay-resources": '{"limits": {"memory": "1Gi"}}'}}, "10m 64Mi", "1Gi"),
    ],
)
def test_the_sidecar_fits_the_pods_bounds(work, others, pod, requests, limits):
    resources = pod_spec(next(yaml.safe_load_all(with_relay(work, *others, **pod).stdout)))["initContainers"][0][
        "resources"
    ]
    assert [" ".join(resources[key].values()) for key in ("requests", "limits")] == [requests, limits]


def test_a_sidecar_that_cannot_fit_is_refused(work):
    result = with_relay(work, limit_range(max={"memory": "32Mi"}))
    assert result.exit_code == 1 and "LimitRange small" in said(result)
    result = with_relay(work, annotations={"outroute.dev/relay-resources": json.dumps({"limits": {"memory": "lots"}})})
    assert result.exit_code == 2 and "relay-resources" in said(result)
