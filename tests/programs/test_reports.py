"""Public bug reports about programs in the catalog: the audit finds each fault, and none in the mended twin."""

from pathlib import Path

import pytest
import yaml

from tests.programs.clusters import audit, other_objects, pod_objects

REPORTS = yaml.safe_load(Path(__file__).with_name("reports.yaml").read_text())


def findings_of(report):
    pods = [each for pod in report["pods"] for each in pod_objects(pod, has_proxy=pod.get("proxy", True))]
    return [finding for finding in audit([*pods, *other_objects(report)]).findings if finding.severity != "info"]


def names_the_fault(finding, report):
    return finding.component == f"shop/{report['component']}" and report["evidence"] in finding.message


@pytest.mark.parametrize("report", REPORTS, ids=lambda report: report["source"])
def test_the_fault_of_a_report_is_found(report):
    assert [finding for finding in findings_of(report) if names_the_fault(finding, report)]
    twin = yaml.safe_load(yaml.dump(report, width=1000).replace(*report["mended"]))
    assert not [f for f in findings_of(twin) if f.severity == "error" or names_the_fault(f, report)]
