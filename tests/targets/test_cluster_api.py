"""inject on Cluster API's objects."""

import base64
import re
import stat

import pytest
import yaml

from tests.provisioners import (
    CERTIFICATE,
    NODES,
    bootstrap_configs,
    cluster_api,
    contents,
    injected,
    run_inject,
    variables,
)
from tests.support import PASSWORD, PROXY, REPOSITORY, files_in, findings, routes

CONTAINERD = "/etc/outroute/containerd.env"
CREDENTIALS = {"credentials": {"file": "proxy-login"}}
INSIDE = {"noProxy": ["auto:cluster"], "cluster": NODES}
EXAMPLE = (REPOSITORY / "examples/cluster-api/cluster.yaml").read_text()


@pytest.mark.parametrize("api", ["v1beta1", "v1beta2"])
def test_machines_get_the_node_targets_files_and_a_restart(work, api):
    objects = cluster_api(api, endpoint="api.corp.example")
    policy = work.policy("containerd", "kubelet", "apt", **INSIDE)
    node = files_in(work.render("node", policy, "-f", work.write("cluster.yaml", *objects)))
    for config in bootstrap_configs(injected(work, policy, objects)):
        assert contents(config["files"]) == node
        commands = config["preKubeadmCommands"]
        assert commands[1:3] == ["systemctl daemon-reload", "systemctl restart containerd kubelet"]
        assert commands[-1] == "echo theirs"
        assert not any("export" in command for command in commands)


@pytest.mark.parametrize("api", ["v1beta1", "v1beta2"])
def test_a_policy_that_no_longer_reaches_them_leaves_the_objects_as_they_were(work, api):
    theirs = [{"path": "/etc/outroute/policy.yaml", "content": "theirs"}]
    objects = cluster_api(api, files=theirs)
    work.write("ca.pem", CERTIFICATE)
    scopes = [
        {"name": "main", "components": ["containerd", "apt", "bootstrap"]},
        {"name": "relayed", "components": ["shell", "control-plane"], "only": ["login.example.com"]},
    ]
    wide = injected(work, work.policy(scopes=scopes, trustedCA={"file": "ca.pem"}, **INSIDE, **CREDENTIALS), objects)
    assert wide != objects
    narrow = work.policy("containerd")
    assert injected(work, narrow, wide) == injected(work, narrow, objects)
    assert injected(work, work.policy("kapp-controller", **INSIDE), wide) == objects


@pytest.mark.parametrize("api", ["v1beta1", "v1beta2"])
def test_audit_reads_back_the_planned_routes_once_the_endpoint_is_set(work, api):
    scopes = [
        {"name": "main", "components": ["containerd", "kubelet", "kube-apiserver"]},
        {"name": "relayed", "components": ["kube-scheduler"], "only": ["extender.example.com"]},
    ]
    policy = work.policy(scopes=scopes, **INSIDE)
    objects = injected(work, policy, cluster_api(api))
    objects[0]["spec"]["controlPlaneEndpoint"] = {"host": "lb.example.com", "port": 6443}
    edited = work.write("edited.yaml", *objects)
    planned, audited = work.json("plan", policy, "-f", edited), work.json("audit", "-f", edited, "--policy", policy)
    assert routes(audited, "kubelet")["lb.example.com:6443"] == "direct"
    for component in ("containerd", "kubelet", "kube-apiserver", "kube-scheduler"):
        assert routes(audited, component) == routes(planned, component)
    assert findings(audited) == []


def test_it_says_which_edits_replace_machines(work):
    notes = run_inject(work, work.policy("containerd"), cluster_api()).stderr
    assert re.search(r"KubeadmControlPlane shop: .* replaces every control-plane machine", notes)
    assert "KubeadmConfigTemplate shop: This edit reaches no existing machine" in notes


