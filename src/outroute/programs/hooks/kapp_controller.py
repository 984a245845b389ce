"""What kapp-controller does with its configuration, which depends on its version."""

import re
from dataclasses import replace

from outroute.cluster.calls.call import SERVICE_HOST, Call
from outroute.cluster.calls.known import API
from outroute.cluster.effective.containers import config_of, stored_setting
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process, Setting
from outroute.cluster.workloads import Workload
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import text_at
from outroute.programs.images import tag_of
from outroute.routing.variables import PROXY_FIELDS

CONFIG_NAME = "kapp-controller-config"
OWNED_ANNOTATION = "outroute.dev/injected-keys"
FETCHER = "kapp-controller-sidecarexec"
TOKEN = "KAPPCTRL_KUBERNETES_SERVICE_HOST"
TOKEN_SINCE = (0, 30)


def kapp_version(workload: Workload) -> tuple[int, int] | None:
    """Releases pin their image by digest, and state the version in an annotation. Sidecars have their own."""
    texts = [
        *(tag_of(container.image) for container in workload.containers if "kapp-controller" in container.image),
        text_at(workload.manifest.data, "metadata", "annotations", "kapp-controller.carvel.dev/version"),
        text_at(workload.manifest.labels, "app.kubernetes.io/version"),
    ]
    match = next(filter(None, (re.match(r"v?(\d{1,3})\.(\d{1,3})\.", text) for text in texts)), None)
    return (int(match[1]), int(match[2])) if match else None


def fetches_in_sidecar(workload: Workload) -> bool:
    """From 0.38 the proxy reaches only the sidecar that fetches, and never the API client."""
    has_sidecar = any(container.name == FETCHER for container in workload.containers)
    return has_sidecar or (kapp_version(workload) or (0, 0)) >= (0, 38)


def _configured_settings(process: Process, config: Manifest) -> dict[str, Setting]:
    version = kapp_version(process.workload) if process.workload else None
    owned = comma_list(text_at(config.data, "metadata", "annotations", OWNED_ANNOTATION))
    settings: dict[str, Setting] = {}
    entries = config.entries()
    for key, variable in PROXY_FIELDS.items():
        text = entries.get(key, "")
        setting = replace(stored_setting(config, key, text), written_name=key, is_managed=key in owned)
        if TOKEN in text and (version is None or version >= TOKEN_SINCE):
            value = text.replace(TOKEN, SERVICE_HOST, 1)
            setting = replace(setting, value=value, written=text, awaits=(SERVICE_HOST[2:-1],))
        settings |= dict.fromkeys((variable, variable.lower()), setting) if text else {}
    return settings


def _start(process: Process, inventory: Inventory) -> list[Process]:
    assert process.program is not None
    workload, container = process.workload, process.container
    config = config_of(process.program, workload.manifest.namespace, inventory.store) if workload else process.spec
    # A plan lays the configuration's values over the process as fields.
    planned = {name: s for name, s in process.settings.items() if s.planned_scope and s.syntax == "field"}
    own = {name: setting for name, setting in process.settings.items() if name not in planned}
    configured = planned or (_configured_settings(process, config) if config else None)
    if configured is None:
        return [process]
    if container and container.name == FETCHER:
        own = {name: setting for name, setting in own.items() if name.upper() not in PROXY_FIELDS.values()}
    if not (workload and container and container.name != FETCHER and fetches_in_sidecar(workload)):
        return [replace(process, settings=own | configured)]
    controller = replace(process, settings=own, planned_scope="" if planned else process.planned_scope)
    if any(each.name == FETCHER for each in workload.containers):
        return [controller]
    # The manifest leaves the sidecar out, but this version always has one.
    return [controller, replace(process, settings=configured, workload=None, container=None, spec=config)]


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    api = [call for call in calls if call.purpose == API]
    fetches = [call for call in calls if call.purpose != API]
    if process.workload and process.container:
        if process.container.name == FETCHER:
            return fetches
        return api if fetches_in_sidecar(process.workload) else calls
    if any(w.name == process.component for w in inventory.workloads):
        return fetches
    # With its configuration alone, whether the API client gets the proxy depends on the version.
    return [*(replace(call, is_presumed=True) for call in api), *fetches]


HOOK = Hook(start=_start, calls=_calls)
