"""What inject writes for Cluster API and kops, before a real API server, kubeadm, kubectl and dash."""

import re
import subprocess

import pytest
import yaml

from tests.lab.control_plane import KUBECONFIG, kubeadm_config, static_pod_env
from tests.lab.node import ADDRESS
from tests.lab.programs import need
from tests.provisioners import (
    CERTIFICATE,
    KOPS_WIDE,
    NODES,
    as_text,
    bootstrap_configs,
    cluster_api,
    contents,
    injected,
    kops,
    run_inject,
    upstream,
    variables,
)
from tests.support import PROXY, findings

pytestmark = pytest.mark.lab

INSIDE = {"httpProxy": PROXY, "noProxy": ["auto:cluster"], "cluster": NODES}
INIT, JOIN = "/run/kubeadm/kubeadm.yaml", "/run/kubeadm/kubeadm-join-config.yaml"
ENDPOINTS = {"lb.corp.example:6443": "lb.corp.example", "10.9.8.7:443": "10.9.8.7", "[fd00:9::7]:6443": "fd00:9::7"}
PROVISIONERS = ("capvcd-quickstart", "capvcd-template", "kops-private", "kops-with-proxy")
RANGES = {"serviceCIDRs": ["100.64.0.0/13"], "podCIDRs": ["100.96.0.0/11"], **NODES}


def wide_policy(work, name):
    work.write("ca.pem", CERTIFICATE)
    members = (*KOPS_WIDE, "cloud-provider") if "kops" in name else ("containerd", "kubelet", "apt", "control-plane")
    facts = {"directEgress": "none"} if "kops" in name else RANGES
    return work.policy(*members, trustedCA={"file": "ca.pem"}, **INSIDE | {"cluster": facts})


@pytest.mark.parametrize("name", PROVISIONERS)
@pytest.mark.parametrize("is_wide", [False, True])
def test_upstream_files_keep_their_text_and_audit_clean(work, name, is_wide):
    before = upstream(f"provisioners/{name}.yaml").read_text()
    policy = wide_policy(work, name) if is_wide else work.policy("containerd", noProxy=["auto:cluster"])
    injected(work, policy, before)
    result = run_inject(work, policy, before)
    after = result.stdout
    assert after != before and "layout" not in result.stderr
    replaced = {"${HTTP_PROXY}", "${HTTPS_PROXY}", "${NO_PROXY}"}
    placeholders = [re.findall(r"\$\{[^}]*\}", text) for text in (before, after)]
    assert [each for each in placeholders[0] if each not in replaced] == placeholders[1]
    assert all(comment in after for comment in re.findall(r" # .*", before))
    edited = work.write("edited.yaml", after)
    report = work.json("audit", "-f", edited, *(["--policy", policy] if is_wide else []))
    assert findings(report) == []
    assert any(flow["component"] == "containerd" and flow["route"] == "proxy" for flow in report["flows"])


@pytest.fixture(scope="module")
def api(control_plane):
    """With the real CRDs. No conversion webhook runs here, and a dry run of one version needs none."""
    for path in sorted(upstream("schemas").glob("*.yaml")):
        crd = yaml.load(path.read_text(), yaml.CSafeLoader)
        crd["spec"].pop("conversion", None)
        # The API server asks this of any group under k8s.io, and kops does not ship it.
        crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved"}
        control_plane.kubectl("create", "-f", "-", input=yaml.dump(crd, Dumper=yaml.CSafeDumper))
    control_plane.wait_for_crds()
    return control_plane


def submit(api, objects, check=True):
    known = [each for each in objects if not each["kind"].startswith(("VCD", "MachineDeployment"))]
    return api.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", input=as_text(known), check=check)


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
def test_the_api_server_accepts_cluster_api_output(api, work, version):
    scopes = [
        {"name": "main", "components": ["containerd", "apt", "dnf", "bootstrap"]},
        {"name": "relayed", "components": ["control-plane", "shell"], "only": ["login.example.com"]},
    ]
    policy = work.policy(scopes=scopes, credentials={"file": "proxy-login"}, **INSIDE)
    objects = injected(work, policy, cluster_api(version), "--secrets-out", work.folder / "secret.yaml")
    secret = yaml.safe_load((work.folder / "secret.yaml").read_text())
    assert submit(api, [*objects, secret]).stdout.count("created") == 4
    bootstrap_configs(objects)[0]["files"][0]["mode"] = "0600"
    assert "unknown field" in submit(api, objects, check=False).stderr


