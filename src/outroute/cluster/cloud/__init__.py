"""The hosts behind `auto:cloudAPI`, from the providers' own configs. One module for each provider."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from outroute.cluster.cloud import aws
from outroute.cluster.cloud.config import Config, Endpoint
from outroute.cluster.cloud.providers import (
    azure_cloud_endpoints,
    azure_default_endpoints,
    azure_endpoints,
    clouds_file_endpoints,
    openstack_endpoints,
    openstack_variables,
    vcd_endpoints,
    vsphere_endpoints,
    vsphere_variables,
)
from outroute.cluster.cloud.search import FILE_KIND, find_configs, provider_processes
from outroute.cluster.facts import Facts, Rank, add_destinations
from outroute.cluster.manifest import Manifest
from outroute.formats.untyped import text_at
from outroute.location import Location

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

_READERS: dict[str, Callable[[Config], Iterable[Endpoint]]] = {
    "vsphere": vsphere_endpoints,
    "vcd": vcd_endpoints,
    "azure": azure_endpoints,
    "openstack": openstack_endpoints,
}
_MAX_CONFIG_CHARACTERS = 2**18


def learn_cloud_api(inventory: "Inventory") -> None:
    facts = inventory.facts
    providers = provider_processes(inventory)
    configs = find_configs(inventory, providers)
    programs = [process.settings for process in providers]
    for cloud, endpoints in _configured(configs):
        _add(facts, cloud, endpoints)
    for settings in programs:
        _add(facts, "vsphere", vsphere_variables(settings))
        _add(facts, "openstack", openstack_variables(settings))
    for manifest in inventory.manifests:
        if manifest.kind == "AzureCluster":
            environment = text_at(manifest.data, "spec", "azureEnvironment")
            _add(facts, "azure", azure_cloud_endpoints(environment, manifest.location))
        elif manifest.kind in ("AWSCluster", "AWSManagedControlPlane"):
            facts.cloud.add("aws", manifest.location)
    own = [config for config in configs if aws.is_aws_config(config)]
    if own or "aws" in facts.cloud:
        # A sidecar without the variables says nothing of where the driver beside it calls.
        with_variables = [settings for settings in programs if any(name.startswith("AWS_") for name in settings)]
        _add(facts, "aws", aws.aws_endpoints(own, with_variables, inventory.manifests))
    if "azure" in facts.cloud:
        for endpoint in azure_default_endpoints(inventory.by_kind.get("Node", ())):
            add_destinations(facts.cloud_api, endpoint.address, endpoint.origin, Rank.DEFAULT)


def cloud_config_file(text: str, file: str) -> Manifest | None:
    """An object that stands for a provider's config given as a bare file; None for any other text."""
    if len(text) > _MAX_CONFIG_CHARACTERS:
        return None
    config = Config(text, Location(file))
    is_known = aws.is_aws_config(config) or any(endpoints for _, endpoints in _configured([config]))
    return Manifest({"kind": FILE_KIND, "text": text}, config.location) if is_known else None


def _configured(configs: Sequence[Config]) -> Iterator[tuple[str, list[Endpoint]]]:
    for cloud, read in _READERS.items():
        yield cloud, [endpoint for config in configs for endpoint in read(config)]
    yield "openstack", list(clouds_file_endpoints(configs))


def _add(facts: Facts, cloud: str, endpoints: Iterable[Endpoint]) -> None:
    for endpoint in endpoints:
        facts.cloud.add(cloud, endpoint.origin)
        facts.cloud_api.supersede(Rank.CONFIGURED)
        add_destinations(facts.cloud_api, endpoint.address, endpoint.origin, port=endpoint.port)
