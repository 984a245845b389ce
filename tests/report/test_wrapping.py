"""No name is broken across lines, however narrow the terminal."""

import pytest

from tests.audit.clusters import Cluster, deployment, sources


@pytest.mark.parametrize(
    "host", ["backups.s3.eu-west-1.vendor.test", "example-loki-chunks.s3.eu-west-1.store.vendor.test"]
)
@pytest.mark.parametrize("command", [["plan"], ["probe", "--dry-run", "--away"]])
def test_a_table_keeps_its_names_whole_at_80_columns(work, monkeypatch, command, host):
    monkeypatch.setenv("COLUMNS", "80")
    app = deployment({"OBJECT_STORE_URL": f"https://{host}"}, name="query-scheduler-zone-a")
    policy = work.policy(scopes=[{"name": "apps", "workloads": {}}], noProxy=["auto:cluster"])
    output = work.run(*command, policy, *sources(work, Cluster([app]))).stdout
    [table] = [part for part in output.split("\n\n") if f"{host}:443" in part.split()][:1]
    assert {f"{host}:443", "shop/query-scheduler-zone-a"} <= set(table.split())
    assert max(map(len, table.splitlines())) <= 80
