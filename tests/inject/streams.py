"""Manifests to inject into, and ways to read the result."""

import subprocess

import yaml

from tests.lab.programs import need

IMAGE = "registry.corp.example/outroute:1"
CCM_IMAGE = "registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:v1.31.0"
API_NAMES = "kubernetes.default,kubernetes.default.svc,kubernetes.default.svc.cluster.local"
CREDENTIALS = {"file": "proxy-login"}


def pod_scope(**more):
    return {"name": "apps", "workloads": {"namespaces": ["ci"]}, **more}


def pod_policy(work, scope=None, **spec):
    return work.policy(**{"noProxy": ["auto:kubernetesAPI"], "scopes": [pod_scope(**scope or {})], **spec})


def container(name="app", env=None, **more):
    variables = {"env": [{"name": key, "value": value} for key, value in env.items()]} if env else {}
    return {"name": name, "image": "registry.corp.example/app:1", **variables, **more}


def workload(kind="Deployment", name="web", namespace="ci", annotations=None, **spec):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    own = {"labels": {"app": name}, **({"annotations": annotations} if annotations else {})}
    template = {"metadata": own, "spec": {"containers": [container()], **spec}}
    if kind == "Pod":
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata | own, "spec": template["spec"]}
    if kind == "PodTemplate":
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "template": template}
    if kind == "ReplicationController":
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": {"template": template}}
    if kind in ("Job", "CronJob"):
        template["spec"]["restartPolicy"] = "Never"
        job = {"template": template}
        body = job if kind == "Job" else {"schedule": "@daily", "jobTemplate": {"spec": job}}
        return {"apiVersion": "batch/v1", "kind": kind, "metadata": metadata, "spec": body}
    body = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": body}


KINDS = [
    *("Pod", "PodTemplate", "ReplicationController", "Job", "CronJob"),
    *("Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"),
]


def text_of(*objects):
    return yaml.safe_dump_all(objects, sort_keys=False)


def objects_in(text):
    return list(filter(None, yaml.safe_load_all(text)))


def injected(work, policy, text, *options):
    """The result of a run that succeeds, and that a second run leaves as it is."""
    result = work.run("inject", policy, *options, input=text)
    assert result.exit_code == 0, result.stderr
    assert work.run("inject", policy, *options, input=result.stdout_bytes).stdout_bytes == result.stdout_bytes
    return result


def pod_spec(data):
    while "containers" not in data:
        data = data.get("jobTemplate") or data.get("template") or data["spec"]
    return data


def env_of(holder):
    return {item["name"]: item.get("value", item.get("valueFrom")) for item in holder.get("env", [])}


def first_env(text):
    return env_of(pod_spec(objects_in(text)[0])["containers"][0])


def make_ca(work, subject="/O=Corp  Example/CN= Proxy CA", name="ca"):
    path = work.folder / f"{name}.pem"
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path.with_suffix(".key"))
    command = [need("openssl"), "req", "-x509", *key, "-utf8", "-multivalue-rdn", "-subj", subject, "-out", path]
    subprocess.run(command, check=True, capture_output=True)
    return path