@pytest.mark.parametrize("name", PROVISIONERS)
def test_the_api_server_accepts_the_upstream_files_after_inject(api, work, name):
    text = run_inject(work, wide_policy(work, name), upstream(f"provisioners/{name}.yaml").read_text()).stdout
    values = {"TARGET_NAMESPACE": "default", "CONTROL_PLANE_MACHINE_COUNT": "1", "KUBERNETES_VERSION": "v1.34.3"}
    text = re.sub(r"\$\{(\w+)\}", lambda match: values.get(match[1], "value"), text)
    assert "created" in submit(api, [o for o in yaml.safe_load_all(text) if o["kind"] != "Secret"]).stdout


def test_the_api_server_accepts_a_narrow_kops_cluster(api, work):
    objects = injected(work, work.policy("containerd", "kube-apiserver", **INSIDE), kops())
    assert {"fileAssets", "kubeAPIServer"} < objects[0]["spec"].keys()
    assert submit(api, objects).stdout.count("created") == 2


def write(node, files):
    for path, text in files.items():
        node.path(path).parent.mkdir(parents=True, exist_ok=True)
        node.path(path).write_text(text)


def first_boot(node, config, kubeadm_files, then="", check=True):
    """What Cluster API's user data does, with a systemctl that only tells what it was asked."""
    node.run("rm", "-rf", "/run/kubeadm", "/etc/kubeadm.yml", "/etc/outroute")
    write(node, contents(config["files"]) | kubeadm_files)
    script = "\n".join(['set -e; systemctl() { echo "systemctl $*"; }', *config["preKubeadmCommands"], then])
    return node.run(need("dash"), "-c", script, check=check)


