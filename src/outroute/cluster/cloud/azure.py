"""Azure's management and login hosts, from azure.json."""

from collections.abc import Iterator

from outroute.cluster.cloud.config import Config, Endpoint
from outroute.formats.untyped import text_at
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
# azure.json has the first; Azure Stack's environment file has both.
_OVERRIDES = ("resourceManagerEndpoint", "activeDirectoryEndpoint")
_OWN_KEYS = ("tenantId", "subscriptionId", "aadClientId", "resourceGroup", "useManagedIdentityExtension", *_OVERRIDES)


def azure_endpoints(config: Config) -> Iterator[Endpoint]:
    data = config.data
    cloud = text_at(data, "cloud").strip()
    if not (cloud.lower().startswith("azure") or any(key in data for key in _OWN_KEYS)):
        return
    is_environment_file = "activeDirectoryEndpoint" in data
    defaults = list(cloud_endpoints("azurestackcloud" if is_environment_file else cloud, config.location))
    for index, key in enumerate(_OVERRIDES):
        if override := text_at(data, key):
            yield Endpoint(override, config.location.at(key))
        else:
            yield from defaults[index : index + 1]


def cloud_endpoints(cloud: str, origin: Location) -> Iterator[Endpoint]:
    """The hosts of a named cloud, the public one by default. Azure Stack's are its owner's, so unknown."""
    return (Endpoint(host, origin) for host in _CLOUDS.get(cloud.lower() or _PUBLIC, ("", "")))
