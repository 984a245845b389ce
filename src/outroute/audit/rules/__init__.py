"""The table of rules.

Order matters among those that look for causes: a misrouted call goes to the first whose cure sets it right.
"""

from outroute.audit.rules import (
    call_fails,
    case_conflict,
    client_dependent,
    credential_exposed,
    entry_breaks_client,
    entry_ignored,
    file_not_read,
    inherited_proxy,
    inside_call_proxied,
    list_syntax,
    list_too_long,
    malformed_proxy,
    nodes_differ,
    not_restarted,
    outside_call_direct,
    over_broad_bypass,
    policy_drift,
    proxy_scheme,
    proxy_unreachable,
    setting_overridden,
    stale_node_list,
    static_pod_reference,
    systemd_drops_line,
    unexpanded_variable,
    unknown_client,
    variable_ignored,
)
from outroute.audit.rules.rule import Rule

RULES: dict[str, Rule] = {
    rule.slug: rule
    for rule in (
        systemd_drops_line.RULE,
        file_not_read.RULE,
        unexpanded_variable.RULE,
        malformed_proxy.RULE,
        proxy_scheme.RULE,
        proxy_unreachable.RULE,
        list_syntax.RULE,
        entry_breaks_client.RULE,
        case_conflict.RULE,
        setting_overridden.RULE,
        entry_ignored.RULE,
        over_broad_bypass.RULE,
        variable_ignored.RULE,
        stale_node_list.RULE,
        list_too_long.RULE,
        inside_call_proxied.RULE,
        outside_call_direct.RULE,
        call_fails.RULE,
        client_dependent.RULE,
        unknown_client.RULE,
        inherited_proxy.RULE,
        credential_exposed.RULE,
        static_pod_reference.RULE,
        not_restarted.RULE,
        nodes_differ.RULE,
        policy_drift.RULE,
    )
}
