"""What `auto:cloudAPI` finds in the providers' own configs."""

import base64
import json

import pytest

from outroute.formats.gcfg import parse_gcfg
from outroute.sources.inventory import Sources, read_inventory
from tests.support import FACTS, findings, routes

VSPHERE_INI = """\ufeff; a comment\r
[global]\r
PORT = "8443" # for all\r
password = "hush;#\\"hush"\r
[VirtualCenter "a.corp.example"]\r
[VirtualCenter "tenant"]\r
server = b.corp.example ; the real one\r
port = 443\r
[NSXT]\r
host = nsx.corp.example\r
"""
VSPHERE_YAML = "global: {port: 8443}\nvcenter:\n  one: {server: 10.9.0.1}\n  two: {server: 'fd12::1', port: 443}\n"
OPENSTACK = "[Global]\nauth-url=http://keystone.corp.example:5000/v3\nregion=eu-west-1\npassword=hush\n"
AWS = (
    '[Global]\nZone=cn-north-1a\n[ServiceOverride "1"]\nService=ec2\nRegion=cn-north-1\nURL=https://ec2.corp.example\n'
)
PUBLIC_AZURE = {"management.azure.com:443", "login.microsoftonline.com:443"}
CONFIGS = [
    ("vsphere.conf", VSPHERE_INI, {"a.corp.example:8443", "b.corp.example:443", "nsx.corp.example:443"}),
    ("vsphere.conf", VSPHERE_YAML, {"10.9.0.1:8443", "[fd12::1]:443"}),
    ("vsphere.conf", '[VirtualCenter "${VSPHERE_SERVER}"]\n', set()),
    ("azure.json", '{"tenantId": "t", "aadClientSecret": "hush"}', PUBLIC_AZURE),
    ("azure.json", "cloud: AzureChinaCloud\n", {"management.chinacloudapi.cn:443", "login.chinacloudapi.cn:443"}),
    ("azure.json", '{"cloud": "AzureStackCloud"}', set()),
    (
        "azure.json",
        json.dumps({"cloud": "AZUREPUBLICCLOUD", "resourceManagerEndpoint": "https://arm.corp.example/"}),
        {"arm.corp.example:443", "login.microsoftonline.com:443"},
    ),
    ("cloud.conf", OPENSTACK, {"keystone.corp.example:5000"}),
    (
        "cloud.conf",
        AWS,
        {"ec2.corp.example:443"}
        | {f"{name}.cn-north-1.amazonaws.com.cn:443" for name in ("elasticloadbalancing", "kms", "sts")},
    ),
    ("vcloud-ccm-config.yaml", "vcd: {host: 'https://vcd.corp.example'}\n", {"vcd.corp.example:443"}),
]


def holder(kind, key, text, namespace="kube-system"):
    value = base64.b64encode(text.encode()).decode() if kind == "Secret" else text
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "c", "namespace": namespace}, "data": {key: value}}


def pod(image, volumes=(), kind="Deployment", namespace="cloud", **container):
    spec = {"containers": [{"name": "main", "image": image, **container}], "volumes": list(volumes)}
    body = {"spec": spec} if kind == "Pod" else {"spec": {"template": {"spec": spec}}}
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "driver", "namespace": namespace}, **body}


def hosts(*files, root=None):
    inventory = read_inventory(Sources(tuple(map(str, files)), (str(root),) if root else ()))
    return set(map(str, inventory.facts.cloud_api))


@pytest.mark.parametrize(("name", "text", "expected"), CONFIGS, ids=range(len(CONFIGS)))
def test_a_config_reads_the_same_wherever_it_is_kept(work, name, text, expected):
    assert hosts(work.write(f"folder/{name}", text.encode())) == expected
    assert hosts(work.folder / "folder") == expected
    assert hosts(work.write("map.yaml", holder("ConfigMap", name, text))) == expected
    assert hosts(work.write("secret.yaml", holder("Secret", name, text))) == expected
    assert hosts(root=work.tree({f"/etc/kubernetes/{name}": text.encode()})) == expected