def real_config(node, verb, endpoint):
    """As kubeadm itself writes one, with every default filled in."""
    if verb == "init":
        given = kubeadm_config(node, controlPlaneEndpoint=endpoint)
    else:
        token = {"apiServerEndpoint": endpoint, "token": "abcdef.0123456789abcdef", "unsafeSkipCAVerification": True}
        given = [{"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "JoinConfiguration"}]
        given[0] |= {"discovery": {"bootstrapToken": token}, "nodeRegistration": {"criSocket": "unix:///run/cri.sock"}}
    (node.folder / "given.yaml").write_text(as_text(given))
    return node.run(need("kubeadm"), "config", "migrate", "--old-config", node.folder / "given.yaml").stdout


def bypass_list(node, unit):
    return variables(node.path(f"/etc/outroute/{unit}.env").read_text())["NO_PROXY"].split(",")


@pytest.mark.parametrize("endpoint", ENDPOINTS)
@pytest.mark.parametrize(("verb", "path"), [("init", INIT), ("join", JOIN), ("join", "/etc/kubeadm.yml")])
def test_first_boot_fills_in_the_endpoint(shared_node, work, verb, path, endpoint):
    policy = work.policy("containerd", "kubelet", "bootstrap", **INSIDE)
    config = bootstrap_configs(injected(work, policy, cluster_api()))[verb == "join"]
    assert not any(ENDPOINTS[endpoint] in text for text in contents(config["files"]).values())
    result = first_boot(shared_node, config, {path: real_config(shared_node, verb, endpoint)}, then="env")
    assert "systemctl restart containerd kubelet\n" in result.stdout
    assert "_proxy" not in result.stdout.lower()
    for unit in ("containerd", "kubelet", "bootstrap"):
        words = bypass_list(shared_node, unit)
        assert [word for word in words if ENDPOINTS[endpoint] in word] == [ENDPOINTS[endpoint]]
        assert not any(word.endswith(".invalid") for word in words)
    assert shared_node.path("/etc/outroute/containerd.env").read_text().count(ENDPOINTS[endpoint]) == 2


def test_first_boot_follows_file_discovery(shared_node, work):
    _, workers = bootstrap_configs(injected(work, work.policy("containerd", **INSIDE), cluster_api()))
    join = as_text([{"discovery": {"file": {"kubeConfigPath": "/run/kubeadm/discovery.conf"}}}])
    kubeconfig = as_text([{"clusters": [{"cluster": {"server": "https://[fd00:9::7]:6443"}}]}])
    first_boot(shared_node, workers, {JOIN: join, "/run/kubeadm/discovery.conf": kubeconfig})
    assert "fd00:9::7" in bypass_list(shared_node, "containerd")


@pytest.mark.parametrize("line", ["kind: InitConfiguration", "controlPlaneEndpoint: a/;w/run/written"])
def test_first_boot_stops_without_a_usable_endpoint(shared_node, work, line):
    _, workers = bootstrap_configs(injected(work, work.policy("containerd", **INSIDE), cluster_api()))
    result = first_boot(shared_node, workers, {INIT: f"{line}\n"}, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "no usable endpoint" in result.stderr


def test_without_a_stated_address_first_boot_takes_the_default_routes(node, work):
    node.run("ip", "route", "add", "default", "dev", "eth0")
    _, workers = bootstrap_configs(injected(work, work.policy("kubelet", noProxy=["auto:cluster"]), cluster_api()))
    first_boot(node, workers, {INIT: "advertiseAddress: 0.0.0.0\ncontrolPlaneEndpoint: lb.corp.example\n"})
    assert {ADDRESS, "lb.corp.example"} < set(bypass_list(node, "kubelet"))


def test_kubeadm_gives_the_proxy_to_the_scoped_component_alone(node, work):
    def control_plane(config):
        documents = kubeadm_config(node, controlPlaneEndpoint="lb.corp.example:6443")
        documents[0] |= config.get("initConfiguration", {})
        kubeadm = f"kubeadm init phase control-plane all --config {INIT}"
        first_boot(node, {"files": [], **config}, {INIT: as_text(documents)}, then=kubeadm)
        return {name: static_pod_env(node, name) for name in ("kube-controller-manager", "kube-scheduler")}

    objects = cluster_api(preKubeadmCommands=["export HTTPS_PROXY=http://leaked.corp.example:3128"])
    assert all("leaked" in env["HTTPS_PROXY"] for env in control_plane(bootstrap_configs(objects)[0]).values())
    policy = work.policy("containerd", "kube-controller-manager", noProxy=["auto:cluster"])
    envs = control_plane(bootstrap_configs(injected(work, policy, objects))[0])
    assert envs["kube-scheduler"] == {}
    assert envs["kube-controller-manager"]["HTTPS_PROXY"] == PROXY
    assert {"lb.corp.example", ADDRESS} < set(envs["kube-controller-manager"]["NO_PROXY"].split(","))


def test_jinja_and_envsubst_leave_it_alone(work):
    policy = work.policy("containerd", "kubelet", "bootstrap", "control-plane", **INSIDE)
    text = run_inject(work, policy, cluster_api(version="v1.20.8")).stdout
    jinja = "import jinja2, sys; print(jinja2.Template(sys.stdin.read()).render())"
    for command in ([need("envsubst")], ["/usr/bin/python3", "-c", jinja]):
        for given, is_kept in ((text, True), ("${HOME} {{ 1 }}\n", False)):
            result = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
            assert (result.stdout == given) is is_kept


def test_the_kops_hook_sets_the_generated_add_ons_variables(control_plane, work):
    node, policy = control_plane.node, work.policy("cloud-provider", **INSIDE)
    cluster, _ = injected(work, policy, kops())
    write(node, {asset["path"]: asset["content"] for asset in cluster["spec"]["fileAssets"]})
    write(node, {"/var/lib/kubectl/kubeconfig": node.path(KUBECONFIG).read_text()})
    hook = re.search(r"ExecStart=(.*)", cluster["spec"]["hooks"][0]["manifest"])[1].split()
    assert node.run(*hook, check=False).returncode != 0, "systemd must try again until kops has made them"

    names = {
        "aws-cloud-controller-manager": "DaemonSet",
        "ebs-csi-controller": "Deployment",
        "ebs-csi-node": "DaemonSet",
    }
    for name, kind in names.items():
        container = {"name": "main", "image": "unused", "env": [{"name": "AWS_REGION", "value": "eu-west-1"}]}
        template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        metadata = {"name": name, "namespace": "kube-system"}
        control_plane.apply({"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec})
    node.run(*hook)
    planned = work.json("plan", policy, "-f", work.write("kops.yaml", *kops()))["components"]
    live = yaml.safe_load(control_plane.kubectl("-n", "kube-system", "get", "ds,deploy", "-o", "yaml").stdout)["items"]
    envs = [{e["name"]: e["value"] for e in item["spec"]["template"]["spec"]["containers"][0]["env"]} for item in live]
    assert envs == [{"AWS_REGION": "eu-west-1", **next(iter(planned.values()))["env"]}] * 3
