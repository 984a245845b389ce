"""Helm values and kustomize patches, read for what they are."""

import pytest
import yaml

from tests.audit.clusters import BASICS, LIST, Cluster, audit, deployment, env_list, kubernetes, variables
from tests.support import PROXY, findings, routes

API = "10.96.0.1:443"
BILLING = {
    "apiVersion": "outroute.dev/v1alpha1",
    "kind": "Program",
    "metadata": {"name": "billing"},
    "spec": {
        "images": ["*/billing"],
        "client": "go",
        "calls": [{"url": "https://api.payments.test"}],
        "charts": [{"name": "billing", "env": "extraEnv", "httpsProxy": "proxy.https", "noProxy": "proxy.except"}],
    },
}


def helm_release(values, chart="app", **spec):
    spec |= {"chart": {"spec": {"chart": chart}}, "values": values}
    return kubernetes("HelmRelease", "app", "shop", "helm.toolkit.fluxcd.io/v2", spec=spec)


def application(**helm):
    spec = {"destination": {"namespace": "shop"}, "source": {"chart": "app", "helm": helm}}
    return kubernetes("Application", "app", "argocd", "argoproj.io/v1alpha1", spec=spec)


HOLDERS = {
    "HelmRelease, a list": lambda env: [helm_release({"extraEnv": env_list(env)})],
    "HelmRelease, a mapping": lambda env: [helm_release({"env": env})],
    "valuesFrom": lambda env: [
        helm_release({}, valuesFrom=[{"kind": "ConfigMap", "name": "values"}]),
        kubernetes("ConfigMap", "values", "shop", data={"values.yaml": yaml.safe_dump({"env": env})}),
    ],
    "Application, text": lambda env: [application(values=yaml.safe_dump({"env": env}))],
    "Application, object": lambda env: [application(valuesObject={"env": env})],
    "Application, parameters": lambda env: [
        application(parameters=[{"name": f"env.{name}", "value": value} for name, value in env.items()])
    ],
    "HelmChart": lambda env: [
        kubernetes(
            "HelmChart", "app", "shop", "helm.cattle.io/v1", spec={"valuesContent": yaml.safe_dump({"env": env})}
        )
    ],
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_variables_in_a_charts_values_are_judged_but_give_no_error(work, holder):
    broken = audit(work, Cluster(HOLDERS[holder](variables("localhost"))))
    assert routes(broken, "shop/app") == {API: "proxy"}
    assert [finding["severity"] for finding in broken["findings"]] == ["warning"]
    assert audit(work, Cluster(HOLDERS[holder](variables())))["findings"] == []


def test_a_values_file_is_read(work):
    file = work.write("sync-values.yaml", {"controller": {"extraEnv": env_list(variables("localhost"))}})
    report = work.json("audit", "-f", file, "-f", work.write("cluster.yaml", *BASICS))
    assert routes(report, "values/sync-controller") == {API: "proxy"}


@pytest.mark.parametrize(
    ("values", "route"),
    [
        ({}, "direct"),
        ({"extraEnv": env_list(variables())}, "proxy"),
        ({"proxy": {"https": PROXY, "except": LIST}}, "proxy"),
        ({"global": {"httpsProxy": PROXY}}, "unknown"),
        ({"envFrom": [{"secretRef": {"name": "proxy"}}]}, "unknown"),
    ],
)
def test_a_known_chart_brings_its_programs_calls(work, values, route):
    report = audit(work, Cluster([BILLING, helm_release(values, "billing")]))
    assert routes(report, "shop/app")["api.payments.test:443"] == route


def test_a_value_that_is_not_understood_is_named_and_is_no_all_clear(work):
    file = work.write("release.yaml", helm_release({"global": {"httpsProxy": PROXY}}))
    assert any("HelmRelease shop/app (httpsProxy)" in text for text in work.json("audit", "-f", file)["unseen"])
    assert "No call could be judged" in work.run("audit", "-f", file).stdout


def patch_of(env):
    container = {"name": "main", "env": env_list(env)}
    return kubernetes("Deployment", "app", "shop", "apps/v1", spec={"template": {"spec": {"containers": [container]}}})


def overlay(work, name, *patches):
    work.write("repo/base/app.yaml", deployment({"NO_PROXY": LIST}))
    work.write("repo/base/kustomization.yaml", {"resources": ["app.yaml"]})
    work.write(f"repo/{name}/kustomization.yaml", {"resources": ["../base"], "patches": list(patches)})
    return ["-f", work.folder / "repo", "-f", work.write("cluster.yaml", *BASICS)]


def test_each_overlay_is_merged_with_its_base_and_a_fault_is_placed_in_its_patch(work):
    work.write("repo/good/patch.yaml", patch_of({"HTTPS_PROXY": PROXY}))
    sources = overlay(work, "good", {"path": "patch.yaml"})
    assert work.json("audit", *sources)["findings"] == []

    work.write("repo/bad/patch.yaml", patch_of({"HTTPS_PROXY": PROXY, "NO_PROXY": "localhost"}))
    overlay(work, "bad", {"path": "patch.yaml"})
    [finding] = findings(work.json("audit", *sources))
    assert "bad/patch.yaml" in str(finding["location"])


def test_a_json_patch_that_adds_variables_is_followed_and_another_is_named(work):
    def with_step(op, path):
        step = {"op": op, "path": f"/spec/template/spec/containers/0/{path}"}
        text = yaml.safe_dump([step | {"value": {"name": "HTTPS_PROXY", "value": PROXY}}])
        return work.json("audit", *overlay(work, "prod", {"patch": text, "target": {"kind": "Deployment"}}))

    [flow] = [flow for flow in with_step("add", "env/-")["flows"] if flow["component"] == "shop/app"]
    assert "NO_PROXY has" in flow["reason"]
    assert any("the patch at" in text for text in with_step("replace", "env/0")["unseen"])


def test_a_patch_without_its_base_gives_no_finding(work):
    report = audit(work, Cluster([patch_of({"HTTPS_PROXY": PROXY})]))
    assert report["findings"] == []
    assert any("patches" in text for text in report["unseen"])


def test_a_value_with_a_target_path_beats_the_releases_own(work):
    source = {"kind": "ConfigMap", "name": "list", "valuesKey": "list", "targetPath": "env.no_proxy"}
    sources = [source, source | {"targetPath": "env.NO_PROXY"}]
    bypass = kubernetes("ConfigMap", "list", "shop", data={"list": "localhost"})
    report = audit(work, Cluster([helm_release({"env": variables()}, valuesFrom=sources), bypass]))
    assert routes(report, "shop/app") == {API: "proxy"}


def test_a_charts_own_values_files_are_said_to_be_unseen(work):
    release = helm_release({"env": variables()})
    release["spec"]["chart"]["spec"]["valuesFiles"] = ["values-production.yaml"]
    assert "valuesFiles" in str(audit(work, Cluster([release])))
