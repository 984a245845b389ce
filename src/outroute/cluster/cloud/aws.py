"""AWS's hosts, from the region and the overrides."""

import re
from collections.abc import Iterable, Iterator, Sequence

from outroute.cluster.cloud.config import Config, Endpoint
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Settings
from outroute.formats.untyped import list_at, text_at
from outroute.location import Location

_SERVICES = ("ec2", "elasticloadbalancing", "kms", "sts")
# A region, or the start of one of its zones: us-east-1a, us-west-2-lax-1a.
_REGION = re.compile(r"[a-z]{2}(?:-[a-z]+){1,2}-\d{1,2}")
_REGION_LABELS = [
    f"{prefix}.kubernetes.io/{name}" for prefix in ("topology", "failure-domain.beta") for name in ("region", "zone")
]
_DOMAINS = {"cn-": "amazonaws.com.cn", "us-iso-": "c2s.ic.gov", "us-isob-": "sc2s.sgov.gov"}
_OVERRIDE_VARIABLES = {
    "ec2": ("AWS_EC2_ENDPOINT", "AWS_ENDPOINT_URL_EC2"),
    "elasticloadbalancing": ("AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING", "AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2"),
    "kms": ("AWS_ENDPOINT_URL_KMS",),
    "sts": ("AWS_ENDPOINT_URL_STS",),
}

Clues = Iterator[tuple[str, Location]]


def is_region(text: str) -> bool:
    return bool(_REGION.fullmatch(text))


def domain_of(region: str) -> str:
    """That of the region's partition."""
    return next((domain for start, domain in _DOMAINS.items() if region.startswith(start)), "amazonaws.com")


def is_aws_config(config: Config) -> bool:
    """OpenStack's config has a `region` too, but beside an `auth-url`."""
    own = [s for s in config.sections("global") if not {"auth-url", "use-clouds"}.intersection(s.values)]
    names_region = any(_REGION.match(s.values.get(key, "")) for s in own for key in ("region", "zone"))
    return names_region or bool(config.sections("serviceoverride"))


def aws_endpoints(
    configs: Sequence[Config], programs: Sequence[Settings], manifests: Sequence[Manifest]
) -> Iterator[Endpoint]:
    """`programs` are the variables of the provider's own programs."""
    regions = _regions(_stated_regions(configs, programs)) or _regions(_cluster_regions(manifests))
    overrides = list(_overrides(configs, programs))
    yield from (endpoint for _, _, endpoint in overrides)
    for region, origin in regions.items():
        domain = domain_of(region)
        replaced = {service for service, where, _ in overrides if where in ("", region)}
        yield from (Endpoint(f"{name}.{region}.{domain}", origin) for name in _SERVICES if name not in replaced)
        # Older SDKs ask the global STS, which only the commercial partition has.
        if domain == "amazonaws.com" and "-gov-" not in region and "sts" not in replaced:
            yield Endpoint("sts.amazonaws.com", origin)


def cluster_regions(manifests: Sequence[Manifest]) -> list[str]:
    return list(_regions(_cluster_regions(manifests)))


def _regions(clues: Iterable[tuple[str, Location]]) -> dict[str, Location]:
    regions: dict[str, Location] = {}
    for text, origin in clues:
        if match := _REGION.match(text):
            regions.setdefault(match.group(), origin)
    return regions


def _stated_regions(configs: Sequence[Config], programs: Sequence[Settings]) -> Clues:
    for config in configs:
        for section in config.sections("global"):
            yield from ((section.values.get(key, ""), config.place(section, key)) for key in ("region", "zone"))
    for settings in programs:
        if setting := settings.get("AWS_REGION") or settings.get("AWS_DEFAULT_REGION"):
            yield setting.value or "", setting.origin


def _cluster_regions(manifests: Sequence[Manifest]) -> Clues:
    for manifest in manifests:
        data, origin = manifest.data, manifest.location
        if manifest.kind == "Node":
            yield from ((text_at(manifest.labels, label), origin.at("metadata", "labels")) for label in _REGION_LABELS)
            yield (
                text_at(data, "spec", "providerID").removeprefix("aws://").lstrip("/"),
                origin.at("spec", "providerID"),
            )
        elif manifest.kind in ("AWSCluster", "AWSManagedControlPlane"):
            yield text_at(data, "spec", "region"), origin.at("spec", "region")
        elif (manifest.group, manifest.kind) == ("kops.k8s.io", "Cluster"):
            for path in (("spec", "subnets"), ("spec", "networking", "subnets")):
                yield from ((text_at(subnet, "zone"), origin.at(*path)) for subnet in list_at(data, *path))


def _overrides(configs: Sequence[Config], programs: Sequence[Settings]) -> Iterator[tuple[str, str, Endpoint]]:
    """Each with the service and the region whose usual host it replaces."""
    for config in configs:
        for section in config.sections("serviceoverride"):
            if url := section.values.get("url"):
                service, region = (section.values.get(key, "").strip().lower() for key in ("service", "region"))
                yield service, region, Endpoint(url, config.place(section, "url"))
    for settings in programs:
        for service, names in _OVERRIDE_VARIABLES.items():
            for name in (*names, "AWS_ENDPOINT_URL"):
                if (setting := settings.get(name)) and setting.value:
                    # A variable binds one program, and the others still call the usual host.
                    is_common = all(name in other for other in programs)
                    yield service if is_common else "", "", Endpoint(setting.value, setting.origin)
                    break
