"""vCenter, NSX-T and Cloud Director, from the configs of VMware's providers."""

from collections.abc import Iterator

from outroute.cluster.cloud.config import Config, Endpoint
from outroute.cluster.process import Settings
from outroute.formats.untyped import mapping_at, port_at, text_at


def vsphere_endpoints(config: Config) -> Iterator[Endpoint]:
    yield from _from_yaml(config)
    yield from _from_ini(config)


def _from_yaml(config: Config) -> Iterator[Endpoint]:
    data, origin = config.data, config.location
    port = port_at(data, "global", "port")
    for name, center in mapping_at(data, "vcenter").items():
        if server := text_at(center, "server"):
            yield Endpoint(server, origin.at("vcenter", name), port_at(center, "port") or port)
    for *path, key in (("global", "server"), ("nsxt", "host"), ("nsxt", "vmcAuthHost")):
        if server := text_at(data, *path, key):
            yield Endpoint(server, origin.at(*path, key), port if key == "server" else None)


def _from_ini(config: Config) -> Iterator[Endpoint]:
    port = next((port_at(section.values, "port") for section in config.sections("global")), None)
    seen = set()
    # The in-tree provider repeats its vCenter under Workspace.
    for section in (*config.sections("virtualcenter"), *config.sections("global"), *config.sections("workspace")):
        server = section.values.get("server") or (section.subsection if section.name == "virtualcenter" else "")
        if server and server not in seen:
            seen.add(server)
            yield Endpoint(server, config.place(section, "server"), port_at(section.values, "port") or port)
    for section in config.sections("nsxt"):
        for key in ("host", "vmc-auth-host", "vmcauthhost"):
            if host := section.values.get(key):
                yield Endpoint(host, config.place(section, key))


def vsphere_variables(settings: Settings) -> Iterator[Endpoint]:
    for name, setting in settings.items():
        is_server = name == "VSPHERE_VCENTER" or (name.startswith("VSPHERE_VCENTER_") and not name.endswith("_PORT"))
        if is_server and setting.value:
            port = settings.get("VSPHERE_VCENTER_PORT")
            yield Endpoint(setting.value, setting.origin, port_at(port and port.value))


def vcd_endpoints(config: Config) -> Iterator[Endpoint]:
    if site := text_at(config.data, "vcd", "host"):
        yield Endpoint(site, config.location.at("vcd", "host"))
