"""The credentials and the CA that a policy refers to, as the cluster holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from outroute.errors import InputError
from outroute.formats.certificates import parse_certificates
from outroute.location import Location
from outroute.operator.core.observed import Observed
from outroute.operator.core.resources import CONFIG_MAP, SECRET
from outroute.operator.core.slimming import manifest_of
from outroute.policy.model import ConfigMapRef, CredentialsRef, Spec
from outroute.routing.proxies import Credentials
from outroute.sources.credentials import credentials_in_secret
from outroute.targets.output import Materials


@dataclass(frozen=True)
class References:
    credentials_by_scope: Mapping[CredentialsRef, Credentials] = field(default_factory=dict, repr=False)
    certificates: Mapping[ConfigMapRef, list[str]] = field(default_factory=dict)
    lacks_ca: bool = False
    problems: tuple[str, ...] = ()

    @cached_property
    def materials(self) -> Materials:
        certificates = next(iter(self.certificates.values()), [])
        return Materials(self._credentials, lambda: certificates)

    def _credentials(self, credentials: CredentialsRef) -> Credentials:
        if credentials not in self.credentials_by_scope:
            raise InputError("the Secret that `credentials.secretRef` names cannot be read")
        return self.credentials_by_scope[credentials]


def read_references(spec: Spec, observed: Observed, earlier: References) -> References:
    """What has gone missing is a problem, but its earlier value stays in use."""
    credentials_by_scope: dict[CredentialsRef, Credentials] = {}
    certificates, problems = {}, []
    used = (spec.credentials_of(scope) for scope in spec.scopes)
    for stated in dict.fromkeys(credentials for credentials in used if credentials and credentials.secret_ref):
        try:
            credentials_by_scope[stated] = _read_credentials(stated, observed)
        except InputError as error:
            problems.append(str(error))
            if stated in earlier.credentials_by_scope:
                credentials_by_scope[stated] = earlier.credentials_by_scope[stated]
    if ca := spec.trusted_ca and spec.trusted_ca.config_map_ref:
        try:
            certificates[ca] = _read_certificates(ca, observed)
        except InputError as error:
            problems.append(str(error))
            certificates |= {ca: earlier.certificates[ca]} if ca in earlier.certificates else {}
    return References(credentials_by_scope, certificates, bool(ca and not certificates), tuple(problems))


def _read_credentials(stated: CredentialsRef, observed: Observed) -> Credentials:
    reference = stated.secret_ref
    assert reference
    if secret := observed.get(SECRET, reference.namespace, reference.name):
        return credentials_in_secret(manifest_of(secret), stated)
    where = Location(f"Secret {reference.namespace}/{reference.name}")
    raise InputError(
        "does not exist, or holds no credentials; create it with the keys `username` and `password`", where
    )


def _read_certificates(reference: ConfigMapRef, observed: Observed) -> list[str]:
    where = Location(f"ConfigMap {reference.namespace}/{reference.name}")
    holder = observed.get(CONFIG_MAP, reference.namespace, reference.name)
    if holder is None:
        raise InputError(f"does not exist; create it with the CA's certificate under the key `{reference.key}`", where)
    try:
        return parse_certificates(manifest_of(holder).entries().get(reference.key, ""))
    except ValueError as error:
        raise InputError(str(error), where.at("data", reference.key)) from None
