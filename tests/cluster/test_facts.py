"""Facts, seen through the entries that they resolve."""

import pytest

from tests.lab.systemd import service

KUBEADM = {
    "apiVersion": "kubeadm.k8s.io/v1beta3",
    "kind": "ClusterConfiguration",
    "controlPlaneEndpoint": "[fd00:20::1]:6443",
    "networking": {"serviceSubnet": "fd00:96::/112,10.96.0.0/16", "podSubnet": "10.244.0.0/16", "dnsDomain": "k.test"},
    "etcd": {"external": {"endpoints": ["https://etcd.corp.example:2379"]}},
}


def node_object(name, *addresses):
    listed = [{"type": "InternalIP", "address": address} for address in addresses]
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"addresses": listed}}


def capi_cluster(name, pods):
    spec = {"clusterNetwork": {"pods": {"cidrBlocks": [pods]}}}
    return {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": {"name": name}, "spec": spec}


def resolve(work, word, *sources, **spec):
    plan = work.json("plan", work.policy("containerd", noProxy=[f"auto:{word}"], **spec), *sources)
    entries = [item["entry"] for item in plan["scopes"]["main"]["noProxy"]]
    return entries + [f"pending {item['field']}" for item in plan["pending"]]


@pytest.mark.parametrize("as_config_map", [False, True])
def test_dual_stack_kubeadm_configuration(work, as_config_map):
    path = work.write("k.yaml", KUBEADM)
    if as_config_map:
        metadata = {"namespace": "kube-system", "name": "kubeadm-config"}
        data = {"ClusterConfiguration": path.read_text()}
        path = work.write("k.yaml", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})

    assert resolve(work, "services", "-f", path) == ["fd00:96::/112", "10.96.0.0/16"]
    assert resolve(work, "kubernetesAPI", "-f", path)[0] == "fd00:96::1"
    assert resolve(work, "controlPlane", "-f", path) == ["fd00:20::1", "etcd.corp.example"]
    assert resolve(work, "clusterDNS", "-f", path) == [".svc", ".k.test."]


def test_an_entry_remembers_its_file_and_line(work):
    plan = work.json("plan", work.policy("containerd", noProxy=["auto:pods"]), "-f", work.write("k.yaml", KUBEADM))
    assert plan["scopes"]["main"]["noProxy"][0]["origin"].endswith(
        "k.yaml:6 (ClusterConfiguration networking.podSubnet)"
    )


def test_stated_facts_beat_discovered_ones_but_placeholders_do_not(work):
    source = ("-f", work.write("k.yaml", KUBEADM))
    assert resolve(work, "pods", *source, cluster={"podCIDRs": ["10.1.0.0/16"]}) == ["10.1.0.0/16"]
    assert resolve(work, "pods", *source, cluster={"podCIDRs": ["${PODS}"]}) == ["10.244.0.0/16"]


def test_a_placeholder_is_unknown_and_hides_the_default(work):
    def services(networking):
        return resolve(work, "services", "-f", work.write("k.yaml", KUBEADM | {"networking": networking}))

    assert services({}) == ["10.96.0.0/12"]
    assert services({"serviceSubnet": "${SERVICE_CIDR}"}) == ["pending spec.cluster.serviceCIDRs"]


def test_nodes_outside_the_stated_range_are_listed(work):
    nodes = {"apiVersion": "v1", "kind": "List", "items": [node_object("a", "10.20.0.5", "fd00::5")]}
    source = ("-f", work.write("n.yaml", nodes))
    assert resolve(work, "nodes", *source) == ["10.20.0.5", "fd00::5"]
    assert resolve(work, "nodes", *source, cluster={"nodeCIDRs": ["10.20.0.0/24"]}) == ["10.20.0.0/24", "fd00::5"]


def test_a_nodes_tree(work):
    root = work.tree(
        {
            "/lib/systemd/system/kubelet.service": service(
                "EnvironmentFile=/etc/k", "ExecStart=", "ExecStart=/k $ARGS"
            ),
            "/etc/k": 'ARGS="--node-ip 10.20.0.7"\n',
            "/etc/kubernetes/kubelet.conf": "clusters: [{cluster: {server: 'https://lb.corp.example:6443'}}]",
            "/var/lib/kubelet/config.yaml": "clusterDomain: k.test",
        }
    )
    assert resolve(work, "nodes", "--root", root) == ["10.20.0.7"]
    assert resolve(work, "controlPlane", "--root", root) == ["lb.corp.example"]
    assert resolve(work, "clusterDNS", "--root", root) == [".svc", ".k.test."]


def test_a_link_in_a_tree_never_leads_out_of_it(work):
    root = work.tree({"/real/config.yaml": "clusterDomain: inside.test"})
    work.write("real/config.yaml", "clusterDomain: outside.test")
    (root / "var/lib").mkdir(parents=True)
    (root / "var/lib/kubelet").symlink_to("../../../real")
    assert resolve(work, "clusterDNS", "--root", root) == [".svc", ".inside.test."]


def test_several_clusters_need_a_choice_and_never_mix(work):
    path = work.write(
        "c.yaml", capi_cluster("a", "10.1.0.0/16"), capi_cluster("b", "10.2.0.0/16"), node_object("m", "10.9.0.1")
    )
    result = work.run("plan", work.policy("containerd"), "-f", path)
    assert result.exit_code == 2
    assert "(a, b, management); pick one with --cluster" in result.stderr

    assert resolve(work, "pods", "-f", path, "--cluster", "b") == ["10.2.0.0/16"]
    assert resolve(work, "nodes", "-f", path, "--cluster", "b") == ["pending spec.cluster.nodeCIDRs"]
    assert resolve(work, "nodes", "-f", path, "--cluster", "management") == ["10.9.0.1"]
