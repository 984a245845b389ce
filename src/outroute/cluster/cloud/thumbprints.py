"""The vCenters whose certificates are trusted by thumbprint alone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from outroute.cluster.cloud.config import Config
from outroute.cluster.cloud.search import find_configs, provider_processes
from outroute.formats.untyped import mapping_at, text_at
from outroute.location import Location
from outroute.routing.destination import Destination

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory


def pinned_servers(inventory: "Inventory") -> dict[str, Location]:
    """By host."""
    configs = find_configs(inventory, provider_processes(inventory))
    servers = [(options, config.location) for config in configs for options in _servers(config)]
    # Cluster API's provider writes these into the cloud controller's config.
    servers += [(mapping_at(m.data, "spec"), m.location) for m in inventory.by_kind.get("VSphereCluster", ())]
    return {
        server.host: origin
        for options, origin in servers
        if _is_pinned(options) and (server := Destination.parse_or_none(text_at(options, "server")))
    }


def _servers(config: Config) -> Iterator[dict[str, Any]]:
    """Each vCenter's options, laid over the global ones."""
    shared = mapping_at(config.data, "global") | {k: v for s in config.sections("global") for k, v in s.values.items()}
    centers = [mapping_at(center) for center in mapping_at(config.data, "vcenter").values()]
    centers += [{"server": section.subsection, **section.values} for section in config.sections("virtualcenter")]
    return (shared | {key: value for key, value in center.items() if value} for center in centers or [{}])


def _is_pinned(options: dict[str, Any]) -> bool:
    is_insecure = str(options.get("insecureFlag") or options.get("insecure-flag")).lower() in ("true", "1", "yes", "on")
    return bool(options.get("thumbprint")) and not (is_insecure or options.get("caFile") or options.get("ca-file"))
