"""A fixture as Kubernetes objects, and their audit."""

import yaml

from outroute.analysis.analyze import analyze
from outroute.cluster.inventory import take_inventory
from outroute.cluster.manifest import Manifest
from outroute.location import Location
from tests.audit.clusters import BASICS, LIST, deployment, kubernetes, variables


def pod_objects(fixture, *, has_proxy=True):
    name = fixture.get("name", "app")
    container = {key: fixture[key] for key in ("command", "args") if key in fixture}
    env = (variables(fixture.get("list", LIST)) if has_proxy else {}) | fixture.get("env", {})
    mounts = [{"name": "config", "mountPath": "/etc/app"}]
    pod = deployment(env, fixture["image"], name=name, volumeMounts=mounts, **container)
    pod["spec"]["template"]["spec"]["volumes"] = [{"name": "config", "configMap": {"name": name}}]
    files = {key: data if isinstance(data, str) else yaml.dump(data) for key, data in fixture.get("files", {}).items()}
    return [pod, kubernetes("ConfigMap", name, "shop", data=files)]


def other_objects(fixture):
    usual = {"name": "sample", "namespace": "shop"}
    return [each | {"metadata": usual | each.get("metadata", {})} for each in fixture.get("objects", ())]


def audit(objects, cluster=None):
    manifests = [Manifest(each, Location("fixture.yaml", line)) for line, each in enumerate([*objects, *BASICS], 1)]
    return analyze(take_inventory(manifests, cluster=cluster))
