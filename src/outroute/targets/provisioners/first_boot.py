"""Addresses that a Cluster API machine learns only when it boots."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from outroute.cluster.discovery.cluster_api import LATE_ADDRESS, LATE_ENDPOINT
from outroute.cluster.effective.units import OWN_DIRECTORY
from outroute.cluster.facts import Fact
from outroute.location import Location
from outroute.plan.build import build_plan
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.plan.planner import Planner
from outroute.routing.destination import Destination
from outroute.routing.entries import Kind
from outroute.targets.output import HEADER, File

SCRIPT = f"{OWN_DIRECTORY}/first-boot.sh"
BOUND_AT_FIRST_BOOT = ("controlPlane",)
# On a control-plane machine, kubeadm points these at the machine's own address.
_LOCAL_CLIENTS = {"kubelet", "kube-controller-manager", "kube-scheduler"}

# User data is a Jinja template, and clusterctl and envsubst expand variables. So the script has no
# doubled brace and no named variable: all of them leave `$1` alone.
_FIELD = r"""set -e
field() {
  cat /run/kubeadm/kubeadm.yaml /run/kubeadm/kubeadm-join-config.yaml /etc/kubeadm.yml "$2" 2>/dev/null |
    tr -d "\"' \r" | sed -nE "s/#.*//; s/^($1):(.+)/\2/p" | head -n 1
}
"""
_ENDPOINT = r"""set -- "$(field 'controlPlaneEndpoint|apiServerEndpoint')"
[ -n "$1" ] || set -- "$(field server "$(field kubeConfigPath)")"
set -- "$(echo "$1" | sed -E 's|^https://||; s/^([^:]*|.*]):[0-9]+$/\1/' | tr -d '[]')"
case $1 in '' | *[!A-Za-z0-9.:-]*) echo "outroute: kubeadm's configuration has no usable endpoint" >&2; exit 1 ;; esac
"""
# Left to choose, kubeadm takes the address of the default route. Asking for a route sends nothing.
_ADDRESS = r"""set -- $(field advertiseAddress | grep -xE '[0-9a-fA-F.:]*[1-9a-fA-F][0-9a-fA-F.:]*' || true) \
  $( (ip route get 192.0.2.1 || ip route get 2001:db8::1) 2>/dev/null | sed -nE 's/.* src ([^ ]+).*/\1/p') 127.0.0.1
"""


def with_stand_ins(plan: Plan) -> Plan:
    """The plan again, with a stand-in for each address that only the booting machine can know."""
    planner, facts = plan.planner, plan.planner.facts
    late = {}
    if not facts.control_plane_endpoint:
        late["control_plane_endpoint"] = _stand_in(LATE_ENDPOINT)
    local = [grant for name, grant in plan.grants.items() if name in _LOCAL_CLIENTS]
    if not (facts.advertise_addresses or all(map(_bypasses_nodes, local))):
        late["advertise_addresses"] = _stand_in(LATE_ADDRESS)
    if not late:
        return plan
    inventory = replace(planner.inventory, facts=replace(planner.inventory.facts, **late))  # type: ignore[arg-type]
    return build_plan(Planner(planner.policy, inventory, planner.location))


def _bypasses_nodes(grant: Grant) -> bool:
    return any(item.word == "nodes" and item.entry.kind is Kind.RANGE for item in grant.scope.component_bypass.resolved)


def _stand_in(host: str) -> Fact[Destination]:
    fact: Fact[Destination] = Fact()
    fact.add(Destination("https", host, 6443), Location("first boot"))
    return fact


def without_subdomains(file: File) -> File:
    """Some spellings list a name twice, once with a leading dot. Before an address, that dot is nonsense."""
    return replace(file, content=file.content.replace(f",.{LATE_ENDPOINT}", "").replace(f",.{LATE_ADDRESS}", ""))


def first_boot_script(files: Sequence[File]) -> File | None:
    """Replaces the stand-ins in these files. None if they hold none."""
    script = ""
    for stand_in, lookup in ((LATE_ADDRESS, _ADDRESS), (LATE_ENDPOINT, _ENDPOINT)):
        if paths := [shlex.quote(file.path) for file in files if stand_in in file.content]:
            script += f'{lookup}sed -i "s/{stand_in}/$1/g" {" ".join(paths)}\n'
    return File(SCRIPT, f"#!/bin/sh\n{HEADER}{_FIELD}{script}", 0o755) if script else None
