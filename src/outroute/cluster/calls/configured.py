"""The calls that the control plane is told to make in the files that its flags name."""

from collections.abc import Iterator, Mapping

from outroute.cluster.calls.call import Call, call_anywhere
from outroute.cluster.discovery.kubeconfigs import kubeconfig_servers
from outroute.cluster.facts import Facts
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.tree import Tree
from outroute.formats.untyped import dig, list_at
from outroute.routing.destination import Destination

_KUBECONFIGS = {
    "authentication-token-webhook-config-file": "authentication webhook",
    "authorization-webhook-config-file": "authorization webhook",
    "audit-webhook-config-file": "audit webhook",
}
# By component and flag: the purpose, the list in the file, and the field of each item that holds a URL.
_LISTS = {
    ("kube-apiserver", "authentication-config"): ("OIDC issuer", "jwt", ("issuer", "url")),
    ("kube-scheduler", "config"): ("scheduler extender", "extenders", ("urlPrefix",)),
}


def configured_calls(component: str, flags: Mapping[str, str], tree: Tree, facts: Facts) -> Iterator[Call]:
    for flag, path in flags.items():
        if flag in _KUBECONFIGS:
            for server, origin in kubeconfig_servers(tree.read(path), tree.locate(path).file):
                yield call_anywhere(server, _KUBECONFIGS[flag], facts, origin)
        elif (component, flag) in _LISTS:
            purpose, key, field = _LISTS[component, flag]
            for config, origin in embedded_documents(tree.read(path), tree.locate(path).file):
                for index, item in enumerate(list_at(config, key)):
                    if url := Destination.parse_or_none(dig(item, *field)):
                        yield call_anywhere(url, purpose, facts, origin.at(key, index, *field))
