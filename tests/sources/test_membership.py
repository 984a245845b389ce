"""Facts of several clusters never mix, and --cluster picks one."""

import pytest

from outroute.errors import InputError
from outroute.sources.inventory import Sources, read_inventories, read_inventory
from tests.support import REPOSITORY


def thing(api_version, kind, name, namespace="default", metadata=(), **fields):
    metadata = {"name": name, "namespace": namespace, **dict(metadata)}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def cluster_api(name, number, namespace="default"):
    network = {"services": {"cidrBlocks": [f"10.{number}.0.0/16"]}}
    spec = {"clusterNetwork": network, "controlPlaneRef": {"kind": "KubeadmControlPlane", "name": f"{name}-cp"}}
    cluster = thing("cluster.x-k8s.io/v1beta1", "Cluster", name, namespace, spec=spec)
    return [cluster, control_plane(name, number, namespace)]


def control_plane(name, number, namespace="default"):
    files = [{"path": "/etc/proxy", "contentFrom": {"secret": {"name": f"{name}-proxy", "key": "value"}}}]
    config = {"clusterConfiguration": {"networking": {"serviceSubnet": f"10.{number}.0.0/16"}}, "files": files}
    group = "controlplane.cluster.x-k8s.io/v1beta1"
    return thing(group, "KubeadmControlPlane", f"{name}-cp", namespace, spec={"kubeadmConfigSpec": config})


def kubeadm(number, **fields):
    head = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration"}
    return [head | {"networking": {"serviceSubnet": f"10.{number}.0.0/16"}} | fields]


def kops(name, number):
    return [thing("kops.k8s.io/v1alpha2", "Cluster", name, spec={"serviceClusterIPRange": f"10.{number}.0.0/16"})]


def dump(number, name="kubernetes"):
    stored = f"clusterName: {name}\nnetworking: {{serviceSubnet: 10.{number}.0.0/16}}"
    return [
        thing("v1", "Service", "kubernetes", spec={"clusterIP": f"10.{number}.0.1"}),
        thing("v1", "ConfigMap", "kubeadm-config", "kube-system", data={"ClusterConfiguration": stored}),
    ]


def mirror_pod(number):
    container = {"name": "kube-apiserver", "command": [f"--service-cluster-ip-range=10.{number}.0.0/16"]}
    return [thing("v1", "Pod", "kube-apiserver-cp1", "kube-system", spec={"containers": [container]})]


@pytest.fixture
def read(work, monkeypatch):
    monkeypatch.chdir(work.folder)

    def read(files, cluster=None):
        names = [work.write(f"{number}.yaml", *objects).name for number, objects in enumerate(files)]
        return read_inventory(Sources(tuple(names), cluster=cluster))

    return read


def ranges(inventory):
    return [int(str(network).split(".")[1]) for network in inventory.facts.service_cidrs]


@pytest.mark.parametrize(
    ("files", "choices"),
    [
        ([cluster_api("a", 1) + cluster_api("b", 2)], {"a": 1, "b": 2}),
        ([cluster_api("a", 1, "p"), cluster_api("a", 2, "q"), cluster_api("b", 3)], {"p/a": 1, "q/a": 2, "b": 3}),
        ([cluster_api("a", 1), dump(2)], {"a": 1, "management": 2}),
        ([cluster_api("a", 1), mirror_pod(2)], {"a": 1, "management": 2}),
        ([cluster_api("a", 1), cluster_api("hub", 2), dump(2, "hub")], {"a": 1, "hub": 2}),
        ([[control_plane("a", 1)], [control_plane("b", 2)]], {"a-cp": 1, "b-cp": 2}),
        ([[control_plane("a", 1)], dump(2)], {"a-cp": 1, "management": 2}),
        ([kubeadm(1), kubeadm(2)], {"0.yaml": 1, "1.yaml": 2}),
        ([kubeadm(1, clusterName="a"), dump(2, "b")], {"a": 1, "management": 2}),
        ([kops("a.example", 1), kops("b.example", 2), mirror_pod(3)], {"a.example": 1, "management": 3}),
        ([kops("a.example", 1), dump(2)], {"a.example": 1, "management": 2}),
    ],
)
def test_several_clusters_need_a_choice(read, files, choices):
    with pytest.raises(InputError, match="pick one with --cluster") as refusal:
        read(files)
    for name, number in choices.items():
        assert name in str(refusal.value)
        assert ranges(read(files, name)) == [number]


@pytest.mark.parametrize(
    "files",
    [[kubeadm(1), dump(1)], [kubeadm(1), kubeadm(1)], [dump(1), dump(1)], [cluster_api("a", 1), dump(1, "a")]],
)
def test_two_views_of_one_cluster_need_none(read, files):
    inventory = read(files)
    assert ranges(inventory) == [1] and len(inventory.manifests) == sum(map(len, files))


def test_an_audit_judges_a_described_cluster_and_its_host_apart(work):
    files = [work.write(f"{n}.yaml", *objects) for n, objects in enumerate([cluster_api("a", 1), dump(2)])]
    assert [ranges(each) for each in read_inventories(Sources(tuple(map(str, files))))] == [[2], [1]]
    assert "Cluster a apart" in work.json("audit", "-f", work.folder)["covered"][0]

    work.write("2.yaml", *cluster_api("b", 3))
    assert "pick one with --cluster" in work.run("audit", "-f", work.folder).stderr


def test_a_managed_cluster_keeps_its_boot_files_secret(read):
    secrets = [thing("v1", "Secret", name) for name in ("a-proxy", "other")]
    inventory = read([cluster_api("a", 1), dump(2), secrets], "a")
    assert [manifest.name for manifest in inventory.manifests if manifest.kind == "Secret"] == ["a-proxy"]


def test_a_name_that_is_not_there(read):
    with pytest.raises(InputError, match="did you mean `production`"):
        read([cluster_api("production", 1)], "prodution")
    with pytest.raises(InputError, match="leave out --cluster"):
        read([mirror_pod(1)], "production")


def test_two_dumps_are_refused(read):
    with pytest.raises(InputError, match=r"1\.yaml:1 .*another cluster than 0\.yaml:1"):
        read([dump(1), dump(2)])


def test_nodes_of_two_clusters_are_refused(work):
    def node(name, authority):
        config = {
            "clusters": [{"cluster": {"server": f"https://{name}:6443", "certificate-authority-data": authority}}]
        }
        return str(work.tree({"/etc/kubernetes/kubelet.conf": config}, name))

    assert len(read_inventory(Sources(roots=(node("a", "QQ=="), node("b", "QQ==")))).trees) == 2
    with pytest.raises(InputError, match="another cluster"):
        read_inventory(Sources(roots=(node("a", "QQ=="), node("c", "Qg=="))))


def test_each_public_example_is_read_from_the_folder_as_it_is_alone():
    folder = REPOSITORY.parent / "shared/upstream/provisioners"
    if not folder.is_dir():
        pytest.skip("the public examples are not here")
    for path in folder.iterdir():
        alone = read_inventory(Sources((str(path),)))
        name = next(manifest.name for manifest in alone.manifests if manifest.kind == "Cluster")
        picked = read_inventory(Sources((str(folder),), cluster=name))
        for fact in ("service_cidrs", "pod_cidrs", "node_cidrs", "control_plane_endpoint", "cloud_api", "version"):
            assert getattr(picked.facts, fact).items() == getattr(alone.facts, fact).items()
