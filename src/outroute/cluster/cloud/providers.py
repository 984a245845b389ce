"""The APIs that the configs of Azure, OpenStack and VMware's providers name.

Of OpenStack's, that is Keystone alone: the other services are known only to its catalog.
"""

from collections.abc import Iterator, Sequence

from outroute.cluster.cloud.config import Config, Endpoint
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Settings
from outroute.formats.untyped import mapping_at, port_at, text_at
from outroute.location import Location

_PUBLIC = "azurepubliccloud"
_GOVERNMENT = ("management.usgovcloudapi.net", "login.microsoftonline.us")
_CLOUDS = {
    _PUBLIC: ("management.azure.com", "login.microsoftonline.com"),
    "azurecloud": ("management.azure.com", "login.microsoftonline.com"),
    "azureusgovernment": _GOVERNMENT,
    "azureusgovernmentcloud": _GOVERNMENT,
    "azurechinacloud": ("management.chinacloudapi.cn", "login.chinacloudapi.cn"),
}
_CLOUD_OF_REGION = {"usgov": "azureusgovernment", "usdod": "azureusgovernment", "china": "azurechinacloud"}
# azure.json has the first; Azure Stack's environment file has both.
_OVERRIDES = ("resourceManagerEndpoint", "activeDirectoryEndpoint")
_OWN_KEYS = ("tenantId", "subscriptionId", "aadClientId", "resourceGroup", "useManagedIdentityExtension", *_OVERRIDES)


def azure_endpoints(config: Config) -> Iterator[Endpoint]:
    data = config.data
    cloud = text_at(data, "cloud").strip()
    if not (cloud.lower().startswith("azure") or any(key in data for key in _OWN_KEYS)):
        return
    is_environment_file = "activeDirectoryEndpoint" in data
    defaults = list(azure_cloud_endpoints("azurestackcloud" if is_environment_file else cloud, config.location))
    for index, key in enumerate(_OVERRIDES):
        if override := text_at(data, key):
            yield Endpoint(override, config.location.at(key))
        else:
            yield from defaults[index : index + 1]


def azure_cloud_endpoints(cloud: str, origin: Location) -> Iterator[Endpoint]:
    """The hosts of a named cloud, the public one by default. Azure Stack's are its owner's, so unknown."""
    return (Endpoint(host, origin) for host in _CLOUDS.get(cloud.lower() or _PUBLIC, ("", "")))


def azure_default_endpoints(nodes: Sequence[Manifest]) -> Iterator[Endpoint]:
    """Without a config, the nodes' region tells the cloud."""
    for node in nodes:
        region = text_at(node.labels, "topology.kubernetes.io/region")
        if cloud := next((cloud for start, cloud in _CLOUD_OF_REGION.items() if region.startswith(start)), ""):
            return azure_cloud_endpoints(cloud, node.location.at("metadata", "labels"))
    return azure_cloud_endpoints("", Location("Azure's public cloud, the default"))


def openstack_endpoints(config: Config) -> Iterator[Endpoint]:
    for section in config.sections("global"):
        if url := section.values.get("auth-url"):
            yield Endpoint(url, config.place(section, "auth-url"))


def clouds_file_endpoints(configs: Sequence[Config]) -> Iterator[Endpoint]:
    """A clouds.yaml may list many clouds, of which cloud.conf picks one."""
    sections = [section for config in configs for section in config.sections("global")]
    chosen = {section.values["cloud"] for section in sections if section.values.get("cloud")}
    for config in configs:
        for name, cloud in mapping_at(config.data, "clouds").items():
            if (url := text_at(cloud, "auth", "auth_url")) and (name in chosen or not chosen):
                yield Endpoint(url, config.location.at("clouds", name))


def openstack_variables(settings: Settings) -> Iterator[Endpoint]:
    if (setting := settings.get("OS_AUTH_URL")) and setting.value:
        yield Endpoint(setting.value, setting.origin)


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
