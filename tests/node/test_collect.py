"""`collect`'s script under real shells, and the archives that it makes."""

import gzip
import json
import re
import subprocess
import tarfile

import pytest
import yaml

from outroute.sources.archive import read_archive
from outroute.sources.node_tree import DirectoryTree
from tests.lab.programs import need
from tests.lab.systemd import service
from tests.node.live_node import LiveNode
from tests.node.trees import API_SERVER, BROKEN_NODES, MANIFESTS, OLD_PROXY, picture
from tests.support import PROXY

pytestmark = pytest.mark.lab

UNITS = "/etc/systemd/system"
LONG_NAME = f"{UNITS}/containerd.service.d/{'long name ' * 12}.conf"
POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "vip"},
    "spec": {
        "containers": [
            {
                "name": "vip",
                "image": "ghcr.io/vip@sha256:abc",
                "args": ["--token", "LEAK", "--db-password=LEAK"],
                "env": [{"name": "HTTP_PROXY", "value": "http://u:LEAK@p:1"}, {"name": "BGP", "value": "LEAK LEAK"}],
            }
        ]
    },
}
# Every secret holds the word LEAK.
NODE = {
    "/etc/hostname": "cp1\n",
    "/etc/environment": 'A=LEAK\n# was LEAK\nKEY="LEAK\nLEAK"\nexport https_proxy="bob:LEAK @LEAK@old:80"\nB=LEAK',
    "/usr/lib/systemd/system/containerd.service": service("EnvironmentFile=-/opt/site/proxy"),
    "/opt/site/proxy": "AWS_SECRET=LEAK\nHTTPS_PROXY='http://bob:LEAK#LEAK@old:80'\nNO_PROXY=token.corp:8443,\\\n.b\n",
    LONG_NAME: '[Service]\nEnvironment="HTTP_PROXY=http://bob:LEAK%40@old:80" "DB=LEAK LEAK" X=LEAK \\\n  Y=LEAK\n',
    f"{UNITS}/k3s.service": "[Service]\nExecStart=/bin/k3s \\\n server \\\n\t'--token' \\\n\t'LEAK' \\\n"
    "\t'--agent-token=LEAK' -t LEAK --datastore-endpoint=mysql://root:LEAK@db/k3s \\\n --node-ip 10.20.0.11\n",
    f"{UNITS}/containerd.service.d/more.conf": "[Service]\nExecStartPre=/bin/login -u a:LEAK \\\n LEAK\n"
    "Environment=A=LEAK \\\n# LEAK\n B=LEAK no_proxy=.c\nEnviroment=C=LEAK\n"
    "EnvironmentFile=/etc/systemd/system/%n.d/my proxy.env \r\n",
    f"{UNITS}/containerd.service.d/my proxy.env": "A=LEAK\nhttp_proxy=http://old:81\n",
    f"{UNITS}/containerd.service.d/proxy.cfg": 'A=LEAK\nEnvironment="HTTP_PROXY=http://a:LEAK LEAK@old:82" B=LEAK\n',
    f"{UNITS}/containerd.d/proxy.conf": '[Service]\nEnvironment="NO_PROXY=a, b"\n',
    "/root/.bashrc": "mysql -pLEAK\n[ -t 0 ] && https_proxy=http://a:LEAK@old:83 curl -u a:LEAK\necho don't LEAK\n",
    "/root/.docker/config.json": '{"auths": {"r": {"auth": "LEAK"}}, "proxies": {"default": {"httpProxy": "p:1"}}}',
    "/etc/kubernetes/authn/hook": "clusters:\n- cluster:\n    server: https://sso.example.com\nusers:\n"
    "- user:\n    token: LEAK\n",
    f"{MANIFESTS}/kube-scheduler.yaml": API_SERVER.replace("apiserver", "scheduler")
    .replace(OLD_PROXY, "http://old:80")
    .replace("    env:", "    - --config=/etc/scheduling\n    env:"),
    "/etc/scheduling": "extenders:\n- urlPrefix: https://extender.example.com\n  tlsConfig:\n    keyData: LEAK\n",
    f"{MANIFESTS}/old.gz": gzip.compress(b"LEAK", 0),
    f"{UNITS}/k3s.service.env": "K3S_TOKEN='LEAK'\nK3S_URL='https://api.corp.example:6443'\n",
    "/etc/rancher/k3s/config.yaml": "token: LEAK LEAK\nagent-token: >-\n  LEAK\ncluster-cidr: 10.1.0.0/16\n",
    "/etc/rancher/k3s/registries.yaml": "configs:\n  r.example:\n    auth:\n      password: 'LEAK''s'\n",
    "/etc/kubernetes/kubelet.conf": "clusters:\n- cluster:\n    server: https://api.corp.example:6443\n  name: a\n"
    "users:\n- name: a\n  user:\n    client-key-data: LEAK\n    token: /LEAK\n",
    "/etc/kubernetes/azure.json": '{"cloud": "AzurePublicCloud", "aadClientSecret": "LEAK\\"LEAK", "location": "x"}',
    "/etc/kubernetes/vsphere.conf": '[Global]\npassword = LEAK LEAK\n[VirtualCenter "vc.example"]\n'
    "-----BEGIN PRIVATE KEY-----\nLEAK\n-----END PRIVATE KEY-----\n",
    "/etc/kubernetes/pki/ca.key": "LEAK",
    f"{MANIFESTS}/kube-apiserver.yaml": API_SERVER.replace("old%40secret", "LEAK").replace(
        "    env:", "    - --authentication-token-webhook-config-file=/etc/kubernetes/authn/hook\n    env:"
    ),
    f"{MANIFESTS}/vip.yaml": POD,
    f"{MANIFESTS}/vip2.json": json.dumps(POD),
    f"{MANIFESTS}/vip3.json": json.dumps(POD, indent=1),
    "/etc/containerd/certs.d/r.example/hosts.toml": '[host."https://m.io".header]\nauthorization = ["Basic LEAK"]\n',
    "/etc/containerd/config.toml": '[plugins.cri.registry]\nconfig_path = "/etc/containerd/certs.d:/opt/hosts/"\n',
    "/opt/hosts/docker.io/hosts.toml": '[host."https://10.30.0.4"]\n',
    "/etc/cni/net.d/10-calico.conflist": '{"plugins": [{"etcd_endpoints": "https://10.30.0.5:2379",\n'
    '"policy": {"k8s_auth_token": "LEAK", "k8s_api_root": "https://10.96.0.1"}}]}',
    "/etc/docker/daemon.json": '{"proxies": {"http-proxy": "http://a:LEAK@p:1", "https-proxy": "http://LEAK@p:1"}}',
    "/etc/apt/apt.conf.d/30proxy": 'Acquire::http::Proxy "http://bob:LEAK@old:80";\n',
    "/etc/apt/auth.conf.d/outroute.conf": "machine p login a password LEAK\n",
    "/etc/apt/sources.list": "deb https://repo.example/LEAK/debian https://b.example/LEAK stable main\n",
    "/etc/dnf/dnf.conf": "[main]\nproxy=http://old:80\nproxy_password=LEAK LEAK\n",
    "/etc/outroute/relay-a.login": "alice:LEAK\n",
}


