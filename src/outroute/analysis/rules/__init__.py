"""The rules of table.yaml, and the code of those that every analysis runs."""

from collections.abc import Callable, Iterable
from importlib.resources import files

import msgspec
import yaml

from outroute.analysis.callers import Caller
from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.analysis.rules.ca_not_trusted import ca_not_trusted
from outroute.analysis.rules.credential_exposed import credential_exposed
from outroute.analysis.rules.entry_ignored import entry_ignored
from outroute.analysis.rules.inherited_proxy import inherited_proxy
from outroute.analysis.rules.lists import entry_breaks_client, list_syntax, list_too_long, over_broad_bypass
from outroute.analysis.rules.loopback import own_proxy_on_loopback
from outroute.analysis.rules.nodes_differ import nodes_differ
from outroute.analysis.rules.not_restarted import not_restarted
from outroute.analysis.rules.own_setting import own_setting
from outroute.analysis.rules.precedence import case_conflict, file_not_read, setting_overridden
from outroute.analysis.rules.proxy_address import malformed_proxy, proxy_scheme, proxy_unreachable
from outroute.analysis.rules.references import static_pod_reference, unexpanded_variable, unknown_client
from outroute.analysis.rules.routes import (
    call_fails,
    client_dependent,
    inside_call_proxied,
    outside_call_direct,
    own_route_is_wrong,
)
from outroute.analysis.rules.rule import Cause, Rule
from outroute.analysis.rules.siblings import proxy_on_sibling
from outroute.analysis.rules.stale_node_list import stale_node_list
from outroute.analysis.rules.systemd_drops_line import systemd_drops_line
from outroute.analysis.rules.thumbprint_ignored import thumbprint_ignored
from outroute.analysis.rules.variable_ignored import variable_ignored

_TABLE = yaml.load((files(__name__) / "table.yaml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
RULES = {name: msgspec.convert({"name": name, **row}, Rule) for name, row in _TABLE.items()}
ALIASES = {alias: rule.name for rule in RULES.values() for alias in rule.aliases}

# Each looks at one process's settings. A misrouted call goes to the first whose fix sets it right.
CAUSES: dict[str, Callable[[Caller, Analysis], Iterable[Cause]]] = {
    "systemd-drops-line": systemd_drops_line,
    "file-not-read": file_not_read,
    "unexpanded-variable": unexpanded_variable,
    "malformed-proxy": malformed_proxy,
    "proxy-scheme": proxy_scheme,
    "proxy-unreachable": proxy_unreachable,
    "own-setting": own_setting,
    "list-syntax": list_syntax,
    "entry-breaks-client": entry_breaks_client,
    "case-conflict": case_conflict,
    "setting-overridden": setting_overridden,
    "entry-ignored": entry_ignored,
    "over-broad-bypass": over_broad_bypass,
    "variable-ignored": variable_ignored,
    "stale-node-list": stale_node_list,
    "list-too-long": list_too_long,
}
# Each looks at the whole cluster, once the causes are known.
CHECKS: tuple[Callable[[Analysis], Iterable[Finding]], ...] = (
    inside_call_proxied,
    outside_call_direct,
    own_route_is_wrong,
    call_fails,
    client_dependent,
    unknown_client,
    inherited_proxy,
    credential_exposed,
    static_pod_reference,
    not_restarted,
    nodes_differ,
    proxy_on_sibling,
    ca_not_trusted,
    own_proxy_on_loopback,
    thumbprint_ignored,
)
