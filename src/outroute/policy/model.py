"""The ProxyPolicy document: a file for the command line, and a custom resource in a cluster."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from outroute.policy import values
from outroute.policy.values import ListOrText
from outroute.routing.proxies import Proxies, Proxy

API_VERSION = "outroute.dev/v1alpha1"
KIND = "ProxyPolicy"


class Part(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        frozen=True,
        strict=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_unset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {field.alias for field in cls.model_fields.values()}
        return {key: value for key, value in data.items() if value is not None or key not in known}


class SecretRef(Part):
    """A Secret with the keys `username` and `password`. For Kerberos, `keytab` may replace `password`."""

    namespace: values.Name = "outroute-system"
    name: values.ObjectName


class CredentialsRef(Part):
    """Where the proxy's credentials are kept."""

    scheme: Literal["basic", "ntlm", "kerberos"] = "basic"
    """How the proxy wants to be given them. `ntlm` and `kerberos` need the relay."""
    file: values.FilePath | None = None
    """A file that holds user:password, unescaped. Relative to the policy file."""
    secret_ref: SecretRef | None = None
    principal: values.Principal | None = None
    """Whose Kerberos keys the keytab holds, as name@REALM."""
    keytab: values.FilePath | None = None
    """A Kerberos keytab, in place of `file`. Relative to the policy file."""

    @property
    def path(self) -> str | None:
        """The file to read, if there is one."""
        return self.keytab or self.file


class ConfigMapRef(Part):
    """A ConfigMap key that holds PEM certificates."""

    namespace: values.Name = "outroute-system"
    name: values.ObjectName
    key: values.DataKey = "ca.crt"


class TrustedCA(Part):
    """The certificate authority of a proxy that speaks or intercepts TLS."""

    file: values.FilePath | None = None
    """A PEM file. Relative to the policy file."""
    config_map_ref: ConfigMapRef | None = None


class ClusterFacts(Part):
    """Facts about the cluster. They beat discovered ones."""

    service_cidrs: Annotated[list[values.Range], ListOrText] = Field(default=[], alias="serviceCIDRs")
    pod_cidrs: Annotated[list[values.Range], ListOrText] = Field(default=[], alias="podCIDRs")
    node_cidrs: Annotated[list[values.Range], ListOrText] = Field(default=[], alias="nodeCIDRs")
    control_plane_endpoint: values.Endpoint = ""
    dns_domain: values.Domain = ""
    cloud_api: Annotated[list[values.Endpoint], ListOrText] = Field(default=[], alias="cloudAPI")
    direct_egress: Literal["none", "allowed"] | None = None
    """Whether nodes can reach the outside without the proxy."""


class Expect(Part):
    """Corrects which way calls to a destination ought to go. It changes no setting."""

    destination: values.ExpectedDestination
    route: Literal["direct", "proxy"]


class LabelRequirement(Part):
    key: values.LabelKey
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    label_values: list[values.LabelValue] = Field(default=[], alias="values")

    @model_validator(mode="after")
    def _values_fit_operator(self) -> "LabelRequirement":
        if bool(self.label_values) != (self.operator in ("In", "NotIn")):
            raise ValueError("In and NotIn need `values`; Exists and DoesNotExist take none")
        return self

    def matches(self, labels: Mapping[str, str]) -> bool:
        found = labels.get(self.key) in self.label_values if self.label_values else self.key in labels
        return found == (self.operator in ("In", "Exists"))


class LabelSelector(Part):
    """A Kubernetes label selector, applied to the pod's labels."""

    match_labels: dict[values.LabelKey, values.LabelValue] = {}
    match_expressions: list[LabelRequirement] = []


class Workloads(Part):
    """The pods in a scope."""

    namespaces: Annotated[list[values.Name], ListOrText] = []
    """Left out, every namespace."""
    selector: LabelSelector = LabelSelector()

    def matches(self, namespace: str, labels: Mapping[str, str]) -> bool:
        return (
            (not self.namespaces or namespace in self.namespaces)
            and all(labels.get(key) == value for key, value in self.selector.match_labels.items())
            and all(requirement.matches(labels) for requirement in self.selector.match_expressions)
        )


