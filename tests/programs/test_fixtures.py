"""Each add-on's fixture: a container as its chart makes it, and the way that its calls go.

A fixture gives `image`, and any of `command`, `args`, `env`, mounted `files`, other `objects` and a `name`.
The container also gets the usual variables, with the usual list. `proxy` and `direct` list destinations by the route
that they take, and `never` those that it does not call. `cluster` picks one, as --cluster does.
"""

from pathlib import Path

import pytest
import yaml

from outroute.programs.catalog import BUILT_IN
from tests.programs.clusters import audit, other_objects, pod_objects

FIXTURES = Path(__file__).with_name("fixtures")
ADD_ONS = [program.name for program in BUILT_IN if not program.component]


@pytest.mark.parametrize("name", ADD_ONS)
def test_an_add_on_is_recognised_and_makes_its_calls(name):
    fixture = yaml.safe_load((FIXTURES / f"{name}.yaml").read_text())
    analysis = audit([*pod_objects(fixture), *other_objects(fixture)], fixture.get("cluster"))
    process = analysis.processes[0]
    assert process.program.name == name
    routes = {}
    for flow in analysis.flows:
        if flow.component == process.component:
            routes.setdefault(flow.call.label, set()).add(flow.decision.route)
    wanted = {label: {route} for route in ("proxy", "direct") for label in fixture.get(route, ())}
    assert wanted
    assert {label: routes.get(label) for label in wanted} == wanted
    assert not routes.keys() & set(fixture.get("never", ()))


def test_no_fixture_lacks_its_program():
    assert sorted(path.stem for path in FIXTURES.iterdir()) == sorted(ADD_ONS)