@pytest.mark.parametrize("password", [PASSWORD, "{{7*7}}{#"])
def test_a_password_is_only_in_the_secret_and_never_live_jinja(work, password):
    scopes = [
        {"name": "main", "components": ["containerd", "apt"]},
        {"name": "relayed", "components": ["kubelet"], "only": ["registry.example.com"]},
    ]
    policy = work.policy(scopes=scopes, **CREDENTIALS)
    work.write("proxy-login", f"alice:{password}\n")
    result = run_inject(work, policy, cluster_api(), "--secrets-out", work.folder / "secrets.yaml")
    assert result.exit_code == 0
    assert "alice" not in result.output
    assert stat.S_IMODE((work.folder / "secrets.yaml").stat().st_mode) == 0o600
    (secret,) = yaml.safe_load_all((work.folder / "secrets.yaml").read_text())
    assert (secret["metadata"]["name"], secret["metadata"]["namespace"]) == ("shop-outroute", "default")
    assert not any(re.search(rb"\{[{%#]", base64.b64decode(value)) for value in secret["data"].values())
    for config in bootstrap_configs(list(yaml.safe_load_all(result.stdout))):
        files = contents(config["files"], secret)
        assert files["/etc/outroute/relay-relayed.login"] == f"alice:{password}\n"
        assert variables(files[CONTAINERD])["HTTPS_PROXY"].startswith("http://alice:")
        assert "alice" in files["/etc/apt/auth.conf.d/outroute.conf"] + files["/etc/apt/apt.conf.d/zz-outroute.conf"]
        assert {entry["permissions"] for entry in config["files"] if "alice" in files[entry["path"]]} == {"0600"}


def test_references_need_no_password(work):
    policy = work.policy("containerd", credentials={"secretRef": {"name": "elsewhere"}})
    _, workers = bootstrap_configs(injected(work, policy, cluster_api()))
    assert workers["files"][0]["contentFrom"] == {"secret": {"name": "shop-outroute", "key": "containerd.env"}}


def test_with_the_operator_every_file_comes_from_its_secret(work):
    objects = cluster_api(annotations={"outroute.dev/policy": "workloads"})
    for config in bootstrap_configs(injected(work, work.policy("containerd", **INSIDE), objects)):
        assert [entry["path"] for entry in config["files"] if "content" in entry] == ["/etc/outroute/first-boot.sh"]
        assert len(config["files"]) == 3


def test_the_operator_binds_the_ranges_that_a_template_leaves_open(work):
    policy = work.policy("kube-apiserver", **INSIDE)
    for annotations, status in ((None, 1), ({"outroute.dev/policy": "workloads"}, 0)):
        objects = cluster_api(annotations=annotations)
        objects[0]["spec"]["clusterNetwork"]["pods"]["cidrBlocks"] = ["${POD_CIDR}"]
        assert run_inject(work, policy, objects).exit_code == status


def test_only_the_control_plane_gets_its_patches_and_their_relay(work):
    scopes = [{"name": "cloud", "components": ["kube-controller-manager"], "only": ["vcenter.corp.example"]}]
    objects = cluster_api(endpoint="api.corp.example")
    edited = injected(work, work.policy(scopes=scopes), objects)
    control_plane, _ = bootstrap_configs(edited)
    assert edited[2] == objects[2]
    assert {"/etc/outroute/patches/kube-controller-manager-outroute.yaml", "/etc/outroute/relay-cloud.yaml"} < set(
        contents(control_plane["files"])
    )
    for phase in ("initConfiguration", "joinConfiguration"):
        assert control_plane[phase] == {"patches": {"directory": "/etc/outroute/patches"}}


def test_a_patch_folder_of_the_users_stays(work):
    own = {"patches": {"directory": "/etc/their patches"}}
    objects = cluster_api(initConfiguration=own, joinConfiguration=own)
    edited = injected(work, work.policy("kube-apiserver", **INSIDE), objects)
    control_plane, _ = bootstrap_configs(edited)
    assert control_plane["initConfiguration"] == own
    assert "/etc/their patches/kube-apiserver-outroute.yaml" in contents(control_plane["files"])
    assert injected(work, work.policy("kapp-controller", **INSIDE), edited) == objects


def test_before_kubeadm_had_a_field_for_patches_the_flag_is_used(work):
    policy = work.policy("kube-apiserver", **INSIDE)
    control_plane, _ = bootstrap_configs(injected(work, policy, cluster_api(version="v1.20.8")))
    assert "initConfiguration" not in control_plane
    assert any("--experimental-patches /etc/outroute/patches" in line for line in control_plane["preKubeadmCommands"])
    refused = run_inject(work, policy, cluster_api(version="v1.18.0"))
    assert (refused.exit_code, refused.stdout) == (1, "")


def test_a_pending_fact_that_no_machine_can_learn_is_refused(work):
    result = run_inject(work, work.policy("kube-apiserver", noProxy=["auto:cluster"]), cluster_api())
    assert (result.exit_code, result.stdout) == (1, "")
    assert "spec.cluster.nodeCIDRs" in result.stderr
    assert "controlPlaneEndpoint" not in result.stderr


