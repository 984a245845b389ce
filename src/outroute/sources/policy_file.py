"""Read a policy, and the credentials and certificates that it refers to."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from outroute.cluster.manifest import Manifest
from outroute.errors import InputError
from outroute.formats.certificates import parse_certificates
from outroute.formats.untyped import text_at
from outroute.formats.yaml_documents import load_documents
from outroute.location import Location
from outroute.policy.model import KIND, CredentialsRef, Policy
from outroute.policy.parsing import parse_policy
from outroute.programs.catalog import BUILT_IN, Catalog
from outroute.routing.proxies import Credentials
from outroute.sources.credentials import credentials_in_secret, keytab_credentials, parse_credentials
from outroute.sources.files import display_name, read_binary, read_text

MAX_POLICY_BYTES = 4 * 2**20
MAX_CREDENTIALS_BYTES = 16 * 2**10
MAX_CA_BYTES = 4 * 2**20


@dataclass(frozen=True)
class PolicyFile:
    policy: Policy
    location: Location
    directory: Path  # Where the files that it names are looked for.

    def read_credentials(self, credentials: CredentialsRef, manifests: Iterable[Manifest] = ()) -> Credentials:
        """From the file, or else from the Secret if it is among the sources."""
        if credentials.keytab:
            path = self.directory / credentials.keytab
            keytab = read_binary(str(path), limit=MAX_CREDENTIALS_BYTES)
            return keytab_credentials(credentials.principal, keytab, Location(str(path)))
        if credentials.file:
            path = self.directory / credentials.file
            if ":" in credentials.file and not path.exists():
                raise InputError("credentials.file must name a file, and holds no credentials itself", self.location)
            return parse_credentials(
                read_text(str(path), limit=2 * MAX_CREDENTIALS_BYTES), Location(str(path)), credentials
            )
        reference = credentials.secret_ref
        secret = reference and _find(manifests, "Secret", reference.namespace, reference.name)
        if not secret:
            message = "the password is needed here; add `credentials.file`, or give the Secret with -f"
            raise InputError(message, self.location)
        return credentials_in_secret(secret, credentials)

    def read_certificates(self, manifests: Iterable[Manifest] = ()) -> list[str]:
        """The trusted CA, a PEM certificate each; none if the policy has no `trustedCA`."""
        trusted = self.policy.spec.trusted_ca
        if trusted is None:
            return []
        reference = trusted.config_map_ref
        if trusted.file:
            origin = Location(str(self.directory / trusted.file))
            text = read_text(origin.file, limit=MAX_CA_BYTES)
        elif reference and (holder := _find(manifests, "ConfigMap", reference.namespace, reference.name)):
            origin, text = holder.location.at("data", reference.key), holder.entries().get(reference.key, "")
        else:
            message = "the certificate is needed here; add `trustedCA.file`, or give the ConfigMap with -f"
            raise InputError(message, self.location.at("spec", "trustedCA"))
        try:
            return parse_certificates(text)
        except ValueError as error:
            raise InputError(str(error), origin) from None


def read_policy(path: str, catalog: Catalog = BUILT_IN) -> PolicyFile:
    name = display_name(path)
    documents = load_documents(read_text(path, limit=MAX_POLICY_BYTES), name)
    policies = [document for document in documents if text_at(document.data, "kind") == KIND] or documents[:1]
    if not policies:
        raise InputError("is empty; `outroute init` drafts a policy", Location(name))
    if len(policies) > 1:
        raise InputError("is a second ProxyPolicy; keep one in each file", policies[1].location)
    document = policies[0]
    policy = parse_policy(document.data, document.location, document.repeated_keys, catalog)
    return PolicyFile(policy, document.location, Path(path).parent)


def _find(manifests: Iterable[Manifest], kind: str, namespace: str, name: str) -> Manifest | None:
    return next((m for m in manifests if (m.kind, m.namespace, m.name) == (kind, namespace, name)), None)