def test_quotes_comments_and_escapes():
    assert parse_gcfg(VSPHERE_INI)[0].values == {"port": "8443", "password": 'hush;#"hush'}


def test_any_key_counts_if_the_provider_mounts_it_and_a_tenants_lookalike_never(work):
    driver = pod("registry.k8s.io/csi-vsphere/driver:v3", [{"name": "v", "secret": {"secretName": "c"}}])
    own = holder("Secret", "odd-name", '[VirtualCenter "a.corp.example"]', "cloud")
    lookalike = holder("ConfigMap", "vsphere.conf", '[VirtualCenter "tenant.example"]', "shop")
    assert hosts(work.write("all.yaml", driver, own, lookalike)) == {"a.corp.example:443"}


def test_an_in_tree_providers_file_is_found_through_its_mount_and_beats_a_leftover(work):
    manager = pod(
        "registry.k8s.io/kube-controller-manager:v1.28.0",
        [{"name": "v", "hostPath": {"path": "/srv/cloud"}}],
        "Pod",
        "kube-system",
        command=["kube-controller-manager", "--cloud-provider=vsphere", "--cloud-config", "/config/vc.ini"],
        volumeMounts=[{"name": "v", "mountPath": "/config"}],
    )
    files = {
        "/etc/kubernetes/manifests/manager.yaml": manager,
        "/srv/cloud/vc.ini": '[VirtualCenter "a.corp.example"]',
        "/etc/kubernetes/vsphere.conf": '[VirtualCenter "old.corp.example"]',
    }
    assert hosts(root=work.tree(files)) == {"a.corp.example:443"}


def node(provider_id, **labels):
    return {
        "kind": "Node",
        "apiVersion": "v1",
        "metadata": {"name": "n", "labels": labels},
        "spec": {"providerID": provider_id},
    }


@pytest.mark.parametrize(
    "source",
    [
        pod("public.ecr.aws/ebs-csi-driver/aws-ebs-csi-driver:v1", env=[{"name": "AWS_REGION", "value": "us-west-2"}]),
        node("aws:///us-west-2-lax-1a/i-0123"),
        node("aws:////i-0123", **{"topology.kubernetes.io/region": "us-west-2"}),
        {
            "apiVersion": "kops.k8s.io/v1alpha2",
            "kind": "Cluster",
            "metadata": {"name": "c.example"},
            "spec": {"cloudProvider": "aws", "subnets": [{"zone": "us-west-2b"}]},
        },
        {
            "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
            "kind": "AWSCluster",
            "spec": {"region": "us-west-2"},
        },
    ],
    ids=["variable", "providerID", "label", "kops", "cluster-api"],
)
def test_the_aws_region(work, source):
    assert {"ec2.us-west-2.amazonaws.com:443", "sts.us-west-2.amazonaws.com:443"} <= hosts(work.write("s.yaml", source))


def test_defaults_are_azures_alone_and_another_clouds_region_is_not_aws(work):
    assert hosts(work.write("azure.yaml", node("azure:///subscriptions/s"))) == PUBLIC_AZURE
    assert hosts(work.write("aws.yaml", node("aws:////i-0123"))) == set()
    assert (
        hosts(work.write("os.yaml", node("openstack:///i", **{"topology.kubernetes.io/region": "eu-west-1"}))) == set()
    )


def test_the_plan_routes_them_says_what_to_add_and_shows_no_password(work):
    scopes = [{"name": "cloud", "components": ["cloud-provider"], "only": ["auto:cloudAPI"]}]
    policy = work.policy(scopes=scopes, cluster=FACTS, httpProxy="proxy.corp.example:3128", noProxy=[".corp.example"])
    ccm = pod("registry.k8s.io/provider-os/openstack-cloud-controller-manager:v1.30.0")
    source = work.write("all.yaml", ccm, holder("Secret", "cloud.conf", OPENSTACK))
    report = work.json("plan", policy, "-f", source)
    assert routes(report, "cloud/driver") == {"10.96.0.1:443": "direct", "keystone.corp.example:5000": "proxy"}
    [warning] = findings(report, "warning", "error")
    assert "openstack catalog list" in warning["fix"]
    assert "hush" not in json.dumps(report)
