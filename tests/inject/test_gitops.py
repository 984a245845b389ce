"""Edited HelmReleases and Applications, Components and the Argo CD plugin, run through real Helm and kustomize."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from outroute.formats.untyped import dig
from tests.cli.entry_points import entry_point
from tests.inject.streams import (
    CREDENTIALS,
    IMAGE,
    KINDS,
    container,
    env_of,
    injected,
    make_ca,
    objects_in,
    pod_policy,
    pod_spec,
    text_of,
    workload,
)
from tests.lab.node import wait_for
from tests.lab.programs import need
from tests.provisioners import UPSTREAM
from tests.support import PASSWORD, PROXY, REPOSITORY

PLUGIN = REPOSITORY / "integrations/argocd"
OWN = {"name": "MINE", "value": "1"}
# How a chart turns each form of value into variables.
TEMPLATES = {
    "list": "{{ toJson (.Values.app.env | default list) }}",
    "map": "[{{ range $k, $v := .Values.app.env }}{name: {{ $k }}, value: {{ quote $v }}},{{ end }}]",
    "pairs": "[{{ range .Values.app.env }}{name: {{ .key }}, value: {{ quote .value }}},{{ end }}]",
    "value-map": '[{{ range $k, $v := .Values.app.env }}{{ merge (dict "name" $k) $v | toJson }},{{ end }}]',
}
OWN_VALUES = {
    "list": [OWN],
    "map": {"MINE": "1"},
    "pairs": [{"key": "MINE", "value": "1"}],
    "value-map": {"MINE": {"value": "1"}},
}


def helm_release(**spec):
    chart = {"spec": {"chart": "shop", "sourceRef": {"kind": "HelmRepository", "name": "vendor"}}}
    head = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease"}
    return head | {"metadata": {"name": "shop", "namespace": "ci"}, "spec": {"interval": "1h", "chart": chart, **spec}}


def application(**source):
    source = {"repoURL": "https://charts.vendor.example", "targetRevision": "1.0.0", **source}
    spec = {"project": "default", "destination": {"name": "in-cluster", "namespace": "ci"}, "source": source}
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}
    return head | {"metadata": {"name": "shop", "namespace": "argocd"}, "spec": spec}


def known(work, *charts):
    """The options that teach outroute the chart `shop`, with a program for each of these."""
    programs = [
        {"apiVersion": "outroute.dev/v1alpha1", "kind": "Program", "metadata": {"name": f"shop-{number}"}}
        | {"spec": {"images": [f"*/shop-{number}"], "client": "go", "charts": [{"name": "shop", **chart}]}}
        for number, chart in enumerate(charts or [{"env": "app.env"}])
    ]
    return "-f", work.write("programs.yaml", *programs)


def tool(work, *argv, **options):
    options = {"env": {"HOME": str(work.folder)}, "cwd": work.folder} | options
    return subprocess.run(argv, capture_output=True, text=True, timeout=180, **options)


def make_chart(work, env):
    work.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "shop", "version": "1.0.0"})
    work.write("chart/values.yaml", {"app": {}, "proxy": {}})
    text = text_of(workload(namespace=None, containers=[container() | {"env": "ENV"}]))
    work.write("chart/templates/web.yaml", text.replace("ENV", env).encode())


def helm_env(work, values):
    path = work.write("given.yaml", values.encode() if isinstance(values, str) else values)
    result = tool(work, need("helm", "helm4"), "template", "shop", "chart", "-f", path)
    assert result.returncode == 0, result.stderr
    return env_of(pod_spec(objects_in(result.stdout)[0])["containers"][0])


def built(work, text, **kustomization):
    """As Flux runs a post-renderer, and Argo CD an overlay."""
    work.write("build/all.yaml", text.encode())
    work.write("build/kustomization.yaml", {"resources": ["all.yaml"], **kustomization})
    result = tool(work, need("kustomize", "kustomize"), "build", "build")
    assert result.returncode == 0, result.stderr
    return objects_in(result.stdout)


def comparable(objects):
    """kustomize puts what a patch adds to a list first, and that means nothing in these lists."""

    def sort(value, key=""):
        if isinstance(value, dict):
            return {name: sort(item, name) for name, item in value.items()}
        if isinstance(value, list):
            items = [sort(item) for item in value]
            return sorted(items, key=lambda i: i["name"]) if key in ("env", "volumes", "volumeMounts") else items
        return value

    return {(item["kind"], item["metadata"]["name"]): sort(item) for item in objects}


def undone(work, text, *options):
    return injected(work, work.policy("containerd"), text, *options).stdout


@pytest.fixture
def everything(work):
    """A policy that needs a sidecar, volumes, ConfigMaps and a Secret."""
    make_ca(work)
    return pod_policy(work, {"relay": True, "client": "java"}, credentials=CREDENTIALS, trustedCA={"file": "ca.pem"})


@pytest.mark.parametrize("form", TEMPLATES)
def test_a_known_chart_gets_values_that_helm_turns_into_the_variables(work, form):
    options = known(work, {"env": "app.env", "envForm": form})
    text = text_of(helm_release(values={"app": {"env": OWN_VALUES[form]}})).replace("1h", "1h  # Often enough.")
    output = injected(work, pod_policy(work), text, *options).stdout
    [release] = objects_in(output)
    make_chart(work, TEMPLATES[form])
    env = helm_env(work, release["spec"]["values"])
    assert (env["MINE"], env["HTTPS_PROXY"]) == ("1", PROXY) and "$(KUBERNETES_SERVICE_HOST)" in env["NO_PROXY"]
    assert "postRenderers" not in release["spec"] and undone(work, output, *options) == text


def test_a_charts_own_proxy_values_are_written_with_their_switch(work):
    fields = {"httpsProxy": "proxy.https", "noProxy": "proxy.bypass", "noProxyIsList": True, "switch": "proxy.enabled"}
    options, text = known(work, fields), text_of(helm_release())
    output = injected(work, pod_policy(work), text, *options).stdout
    variables = '{name: HTTPS_PROXY, value: {{ .https }}}, {name: NO_PROXY, value: "{{ join "," .bypass }}"}'
    make_chart(work, f"[{{{{ with .Values.proxy }}}}{{{{ if .enabled }}}}{variables}{{{{ end }}}}{{{{ end }}}}]")
    env = helm_env(work, objects_in(output)[0]["spec"]["values"])
    assert env["HTTPS_PROXY"] == PROXY and "kubernetes.default.svc," in env["NO_PROXY"]
    assert undone(work, output, *options) == text


@pytest.mark.parametrize(
    ("helm", "key"),
    [
        ({}, "valuesObject"),
        ({"helm": {"values": "app:\n  env: [] # None.\n"}}, "values"),
        ({"helm": {"values": "ignored: true", "valuesObject": {"replicas": 2}}}, "valuesObject"),
    ],
)
def test_an_application_gets_the_values_where_argo_cd_reads_them(work, helm, key):
    secrets, policy = work.folder / "secrets.yaml", pod_policy(work, credentials=CREDENTIALS)
    output = injected(work, policy, text_of(application(chart="shop", **helm)), *known(work), "--secrets-out", secrets)
    make_chart(work, TEMPLATES["list"])
    env = helm_env(work, objects_in(output.stdout)[0]["spec"]["source"]["helm"][key])
    [secret] = objects_in(secrets.read_text())
    assert env["HTTPS_PROXY"]["secretKeyRef"]["name"] == secret["metadata"]["name"]
    assert secret["metadata"]["namespace"] == "ci" and PASSWORD not in output.stdout


@pytest.mark.parametrize(("http_proxy", "field"), [(PROXY, "values"), ("", "postRenderers")])
def test_one_value_for_both_proxies_is_written_only_if_they_are_the_same(work, http_proxy, field):
    options = known(work, {"httpProxy": "proxy", "httpsProxy": "proxy", "noProxy": "noProxy"})
    output = injected(work, pod_policy(work, httpProxy=http_proxy), text_of(helm_release()), *options).stdout
    assert objects_in(output)[0]["spec"].keys() == {"interval", "chart", field}


def test_each_source_of_an_application_is_edited(work):
    data = application()
    source = data["spec"].pop("source")
    data["spec"]["sources"] = [
        source | more for more in ({"ref": "x"}, {"chart": "shop"}, {"path": ".", "kustomize": {}})
    ]
    output = injected(work, pod_policy(work), text_of(data), *known(work)).stdout
    lender, chart, overlay = objects_in(output)[0]["spec"]["sources"]
    assert lender == source | {"ref": "x"} and chart["helm"]["valuesObject"] and overlay["kustomize"]["patches"]
    assert objects_in(undone(work, output, *known(work))) == [data]


def test_patches_reach_the_first_container_of_workloads_that_were_never_seen(work, everything):
    theirs = {"kustomize": {"images": [{"name": "a", "newTag": "b"}]}}
    text = text_of(helm_release(postRenderers=[theirs]))
    result = injected(work, everything, text, "--image", IMAGE, *known(work))
    release, *config_maps = objects_in(result.stdout)
    kept, ours = release["spec"]["postRenderers"]
    assert kept == theirs and "values" not in release["spec"] and "release-unseen" in result.stderr
    kinds = ("Deployment", "DaemonSet", "StatefulSet", "Job", "CronJob")
    pods = {"containers": [container("main", {"MINE": "1"}), container("other")], "initContainers": [container("init")]}
    chart = [workload(name="bare"), *(workload(kind, **pods) for kind in kinds)]
    before = comparable(chart)
    for item in built(work, text_of(*chart), **ours["kustomize"]):
        spec, old = pod_spec(item), pod_spec(before[item["kind"], item["metadata"]["name"]])
        first, *others = spec["containers"]
        assert (
            first.keys() == {"name", "image", "env", "volumeMounts"} and first["name"] == old["containers"][0]["name"]
        )
        assert env_of(first).keys() >= {"HTTPS_PROXY", "SSL_CERT_DIR", *env_of(old["containers"][0])}
        assert others == old["containers"][1:] and spec["initContainers"][1:] == old.get("initContainers", [])
        assert spec["initContainers"][0]["image"] == IMAGE
        mounted = {volume["configMap"]["name"] for volume in spec["volumes"] if "configMap" in volume}
        assert mounted == {each["metadata"]["name"] for each in config_maps}
    assert objects_in(undone(work, result.stdout)) == objects_in(text)


def rendered_chart():
    own = container("own", {"KUBERNETES_SERVICE_HOST": "api.corp.example", "JAVA_TOOL_OPTIONS": "-Xmx1g"})
    pods = {"containers": [container("b"), own, container("a")], "initContainers": [container("z"), container("x")]}
    objects = [workload(kind, f"{kind.lower()}.v1", **pods) for kind in KINDS]
    objects.append(workload(name="rollout", **pods) | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"})
    objects.append(workload(name="opted-out", annotations={"outroute.dev/inject": "false"}))
    for item in objects:
        item["metadata"].setdefault("labels", {})["app.kubernetes.io/instance"] = "shop"
    return text_of(*objects)


@pytest.mark.parametrize("owner", [helm_release(), application(path=".", kustomize={})], ids=lambda o: o["kind"])
def test_with_the_rendered_manifests_the_patches_do_just_what_inject_does(work, everything, owner):
    chart = rendered_chart()
    result = injected(work, everything, text_of(owner), "-f", work.write("rendered.yaml", chart))
    edited, *config_maps = objects_in(result.stdout)
    patches = dig(edited, "spec", "postRenderers", 0, "kustomize") or edited["spec"]["source"]["kustomize"]
    wanted = objects_in(work.run("inject", everything, input=chart).stdout)
    assert comparable([*built(work, chart, **patches), *config_maps]) == comparable(wanted)
    assert "release-unseen" not in result.stderr


def test_patches_are_the_same_once_the_cluster_runs_with_them(work, everything):
    chart = text_of(objects_in(rendered_chart())[KINDS.index("Deployment")])
    first = work.run("inject", everything, "-f", work.write("live.yaml", chart), input=text_of(helm_release())).stdout
    live = built(work, chart, **objects_in(first)[0]["spec"]["postRenderers"][0]["kustomize"])
    assert work.run("inject", everything, "-f", work.write("live.yaml", *live), input=first).stdout == first


def test_patches_made_unseen_give_way_to_exact_ones_and_not_back(work):
    make_ca(work)
    policy, chart = pod_policy(work, trustedCA={"file": "ca.pem"}), workload(containers=[container(), container("b")])
    chart["metadata"]["labels"] = {"helm.toolkit.fluxcd.io/name": "shop"}

    def running(text):
        return built(work, text_of(chart), **objects_in(text)[0]["spec"]["postRenderers"][0]["kustomize"])

    unseen = work.run("inject", policy, input=text_of(helm_release())).stdout
    exact = injected(work, policy, unseen, "-f", work.write("live.yaml", *running(unseen))).stdout
    wanted = objects_in(work.run("inject", policy, input=text_of(chart)).stdout)[:1]
    assert comparable(running(exact)) == comparable(wanted)
    refused = work.run("inject", policy, input=exact)
    assert (refused.exit_code, refused.stdout) == (1, "") and "release-unseen" in refused.stderr


def test_a_component_with_nothing_to_change_still_builds(work):
    base = text_of(workload(namespace="other"))
    work.write("proxy/kustomization.yaml", work.run("inject", pod_policy(work), "--component", input=base).stdout_bytes)
    assert built(work, base, components=["../proxy"]) == objects_in(base)


def test_a_component_does_just_what_inject_does(work, everything):
    base = rendered_chart()
    work.write("proxy/kustomization.yaml", work.run("inject", everything, "--component", input=base).stdout_bytes)
    wanted = objects_in(work.run("inject", everything, input=base).stdout)
    assert comparable(built(work, base, components=["../proxy"])) == comparable(wanted)


def test_a_component_replaces_own_settings_and_keeps_namespaces_apart(work):
    own = container(env={"KUBERNETES_SERVICE_HOST": "api", "HTTPS_PROXY": "http://old:1", "HTTP_PROXY": "http://old:1"})
    base = text_of(workload(containers=[own]), workload(namespace="other"))
    printed = work.run("inject", pod_policy(work, credentials=CREDENTIALS), "--component", "--replace", input=base)
    work.write("proxy/kustomization.yaml", printed.stdout_bytes)
    inside, outside = built(work, base, components=["../proxy"])
    variables = pod_spec(inside)["containers"][0]["env"]
    assert variables[0] == {"name": "KUBERNETES_SERVICE_HOST", "value": "api"} and "old" not in str(variables)
    assert all(len(variable) == 2 for variable in variables) and outside == workload(namespace="other")


def test_a_component_carries_a_programs_own_configuration(work):
    folder = REPOSITORY / "examples/kapp-controller"
    base = (folder / "manifests.yaml").read_text()
    printed = work.run("inject", folder / "policy.yaml", "--component", input=base)
    work.write("proxy/kustomization.yaml", printed.stdout_bytes)
    wanted = objects_in(work.run("inject", folder / "policy.yaml", input=base).stdout)
    assert comparable(built(work, base, components=["../proxy"])) == comparable(wanted) != comparable(objects_in(base))


@pytest.mark.parametrize(
    ("data", "scope", "said"),
    [
        (application(chart="other"), {}, "plugin"),
        (application(path="apps"), {}, "kustomize: {}"),
        (application(chart="shop"), {"relay": True}, "cannot carry"),
        (application(chart="shop", helm={"valueFiles": ["prod.yaml"]}), {}, "valueFiles"),
        (application(chart="shop", helm={"parameters": [{"name": "app.env[0].name", "value": "A"}]}), {}, "plugin"),
        (helm_release(values={"global": {"httpsProxy": "http://old:1"}}), {}, "own-settings-kept"),
        (helm_release(values={"x": [{"name": "NO_PROXY", "value": "a"}]}), {}, "own-settings-kept"),
        (helm_release(), {"workloads": {"selector": {"matchLabels": {"egress": "proxy"}}}}, "by labels"),
        (helm_release(targetNamespace="other"), {}, ""),
    ],
)
def test_what_cannot_be_edited_safely_is_left_and_reported(work, data, scope, said):
    result = work.run("inject", pod_policy(work, scope), *known(work), input=text_of(data))
    assert result.stdout == text_of(data) and said in " ".join(result.stderr.split())


@pytest.mark.parametrize(("image", "field"), [("vendor/shop-0:1", "values"), ("another/program:1", "postRenderers")])
def test_rendered_manifests_confirm_a_known_chart_and_name_its_services(work, image, field):
    pod = workload(containers=[container(image=image)])
    pod["metadata"]["labels"] = {"app.kubernetes.io/instance": "shop"}
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "shop-redis", "namespace": "ci"}}
    policy = pod_policy(work, noProxy=["auto:kubernetesAPI", "auto:clusterDNS"], cluster={"dnsDomain": "cluster.local"})
    options = (*known(work), "-f", work.write("rendered.yaml", pod, service))
    result = injected(work, policy, text_of(helm_release()), *options)
    assert "shop-redis" in str(objects_in(result.stdout)[0]["spec"][field]) and "warning" not in result.stderr


def test_a_list_that_would_hide_one_in_values_from_becomes_patches(work):
    data = helm_release(valuesFrom=[{"kind": "ConfigMap", "name": "shop"}])
    [release] = objects_in(injected(work, pod_policy(work), text_of(data), *known(work)).stdout)
    assert "values" not in release["spec"] and release["spec"]["postRenderers"]


def test_replace_takes_the_place_of_proxy_values_and_a_new_need_moves_them_to_patches(work):
    values = {"app": {"env": [{"name": "HTTP_PROXY", "value": "http://old:1"}, OWN]}}
    output = injected(work, pod_policy(work), text_of(helm_release(values=values)), *known(work), "--replace").stdout
    assert "old" not in output and PROXY in output
    release = objects_in(injected(work, pod_policy(work, {"relay": True}), output, *known(work)).stdout)[0]
    assert release["spec"]["values"] == {"app": {"env": [OWN]}} and "annotations" not in release["metadata"]


def test_a_release_that_would_lose_the_api_is_refused(work):
    policy = pod_policy(work, noProxy=[], cluster={"serviceCIDRs": ["10.96.0.0/12"]})
    result = work.run(
        "inject", policy, input=(REPOSITORY / "examples/gitops/releases.yaml").read_text().replace("platform", "ci")
    )
    assert (result.exit_code, result.stdout) == (1, "") and "auto:kubernetesAPI" in result.stderr


@pytest.fixture
def generate(work):
    """Run the plugin's command as Argo CD does: in the source's folder, with its variables."""
    *command, script = yaml.safe_load((PLUGIN / "plugin.yaml").read_text())["spec"]["generate"]["command"]
    programs = (entry_point(work, "outroute"), need("helm", "helm3"), need("kustomize", "kustomize"))
    env = {"PATH": os.pathsep.join([*(str(Path(path).parent) for path in programs), os.defpath])}
    env |= {"HOME": str(work.folder), "OUTROUTE_POLICY": str(pod_policy(work)), "KUBE_VERSION": "1.34.3"}
    env |= {"ARGOCD_APP_NAME": "team_shop", "ARGOCD_APP_NAMESPACE": "ci", "KUBE_API_VERSIONS": "v1,apps/v1"}
    return lambda folder, **more: tool(
        work, *command, PLUGIN / Path(script).name, cwd=work.folder / folder, env=env | more
    )


def test_the_plugin_renders_charts_overlays_and_plain_files(work, generate):
    make_chart(work, TEMPLATES["list"])
    work.write("chart/prod.yaml", {"app": {"env": [OWN]}})
    for folder in ("plain", "overlay"):
        work.write(f"{folder}/web.yaml", workload(namespace=None, containers=[container(env={"MINE": "1"})]))
    work.write("overlay/kustomization.yaml", {"resources": ["web.yaml"]})
    for result in (
        generate("chart", ARGOCD_ENV_VALUES=yaml.safe_dump({"app": {"env": [OWN]}})),
        generate("chart", ARGOCD_ENV_VALUES_FILE="prod.yaml"),
        generate("overlay"),
        generate("plain"),
    ):
        assert result.returncode == 0, result.stderr
        env = env_of(pod_spec(*objects_in(result.stdout))["containers"][0])
        assert (env["MINE"], env["HTTPS_PROXY"]) == ("1", PROXY)


@pytest.mark.parametrize("env", [{"ARGOCD_ENV_VALUES": "{"}, {"ARGOCD_ENV_VALUES_FILE": "../policy.yaml"}])
def test_the_plugin_fails_rather_than_print_an_empty_application(work, generate, env):
    make_chart(work, TEMPLATES["list"])
    result = generate("chart", **env)
    assert result.returncode != 0 and not result.stdout


def test_the_plugins_component_adds_its_sidecar_to_the_repo_server(work):
    shutil.copytree(PLUGIN, work.folder / "plugin")
    volumes = [{"name": name, "emptyDir": {}} for name in ("var-files", "plugins")]
    config, server = built(
        work, text_of(workload(name="argocd-repo-server", namespace=None, volumes=volumes)), components=["../plugin"]
    )
    spec = pod_spec(server)
    sources = {volume["name"]: dig(volume, "configMap", "name") for volume in spec["volumes"]}
    mounts = {mount["mountPath"]: sources[mount["name"]] for mount in spec["containers"][1]["volumeMounts"]}
    script = Path(yaml.safe_load(config["data"]["plugin.yaml"])["spec"]["generate"]["command"][-1])
    assert mounts[str(script.parent)] == config["metadata"]["name"] and script.name in config["data"]


CRDS = Path(os.environ.get("OUTROUTE_CRDS") or UPSTREAM / "schemas")
CRD_FILES = [CRDS / "flux-helmreleases.yaml", CRDS / "argocd-applications.yaml"]


@pytest.mark.lab
@pytest.mark.skipif(not all(path.exists() for path in CRD_FILES), reason="Flux's and Argo CD's CRDs are not at hand")
def test_the_api_server_accepts_the_edited_objects_and_the_patched_pods(work, control_plane):
    for path in CRD_FILES:
        control_plane.kubectl("create", "-f", "-", input=path.read_text())
    served = ("get", "helmreleases,applications")
    wait_for(lambda: control_plane.kubectl(*served, check=False).returncode == 0, "the CRDs")
    for name in ("ci", "argocd"):
        control_plane.kubectl("create", "namespace", name)

    def accepted(text):
        return control_plane.kubectl(
            "create", "--dry-run=server", "--validate=strict", "-f", "-", input=text, check=False
        )

    make_ca(work)
    owners = text_of(helm_release(), application(chart="shop"), application(path=".", kustomize={}))
    for scope, spec in (({}, {}), ({"relay": True}, {"trustedCA": {"file": "ca.pem"}})):
        policy = pod_policy(work, scope, credentials=CREDENTIALS, **spec)
        output = work.run("inject", policy, *known(work), input=owners).stdout
        result = accepted(output)
        assert output != owners and (result.returncode, result.stderr) == (0, "")
    patched = built(work, text_of(workload()), **objects_in(output)[0]["spec"]["postRenderers"][0]["kustomize"])
    assert accepted(text_of(*patched)).returncode == 0
    assert "unknown field" in accepted(output.replace("postRenderers", "postRenders")).stderr
