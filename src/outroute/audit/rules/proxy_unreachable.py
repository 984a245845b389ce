"""A proxy address that means nothing where the program runs."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.corrections import subject_of
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.audit.site import proxy_server
from outroute.audit.variables import proxies_in
from outroute.cluster.calls.call import auto_word_for
from outroute.cluster.components import Form


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    process, workload = caller.process, caller.process.workload
    for value, names in caller.by_value(list(proxies_in(caller.env))):
        if not (server := proxy_server(value)):
            continue
        is_alone = workload and len(workload.containers) == 1 and not workload.spec.get("hostNetwork")
        if server.is_loopback and is_alone:
            why, fix = "loopback is the pod's own, and no sidecar listens there", "Name the proxy's own address."
        elif process.form is not Form.POD and auto_word_for(server, scene.facts) == "clusterDNS":
            why, fix = "a node does not resolve the cluster's names", "Name the proxy by an address that nodes reach."
        else:
            continue
        message = f"{subject_of(caller, names)} points at {server}, but {why}."
        yield Cause(message, fix, caller.settings[names[0]].origin, symptom="proxyconnect tcp: dial tcp: ...")


RULE = Rule(
    "proxy-unreachable",
    "The proxy's address cannot be reached from where the program runs.",
    "Use an address that is valid in the program's own network and DNS.",
    _causes,
)
