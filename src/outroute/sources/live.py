"""Read a running cluster: only GET requests, a page at a time, and on past whatever RBAC refuses."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from outroute.cluster.manifest import manifests_in
from outroute.cluster.reduction import Reduction
from outroute.cluster.references import Name, secret_references
from outroute.errors import InputError
from outroute.formats.prose import some_of
from outroute.formats.untyped import dig, list_at, text_at
from outroute.programs.catalog import Catalog
from outroute.sources.kubectl import Connection, Kubectl, Refusal
from outroute.sources.pod_logs import read_pod_logs

_AT_ONCE = 4


@dataclass(frozen=True)
class _Resource:
    group: str
    plural: str
    namespaced: bool = True
    # Worth asking for by name, where listing is refused.
    vital: tuple[Name, ...] = ()
    field_selector: str = ""


_RESOURCES = (
    _Resource("", "nodes", namespaced=False),
    _Resource("", "services", vital=(("default", "kubernetes"),)),
    _Resource("", "serviceaccounts"),
    _Resource("", "configmaps", vital=(("kube-system", "kubeadm-config"), ("kube-system", "kube-proxy"))),
    _Resource("discovery.k8s.io", "endpointslices", vital=(("default", "kubernetes"),)),
    _Resource("networking.k8s.io", "servicecidrs", namespaced=False),
    _Resource("admissionregistration.k8s.io", "mutatingwebhookconfigurations", namespaced=False),
    _Resource("admissionregistration.k8s.io", "validatingwebhookconfigurations", namespaced=False),
    _Resource("apiextensions.k8s.io", "customresourcedefinitions", namespaced=False),
    _Resource("apiregistration.k8s.io", "apiservices", namespaced=False),
    _Resource("config.openshift.io", "proxies", namespaced=False),
    # ReplicaSets and the like are left out: their pods show what they run.
    *(_Resource("apps", plural) for plural in ("deployments", "daemonsets", "statefulsets")),
    *(_Resource("batch", plural) for plural in ("cronjobs", "jobs")),
    _Resource("", "pods"),
    _Resource("", "events", field_selector="type=Warning"),
)
_CLUSTERS = _Resource("cluster.x-k8s.io", "clusters")
_PROVISIONING = (
    _CLUSTERS,
    _Resource("cluster.x-k8s.io", "machinedeployments"),
    _Resource("controlplane.cluster.x-k8s.io", "kubeadmcontrolplanes"),
    _Resource("bootstrap.cluster.x-k8s.io", "kubeadmconfigtemplates"),
    *(_Resource("infrastructure.cluster.x-k8s.io", plural) for plural in ("vcdclusters", "vsphereclusters")),
)


def read_live(
    connection: Connection, skipped: list[str], notes: list[str], catalog: Catalog, *, with_provisioned: bool
) -> Reduction:
    """`with_provisioned` adds the Cluster API objects that describe other clusters."""
    try:
        connection.progress("Asking the cluster for its API groups")
        reader = _Reader(Kubectl(connection), connection)
        # The core group is read anyway, and Cluster API's objects describe other clusters.
        kinds = (r for p in catalog for r in p.resources if r.group and not r.group.endswith(_CLUSTERS.group))
        named = dict.fromkeys(_Resource(r.group, r.plural, not r.cluster_scoped) for r in kinds)
        for resource in (*_RESOURCES, *named, *(_PROVISIONING if with_provisioned else ())):
            reader.read(resource)
        managed = [] if with_provisioned else reader.names_of(_CLUSTERS)
        secrets = reader.read_secrets()
        if connection.pod_logs:
            read_pod_logs(reader.kubectl, connection, reader.found, skipped, notes)
    finally:
        connection.progress("")
    context = reader.kubectl.context
    notes.append(f"The API of context {context}: {reader.found.objects:,} objects, {secrets:,} of them Secrets.")
    skipped += [f"{', '.join(names)}: {why}" for why, names in reader.gaps.items()]
    if managed:
        skipped.append(f"the clusters that this one manages ({some_of(managed)}): pick one with --cluster")
    return reader.found


class _Reader:
    def __init__(self, kubectl: Kubectl, connection: Connection) -> None:
        self.kubectl = kubectl
        self.found = Reduction()
        self.gaps: dict[str, list[str]] = {}  # By cause, what it hides.
        self._progress = connection.progress
        try:
            groups = list_at(kubectl.get("/apis"), "groups")
        except Refusal as refusal:
            message = f"refuses even to list its API groups ({refusal.reason}); log in again"
            raise InputError(message, kubectl.origin) from None
        self._versions = {"": ["/api/v1"]} | {text_at(group, "name"): _prefixes_of(group) for group in groups}
        self._served_at: dict[_Resource, str] = {}

    def read(self, resource: _Resource) -> None:
        reason: str | None = "NotFound"
        # A group's preferred version may lack some of its kinds, as Flux's does.
        for prefix in self._versions.get(resource.group, ()):
            self._served_at[resource] = prefix
            if (reason := self._list(resource)) != "NotFound":
                break
        if reason in (None, "NotFound"):
            return
        why = _cause(reason, "list them")
        if reason == "Forbidden" and resource.namespaced:
            if self._list(resource, self.kubectl.namespace) is None:
                why = f"seen in namespace {self.kubectl.namespace} only, since {_cause(reason, 'list all')}"
            for name in resource.vital:
                self._add(self._get(resource, name))
        self.gaps.setdefault(why, []).append(resource.plural)

    def names_of(self, resource: _Resource) -> list[str]:
        if resource.group not in self._versions:
            return []
        try:
            pages = self.kubectl.pages(self._path(resource))
            return [text_at(item, "metadata", "name") for page in pages for item in list_at(page, "items")]
        except Refusal:
            return []

    def read_secrets(self) -> int:
        """Returns how many were read. They are never listed."""
        references = secret_references(self.found.manifests)
        names = sorted(references.wanted | references.customary)
        before = self.found.objects
        missed: dict[str, list[Name]] = {}
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            answers = pool.map(lambda name: self._get(_Resource("", "secrets"), name), names)
            for done, (name, answer) in enumerate(zip(names, answers, strict=True), 1):
                self._progress(f"Reading the Secrets that settings refer to: {done:,} of {len(names):,}")
                self._add(answer)
                if isinstance(answer, Refusal) and (answer.reason != "NotFound" or name in references.wanted):
                    missed.setdefault(_cause(answer.reason, "read it"), []).append(name)
        finally:
            pool.shutdown(cancel_futures=True)
        if references.passed_over:
            why = "taken by `envFrom`, and not read since nothing ties it to a proxy; give it with -f to have it judged"
            missed[why] = sorted(references.passed_over)
        for why, lost in missed.items():
            self.gaps.setdefault(why, []).append(f"Secret {some_of(['/'.join(name) for name in lost])}")
        return self.found.objects - before

    def _list(self, resource: _Resource, namespace: str = "") -> str | None:
        """Returns the server's reason if it refused, at the start or midway."""
        count = 0
        self._progress(f"Reading {resource.plural}")
        query = {"fieldSelector": resource.field_selector} if resource.field_selector else {}
        try:
            for page in self.kubectl.pages(self._path(resource, namespace), **query):
                self._add(page)
                count += len(list_at(page, "items"))
                self._progress(f"Reading {resource.plural}: {count:,}")
        except Refusal as refusal:
            return refusal.reason
        return None

    def _get(self, resource: _Resource, name: Name) -> Any:
        # A reference is anybody's text. `..` or a slash in it must not reach another path.
        if not name[1].strip(".") or quote(name[1], safe="") != name[1]:
            return Refusal("NotFound")
        try:
            return self.kubectl.get(f"{self._path(resource, name[0])}/{name[1]}")
        except Refusal as refusal:
            return refusal

    def _path(self, resource: _Resource, namespace: str = "") -> str:
        within = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
        prefix = self._served_at.get(resource) or self._versions[resource.group][0]
        return f"{prefix}{within}/{resource.plural}"

    def _add(self, answer: Any) -> None:
        for manifest in manifests_in(answer, self.kubectl.origin):
            self.found.add(manifest)


def _prefixes_of(group: Any) -> list[str]:
    """The preferred version's first."""
    versions = (dig(group, "preferredVersion"), *list_at(group, "versions"))
    return list(dict.fromkeys(f"/apis/{text_at(version, 'groupVersion')}" for version in versions))


def _cause(reason: str | None, action: str) -> str:
    if reason == "Forbidden":
        return f"this account may not {action}"
    return "does not exist" if reason == "NotFound" else f"not seen, or only in part; the API server said {reason}"
