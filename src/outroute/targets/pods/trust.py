"""How each client is made to trust one more CA while it keeps the public roots."""

import re
from collections.abc import Iterator, Mapping

from outroute.analysis.findings import Finding, Severity
from outroute.cluster.process import Setting
from outroute.cluster.record import Claim
from outroute.cluster.workloads import Container, Workload
from outroute.formats.untyped import list_at, text_at
from outroute.plan.grants import Grant
from outroute.plan.pod_relays import runs_on_windows
from outroute.routing.clients.java import TOOL_OPTIONS
from outroute.targets.editing import Object
from outroute.targets.pods.support import CA_CONFIG_MAP, CA_DIRECTORY, CA_FILE
from outroute.targets.pods.trust_stores import JAVA_STORE, PEM_BUNDLE, TRUST_STORES, TrustStore

CA_VOLUME: Object = {"name": CA_CONFIG_MAP, "configMap": {"name": CA_CONFIG_MAP}}
CA_MOUNT: Object = {"name": CA_CONFIG_MAP, "mountPath": CA_DIRECTORY, "readOnly": True}
DIRECTORIES_VARIABLE = "SSL_CERT_DIR"
ALL_DIRECTORIES = f"{CA_DIRECTORY}:/etc/ssl/certs:/etc/pki/tls/certs"
JAVA_OPTION = f"-Djavax.net.ssl.trustStore={JAVA_STORE.path}"

# Go and OpenSSL read these folders as well as their own bundle.
_FOLDERS = {DIRECTORIES_VARIABLE: ALL_DIRECTORIES}
# git ignores OpenSSL's variables, and on Debian loses the public roots to GIT_SSL_CAPATH.
_GIT = {"GIT_SSL_CAINFO": PEM_BUNDLE.path}
_NODE = {"NODE_EXTRA_CA_CERTS": CA_FILE}
# httpx reads the first; requests, pip and botocore the second. AWS_CA_BUNDLE would replace the roots of Go's SDK too.
_PYTHON = _FOLDERS | _GIT | dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), PEM_BUNDLE.path)
_VARIABLES = {
    **dict.fromkeys(("grpc-go", "dotnet", "vector", "urllib", "aiohttp", "ruby"), _FOLDERS),
    **dict.fromkeys(("go", "curl"), _FOLDERS | _GIT),
    **dict.fromkeys(("requests", "httpx", "botocore"), _PYTHON),
    "grpc-core": _FOLDERS | {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": PEM_BUNDLE.path},
    "java": {TOOL_OPTIONS: JAVA_OPTION},
    "node": _NODE,
    "default": _PYTHON | _NODE,
}
_FIXES = {"fluent-bit": "Set the output's `tls.ca_file` to", "wget": "Pass --ca-certificate with"}
_TRUST_STORE_PROPERTY = re.compile(r"javax\.net\.ssl\.trustStore(Type|Provider|Password)?=")


def _family(grant: Grant) -> str:
    """`curl` for curl-8, `requests` for python-requests."""
    return re.sub(r"^python-|-([\d.]+|http)$", "", grant.client.id)


def trust_variables(grant: Grant, workload: Workload) -> dict[str, str]:
    if workload.is_static or runs_on_windows(workload):
        return {}
    if workload.component and _family(grant) == "go":
        return _FOLDERS  # Other Go programs, such as Argo CD and CI runners, run git.
    return (_VARIABLES[_family(grant.beside)] if grant.beside else {}) | _VARIABLES.get(_family(grant), {})


def has_own_trust_store(container: Container, settings: Mapping[str, Setting]) -> bool:
    texts = (*container.arguments, *(setting.value or "" for setting in settings.values()))
    return any(map(_TRUST_STORE_PROPERTY.search, texts))


def stores_named_by(container: Object, claim: Claim) -> list[TrustStore]:
    """Those that outroute's variables in this container point at."""
    ours = (*claim.added, *claim.merged)
    values = " ".join(text_at(item, "value") for item in list_at(container, "env") if item["name"] in ours)
    return [store for store in TRUST_STORES if store.path in values]


def trust_findings(grant: Grant, workload: Workload) -> Iterator[Finding]:
    severity: Severity = "warning"
    client = _family(grant)
    if workload.is_static:
        paths = (text_at(volume, "hostPath", "path") for volume in list_at(workload.spec, "volumes"))
        severity = "info" if any(path.startswith(("/etc/ssl", "/etc/pki")) for path in paths) else "warning"
        message = "A static pod cannot mount a ConfigMap, so it trusts the CA only through the node's trust store."
        fix = "Install the CA with `outroute apply`, and mount the node's /etc/ssl/certs, as kubeadm does."
    elif runs_on_windows(workload):
        message = "Programs on Windows read its certificate store, and no variable adds a CA to that."
        fix = f"Import {CA_FILE} when the container starts, or build the CA into the image."
    elif client in _VARIABLES:
        return
    else:
        message = f"No variable adds a CA to {client}, so it is only mounted."
        fix = f"{_FIXES.get(client, 'Make the image trust')} {CA_FILE}."
    yield Finding("ca-not-trusted", severity, grant.component, message, fix, location=workload.manifest.location)
