"""The table of every rule that a finding can name. docs/rules.md is checked against it.

Order matters among those that look for causes: a misrouted call goes to the first whose fix sets it right.
"""

from outroute.analysis.rules.credential_exposed import credential_exposed
from outroute.analysis.rules.entry_ignored import entry_ignored
from outroute.analysis.rules.inherited_proxy import inherited_proxy
from outroute.analysis.rules.lists import entry_breaks_client, list_syntax, list_too_long, over_broad_bypass
from outroute.analysis.rules.nodes_differ import nodes_differ
from outroute.analysis.rules.not_restarted import not_restarted
from outroute.analysis.rules.pod_spec import static_pod_reference, unknown_client
from outroute.analysis.rules.precedence import case_conflict, file_not_read, setting_overridden
from outroute.analysis.rules.proxy_address import malformed_proxy, proxy_scheme, proxy_unreachable
from outroute.analysis.rules.routes import call_fails, client_dependent, inside_call_proxied, outside_call_direct
from outroute.analysis.rules.rule import Rule
from outroute.analysis.rules.stale_node_list import stale_node_list
from outroute.analysis.rules.systemd_drops_line import systemd_drops_line
from outroute.analysis.rules.unexpanded_variable import unexpanded_variable
from outroute.analysis.rules.variable_ignored import variable_ignored

