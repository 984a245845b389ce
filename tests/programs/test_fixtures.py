"""Each add-on's fixture: a container as its chart makes it, and the way that its calls go.

A fixture gives `image`, and any of `command`, `args`, `env`, mounted `files`, other `objects` and a `name`.
The container also gets the usual variables, with the usual list. `proxy` and `direct` list destinations by the route
that they take, and `never` those that it does not call. `cluster` picks one, as --cluster does.
"""

from pathlib import Path

import pytest
import yaml

from outroute.analysis.analyze import analyze
from outroute.cluster.inventory import take_inventory
from outroute.cluster.manifest import Manifest
from outroute.location import Location
from outroute.programs.catalog import BUILT_IN
from tests.audit.clusters import BASICS, deployment, kubernetes, variables

FIXTURES = Path(__file__).with_name("fixtures")
ADD_ONS = [program.name for program in BUILT_IN if not program.component]


def objects_of(fixture):
    container = {key: fixture[key] for key in ("command", "args") if key in fixture}
    env = variables() | fixture.get("env", {})
    mounts = [{"name": "config", "mountPath": "/etc/app"}]
    pod = deployment(env, fixture["image"], name=fixture.get("name", "app"), volumeMounts=mounts, **container)
    pod["spec"]["template"]["spec"]["volumes"] = [{"name": "config", "configMap": {"name": "app"}}]
    files = {
        name: data if isinstance(data, str) else yaml.dump(data) for name, data in fixture.get("files", {}).items()
    }
    others = [
        each | {"metadata": {"name": "sample", "namespace": "shop"} | each.get("metadata", {})}
        for each in fixture.get("objects", ())
    ]
    return [pod, kubernetes("ConfigMap", "app", "shop", data=files), *others, *BASICS]


@pytest.mark.parametrize("name", ADD_ONS)
def test_an_add_on_is_recognised_and_makes_its_calls(name):
    fixture = yaml.safe_load((FIXTURES / f"{name}.yaml").read_text())
    inventory = take_inventory(
        [Manifest(each, Location("fixture.yaml")) for each in objects_of(fixture)], cluster=fixture.get("cluster")
    )
    process = inventory.processes[0]
    assert process.program.name == name
    routes = {}
    for flow in analyze(inventory).flows:
        if flow.component == process.component:
            routes.setdefault(flow.call.label, set()).add(flow.decision.route)
    wanted = {label: {route} for route in ("proxy", "direct") for label in fixture.get(route, ())}
    assert wanted
    assert {label: routes.get(label) for label in wanted} == wanted
    assert not routes.keys() & set(fixture.get("never", ()))


def test_no_fixture_lacks_its_program():
    assert sorted(path.stem for path in FIXTURES.iterdir()) == sorted(ADD_ONS)