def shell(kind, folder):
    """The command and its PATH. Each has the awk that usually goes with it, and BusyBox only its own applets."""
    (folder / "applets").mkdir(exist_ok=True)
    if kind != "busybox":
        program, awk = (need("dash"), need("mawk")) if kind == "dash" else (need("bash"), need("gawk", "gawk"))
        (folder / "applets/awk").symlink_to(awk)
        return program, f"{folder}/applets:/usr/bin:/bin"
    subprocess.run([need("busybox"), "--install", "-s", folder / "applets"], check=True)
    return folder / "applets/sh", str(folder / "applets")


def collect(work, root, kind="dash", name="node.tar"):
    program, path = shell(kind, work.folder)
    script = work.run("collect").stdout.encode()
    result = subprocess.run([program, "-s", root], input=script, env={"PATH": path}, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    return work.write(name, result.stdout)


def verdict(work, source):
    return json.loads(work.run("audit", "--root", source, "-o", "json").stdout.replace(str(source), ""))


@pytest.mark.parametrize("kind", ["dash", "busybox", "bash"])
def test_the_archive_has_the_settings_and_no_secret(work, kind):
    root = work.tree(NODE)
    (root / UNITS[1:] / "docker.service").symlink_to("/dev/null")
    before = picture(root)

    archive = collect(work, root, kind)

    assert picture(root) == before
    assert re.findall(r"[^\0\n]*LEAK.*", archive.read_text()) == []
    listed = subprocess.run([need("tar"), "tf", archive], capture_output=True, text=True, check=True)
    assert (listed.stderr, LONG_NAME[1:] in listed.stdout) == ("", True)
    tree = read_archive(archive)
    assert tree.is_masked(f"{UNITS}/docker.service") and tree.is_unreadable("/etc/outroute/relay-a.login")
    assert tree.read("/etc/environment").splitlines()[4] == 'export https_proxy="bob:*** @old:80"'
    assert tree.read("/opt/site/proxy") == "\nHTTPS_PROXY='http://bob:***#@old:80'\nNO_PROXY=token.corp:8443,\\\n.b\n"
    assert json.loads(tree.read("/etc/kubernetes/azure.json"))["location"] == "x"
    assert json.loads(tree.read("/etc/docker/daemon.json"))["proxies"]["http-proxy"] == "http://a:***@p:1"
    for name in ("vip.yaml", "vip2.json", "vip3.json"):
        (container,) = yaml.safe_load(tree.read(f"{MANIFESTS}/{name}"))["spec"]["containers"]
        assert (container["image"], container["env"][0]["value"]) == ("ghcr.io/vip@sha256:abc", "http://u:***@p:1")
    assert verdict(work, archive) == verdict(work, root)
    called = {flow["destination"] for flow in verdict(work, archive)["flows"]}
    assert {"10.30.0.4:443", "10.30.0.5:2379", "10.96.0.1:443"} <= called


@pytest.mark.parametrize("root", BROKEN_NODES, ids=lambda root: root.parent.name)
def test_an_archive_is_audited_as_its_node_is(work, root):
    assert verdict(work, collect(work, root)) == verdict(work, root)


@pytest.mark.parametrize("units", ["containerd crio docker kubelet etcd", "k3s", "rke2-server"])
def test_every_file_that_an_audit_reads_is_packed(work, monkeypatch, units):
    """Each file that the audit asks for is made, until it asks for no new one."""
    root = work.tree({f"/usr/lib/systemd/system/{unit}.service": service() for unit in units.split()})
    work.tree(
        {f"{MANIFESTS}/kube-apiserver.yaml": API_SERVER.replace("    env:", "    - --cloud-provider=aws\n    env:")}
    )
    asked, made, read = set(), set(), DirectoryTree.read
    monkeypatch.setattr(DirectoryTree, "read", lambda tree, path: asked.add(path) or read(tree, path))
    while work.json("audit", "--root", root) and (new := asked - made):
        made |= new
        # A unit would hide the node's own, and only `collect` writes into /run/outroute.
        for path in (path for path in new if not (path.endswith(".service") or path.startswith("/run/outroute/"))):
            if not (root / path[1:]).exists():
                work.tree({path: "http_proxy=http://p:1\n"})
    tree, files = read_archive(collect(work, root)), [path for path in made if (root / path[1:]).is_file()]
    assert len(files) > 15
    assert [path for path in files if tree.read(path) is None] == []


def test_audit_sees_nodes_that_differ_and_a_daemon_that_was_not_restarted(node, work):
    live = LiveNode(node)
    live.start_service("containerd", "/bin/sleep", "600")
    script = work.run("collect").stdout

    def packed(name):
        node.run("sh", "-c", f"dash >{work.folder / name}", input=script, env=live.env)
        return work.folder / name

    def rules(*archives):
        report = work.json("audit", *(word for archive in archives for word in ("--root", archive)))
        return " ".join(finding["rule"] for finding in report["findings"] if finding["component"] == "containerd")

    live.outroute("apply", work.policy("containerd", credentials={"file": "proxy-login"}), "--no-probe", "--restart")
    first = packed("first.tar")
    live.outroute("apply", work.policy("containerd", httpsProxy="http://new.corp.example:3128"), "--no-probe")
    second = packed("second.tar")

    masked = PROXY.replace("//", "//alice:***@")
    assert f"HTTPS_PROXY={masked}\n" in read_archive(second).read("/run/outroute/environ/containerd")
    assert "restart" not in rules(first) and "differ" not in rules(first, first)
    assert "restart" in rules(second) and "differ" in rules(first, second)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[:2048], "is cut short"),
        (lambda data: b"Welcome to node1\n" + data, "neither a folder nor a whole tar archive"),
        (lambda data: b"", "neither a folder nor a whole tar archive"),
        (lambda data: gzip.compress(data)[:150], "make it again"),
    ],
)
def test_a_damaged_archive_is_refused(work, damage, said):
    archive = collect(work, work.tree({"/etc/hostname": "a\n", "/etc/environment": "http_proxy=a:1\n"}))
    result = work.run("audit", "--root", work.write("damaged.tar", damage(archive.read_bytes())))
    assert (result.exit_code, "damaged.tar: " in result.stderr, said in result.stderr) == (2, True, True)


def test_a_hand_made_archive_is_read_with_its_links_kept_inside(work):
    root = work.tree({"/usr/lib/file": "inside"})
    for name, target in (("lib", "usr/lib"), ("up", "../../../usr/lib/file"), ("loop", "loop")):
        (root / name).symlink_to(target)
    with tarfile.open(work.folder / "node.tgz", "w:gz") as archive:
        archive.add(root, ".")
    tree = read_archive(work.folder / "node.tgz")
    assert [tree.read(path) for path in ("/lib/file", "/up", "/loop")] == ["inside", "inside", None]
    assert tree.names("/lib") == ["file"]


@pytest.mark.parametrize(("mode", "rules"), [(0o644, ["credentials-exposed"]), (0o600, [])])
def test_a_password_in_a_private_file_is_not_exposed(work, mode, rules):
    root = work.tree({"/etc/dnf/dnf.conf": f"[main]\nproxy={PROXY}\nproxy_username=a\nproxy_password=LEAK\n"})
    (root / "etc/dnf/dnf.conf").chmod(mode)
    for source in (root, collect(work, root)):
        assert [finding["rule"] for finding in verdict(work, source)["findings"]] == rules