def test_strict_accepts_an_endpoint_that_is_bound_at_first_boot(work):
    assert run_inject(work, work.policy("containerd", "kubelet", **INSIDE), cluster_api(), "--strict").exit_code == 0


def test_vcds_setting_is_replaced_only_if_something_takes_its_place(work):
    assert "proxyConfigSpec" not in injected(work, work.policy("containerd"), EXAMPLE)[1]["spec"]
    kept = run_inject(work, work.policy("apt"), EXAMPLE)
    assert list(yaml.safe_load_all(kept.stdout))[1]["spec"]["proxyConfigSpec"]["httpsProxy"] == PROXY
    assert "Add `containerd` to a scope" in kept.stderr


def test_vcds_own_entries_that_the_policy_lacks_are_named(work):
    objects = list(yaml.safe_load_all(EXAMPLE))
    objects[1]["spec"]["proxyConfigSpec"]["noProxy"] = "git.corp.example, registry.lab.example"
    stderr = run_inject(work, work.policy("containerd", noProxy=[".corp.example"]), objects).stderr
    assert "need: registry.lab.example." in stderr


@pytest.mark.parametrize("format", ["cloud-config", "ignition"])
def test_a_shared_file_that_the_user_writes_too_keeps_its_one_entry(work, format):
    """Cluster API's webhook refuses two entries with one path, which no schema shows."""
    objects = cluster_api(format=format, files=[{"path": "/etc/environment", "content": "LANG=C"}])
    edited = injected(work, work.policy("shell", **INSIDE), objects)
    for config in bootstrap_configs(edited):
        (entry,) = (entry for entry in config["files"] if entry["path"] == "/etc/environment")
        assert entry["content"].startswith("LANG=C\n") and PROXY in entry["content"] and "append" not in entry
    assert injected(work, work.policy("coredns", **INSIDE), edited) == objects

    hidden = [{"path": "/etc/environment", "contentFrom": {"secret": {"name": "theirs", "key": "env"}}}]
    refused = run_inject(work, work.policy("shell", **INSIDE), cluster_api(format=format, files=hidden))
    assert (refused.exit_code, "one entry for /etc/environment" in refused.stderr) == (1, True)


def test_a_runtime_that_the_image_lacks_is_not_started_and_ends_no_boot(work):
    _, workers = bootstrap_configs(injected(work, work.policy("containerd", "crio"), cluster_api()))
    assert "systemctl try-restart containerd crio || true" in workers["preKubeadmCommands"]


def test_under_ignition_nothing_is_written_to_the_read_only_usr(work):
    work.write("ca.pem", CERTIFICATE)
    policy = work.policy("containerd", trustedCA={"file": "ca.pem"})
    _, workers = bootstrap_configs(injected(work, policy, cluster_api(format="ignition")))
    paths = contents(workers["files"])
    assert "/etc/ssl/certs/outroute-1.pem" in paths
    assert not any(path.startswith("/usr") for path in paths)


def test_a_long_file_is_packed_to_fit(work):
    hosts = [f"host-{number}.corp.example" for number in range(400)]
    _, workers = bootstrap_configs(injected(work, work.policy("containerd", noProxy=hosts), cluster_api()))
    assert all(len(entry["content"]) <= 10240 for entry in workers["files"])
    assert variables(contents(workers["files"])[CONTAINERD])["NO_PROXY"].split(",") == hosts


def test_an_empty_configuration_stays_where_v1beta1_requires_it(work):
    objects = cluster_api()
    objects[1]["spec"]["kubeadmConfigSpec"] = {}
    edited = injected(work, work.policy("containerd"), objects)
    assert injected(work, work.policy("kapp-controller", **INSIDE), edited) == objects


def test_windows_machines_and_those_that_opt_out_get_nothing(work):
    objects = cluster_api()
    objects[1]["metadata"] = objects[1]["metadata"] | {"annotations": {"outroute.dev/inject": "false"}}
    bootstrap_configs(objects)[1]["joinConfiguration"] = {"nodeRegistration": {"criSocket": "npipe:////./pipe/cri"}}
    assert injected(work, work.policy("containerd"), objects) == objects
    assert "is for Windows" in run_inject(work, work.policy("containerd"), objects).stderr


def test_a_placeholder_for_a_whole_list_is_not_overwritten(work):
    result = run_inject(work, work.policy("containerd"), cluster_api(files="${FILES}"))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "spec.kubeadmConfigSpec.files" in result.stderr
