"""A cluster that cloud-init and kubeadm build behind Squid, in an emulated machine. `make cluster` runs this.

Each test goes on from where the one before it left the machine.
"""

import base64
import json
import os
import shlex
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
import yaml

from tests.lab import images
from tests.lab.control_plane import MANIFESTS, kubeadm_config
from tests.lab.images import REGISTRY, Link, Registry
from tests.lab.node import ADDRESS
from tests.lab.programs import need
from tests.lab.squid import Request, Squid
from tests.support import PASSWORD, REPOSITORY, Workspace, findings
from tests.vm.machine import PATIENCE, Machine

pytestmark = pytest.mark.lab

CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
# The lab's etcd is 3.4. It lacks two of the flags that kubeadm writes, and the paths of its probes.
ETCD = """#!/bin/sh
for word; do
  shift
  case $word in --feature-gates=* | --watch-progress-notify-interval=*) ;; *) set -- "$@" "$word" ;; esac
done
exec /bin/etcd-3.4 "$@"
"""
ETCD_PROBES = {f"{kind}Probe": {"httpGet": {"path": "/health"}} for kind in ("liveness", "readiness", "startup")}
CALL_WEBHOOK = "kubectl create configmap checked --dry-run=server --namespace hooked"


def configuration(node):
    init, cluster = kubeadm_config(node, imageRepository=REGISTRY, dns={"disabled": True})
    init["nodeRegistration"] |= {"taints": [], "ignorePreflightErrors": ["NumCPU"]}
    init["patches"] = {"directory": "/root/patches"}
    init["timeouts"] = dict.fromkeys(("controlPlaneComponentHealthCheck", "kubeletHealthCheck"), "30m")
    init["timeouts"]["kubernetesAPICall"] = "10m"
    for name in ("controllerManager", "scheduler"):
        cluster[name] = {"extraArgs": [{"name": "leader-elect", "value": "false"}]}
    kube_proxy = {"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}
    return [init, cluster, kube_proxy | {"mode": "nftables"}]


def user_data(work, node, registry):
    """The owner's own cloud-config, which runs kubeadm, with the rendered settings merged in."""
    config = work.write("kubeadm.yaml", *configuration(node))
    patch = {"spec": {"containers": [{"name": "etcd", **ETCD_PROBES}]}}
    files = {"/root/kubeadm.yaml": config.read_text(), "/root/patches/etcd.json": json.dumps(patch)}
    own = {
        "write_files": [{"path": path, "content": content} for path, content in files.items()],
        "runcmd": ["kubeadm init --config /root/kubeadm.yaml --skip-token-print"],
    }
    into = work.write("own.yaml", "#cloud-config\n" + yaml.safe_dump(own))
    policy = work.policy(
        "containerd", credentials={"file": "proxy-login"}, trustedCA={"file": str(registry.certificate)}
    )
    out = work.render("cloud-init", policy, "-f", config, "--into", into, "--embed-credentials")
    return (out / "user-data.yaml").read_text()


@pytest.fixture(scope="module")
def squid(shared_node):
    return Squid(shared_node, [REGISTRY], PASSWORD)


@pytest.fixture(scope="module")
def machine(shared_node, squid, tmp_path_factory):
    shared_node.certificate("hook", "DNS:hook.default.svc")  # Before the machine's clock falls behind this one's.
    registry = Registry(shared_node)
    for name in CONTROL_PLANE:
        registry.add(name, images.program(name))
    registry.add("etcd", images.busybox() | {"/bin/etcd": ETCD, "/bin/etcd-3.4": Path(need("etcd"))})
    registry.add("kube-proxy", images.program("kube-proxy", "/usr/local/bin") | images.program("nft"))
    # Its pod mounts the machine's /usr, for Python.
    links = {f"/{folder}": Link(f"usr/{folder}") for folder in ("bin", "lib", "lib64")}
    registry.add("webhook", links | {"/servers.py": REPOSITORY / "tests/lab/servers.py"})

    work = Workspace(tmp_path_factory.mktemp("work"))
    programs = [os.environ["OUTROUTE_BUNDLE"], *map(need, ("kubeadm", "kubelet", "kubectl"))]
    return Machine(shared_node, Path(os.environ["OUTROUTE_VM_ROOT"]), programs, user_data(work, shared_node, registry))


def webhook_objects(certificate):
    pod = {
        "containers": [
            {
                "name": "hook",
                "image": f"{REGISTRY}/webhook:1",
                "command": ["python3", "/servers.py", "backend", "0.0.0.0", "8443", "/tls/tls.crt"],
                "volumeMounts": [{"name": name, "mountPath": f"/{name}", "readOnly": True} for name in ("usr", "tls")],
            }
        ],
        "volumes": [{"name": "usr", "hostPath": {"path": "/usr"}}, {"name": "tls", "secret": {"secretName": "hook"}}],
    }
    keys = {"tls.crt": certificate.read_text(), "tls.key": certificate.with_suffix(".key").read_text()}
    service = {"selector": {"app": "hook"}, "ports": [{"port": 443, "targetPort": 8443}]}
    ca_bundle = base64.b64encode(certificate.read_bytes()).decode()
    webhook = {
        "name": "hook.example.com",
        "clientConfig": {"service": {"namespace": "default", "name": "hook"}, "caBundle": ca_bundle},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "hooked"}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
    }
    head = {"apiVersion": "v1", "metadata": {"name": "hook", "labels": {"app": "hook"}}}
    admission = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    return [
        head | {"kind": "Namespace", "metadata": {"name": "hooked"}},
        head | {"kind": "Secret", "stringData": keys},
        head | {"kind": "Pod", "spec": pod},
        head | {"kind": "Service", "spec": service},
        head | admission | {"webhooks": [webhook]},
    ]


