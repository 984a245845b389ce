import json
import re
from outroute.analysis.rules import RULES
from importlib import import_module

import pytest

from outroute.analysis.rules import RULES
from tests.audit.clusters import audit
from tests.audit.faults import FAULTS, SECRET
from tests.support import REPOSITORY, findings


def naming(report, fault):
    component = fault.found.split()[2]
    return [
        f
        for f in findings(report, "error", "warning")
        if f["component"] == component and fault.evidence in f["message"]
    ]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_a_fault_is_found_and_its_mended_twin_is_not(work, fault):
    broken = audit(work, fault.build(fault.broken), name="broken")
    found = naming(broken, fault)
    assert fault.found in [f"{f['severity']} {f['rule']} {f['component']}" for f in found], broken["findings"]
    assert all(finding["fix"] and finding["location"] for finding in broken["findings"])
    assert SECRET not in json.dumps(broken)

    mended = audit(work, fault.build(fault.mended), name="mended")
    assert findings(mended) == []
    assert [finding for finding in naming(mended, fault) if finding["rule"] in fault.found] == []


@pytest.mark.parametrize("slug", RULES)
def test_a_rule_has_a_module_advice_docs_and_a_fixture(slug):
    rule = import_module(f"outroute.analysis.rules.{slug.replace('-', '_')}").RULE
    assert rule is RULES[slug]
    assert rule.summary.endswith(".")
    assert rule.advice.endswith(".")
    assert slug in {fault.found.split()[1] for fault in FAULTS}
    assert re.search(rf"^### {slug}\n\n\S", (REPOSITORY / "docs/rules.md").read_text(), re.MULTILINE)
