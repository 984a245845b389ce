import json
import re

import pytest

from outroute.analysis.rules import CAUSES, RULES
from tests.audit.clusters import audit
from tests.audit.faults import FAULTS, SECRET
from tests.support import REPOSITORY, findings


def naming(report, fault):
    component = fault.found.split()[2]
    return [
        f
        for f in findings(report, "error", "warning")
        if component in f["components"] and fault.evidence in f["message"]
    ]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_a_fault_is_found_and_its_mended_twin_is_not(work, fault):
    broken = audit(work, fault.build(fault.broken), name="broken")
    found = naming(broken, fault)
    assert fault.found in [f"{f['severity']} {f['rule']} {name}" for f in found for name in f["components"]], broken[
        "findings"
    ]
    assert all(finding["fix"] and finding["location"] for finding in broken["findings"])
    assert SECRET not in json.dumps(broken)

    mended = audit(work, fault.build(fault.mended), name="mended")
    assert findings(mended) == []
    assert [finding for finding in naming(mended, fault) if finding["rule"] in fault.found] == []


@pytest.mark.parametrize("name", RULES)
def test_a_rule_has_advice_docs_and_a_fixture(name):
    rule, page = RULES[name], (REPOSITORY / "docs/rules.md").read_text()
    assert rule.summary.endswith(".") and rule.advice.endswith(".")
    if name in {fault.found.split()[1] for fault in FAULTS}:
        assert re.search(rf"^### {name}\n\n\S", page, re.MULTILINE)
    else:
        assert name not in CAUSES
        assert f"| `{name}` | {rule.summary} | {rule.advice} |" in page


def test_the_table_the_docs_and_the_findings_in_the_code_name_the_same_rules():
    source = "".join(path.read_text() for path in (REPOSITORY / "src").rglob("*.py"))
    made = set(re.findall(r'(?:\b_?[Ff]ind(?:ing)?\(\s*|RULE = |rule=)"([a-z-]+)"', source))
    page = (REPOSITORY / "docs/rules.md").read_text()
    documented = set(
        re.findall(r"^### ([a-z-]+)$", page, re.MULTILINE)
        + re.findall(r"^\| `([a-z]+-[a-z-]+)` \| [A-Z]", page, re.MULTILINE)
    )
    assert len(made) > 35
    assert made <= RULES.keys() == documented


def test_an_earlier_name_of_a_rule_still_silences_it(work):
    fault = next(fault for fault in FAULTS if "credentials-exposed" in fault.found)
    report = audit(work, fault.build(fault.broken), "--ignore", "credential-exposed")
    assert [finding["rule"] for finding in report["silenced"]] == ["credentials-exposed"]