def audit(machine):
    result = machine.run("outroute audit --root / --live -o json", check=False)
    assert result.returncode in (0, 1), result.stderr
    assert quote(PASSWORD, safe="") not in result.stdout + result.stderr
    return json.loads(result.stdout)


def test_the_first_boot_pulls_through_squid_and_runs_kubeadm(machine, squid):
    result = json.loads(machine.wait_for("cat /run/cloud-init/result.json").stdout)
    log = machine.run("cat /var/log/cloud-init-output.log").stdout

    assert result["v1"]["errors"] == [], log
    assert "control-plane has initialized successfully" in log
    assert squid.requests() == {Request("CONNECT", f"{REGISTRY}:443", "200", "alice")}
    assert machine.run(f"grep -ri _proxy {MANIFESTS}", check=False).returncode == 1


def test_a_webhook_is_served(machine, squid):
    certificate = machine.node.folder / "hook.crt"
    machine.wait_for("kubectl apply -f -", yaml.safe_dump_all(webhook_objects(certificate)))
    machine.wait_for(f"{CALL_WEBHOOK}; kubectl logs hook | grep POST")

    assert squid.targets() <= {f"{REGISTRY}:443"}
    assert findings(audit(machine)) == []


def test_control_a_proxy_exported_to_kubeadm_breaks_the_webhook_and_audit_names_the_cause(machine, squid):
    proxy = f"http://alice:{quote(PASSWORD, safe='')}@proxy.corp.example:3128"
    bypassed = "localhost,127.0.0.1,api.corp.example,10.0.0.0/24,10.96.0.0/12,10.244.0.0/16,.cluster.local"
    exports = f"export HTTPS_PROXY={shlex.quote(proxy)} NO_PROXY={bypassed}"
    machine.run(f"{exports}; kubeadm init phase control-plane apiserver --config /root/kubeadm.yaml")
    machine.wait_for(f"{CALL_WEBHOOK} 2>&1 | grep 'failed calling webhook.*Forbidden'")

    assert Request("CONNECT", "hook.default.svc:443", "403", "alice") in squid.requests()
    affected = [flow for finding in findings(audit(machine)) for flow in finding["affects"]]
    assert any(flow["component"] == "kube-apiserver" and "hook.default.svc" in flow["destination"] for flow in affected)


def test_audit_fix_mends_the_webhook(machine):
    # Its exit status still counts the mirror pod as it was before the fix, so a second audit is the judge.
    result = machine.run("outroute audit --root / --live --fix --restart", check=False)

    assert "Fixed 1 finding" in result.stdout, result.stdout + result.stderr
    machine.wait_for(CALL_WEBHOOK)

    assert findings(audit(machine)) == []


def test_the_playbook_puts_a_static_pod_behind_the_relay_and_rollback_undoes_it(machine, work):
    scopes = [
        {"name": "main", "components": ["containerd"]},
        {"name": "cloud", "components": ["kube-controller-manager"], "only": ["vcenter.corp.example"]},
    ]
    files = {"credentials": {"file": "proxy-login"}, "trustedCA": {"file": "ca.pem"}}
    work.write("ca.pem", (machine.node.folder / "registry.crt").read_text())
    variables = {
        "outroute_policy": str(work.policy(scopes=scopes, **files)),
        "outroute_program": os.environ["OUTROUTE_BUNDLE"],
        "outroute_sources": [str(work.write("kubeadm.yaml", *configuration(machine.node)))],
        "ansible_user": "root",
        "ansible_ssh_timeout": 600,
        "ansible_ssh_common_args": shlex.join(machine.ssh_options),
    }
    playbook = [Path(sys.executable).with_name("ansible-playbook"), REPOSITORY / "integrations/ansible/rollout.yml"]
    playbook += ["--inventory", f"{ADDRESS},", "--diff", "--extra-vars", json.dumps(variables)]
    uses_relay = "grep -z ^HTTPS_PROXY=http://127.0.0.1: /proc/$(pidof kube-controller-manager)/environ"

    def roll_out():
        return machine.node.run(*playbook, env={"ANSIBLE_SSH_CONTROL_PATH_DIR": "/run/ssh"}, timeout=PATIENCE).stdout

    assert "changed=1" in roll_out()
    machine.run(f"{uses_relay}; systemctl is-active outroute-relay-cloud")

    # Another program on the node, and the same policy: the relay starts anew, from the file that is now there.
    relay = "systemctl show --property MainPID outroute-relay-cloud"
    before = machine.run(f"cd /usr/local/bin; cp outroute other; echo >>other; mv other outroute; {relay}").stdout
    assert "changed=1" in roll_out()
    assert machine.run(relay).stdout != before

    machine.run("outroute rollback --restart")

    machine.run(f"pidof kube-controller-manager; {CALL_WEBHOOK}")
    assert machine.run(uses_relay, check=False).returncode == 1
    assert machine.run("systemctl is-active outroute-relay-cloud", check=False).returncode != 0
