"""Keystone's address, from cloud.conf or clouds.yaml. The other services are known only to Keystone."""

from collections.abc import Iterator, Sequence

from outroute.cluster.cloud.config import Config, Endpoint
from outroute.cluster.process import Settings
from outroute.formats.untyped import mapping_at, text_at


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