class Egress(Part):
    """The fields that the policy and each scope have in common."""

    http_proxy: values.ProxyURL = ""
    """The proxy for http URLs. No scheme means http://, and empty means unset."""
    https_proxy: values.ProxyURL = ""
    """The proxy for https URLs. Never inherited from httpProxy."""
    fallback_proxies: Annotated[list[values.ProxyURL], ListOrText] = []
    """Tried in order while the proxy cannot be reached, with the same credentials. They need the relay."""
    no_proxy: Annotated[list[values.EntryText], ListOrText] = []
    """Destinations that go direct: hosts, .domains, addresses, CIDRs and auto: entries."""
    credentials: CredentialsRef | None = None

    @property
    def proxies(self) -> Proxies:
        http, https = (Proxy.parse(url) if url else None for url in (self.http_proxy, self.https_proxy))
        return Proxies(http, https, tuple(dict.fromkeys(Proxy.parse(url) for url in self.fallback_proxies if url)))


class Scope(Egress):
    """Who may use the proxy. One that names a proxy inherits no other proxy, and no credentials."""

    name: values.Name
    components: Annotated[list[values.Member], ListOrText] = []
    workloads: Workloads | None = None
    only: Annotated[list[values.EntryText], ListOrText] = []
    """Send just these destinations through the proxy, and all else direct. Uses the relay."""
    client: values.ClientId | None = None
    """The HTTP client of the scope's pods and shells. Left out, one spelling that suits most."""
    relay: bool = False
    """Use the relay without `only`: exact matching in any client, and no password in the component."""
    relay_port: Annotated[int, Field(ge=1024, le=65535)] | None = None
    """The relay's loopback port. Left out, a stable one is derived from the scope's name."""
    share_credentials_with_node: bool = False
    """Accept that any process on the node can use the relay's credentials."""
    restart_stale: bool = False
    """Let the operator restart the scope's workloads when they run with stale settings."""

    @property
    def is_relayed(self) -> bool:
        return self.relay or bool(self.only)


class OperatorOptions(Part):
    """What the operator may do. The other commands ignore it."""

    report_only: bool = False
    """Change no pod and no object, and only report what would change."""
    component_namespaces: Annotated[list[values.Name], ListOrText] = [
        "kube-system",
        "kapp-controller",
        "vmware-system-csi",
    ]
    """Where a pod that looks like a component is trusted with the credentials, and as a source of facts."""
    cluster_api_namespaces: Annotated[list[values.Name], ListOrText] = Field(default=[], alias="clusterAPINamespaces")
    """The namespaces whose Cluster API Clusters may name this policy, and so get its credentials."""
    exempt_namespaces: Annotated[list[values.Name], ListOrText] = []
    """The webhook is not called for their pods, whatever the scopes say."""
    fail_closed_namespaces: Annotated[list[values.Name], ListOrText] = []
    """Their pods are refused if the operator does not answer, or cannot give them their settings."""
    injected_pods: Literal["override", "keep"] = "override"
    """For a pod in a scope that has other settings from `outroute inject`. Either way there is a warning."""

    @model_validator(mode="after")
    def _exempt_or_closed(self) -> "OperatorOptions":
        if both := set(self.exempt_namespaces) & set(self.fail_closed_namespaces):
            raise ValueError(f"`{min(both)}` is in both exemptNamespaces and failClosedNamespaces; keep it in one")
        return self

    def fails_closed(self, namespace: str) -> bool:
        return namespace in self.fail_closed_namespaces and not self.report_only


class Spec(Egress):
    trusted_ca: TrustedCA | None = Field(default=None, alias="trustedCA")
    cluster: ClusterFacts = ClusterFacts()
    expect: list[Expect] = []
    scopes: list[Scope] = []
    operator: OperatorOptions = OperatorOptions()

    def proxies_of(self, scope: Scope) -> Proxies:
        own = scope.proxies
        if own or "fallback_proxies" not in scope.model_fields_set:
            return own or self.proxies
        return replace(self.proxies, fallbacks=own.fallbacks)

    def credentials_of(self, scope: Scope) -> CredentialsRef | None:
        return scope.credentials or (None if scope.proxies else self.credentials)


class Metadata(Part):
    model_config = ConfigDict(extra="ignore")

    name: values.ObjectName = "cluster"


class Policy(Part):
    """Who may use the HTTP proxy, and for which destinations."""

    model_config = ConfigDict(title=KIND)

    api_version: Literal["outroute.dev/v1alpha1"]
    kind: Literal["ProxyPolicy"]
    metadata: Metadata = Metadata()
    spec: Spec
    status: dict[str, Any] = {}
    """Written by the operator, and ignored in a file."""
