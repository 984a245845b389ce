"""render for kubeadm, cloud-init, Butane, Talos and OpenShift."""

import hashlib
import json
import re
import stat

import jsonschema
import pytest
import yaml

from tests.provisioners import CERTIFICATE, NODES, as_text, cluster_api, contents, kops, upstream
from tests.support import FACTS, PROXY, files_in

TARGETS = ("cloud-init", "butane", "talos", "openshift")
INSIDE = {"noProxy": ["auto:cluster", ".corp.example"], "cluster": FACTS | NODES}
CA = {"trustedCA": {"file": "ca.pem"}}
USER_DATA = """\
#cloud-config
# Their comment.
packages: [containerd]
write_files:
  - {path: /etc/motd, content: hello}
runcmd:
  - [kubeadm, init]
"""
BUTANE = """\
variant: fcos  # Their comment.
version: 1.5.0
systemd:
  units:
    - name: containerd.service
      enabled: true
"""


@pytest.fixture(autouse=True)
def _certificate(work):
    work.write("ca.pem", CERTIFICATE)


def rendered(work, target, policy, name, *arguments):
    return (work.render(target, policy, *arguments) / name).read_text()


def run_render(work, target, policy, *arguments):
    return work.run("render", policy, "--target", target, "--out", work.folder / "out", *arguments)


def said(result):
    return " ".join(result.stderr.split())


def test_cloud_init_carries_the_node_targets_files(work):
    policy = work.policy("containerd", "kubelet", "apt", **INSIDE)
    config = yaml.safe_load(rendered(work, "cloud-init", policy, "user-data.yaml"))
    (work.folder / "out/user-data.yaml").unlink()
    assert contents(config["write_files"]) == files_in(work.render("node", policy))
    assert not any(entry.get("defer") for entry in config["write_files"])
    assert not any("export" in command for command in config["runcmd"])


@pytest.mark.parametrize("arguments", [(), ("--into", "theirs")])
def test_cloud_init_passes_the_current_schema(work, arguments, monkeypatch):
    validator = jsonschema.Draft4Validator(json.loads(upstream("schemas/cloud-config.json").read_text()))
    work.write("theirs", USER_DATA)
    monkeypatch.chdir(work.folder)
    policy = work.policy("containerd", "apt", "dnf", "shell", "systemd", "bootstrap", **INSIDE, **CA)
    config = yaml.safe_load(rendered(work, "cloud-init", policy, "user-data.yaml", *arguments))
    validator.validate(config)
    assert not validator.is_valid(config | {"write_files": [{"path": "/x", "mode": "0600"}]})


@pytest.mark.parametrize(
    ("target", "name", "theirs"),
    [
        ("cloud-init", "user-data.yaml", USER_DATA),
        ("cloud-init", "user-data.yaml", "#!/bin/sh\n# Their comment.\necho theirs\n"),
        ("butane", "config.bu", BUTANE),
    ],
)
def test_merging_again_replaces_only_outroutes_part(work, target, name, theirs):
    def merged(policy, text):
        return rendered(work, target, policy, name, "--into", work.write("theirs", text))

    wide = merged(work.policy("containerd", "kubelet", "shell", **INSIDE, **CA), theirs)
    assert "# Their comment." in wide
    assert merged(work.folder / "policy.yaml", wide) == wide
    narrow = work.policy("containerd")
    read = str if theirs.startswith("#!") else yaml.safe_load
    assert read(merged(narrow, wide)) == read(merged(narrow, theirs))


