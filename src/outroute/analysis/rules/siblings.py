"""One container has the proxy, and another that does the same work has none."""

import re
from collections.abc import Iterator, Sequence

from outroute.analysis.callers import Caller
from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.analysis.variables import is_proxy_address, proxies_in
from outroute.cluster.calls.call import Side
from outroute.cluster.commands import commands_of, tool_in
from outroute.cluster.loaded_files import taken_objects
from outroute.cluster.proxy_values import proxies_in_process
from outroute.programs.images import repository_of

_DOWNLOADS = re.compile(r"download|fetch|(?<!un)install|clone|sync|plugin|pull|update|bootstrap|restore|\bget\b|\.sh\b")
_SURELY_DOWNLOADS = re.compile(r"download|fetch|\bclone\b|plugins? install|install[- ]plugins?")


def proxy_on_sibling(analysis: Analysis) -> Iterator[Finding]:
    """Only where no call of the container is known. A known one is judged by its route."""
    by_pod: dict[int, list[Caller]] = {}
    for caller in analysis.callers:
        if caller.is_main and caller.process.container and not caller.process.spec:
            by_pod.setdefault(id(caller.process.workload), []).append(caller)
    calling_out = {
        id(c.process.container) for c in analysis.callers if any(x.side is not Side.CLUSTER for x in c.calls)
    }

    def lacks(caller: Caller) -> bool:
        if id(caller.process.container) in calling_out or any(map(is_proxy_address, caller.env)):
            return False
        return not any(proxies_in_process(caller.process))

    given = [c for pod in by_pod.values() for c in pod if not c.process.is_managed and proxies_in(c.env)]
    for pod in {id(c.process.workload): by_pod[id(c.process.workload)] for c in given}.values():
        for caller, donor in _within(pod, calling_out) if len(pod) > 1 else ():
            if lacks(caller):
                yield _finding(caller, f"{_kind(donor)} `{_name(donor)}`", "Each container needs variables of its own.")
    donors = {_work_of(c): c for c in reversed(given) if not c.process.program and not _is_init(c)}
    for caller in (c for pod in by_pod.values() for c in pod if donors and not c.env and not _is_init(c)):
        twin = donors.get(_work_of(caller))
        if twin and twin.component != caller.component and lacks(caller) and _share_settings(caller, twin):
            yield _finding(caller, twin.component, "Both run the same image with the same configuration.")


def _within(pod: Sequence[Caller], calling_out: set[int]) -> Iterator[tuple[Caller, Caller]]:
    """Each container that seems to need the proxy, with the one that has it."""
    given = [caller for caller in pod if proxies_in(caller.env)]
    if all(_is_init(c) and id(c.process.container) not in calling_out and not _may_download(c) for c in given):
        yield from [(caller, given[0]) for caller in pod if not (_is_init(caller) or caller.process.program)][:1]
    for caller in filter(_is_init, pod):
        names_a_server = any(call.source == "configured" for call in caller.calls)
        if _SURELY_DOWNLOADS.search(_words(caller)) and not (names_a_server or _runs_a_tool(caller)):
            yield caller, given[0]


def _finding(caller: Caller, donor: str, why: str) -> Finding:
    other = f"the {donor}" if " " in donor else donor
    message = f"The {_kind(caller)} `{_name(caller)}` has no proxy, although {other} has. {why}"
    fix = "Give it the same proxy variables, unless it calls nothing outside."
    return Finding("proxy-on-sibling", "warning", caller.component, message, fix, location=caller.process.location)


def _is_init(caller: Caller) -> bool:
    return bool(caller.process.container and caller.process.container.is_init)


def _kind(caller: Caller) -> str:
    return "init container" if _is_init(caller) else "container"


def _name(caller: Caller) -> str:
    return caller.process.container.name if caller.process.container else ""


def _words(caller: Caller) -> str:
    return " ".join((_name(caller), *caller.process.arguments)).lower()


def _runs_a_tool(caller: Caller) -> bool:
    return any(map(tool_in, commands_of(caller.process.arguments)))


def _may_download(caller: Caller) -> bool:
    assert caller.process.container
    image = caller.process.container.image
    return bool(_DOWNLOADS.search(f"{_words(caller)} {image}")) or _runs_a_tool(caller) or not caller.process.arguments


def _work_of(caller: Caller) -> tuple[str, str]:
    workload, container = caller.process.workload, caller.process.container
    assert workload and container
    return workload.manifest.namespace, repository_of(container.image)


def _share_settings(one: Caller, other: Caller) -> bool:
    is_a_job = any(c.process.workload and c.process.workload.manifest.kind == "Job" for c in (one, other))
    return not is_a_job and bool(taken_objects(one.process) & taken_objects(other.process))
