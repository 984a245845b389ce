"""The kinds of object that the operator reads and writes, and the ways to ask for them."""

from dataclasses import dataclass
from typing import Any

from outroute.formats.untyped import text_at
from outroute.policy.model import KIND
from outroute.policy.schema import GROUP, PLURAL, VERSION

Object = dict[str, Any]


@dataclass(frozen=True)
class Resource:
    kind: str
    plural: str
    group: str = ""
    version: str = "v1"  # "" for whichever the API server prefers.
    is_optional: bool = False  # Older clusters, or those without the add-on, lack it.

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".removeprefix("/")

    def path(self, namespace: str = "", name: str = "") -> str:
        parts = ["apis" if self.group else "api", self.api_version, namespace and f"namespaces/{namespace}"]
        return "/" + "/".join(filter(None, [*parts, self.plural, name]))


_ADMISSION, _INFRASTRUCTURE = "admissionregistration.k8s.io", "infrastructure.cluster.x-k8s.io"

POLICY = Resource(KIND, PLURAL, GROUP, VERSION)
NAMESPACE = Resource("Namespace", "namespaces")
NODE = Resource("Node", "nodes")
POD = Resource("Pod", "pods")
SECRET = Resource("Secret", "secrets")
CONFIG_MAP = Resource("ConfigMap", "configmaps")
SERVICE = Resource("Service", "services")
LIMIT_RANGE = Resource("LimitRange", "limitranges")
EVENT = Resource("Event", "events")
ENDPOINT_SLICE = Resource("EndpointSlice", "endpointslices", "discovery.k8s.io")
SERVICE_CIDR = Resource("ServiceCIDR", "servicecidrs", "networking.k8s.io", is_optional=True)
API_SERVICE = Resource("APIService", "apiservices", "apiregistration.k8s.io")
LEASE = Resource("Lease", "leases", "coordination.k8s.io")
MUTATING = Resource("MutatingWebhookConfiguration", "mutatingwebhookconfigurations", _ADMISSION)
VALIDATING = Resource("ValidatingWebhookConfiguration", "validatingwebhookconfigurations", _ADMISSION)
CLUSTER = Resource("Cluster", "clusters", "cluster.x-k8s.io", "", is_optional=True)
# What a Cluster refers to that holds facts of its own.
CLUSTER_PARTS = (
    Resource("KubeadmControlPlane", "kubeadmcontrolplanes", "controlplane.cluster.x-k8s.io", "", is_optional=True),
    Resource("VSphereCluster", "vsphereclusters", _INFRASTRUCTURE, "", is_optional=True),
    Resource("VCDCluster", "vcdclusters", _INFRASTRUCTURE, "", is_optional=True),
)
RESTARTABLE = {kind: Resource(kind, f"{kind.lower()}s", "apps") for kind in ("Deployment", "DaemonSet", "StatefulSet")}


@dataclass(frozen=True)
class Query:
    """A set of objects that the operator keeps a copy of."""

    resource: Resource
    namespace: str = ""
    name: str = ""
    labels: str = ""
    fields: str = ""

    def __str__(self) -> str:
        what = f"{self.resource.plural} {self.name}".strip()
        return f"{what} in {self.namespace}" if self.namespace else what


@dataclass(frozen=True, order=True)
class Key:
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, data: Object) -> "Key":
        return cls(text_at(data, "kind"), text_at(data, "metadata", "namespace"), text_at(data, "metadata", "name"))

    def __str__(self) -> str:
        return f"{self.kind} " + f"{self.namespace}/{self.name}".removeprefix("/")
