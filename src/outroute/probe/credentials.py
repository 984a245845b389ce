"""The proxy and the credentials with which a flow's component would dial."""

from collections.abc import Callable
from urllib.parse import unquote

from outroute.analysis.flows import Flow
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.errors import InputError
from outroute.plan.model import Plan
from outroute.policy.model import CredentialsRef
from outroute.probe.attempts import Way, proxy_of
from outroute.redaction import MASK, Password, mask_url
from outroute.routing.proxies import Credentials


def planned_way(flow: Flow, plan: Plan, read_credentials: Callable[[CredentialsRef], Credentials]) -> Way:
    """A relay's own hop is tried, so the relay need not be running."""
    scope = plan.planner.by_name.get(flow.planned_scope)
    # A program's own flag may name another proxy, which must not get the policy's credentials.
    if scope is None or proxy_of(flow) not in (scope.proxies.http, scope.proxies.https):
        return audited_way(flow, plan.planner.inventory)
    credentials, fallbacks = scope.credentials, scope.proxies.fallbacks
    try:
        return Way(proxy_of(flow), read_credentials(credentials) if credentials else None, fallbacks=fallbacks)
    except InputError:
        if credentials and credentials.path:
            raise
        return Way(proxy_of(flow), is_credentials_unseen=True, fallbacks=fallbacks)  # Their Secret was not given.


def audited_way(flow: Flow, inventory: Inventory) -> Way:
    """Credentials are sent only to the proxy that they were written for."""
    proxy = proxy_of(flow)
    shown = flow.decision.proxy or ""
    own = [process for process in inventory.processes if process.component == flow.component]
    if "@" not in shown:
        return Way(
            proxy,
            is_credentials_unseen=any(map(_keeps_credentials_apart, own)) or "at the relay" in flow.decision.reason,
        )
    # An embedded containerd has no settings of its own.
    for process in own or inventory.processes:
        for value in filter(None, process.env.values()):
            if "@" in value and mask_url(value).rpartition("://")[2] == shown.rpartition("://")[2]:
                user, _, password = value.split("://", 1)[-1].rpartition("@")[0].partition(":")
                if not password.startswith(MASK):
                    return Way(proxy, Credentials(unquote(user), Password(unquote(password))))
    return Way(proxy, is_credentials_unseen=True)


def _keeps_credentials_apart(process: Process) -> bool:
    if process.program and process.program.writer == "apt" and process.tree:
        return bool(process.tree.names("/etc/apt/auth.conf.d") or process.tree.read("/etc/apt/auth.conf"))
    return "proxy_password" in process.settings
