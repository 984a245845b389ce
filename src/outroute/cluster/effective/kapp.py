"""What kapp-controller does with its configuration, which depends on its version."""

import re
from dataclasses import replace

from outroute.cluster.calls.call import SERVICE_HOST
from outroute.cluster.effective.containers import Store, stored_setting
from outroute.cluster.images import tag_of
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import text_at
from outroute.routing.variables import PROXY_FIELDS

CONFIG_NAME = "kapp-controller-config"
FETCHER = "kapp-controller-sidecarexec"
TOKEN = "KAPPCTRL_KUBERNETES_SERVICE_HOST"
TOKEN_SINCE = (0, 30)


def kapp_config(namespace: str, store: Store) -> Manifest | None:
    """The ConfigMap counts only where there is no Secret."""
    return store.get(("Secret", namespace, CONFIG_NAME)) or store.get(("ConfigMap", namespace, CONFIG_NAME))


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


def with_kapp_config(process: Process, config: Manifest) -> Process:
    version = kapp_version(process.workload) if process.workload else None
    settings, entries = dict(process.settings), config.entries()
    for key, variable in PROXY_FIELDS.items():
        text = entries.get(key, "")
        setting = replace(stored_setting(config, key, text), written_name=key)
        if TOKEN in text and (version is None or version >= TOKEN_SINCE):
            value = text.replace(TOKEN, SERVICE_HOST, 1)
            setting = replace(setting, value=value, written=text, awaits=(SERVICE_HOST[2:-1],))
        for name in (variable, variable.lower()):
            if text:
                settings[name] = setting
            elif process.container and process.container.name == FETCHER:
                settings.pop(name, None)
    return replace(process, settings=settings)
