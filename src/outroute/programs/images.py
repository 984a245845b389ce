"""Container image references."""

import re

from outroute.routing.destination import Destination


def repository_of(image: str) -> str:
    """The reference without its tag and digest."""
    path, slash, name = image.partition("@")[0].rpartition("/")
    return path + slash + name.partition(":")[0]


def tag_of(image: str) -> str:
    return image.partition("@")[0].rpartition("/")[2].partition(":")[2]


def has_version(image: str, versions: str) -> bool:
    """Whether its tag lies within bounds such as `>=1.2,<2`. A tag without a version counts as the newest."""
    found = re.match(r"v?(\d+(?:\.\d+)+)", tag_of(image))
    for sign, bound in re.findall(r"(<|>=)([\d.]+)", versions):
        is_older = bool(found and _numbers(found[1]) < _numbers(bound))
        if is_older != (sign == "<"):
            return False
    return True


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def registry_of(image: str) -> Destination | None:
    """The host that a runtime calls to pull this image."""
    if not image or image.startswith(("$", "{{")):
        return None
    first, slash, _ = image.partition("/")
    names_a_host = slash and ("." in first or ":" in first or first == "localhost")
    if not names_a_host or first in ("docker.io", "index.docker.io"):
        first = "registry-1.docker.io"
    return Destination.parse_or_none(first)
