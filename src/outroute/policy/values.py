"""The policy's kinds of value. Each check raises ValueError with the cause and the fix."""

import re
from collections.abc import Callable, Collection
from ipaddress import ip_network
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from outroute.errors import suggest
from outroute.programs.catalog import BUILT_IN
from outroute.routing.clients import CLIENTS
from outroute.routing.destination import Destination, is_host_name
from outroute.routing.entries import parse_entry
from outroute.routing.proxies import Proxy

AUTO_PREFIX = "auto:"
CLUSTER_WORDS = ("loopback", "kubernetesAPI", "controlPlane", "services", "pods", "nodes", "clusterDNS", "metadata")
AUTO_WORDS = ("cluster", *CLUSTER_WORDS, "cloudAPI")


_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"


def shown(text: str) -> str:
    """The user's text for a message, unless it could be credentials pasted into the wrong field."""
    if "@" in text or (re.match(r"[^:]*:(?!//)", text) and not re.fullmatch(r"auto:\w*|.*:\d*", text)):
        return "this value"
    return f"`{text[:80]}`"


def is_placeholder(text: str) -> bool:
    """Whether a template has yet to fill this in, which makes it an unknown fact."""
    return "${" in text or "{{" in text


def _split_text(value: Any) -> Any:
    if isinstance(value, str):
        return [word for word in re.split(r"[,\s]+", value) if word]
    return [] if value is None else value


def _proxy(text: str) -> str:
    return Proxy.parse(text).url() if text.strip() else ""


def _entry(text: str) -> str:
    text = text.strip()
    if text.lower().startswith(AUTO_PREFIX):
        words = [AUTO_PREFIX + word for word in AUTO_WORDS]
        if text not in words:
            raise ValueError(f"{shown(text)} is not an `auto:` entry: {suggest(text, words)}")
        return text
    return _plain_entry(text)


def _plain_entry(text: str) -> str:
    try:
        parse_entry(text)
    except ValueError as error:
        raise ValueError(f"{shown(text)} {error}") from None
    return text.strip()


def _expected_destination(text: str) -> str:
    if "://" in text and (destination := Destination.parse_or_none(text)):
        return str(destination)
    return _plain_entry(text)


def _fact(is_valid: Callable[[str], object], kind: str) -> AfterValidator:
    def check(text: str) -> str:
        text = text.strip()
        if text and not is_placeholder(text) and ("@" in text or not is_valid(text)):
            raise ValueError(f"{shown(text)} is not {kind}")
        return text

    return AfterValidator(check)


def _is_range(text: str) -> bool:
    try:
        ip_network(text, strict=False)
    except ValueError:
        return False
    return "%" not in text


def _one_of(choices: Collection[str], kind: str) -> Any:
    def check(text: str) -> str:
        if text not in choices:
            raise ValueError(f"{shown(text)} is not a known {kind}: {suggest(text, choices)}")
        return text

    return AfterValidator(check)


def _member(text: str, info: ValidationInfo) -> str:
    """The context of a validation is the catalog, where the sources add programs to it."""
    members = (info.context or BUILT_IN).scope_members
    if text not in members:
        raise ValueError(f"{shown(text)} is not a known component: {suggest(text, members)}")
    return text


def _list_members(schema: dict[str, Any]) -> None:
    schema["enum"] = list(BUILT_IN.scope_members)


def _matching(pattern: str, kind: str) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > 317 or not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{shown(text)} is not {kind}")
        return text

    return AfterValidator(check)


ListOrText = BeforeValidator(_split_text)
ProxyURL = Annotated[str, AfterValidator(_proxy)]
EntryText = Annotated[str, AfterValidator(_entry)]
ExpectedDestination = Annotated[str, AfterValidator(_expected_destination)]
Range = Annotated[str, _fact(_is_range, "an address range such as 10.96.0.0/12")]
Endpoint = Annotated[str, _fact(Destination.parse_or_none, "a host, a host:port or a URL")]
Domain = Annotated[str, _fact(lambda text: is_host_name(text.lower()), "a domain such as cluster.local")]
Member = Annotated[str, AfterValidator(_member), Field(json_schema_extra=_list_members)]
ClientId = Annotated[str, _one_of(CLIENTS, "client"), Field(json_schema_extra={"enum": [*CLIENTS]})]
Name = Annotated[str, _matching(_LABEL, "a name of up to 63 lower-case letters, digits and inner hyphens")]
ObjectName = Annotated[str, _matching(rf"{_LABEL}(?:\.{_LABEL})*", "a Kubernetes object name")]
DataKey = Annotated[str, _matching(r"[\w.-]+", "a ConfigMap key")]
LabelKey = Annotated[str, _matching(r"(?:[a-z0-9.-]+/)?\w[\w.-]{0,62}", "a label key")]
LabelValue = Annotated[str, _matching(r"[\w.-]{0,63}", "a label value")]
Principal = Annotated[str, _matching(r"[^\x00-\x20\x7f:\\@]+(?:@[\w.-]+)?", "a Kerberos principal, like name@REALM")]
FilePath = Annotated[str, _matching(r"[^\x00-\x1f\x7f]+", "a file's path")]
