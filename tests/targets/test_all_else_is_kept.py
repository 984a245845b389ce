"""For every writer: what the user had is still there afterwards, and a second run changes nothing."""

import re
import shutil
from copy import deepcopy

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.inject.streams import IMAGE, container, make_ca, pod_policy, pod_spec, workload
from tests.lab.systemd import service
from tests.node.trees import API_SERVER, MANIFESTS, picture
from tests.provisioners import KOPS_WIDE, NODES, cluster_api, injected, kops
from tests.support import FACTS, PROXY, files_in

INSIDE = {"noProxy": ["auto:cluster"], "cluster": FACTS | NODES, "httpProxy": PROXY}
CA = {"trustedCA": {"file": "ca.pem"}}
FEW = settings(max_examples=settings().max_examples // 8)

TEXT = st.sampled_from(["a", "echo 'é' # no comment", "yes", "0644", "${VAR}", "two\nlines\n", "a: b", "outroute"])
MACHINE = st.tuples(
    st.sets(st.sampled_from(["containerd", "kubelet", "shell", "bootstrap", "systemd", "kube-apiserver"]), min_size=1),
    st.sampled_from([{}, CA]),
)
PATHS = ["/etc/motd", "/etc/environment", "/etc/outroute/mine.txt", "/etc/systemd/system/containerd.service.d/a.conf"]
FILES = st.dictionaries(st.sampled_from(PATHS), TEXT).map(lambda d: [{"path": p, "content": t} for p, t in d.items()])


@pytest.fixture(autouse=True)
def _certificate(work):
    make_ca(work)


def optional(**fields):
    """Some of these fields, none of them empty."""
    return st.fixed_dictionaries({}, optional=fields).map(lambda found: {k: v for k, v in found.items() if v})


def holds(new, old):
    """Whether `new` is `old` with additions."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        rest = iter(new)
        return all(any(holds(item, each) for item in rest) for each in old)
    return new == old or (isinstance(old, str) and new.startswith(f"{old}\n# outroute: begin"))


def machine_policy(work, machine):
    return work.policy(*sorted(machine[0]), **INSIDE, **machine[1])


def nothing(work):
    return work.policy(scopes=[{"name": "other", "workloads": {"namespaces": ["elsewhere"]}}], **INSIDE)


def as_the_kubelet_gives_them(data):
    env = {}
    for item in pod_spec(data)["containers"][0].get("env", []):
        env[item["name"]] = re.sub(r"\$\((\w+)\)", lambda match: env.get(match[1], match[0]), item.get("value", ""))
    return env


def variables(*pairs):
    return [{"name": name, "value": value} for name, value in pairs]


JAVA, FOLDERS = "JAVA_TOOL_OPTIONS", "SSL_CERT_DIR"
VARIABLES = variables(
    *((JAVA, value) for value in ("-Xmx3g", f"$({JAVA}) -Duser.timezone=UTC", "-Dhttp.proxyHost=old", "")),
    *((FOLDERS, value) for value in ("/mine", f"$({FOLDERS}):/more")),
    *(("A", "1"), ("A", "$(A)2"), ("HTTPS_PROXY", "")),
)


def test_pods(work):
    @settings(max_examples=settings().max_examples // 4)
    @given(
        st.lists(st.sampled_from(VARIABLES), min_size=1, max_size=5),
        st.sampled_from([{"client": "java"}, {"client": "go"}, {"only": ["github.com"]}]),
        st.sampled_from([{}, CA]),
    )
    @example(VARIABLES[:2], {"client": "java"}, {})
    def check(env, scope, ca):
        mounts = [{"name": "data", "mountPath": path} for path in ("/a", "/b")]
        before = workload(
            containers=[container(volumeMounts=mounts) | {"env": deepcopy(env)}],
            initContainers=[container("first")],
            volumes=[{"name": "data", "emptyDir": {}}],
        )
        after = injected(work, pod_policy(work, scope, **ca), [before], "--image", IMAGE)
        old, new = as_the_kubelet_gives_them(before), as_the_kubelet_gives_them(after[0])
        for name, value in old.items():
            assert set(re.split("[ :]", value)) - {""} <= set(re.split("[ :]", new[name]))
            assert new[name].count(f"$({name})") == value.count(f"$({name})")
        assert injected(work, nothing(work), after) == [before]

    check()


def test_kapp_controller(work):
    own = optional(caCerts=TEXT, dangerousSkipTLSVerify=TEXT)
    metadata = {"name": "kapp-controller-config", "namespace": "kapp-controller"}

    @FEW
    @given(own.filter(bool), st.sampled_from([("Secret", "stringData"), ("ConfigMap", "data")]))
    def check(entries, form):
        before = {"apiVersion": "v1", "kind": form[0], "metadata": metadata, form[1]: entries}
        after = injected(work, work.policy("kapp-controller", **INSIDE, **CA), [before])
        assert all(after[0][form[1]][key].startswith(text) for key, text in entries.items())
        [undone] = injected(work, nothing(work), after)
        assert {key: text.rstrip("\n") for key, text in undone[form[1]].items()} == {
            key: text.rstrip("\n") for key, text in entries.items()
        }

    check()


def test_cluster_api(work):
    patches = st.just({"patches": {"directory": "/etc/mine"}})

    @FEW
    @given(MACHINE, optional(files=FILES, postKubeadmCommands=st.lists(TEXT, max_size=2), joinConfiguration=patches))
    def check(machine, config):
        before = cluster_api(**config)
        after = injected(work, machine_policy(work, machine), before)
        assert after != before and holds(after, before)
        assert injected(work, nothing(work), after) == before

    check()


def cloud_config_of(group):
    """Without `merge_how`, cloud-init lets a later part replace the keys of an earlier one."""
    parts = [part for part in group["spec"].get("additionalUserData", []) if part["type"] == "text/cloud-config"]
    return {key: value for part in parts for key, value in yaml.safe_load(part["content"]).items()}


def test_kops(work):
    assets = FILES.map(lambda files: [{"name": f"mine-{n}", **file} for n, file in enumerate(files)])
    own = optional(
        fileAssets=assets,
        hooks=st.just([{"name": "mine.service", "manifest": "Type=oneshot"}]),
        kubeAPIServer=st.just({"env": variables(("GOGC", "50"))}),
    )
    components = st.sampled_from([("containerd",), ("kubelet", "kube-apiserver"), (*KOPS_WIDE, "cloud-provider")])

    @FEW
    @given(components, own, st.sampled_from([{"ca_certs": {"trusted": ["theirs"]}}, {"runcmd": ["a"]}]))
    def check(names, spec, config):
        before = kops(**spec)
        part = {"name": "site.cfg", "type": "text/cloud-config", "content": yaml.safe_dump(config)}
        before[1]["spec"]["additionalUserData"] = [part]
        after = injected(work, work.policy(*names, **INSIDE, **CA), before)
        assert after != before and holds(after, before)
        assert holds(cloud_config_of(after[1]), config)
        assert injected(work, nothing(work), after) == before

    check()


def merged(work, target, policy, text):
    """The result of `--into`, which merging into itself must leave as it is."""
    results = [text]
    for _ in range(2):
        shutil.rmtree(work.folder / "out", ignore_errors=True)
        theirs = work.write("theirs", results[-1].encode())
        results += files_in(work.render(target, policy, "--into", theirs)).values()
    assert results[1] == results[2]
    return results[1]


def check_merging(work, target, machine, before, first_line=""):
    text = merged(work, target, machine_policy(work, machine), first_line + yaml.safe_dump(before))
    assert holds(yaml.safe_load(text), before)
    assert yaml.safe_load(merged(work, target, nothing(work), text)) == before


def test_cloud_init(work):
    commands = st.lists(TEXT | st.lists(TEXT, min_size=1, max_size=2), max_size=2)
    certificates = st.just({"remove_defaults": False, "trusted": ["theirs"]})

    @FEW
    @given(MACHINE, optional(write_files=FILES, runcmd=commands, bootcmd=commands, ca_certs=certificates))
    def check(machine, config):
        check_merging(work, "cloud-init", machine, config | {"hostname": "a"}, "#cloud-config\n")

    check()


def test_butane(work):
    def storage(files):
        return files and {"files": [{"path": f["path"], "contents": {"inline": f["content"]}} for f in files]}

    units = [{"name": "containerd.service", "dropins": [{"name": "a.conf", "contents": "[Service]\n"}]}]
    ignition = {"security": {"tls": {"certificate_authorities": [{"source": "https://pki.corp.example/ca"}]}}}
    own = optional(storage=FILES.map(storage), systemd=st.just({"units": units}), ignition=st.just(ignition))

    @FEW
    @given(MACHINE, own, st.sampled_from([("flatcar", "1.0.0"), ("fcos", "1.5.0")]))
    def check(machine, config, kind):
        check_merging(work, "butane", machine, {"variant": kind[0], "version": kind[1]} | config)

    check()


def test_kubeadm(work):
    section = optional(extraEnvs=st.just(variables(("GOGC", "50"))), extraArgs=TEXT.map(lambda t: variables(("v", t))))
    head = {"apiVersion": "kubeadm.k8s.io/v1beta4"}

    @FEW
    @given(st.sampled_from(["kube-apiserver", "control-plane", "containerd"]), optional(apiServer=section))
    def check(name, config):
        before = [head | {"kind": "InitConfiguration"}, head | {"kind": "ClusterConfiguration"} | config]
        results = [yaml.safe_dump_all(before)]
        for _ in range(2):
            out = work.render(
                "kubeadm", work.policy(name, **INSIDE), "-f", work.write("theirs.yaml", results[-1].encode())
            )
            results.append((out / "kubeadm-config.yaml").read_text())
        assert results[1] == results[2] and holds(list(yaml.safe_load_all(results[1])), before)

    check()


UNITS = "/etc/systemd/system"
NODE = {
    "/usr/lib/systemd/system/containerd.service": service(),
    "/usr/lib/systemd/system/docker.service": service(),
    f"{UNITS}/containerd.service.d/limits.conf": "[Service]\nLimitNOFILE=1024\n",
    "/etc/environment": 'PATH="/usr/bin"\n',
    "/etc/dnf/dnf.conf": "[main]\ngpgcheck=1\n",
    "/etc/docker/daemon.json": '{"debug": true}\n',
    f"{MANIFESTS}/kube-apiserver.yaml": re.sub(r" +- name: HTTPS_PROXY\n.*\n", "", API_SERVER),
}
LINKS = {
    f"{UNITS}/docker.service.d": "containerd.service.d",
    f"{UNITS}/gone.service.d": "containerd.service.d",
    "/etc/default/docker": "../environment",
    "/etc/yum.conf": "dnf/dnf.conf",
}


def test_apply(work):
    names = st.sets(st.sampled_from(["containerd", "docker", "shell", "dnf", "kube-apiserver"]), min_size=1)

    @FEW
    @given(names, st.sets(st.sampled_from(sorted(LINKS))), st.sampled_from([{}, CA]))
    @example({"containerd", "shell"}, {f"{UNITS}/gone.service.d", "/etc/default/docker"}, {})
    def check(components, links, ca):
        shutil.rmtree(work.folder / "root", ignore_errors=True)
        root = work.tree(NODE)
        for link in links:
            (root / link[1:]).parent.mkdir(exist_ok=True)
            (root / link[1:]).symlink_to(LINKS[link])
        before, policy = picture(root, with_state=False), machine_policy(work, (components, ca))
        result = work.run("apply", policy, "--root", root)
        after = picture(root, with_state=False)
        if result.exit_code:
            assert "through a link" in result.stderr and after == before
            return
        for path, text in NODE.items():
            assert holds((root / path[1:]).read_text().splitlines(), text.splitlines())
        assert work.run("apply", policy, "--root", root).exit_code == 0
        assert picture(root, with_state=False) == after != before
        assert work.run("apply", nothing(work), "--root", root).exit_code == 0
        assert picture(root, with_state=False).items() >= before.items()

    check()
