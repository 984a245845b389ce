"""Read one scope's rules from a policy and its sources, and know which files they came from."""

import os
import ssl
from dataclasses import replace
from pathlib import Path

from outroute.analysis.auto_entries import settling_field
from outroute.analysis.scopes import AppliedPolicy, ResolvedScope, free_relay_port
from outroute.authentication import check_installed
from outroute.cluster.inventory import Inventory
from outroute.errors import InputError, suggest
from outroute.plan.relay_policy import CREDENTIALS_COPY_VARIABLE
from outroute.policy.model import CredentialsRef
from outroute.relay.settings import Settings, trusting
from outroute.routing.proxies import Credentials
from outroute.sources.files import STANDARD_INPUT
from outroute.sources.inventory import Sources, read_inventory
from outroute.sources.policy_file import PolicyFile, read_policy


class Loader:
    def __init__(self, policy_path: str, scope_name: str, sources: Sources) -> None:
        self._policy_path, self._scope_name, self._sources = policy_path, scope_name, sources
        self.paths = frozenset({policy_path, *sources.files, *sources.roots} - {STANDARD_INPUT})
        self.folders = tuple(sources.files)
        self.needs_refresh = sources != replace(sources, roots=(), live=None)
        self.reads_standard_input = STANDARD_INPUT in (policy_path, *sources.files, *sources.roots)
        self._piped_policy: PolicyFile | None = None
        self._piped_inventory: Inventory | None = None

    def load(self) -> Settings:
        inventory = self._piped_inventory or read_inventory(self._sources)
        policy_file = self._piped_policy or read_policy(self._policy_path, inventory.catalog)
        self._piped_policy = policy_file if self._policy_path == STANDARD_INPUT else None
        self._piped_inventory = inventory if STANDARD_INPUT in self._sources.files else None
        scope = self._scope(AppliedPolicy(policy_file.policy, inventory, policy_file.location))
        credentials = self._credentials(policy_file, scope.credentials, inventory) if scope.credentials else None
        certificates = self._certificates(policy_file, inventory) if scope.proxies.has_tls else ()
        entries = scope.only or scope.bypass
        self.paths |= {item.origin.file for item in entries.resolved if item.word and Path(item.origin.file).is_file()}
        notes = [f"skipped {line}" for line in inventory.skipped]
        notes += [f"auto:{word} is pending, so it matches only what is known so far" for word in scope.pending]
        port = scope.relay_port or free_relay_port(scope.name, set())
        return Settings(scope.name, scope.relay_router, credentials, certificates, port, _summary(scope), tuple(notes))

    def _scope(self, policy: AppliedPolicy) -> ResolvedScope:
        scopes = {scope.name: scope for scope in policy.scopes}
        scope = scopes.get(self._scope_name)
        if scope is None:
            hint = suggest(self._scope_name, scopes) if scopes else "add one under `spec.scopes`"
            raise InputError(f"has no scope `{self._scope_name}`: {hint}", policy.location)
        if scope.only and scope.only.pending:
            word = scope.only.pending[0]
            message = (
                f"auto:{word} is pending, so calls meant for the proxy would go direct; "
                f"state `{settling_field(word)}`, or add a source that holds it with -f or --root"
            )
            raise InputError(message, scope.location.at("only"))
        return scope

    def _credentials(self, policy_file: PolicyFile, credentials: CredentialsRef, inventory: Inventory) -> Credentials:
        check_installed(credentials.scheme)
        if credentials.path:
            path, copy = policy_file.directory / credentials.path, os.environ.get(CREDENTIALS_COPY_VARIABLE)
            if copy and not os.access(path, os.R_OK):
                path, credentials = Path(copy), credentials.model_copy(update={"file": copy, "keytab": None})
            self.paths |= {str(path)}
        return policy_file.read_credentials(credentials, inventory.manifests)

    def _certificates(self, policy_file: PolicyFile, inventory: Inventory) -> tuple[str, ...]:
        trusted = policy_file.policy.spec.trusted_ca
        if trusted and trusted.file:
            self.paths |= {str(policy_file.directory / trusted.file)}
        certificates = tuple(policy_file.read_certificates(inventory.manifests))
        try:
            trusting(certificates)
        except ssl.SSLError:
            message = "holds a certificate that OpenSSL cannot read; export it again as PEM"
            raise InputError(message, policy_file.location.at("spec", "trustedCA")) from None
        return certificates


def _summary(scope: ResolvedScope) -> str:
    upstreams = " and ".join(dict.fromkeys(proxy.url() for proxy in (scope.proxies.https, scope.proxies.http) if proxy))
    count = len((scope.only or scope.bypass).resolved)
    entries = f"{count} {'entry' if count == 1 else 'entries'}"
    what = f"the {entries} of `only`" if scope.only else f"all but the {entries} of noProxy"
    fallbacks = "".join(f", else to {proxy.url()}" for proxy in scope.proxies.fallbacks)
    scheme = scope.credentials.scheme if scope.credentials else ""
    credentials = {"": "", "basic": ", with credentials"}.get(scheme, f", with credentials ({scheme})")
    return f"scope {scope.name} sends {what} to {upstreams}{fallbacks}{credentials}"
