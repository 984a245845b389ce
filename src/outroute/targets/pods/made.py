"""Pods that an operator makes: the fields of its custom resource that reach them, or what else does."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

from outroute.analysis.findings import Finding
from outroute.cluster.made_pods import MadeWorkload
from outroute.cluster.record import record_of
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.plan.grants import Grant
from outroute.plan.planner import Planner
from outroute.targets.editing import Edit, Object, check_shape, put
from outroute.targets.output import Materials
from outroute.targets.pods.mutation import PodOptions, mutate_pod

RULE = "pods-not-reached"
_WEBHOOK = "Run `outroute operator`: only its webhook can reach them."


def mutate_resource(workload: MadeWorkload, planner: Planner, materials: Materials, options: PodOptions) -> Edit:
    """A resource's field takes variables, but no sidecar or volume."""
    manifest, grant = workload.manifest, planner.grant_workload(workload)
    if grant is None and record_of(workload) is None:
        return Edit()
    check_shape(manifest, workload.field_path, list)

    def warning(lacks: str) -> Finding:
        message = f"{workload.maker.name} makes the pods of {manifest.kind} {manifest.name}, so inject cannot {lacks}."
        return Finding(RULE, "warning", workload.name, message, _WEBHOOK, location=manifest.location)

    if grant and grant.relay_port:
        return Edit(findings=[warning("add the relay to them, and leaves them without the proxy")])
    edit = mutate_pod(workload, planner, replace(materials, read_certificates=lambda: ()), options)
    if grant and materials.read_certificates():
        edit.findings.append(warning("mount the CA in them"))
    data = deepcopy(manifest.data)
    if edit.changed:
        _write_back(data, workload, edit.changed)
    if grant:
        _opt_in(data, workload, grant)
    edit.changed = data if data != manifest.data else None
    return edit


def _write_back(data: Object, workload: MadeWorkload, template: Object) -> None:
    env, name = list_at(template, "spec", "containers", 0, "env"), workload.pods.container
    put(data, ("metadata", "annotations"), mapping_at(template, "metadata", "annotations"))
    if not name:
        put(data, workload.field_path, env)
        return
    containers = list_at(data, *workload.field_path)
    if workload.holder_path is None:
        containers.append({"name": name})
    put(next(item for item in containers if text_at(item, "name") == name), ("env",), env)
    put(data, workload.field_path, [item for item in containers if item != {"name": name}])


def _opt_in(data: Object, workload: MadeWorkload, grant: Grant) -> None:
    """Switch on the variables for each outside destination that the resource itself names."""
    for call in grant.calls:
        if call.own and call.own.switch and workload.opts_in(call):
            put(dig(data, *call.own.switch.path), call.own.options.opt_in.partition("|")[0].split("."), True)


def maker_notes(workload: Workload, planner: Planner) -> Iterator[str]:
    """For an operator that gets the proxy: which of its pods do not."""
    programs = dict.fromkeys(filter(None, map(workload.program_of, workload.containers)))
    made = [(program, pods) for program in programs for pods in program.pods]
    if not (made and (grant := planner.grant_workload(workload))):
        return
    for name in dict.fromkeys(program.name for program, pods in made if pods.inherits and grant.relay_port):
        yield f"{name} passes the relay's address to the pods that it makes, which have no relay. {_WEBHOOK}"
    kinds_by_way: dict[tuple[str, str], list[str]] = {}
    for program, pods in (pair for pair in made if not pair[1].inherits):
        way = pods.advice or _WEBHOOK
        if pods.env and pods.program:
            way = f"inject writes them to `{pods.env}` of each such object that is piped through it."
        kinds_by_way.setdefault((program.name, way), []).append(pods.kind)
    for (name, way), kinds in kinds_by_way.items():
        yield f"{name} does not pass its proxy variables to the pods of a {' or '.join(kinds)}. {way}"
