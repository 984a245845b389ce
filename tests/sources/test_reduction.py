"""Pods are reduced to their owners, and nothing that bears on a route is lost."""

import copy
import json

import pytest

from benchmarks.generated_cluster import BAD_LIST, GOOD_LIST, write_cluster
from outroute.analysis.analyze import analyze
from outroute.cluster.inventory import take_inventory
from outroute.cluster.manifest import manifests_in
from outroute.location import Location
from outroute.sources.inventory import Sources, read_inventory


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    path = tmp_path_factory.mktemp("cluster") / "cluster.json"
    write_cluster(path, 40, 5)
    return json.loads(path.read_text())["items"]


def read(work, objects):
    path = work.write("cluster.json", json.dumps({"items": objects, "kind": "List"}, indent=2))
    return read_inventory(Sources((str(path),)))


def kinds(inventory, name):
    return [workload.manifest.kind for workload in inventory.workloads if workload.name == name]


def outcomes(inventory):
    return {(f.component, f.call.label, f.decision.route, f.fault) for f in analyze(inventory).flows}


def pods_of(objects, app):
    return [item for item in objects if item["kind"] == "Pod" and item["metadata"]["name"].startswith(app)]


@pytest.mark.parametrize("order", [1, -1])
def test_the_object_that_people_edit_stands_for_its_pods(work, items, order):
    inventory = read(work, items[::order])
    assert kinds(inventory, "team-0/app-1") == ["Deployment"]
    assert kinds(inventory, "kube-system/log-shipper") == ["DaemonSet"]
    assert inventory.notes[0].startswith("40 of 41 pods")


def test_without_its_owner_one_pod_stands_for_its_siblings(work, items):
    assert kinds(read(work, pods_of(items, "app-")), "team-0/app-1") == ["Pod"]


@pytest.mark.parametrize(
    "change",
    [
        lambda pod: pod["spec"]["containers"][0]["env"][2].update(value=BAD_LIST),
        lambda pod: pod["spec"]["containers"][0].update(envFrom=[{"secretRef": {"name": "proxy"}}]),
        lambda pod: pod["spec"].update(initContainers=[{"name": "injected", "image": "curl"}]),
        lambda pod: pod["spec"].update(automountServiceAccountToken=False),
        lambda pod: pod["metadata"]["labels"].update(egress="proxy"),
        lambda pod: pod["metadata"]["annotations"].update({"outroute.dev/client": "java"}),
    ],
)
def test_a_pod_that_differs_from_its_siblings_is_kept(work, items, change):
    objects = copy.deepcopy(items)
    change(pods_of(objects, "app-1")[6])
    reduced = read(work, objects)
    assert kinds(reduced, "team-0/app-1") == ["Deployment", "Pod"]
    assert outcomes(reduced) == outcomes(take_inventory(list(manifests_in(objects, Location("all")))))


def test_an_old_revision_is_not_judged(work, items):
    old = json.loads(json.dumps(items).replace(GOOD_LIST, "stale"))
    (revision,) = [item for item in old if item["kind"] == "ReplicaSet" and "app-1" in item["metadata"]["name"]]
    assert kinds(read(work, [*items, revision]), "team-0/app-1") == ["Deployment", "ReplicaSet"]
    revision["spec"]["replicas"] = 0
    assert kinds(read(work, [*items, revision]), "team-0/app-1") == ["Deployment"]


@pytest.mark.parametrize(
    ("kind", "owners", "name"),
    [
        ("Job", ["backup-29461380", "backup-29461440"], "backup"),
        ("Node", ["cp1", "cp2"], "web"),
        ("StrimziPodSet", ["kafka", "kafka"], "kafka"),
    ],
)
def test_pods_of_other_makers_go_by_one_name(work, items, kind, owners, name):
    pods = copy.deepcopy(pods_of(items, "app-1")[:2])
    for pod, owner in zip(pods, owners, strict=True):
        pod["metadata"]["name"] = f"web-{owner}"
        pod["metadata"]["ownerReferences"][0].update(kind=kind, name=owner)
    assert [workload.name for workload in read(work, pods).workloads] == [f"team-0/{name}"]


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_a_streamed_file_keeps_the_line_of_each_setting(work, suffix):
    path = work.folder / f"cluster.{suffix}"
    write_cluster(path, 400, 10)
    assert path.stat().st_size > 2**20
    lines = path.read_text().splitlines()
    settings = [process.settings["NO_PROXY"] for process in read_inventory(Sources((str(path),))).processes]
    assert len(settings) == 41
    for setting in settings:
        line = setting.origin.line
        assert setting.value in "".join(lines[line - 1 : line + 2])