RULES: dict[str, Rule] = {
    rule.name: rule
    for rule in (
        Rule(
            "systemd-drops-line",
            "systemd drops or alters a proxy setting.",
            'Write `Environment="NAME=value"` under `[Service]` with each % doubled, or use an environment file.',
            causes=systemd_drops_line,
        ),
        Rule(
            "file-not-read",
            "Proxy settings stand in a file that the program never reads.",
            "Move them to a drop-in named `*.conf` in `/etc/systemd/system/UNIT.service.d/`.",
            causes=file_not_read,
        ),
        Rule(
            "unexpanded-variable",
            "A proxy setting refers to a variable that nothing expands.",
            "Write the value itself. In a pod's `env`, write `$(NAME)` after the entry that defines NAME.",
            causes=unexpanded_variable,
        ),
        Rule(
            "malformed-proxy",
            "A proxy address is not a valid URL.",
            "Write `http://HOST:PORT`, with no quotes or spaces, and percent-encode the login.",
            causes=malformed_proxy,
        ),
        Rule(
            "proxy-scheme",
            "A proxy is given with https:// although it speaks plain HTTP.",
            "The scheme says how to reach the proxy, not which calls it carries: write http://.",
            causes=proxy_scheme,
        ),
        Rule(
            "proxy-unreachable",
            "The proxy's address cannot be reached from where the program runs.",
            "Use an address that is valid in the program's own network and DNS.",
            causes=proxy_unreachable,
        ),
        Rule(
            "list-syntax",
            "A bypass list has the wrong separators, quotes or stray spaces.",
            "Separate entries with bare commas, or with vertical bars for Java, and leave quotes out of the value.",
            causes=list_syntax,
        ),
        Rule(
            "entry-breaks-client",
            "A bypass entry makes the client fail on every request.",
            "Replace the entry with the single addresses that are called, or use the relay.",
            causes=entry_breaks_client,
        ),
        Rule(
            "case-conflict",
            "The upper-case and lower-case variables differ.",
            "Give both spellings the same value.",
            causes=case_conflict,
        ),
        Rule(
            "setting-overridden",
            "A later or stronger setting replaces the one that would work.",
            "Keep each variable in one place. An environment file beats `Environment=`, and daemon.json beats both.",
            causes=setting_overridden,
        ),
        Rule(
            "entry-ignored",
            "A bypass entry means nothing to this client.",
            "Spell the entry as the client needs it, or write out the addresses that are called.",
            causes=entry_ignored,
        ),
        Rule(
            "over-broad-bypass",
            "A bypass entry takes in outside hosts.",
            "Narrow the entry to the site's own hosts or ranges.",
            causes=over_broad_bypass,
        ),
        Rule(
            "variable-ignored",
            "The proxy is given under a name that this client does not read.",
            "Set both letter cases of HTTP_PROXY, HTTPS_PROXY and NO_PROXY; for Java, set its properties.",
            causes=variable_ignored,
        ),
        Rule(
            "stale-node-list",
            "A bypass list names the nodes one by one.",
            "List the nodes' network, so that a new node is covered.",
            causes=stale_node_list,
        ),
        Rule(
            "list-too-long",
            "A bypass list is too long for its reader.",
            "List ranges in place of single addresses, or use the relay.",
            causes=list_too_long,
        ),
        Rule(
            "inside-call-proxied",
            "A call to an inside destination goes to the proxy.",
            "Add the destination to the bypass list, in the form in which it is dialled.",
            check=inside_call_proxied,
        ),
        Rule(
            "outside-call-direct",
            "A call to the outside goes direct, although the site uses a proxy.",
            "Give the program the proxy. If it has a direct way out, say so in a policy, or silence the rule.",
            check=outside_call_direct,
        ),
        Rule(
            "call-fails",
            "The client refuses its proxy settings, so a call fails before it is made.",
            "Mend the setting that the message names.",
            check=call_fails,
        ),
        Rule(
            "client-dependent",
            "A call goes the wrong way in some of the clients that the program may have.",
            "Spell the settings so that all of them agree, or name the client with `outroute.dev/client`.",
            check=client_dependent,
        ),
        Rule(
            "unknown-client",
            "A client annotation names no known client.",
            "Write one of the ids that `outroute explain URL` lists.",
            check=unknown_client,
        ),
        Rule(
            "inherited-proxy",
            "The control plane has a proxy that none of its calls needs.",
            "Take the variables out, and run kubeadm without them.",
            check=inherited_proxy,
        ),
        Rule(
            "credentials-exposed",
            "The proxy's password can be read by others.",
            "Keep it in a Secret or a 0600 file, or in a relay, and change it.",
            check=credential_exposed,
            aliases=("credential-exposed",),
        ),
        Rule(
            "static-pod-reference",
            "A static pod takes a proxy setting from a Secret or ConfigMap.",
            "Write the value itself, and keep a login in a relay.",
            check=static_pod_reference,
        ),
        Rule(
            "not-restarted",
            "A daemon runs with other proxy settings than its files give it.",
            "Reload systemd and restart the service.",
            check=not_restarted,
        ),
        Rule(
            "nodes-differ",
            "A program's proxy settings differ between nodes.",
            "Give every node the same settings, for instance with `outroute apply`.",
            check=nodes_differ,
        ),
        Rule(
            "policy-drift",
            "A program's settings are not what the policy gives it.",
            "Carry the policy out again, or change the policy to say what is wanted.",
        ),
        # Reported by the plan, a target, `apply` or the operator.
        Rule(
            "pending-entry",
            "A call needs an `auto:` entry whose fact is unknown.",
            "State the field that the finding names.",
        ),
        Rule(
            "only-catches-cluster",
            "An entry of `only` covers an in-cluster destination.",
            "Narrow the entry to the outside hosts.",
        ),
        Rule(
            "inside-call-unsure",
            "An in-cluster call may go to the proxy.",
            "Add its `auto:` entry, or state the fact that it needs.",
        ),
        Rule(
            "entry-unspellable",
            "The client cannot be told an entry, and bypasses less.",
            "Name the `client`, or use the relay.",
        ),
        Rule(
            "entry-wider",
            "The client reads an entry more widely than it is meant.",
            "Name the `client`, or use the relay.",
        ),
        Rule("entry-reinterpreted", "An entry such as `10.1.*` was read as its range.", "Write the range."),
        Rule(
            "proxy-unspellable",
            "The client cannot use the proxies as stated.",
            "Give both schemes one http:// proxy, or use the relay.",
        ),
        Rule("cloud-api-incomplete", "The provider's config does not name all its hosts.", "List the others yourself."),
        Rule("relay-unreachable", "A static pod cannot reach the node's relay.", "Set `hostNetwork: true`."),
        Rule(
            "scope-matches-nothing",
            "The sources hold nothing in a scope.",
            "Check its components, namespaces and labels.",
        ),
        Rule(
            "scope-not-writable", "No target can give a component its settings.", "Name the component that starts it."
        ),
        Rule(
            "scope-widened",
            "The platform gives one setting to more than the scope.",
            "Add those components to the scope.",
        ),
        Rule(
            "unscoped-settings",
            "A component in no scope keeps its own proxy settings.",
            "Remove them, or add it to a scope.",
        ),
        Rule(
            "platform-limit",
            "The platform cannot express what the policy asks.",
            "Change the policy as the finding says.",
        ),
        Rule("namespace-assumed", "An object names no namespace.", "Say where it will be applied, with -n."),
        Rule("own-settings-kept", "A container keeps its own proxy settings.", "Remove them, or pass --replace."),
        Rule(
            "own-settings-replaced",
            "The policy's settings replace a container's own.",
            "Check that the policy says all they said.",
        ),
        Rule("own-settings-unseen", "A variable from an unseen `envFrom` may be hidden.", "Give that object with -f."),
        Rule("ca-not-trusted", "No variable adds the CA for this client.", "Add it to the client's own trust store."),
        Rule(
            "config-not-edited",
            "The object that configures a program is not in the input.",
            "Pass it through `inject` too.",
        ),
        Rule("hook-runs-first", "A Helm hook starts before the ConfigMaps that it mounts exist.", "Use --support-out."),
        Rule(
            "sidecar-unsupported",
            "The pod cannot run the relay as a sidecar.",
            "Use a `noProxy` list in place of the relay.",
        ),
        Rule("relay-image-unset", "No image was named for the relay.", "Pass --image."),
        Rule(
            "relay-needs-cluster-dns",
            "A cloud controller's relay needs DNS before that runs.",
            "Set `dnsPolicy: Default`.",
        ),
        Rule("hand-made-wins", "A hand-made setting beats outroute's.", "Remove it."),
        Rule("hand-made-stays", "A hand-made setting stays in effect beside outroute's.", "Move it into the policy."),
        Rule("hand-made-overridden", "A hand-made setting no longer has an effect.", "Remove it."),
        Rule(
            "file-still-needed", "A unit names a file that goes with its scope.", "Remove that line, or keep the scope."
        ),
        Rule("leak-in-use", "A static pod in no scope would lose a proxy that it uses.", "Add it to a scope."),
        Rule("manifest-unreadable", "A static pod's manifest cannot be read.", "Run as root, and check its YAML."),
        Rule("second-manifest", "Two files describe one static pod.", "Move the backup out of the folder."),
        Rule(
            "namespace-not-trusted",
            "A pod looks like a component, but its namespace is not trusted.",
            "List the namespace.",
        ),
        Rule("namespace-out-of-reach", "A scope lists a namespace that the operator may not touch.", "Widen its RBAC."),
        Rule("pod-unreadable", "The webhook cannot read a pod.", "Correct the field that the finding names."),
    )
}
ALIASES = {alias: rule.name for rule in RULES.values() for alias in rule.aliases}
