"""Real kubeadm, run from a shell full of proxy variables."""

import pytest

from tests.lab.control_plane import KUBECONFIG, kubeadm_config, static_pod_env
from tests.support import FACTS, OUTROUTE, PROXY

pytestmark = pytest.mark.lab

CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
LEAK = "http://leaked.corp.example:3128"
DIRTY_SHELL = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "ALL_PROXY", "ftp_proxy"), LEAK),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost"),
}


def write_manifests(node, config, *, prefix=(), shell=DIRTY_SHELL):
    node.run("rm", "-rf", "/etc/kubernetes/manifests")
    node.run(
        *prefix, "kubeadm", "init", "phase", "control-plane", "all", "--config", config, env=shell, cwd=config.parent
    )
    return {name: static_pod_env(node, name) for name in CONTROL_PLANE}


def test_control_leaks_into_every_component(shared_node, work):
    envs = write_manifests(shared_node, work.write("kubeadm.yaml", *kubeadm_config(shared_node)))
    assert envs == dict.fromkeys(CONTROL_PLANE, DIRTY_SHELL)


@pytest.mark.parametrize("api_version", ["v1beta3", "v1beta4"])
def test_a_policy_for_containerd_alone_leaves_the_control_plane_clean(shared_node, work, api_version):
    given = work.write("kubeadm.yaml", *kubeadm_config(shared_node, api_version))
    out = work.render("kubeadm", work.policy("containerd"), "-f", given)
    assert write_manifests(shared_node, out / "kubeadm-config.yaml") == {name: {} for name in CONTROL_PLANE}


@pytest.mark.parametrize("api_version", ["v1beta3", "v1beta4"])
def test_a_scoped_component_gets_the_plan_and_nothing_of_the_shell(shared_node, work, api_version):
    given = work.write("kubeadm.yaml", *kubeadm_config(shared_node, api_version))
    policy = work.policy("kube-apiserver", noProxy=["auto:cluster"], cluster=FACTS)
    planned = work.json("plan", policy, "-f", given)["components"]["kube-apiserver"]["env"]

    envs = write_manifests(shared_node, work.render("kubeadm", policy, "-f", given) / "kubeadm-config.yaml")

    assert planned["HTTPS_PROXY"] == PROXY
    assert envs == {"kube-apiserver": planned, "kube-controller-manager": {}, "kube-scheduler": {}}


def test_other_variables_stay(shared_node, work):
    own = {"extraEnvs": [{"name": "GOGC", "value": "50"}, {"name": "HTTP_PROXY", "value": LEAK}]}
    given = work.write("kubeadm.yaml", *kubeadm_config(shared_node, scheduler=own))
    out = work.render("kubeadm", work.policy("containerd"), "-f", given)
    assert write_manifests(shared_node, out / "kubeadm-config.yaml")["kube-scheduler"] == {"GOGC": "50"}


def test_exec_clears_names_that_no_patch_could_list(shared_node, work):
    config = work.write("kubeadm.yaml", *kubeadm_config(shared_node))
    clean = [*OUTROUTE, "exec", work.policy("containerd"), "--component", "kubeadm", "--"]
    envs = write_manifests(shared_node, config, prefix=clean, shell=DIRTY_SHELL | {"Odd_Proxy": LEAK})
    assert envs == {name: {} for name in CONTROL_PLANE}


def test_exec_keeps_kube_proxy_clean(control_plane, work):
    def kube_proxy_variables(*prefix):
        command = ("kubeadm", "init", "phase", "addon", "kube-proxy", "--config", control_plane.config)
        shell = DIRTY_SHELL | {"NO_PROXY": "api.corp.example"}
        control_plane.node.run(*prefix, *command, "--kubeconfig", KUBECONFIG, env=shell)
        names = "jsonpath={.spec.template.spec.containers[0].env[*].name}"
        return set(control_plane.kubectl("-n", "kube-system", "get", "ds", "kube-proxy", "-o", names).stdout.split())

    assert kube_proxy_variables() == {"NODE_NAME", *DIRTY_SHELL}
    assert kube_proxy_variables(*OUTROUTE, "exec", work.policy("containerd"), "--component", "kubeadm", "--") == {
        "NODE_NAME"
    }


def test_kubeadm_accepts_the_upgrade_configuration(shared_node, work):
    out = work.render("kubeadm", work.policy("containerd"), "-f", work.write("k.yaml", *kubeadm_config(shared_node)))

    def complaint(config):
        # The command reads its configuration first, and then stops for want of a cluster.
        arguments = ("upgrade", "node", "--config", config, "--kubeconfig", "/nowhere")
        return shared_node.run("kubeadm", *arguments, check=False, cwd=out).stderr

    misspelt = work.write("misspelt.yaml", (out / "upgrade-config.yaml").read_text().replace("patches:", "patch:"))
    assert "unknown field" in complaint(misspelt)
    assert "unknown field" not in complaint(out / "upgrade-config.yaml")
    assert "/nowhere" in complaint(out / "upgrade-config.yaml")