@pytest.mark.parametrize(
    ("target", "theirs"),
    [
        ("cloud-init", "packages: [git]\n"),
        ("cloud-init", "#cloud-config\nruncmd: echo\n"),
        ("cloud-init", "#cloud-config\n- a list\n"),
        ("cloud-init", 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="x"\n\n--y\n'),
        ("butane", USER_DATA),
        ("talos", USER_DATA),
    ],
)
def test_what_cannot_be_merged_into_is_refused(work, target, theirs):
    result = run_render(work, target, work.policy("containerd"), "--into", work.write("theirs", theirs))
    assert result.exit_code == 2
    assert not (work.folder / "out").exists()


def test_user_data_is_packed_to_fit_ec2_or_refused(work):
    small_range = {"noProxy": ["auto:cluster"], "cluster": FACTS}
    policy = work.policy("containerd", "apt", "bootstrap", httpProxy=PROXY, **small_range)
    text = rendered(work, "cloud-init", policy, "user-data.yaml")
    assert len(text) <= 16384 < sum(map(len, contents(yaml.safe_load(text)["write_files"]).values()))
    hosts = [f"{hashlib.sha1(bytes(number)).hexdigest()}.example" for number in range(900)]
    result = run_render(work, "cloud-init", work.policy("containerd", noProxy=hosts))
    assert result.exit_code == 1
    assert "EC2 accepts 16,384" in said(result)


def test_downloads_that_would_take_metadata_calls_along_are_reported(work):
    assert "auto:metadata" in run_render(work, "cloud-init", work.policy("bootstrap", httpProxy=PROXY)).stderr
    policy = work.policy("bootstrap", httpProxy=PROXY, noProxy=["auto:metadata"])
    assert "auto:metadata" not in run_render(work, "cloud-init", policy).stderr


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("relayed", [{}, {"only": ["registry.example.com"]}])
def test_a_password_needs_the_flag_and_gets_a_private_file(work, target, relayed):
    scopes = [{"name": "main", "components": ["containerd"], **relayed}]
    policy = work.policy(scopes=scopes, credentials={"file": "proxy-login"})
    refused = run_render(work, target, policy, "--force")
    assert refused.exit_code == 1
    assert "--embed-credentials" in refused.stderr
    assert not (work.folder / "out").exists()
    accepted = run_render(work, target, policy, "--embed-credentials", "--force")
    assert "alice" not in accepted.output
    holders = [work.folder / f"out{path}" for path, text in files_in(work.folder / "out").items() if "alice" in text]
    assert {stat.S_IMODE(path.stat().st_mode) for path in holders} == {0o600}


@pytest.mark.parametrize(
    ("variant", "ca"),
    [("flatcar", "/etc/ssl/certs/outroute-1.pem"), ("fcos", "/etc/pki/ca-trust/source/anchors/outroute-1.crt")],
)
def test_butane(work, variant, ca):
    policy = work.policy("containerd", "bootstrap", "apt", **INSIDE, **CA)
    config = yaml.safe_load(rendered(work, "butane", policy, "config.bu", "--variant", variant))
    files = {file["path"]: file for file in config["storage"]["files"]}
    assert set(files) == {ca, "/etc/outroute/containerd.env", "/etc/outroute/bootstrap.env", "/etc/outroute/with-proxy"}
    assert files["/etc/outroute/containerd.env"]["mode"] == 0o600
    assert config["systemd"]["units"][0]["name"] == "containerd.service"
    assert config["systemd"]["units"][0]["dropins"][0]["name"] == "zz-outroute.conf"
    assert config["ignition"]["proxy"]["https_proxy"] == PROXY
    assert "http_proxy" not in config["ignition"]["proxy"]
    assert ".corp.example" in config["ignition"]["proxy"]["no_proxy"]


def test_talos_says_whom_else_it_reaches(work):
    policy = work.policy("containerd", "kube-apiserver", **INSIDE, **CA)
    assert "also reaches kubelet, etcd" in said(run_render(work, "talos", policy))
    files = files_in(work.folder / "out")
    planned = work.json("plan", policy)["components"]
    machine, roots = yaml.safe_load_all(files["/machine.yaml"])
    assert machine == {"machine": {"env": planned["containerd"]["env"]}}
    assert roots["kind"] == "TrustedRootsConfig"
    api_server = yaml.safe_load(files["/control-plane.yaml"])["cluster"]["apiServer"]
    assert api_server["env"] == planned["kube-apiserver"]["env"]
    assert api_server["extraVolumes"][0]["mountPath"] == "/etc/ssl/certs"


def test_talos_names_the_fact_without_which_widening_would_break_etcd(work):
    bare = said(run_render(work, "talos", work.policy("containerd")))
    assert "etcd peers" in bare and "spec.cluster.nodeCIDRs" in bare
    assert "etcd peers" not in said(run_render(work, "talos", work.policy("containerd", cluster=FACTS)))


def test_ignitions_proxy_and_its_password_go_with_the_scope(work):
    policy = work.policy("bootstrap", credentials={"file": "proxy-login"})
    first = rendered(work, "butane", policy, "config.bu", "--embed-credentials")
    assert "alice" in yaml.safe_load(first)["ignition"]["proxy"]["https_proxy"]
    second = rendered(work, "butane", work.policy("containerd"), "config.bu", "--into", work.write("theirs", first))
    assert "ignition" not in yaml.safe_load(second)


def test_the_users_cas_under_the_older_name_stay_trusted(work):
    theirs = work.write("theirs", "#cloud-config\nca-certs:\n  trusted: [theirs]\n")
    text = rendered(work, "cloud-init", work.policy("containerd", **CA), "user-data.yaml", "--into", theirs)
    config = yaml.safe_load(text)
    assert "ca_certs" not in config
    own, ours = config["ca-certs"]["trusted"]
    assert own == "theirs" and "BEGIN CERTIFICATE" in ours


@pytest.mark.parametrize(("target", "name"), [("cloud-init", "user-data.yaml"), ("butane", "config.bu")])
def test_static_pods_get_the_ca_through_their_node(work, target, name):
    assert "BEGIN CERTIFICATE" in rendered(work, target, work.policy("kube-apiserver", **INSIDE, **CA), name)


@pytest.mark.parametrize(
    ("theirs", "mended", "text"),
    [
        ("#cloud-config\npackages: [git]\n", "#cloud-config\npackages: []\n", "Add `apt` or `dnf`"),
        (
            "#cloud-config\nbootcmd: [[curl, 'https://get.example']]\n",
            "#cloud-config\nruncmd: [[curl, 'https://get.example']]\n",
            "Move them to `runcmd`",
        ),
        (
            "#!/bin/sh\ncurl https://get.example\n",
            "#!/bin/sh\n/etc/outroute/with-proxy curl https://get.example\n",
            "a shell of its own",
        ),
    ],
)
def test_downloads_of_the_users_that_get_no_proxy_are_reported(work, theirs, mended, text):
    policy = work.policy("bootstrap", **INSIDE)
    assert text in said(run_render(work, "cloud-init", policy, "--into", work.write("theirs", theirs)))
    assert text not in said(run_render(work, "cloud-init", policy, "--into", work.write("theirs", mended)))


@pytest.mark.parametrize(("target", "other"), [("cloud-init", "etcd"), ("butane", "etcd"), ("kubeadm", "containerd")])
def test_a_target_names_what_it_does_not_reach(work, target, other):
    assert f"Not reached by this target: {other}." in said(run_render(work, target, work.policy(other, **INSIDE)))


def test_an_error_outside_every_scope_is_shown_and_stops_nothing(work):
    policy = work.policy("apt", cluster={"directEgress": "none"})
    result = run_render(work, "cloud-init", policy, "-f", work.write("cluster.yaml", *cluster_api()))
    assert result.exit_code == 0
    assert "warning containerd [outside-call-direct]" in said(result)


def test_openshift_needs_no_facts_and_keeps_to_its_syntax(work):
    policy = work.policy("crio", "kubelet", "control-plane", noProxy=["auto:cluster", "*.corp.example"], **CA)
    bundle, proxy = yaml.safe_load_all(rendered(work, "openshift", policy, "proxy.yaml"))
    assert proxy["spec"]["trustedCA"] == {"name": bundle["metadata"]["name"]}
    assert "httpProxy" not in proxy["spec"]
    words = proxy["spec"]["noProxy"].split(",")
    assert ".corp.example" in words
    assert not any(word.endswith(".") or "*" in word for word in words)


@pytest.mark.parametrize(
    ("target", "spec", "text"),
    [
        ("openshift", {"noProxy": ["git.corp.example:8443"]}, "takes no port"),
        ("openshift", {"httpProxy": "https://proxy.corp.example:3129"}, "must be http://"),
        ("talos", {"scopes": [{"name": "a", "components": ["containerd"], "relay": True}]}, "cannot use the relay"),
        ("butane", {"scopes": [{"name": "a", "components": ["bootstrap"], "relay": True}]}, "before the relay"),
    ],
)
def test_what_a_platform_cannot_express_is_refused(work, target, spec, text):
    result = run_render(work, target, work.policy("containerd", **spec))
    assert result.exit_code == 1
    assert text in said(result)


HOSTILE = ('a"PWN', "a'PWN", "a\nPWN=1", "$(PWN)", "`PWN`", "${PWN}", "{{PWN}}", "{%PWN%}", "a%PWN", "a\\PWN", "a;PWN")
FIELDS = (
    lambda text: {"httpProxy": f"http://{text}:3128"},
    lambda text: {"httpsProxy": f"http://proxy.corp.example:3128/{text}"},
    lambda text: {"noProxy": [text]},
    lambda text: {"noProxy": [f"fe80::1%{text}"]},
    lambda text: {"cluster": {"controlPlaneEndpoint": text}},
    lambda text: {"cluster": {"controlPlaneEndpoint": f"https://api.corp.example/{text}"}},
    lambda text: {"cluster": {"dnsDomain": text}},
    lambda text: {"cluster": {"nodeCIDRs": [text]}},
    lambda text: {"cluster": {"cloudAPI": [text]}},
    lambda text: {"expect": [{"destination": text, "route": "direct"}]},
    lambda text: {"scopes": [{"name": text, "components": ["containerd"], "relay": True}]},
    lambda text: {"scopes": [{"name": "a", "components": ["containerd"], "only": [text]}]},
)


@pytest.mark.parametrize("field", FIELDS)
def test_a_hostile_value_is_refused_or_reaches_no_target(work, field):
    for text in HOSTILE:
        spec = {"noProxy": ["auto:cluster", "auto:cloudAPI"]} | field(text)
        policy = work.policy("containerd", "kubelet", "apt", "shell", "bootstrap", **spec)
        if work.run("plan", policy).exit_code == 2:
            continue
        results = [work.run("inject", policy, "--force", input=as_text(objects)) for objects in (cluster_api(), kops())]
        outputs = [result.stdout for result in results]
        for target in ("node", "kubeadm", *TARGETS):
            out = work.folder / target
            results.append(work.run("render", policy, "--target", target, "--out", out, "--force"))
            outputs += files_in(out).values()
        assert {result.exit_code for result in results} == {0}
        assert not any(re.search("pwn", output, re.IGNORECASE) for output in outputs), text


def test_kubeadm_says_whose_own_variables_it_takes_out(work):
    own = [{"name": "HTTPS_PROXY", "value": PROXY}, {"name": "TZ", "value": "UTC"}]
    given = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration", "scheduler": {"extraEnvs": own}}
    result = run_render(work, "kubeadm", work.policy("containerd"), "-f", work.write("kubeadm.yaml", given))
    assert "kube-scheduler is in no scope" in result.stderr
    written = next(yaml.safe_load_all((work.folder / "out/kubeadm-config.yaml").read_text()))
    assert written["scheduler"] == {"extraEnvs": own[1:]}
