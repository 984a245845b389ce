"""The answer to "which way does this call go?"."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from outroute.redaction import mask_text, mask_url

Route = Literal["proxy", "direct", "error", "unknown"]


@dataclass(frozen=True, slots=True)
class Decision:
    """A route with its reason. No field holds a password."""

    route: Route
    reason: str
    proxy: str | None = None
    variable: str | None = None  # The variable that decided.
    entry: str | None = None  # The bypass entry that decided.


def direct(reason: str, variable: str | None = None) -> Decision:
    return Decision("direct", reason, variable=variable)


def unset(variable: str, env: Mapping[str, str]) -> Decision:
    """No proxy. The usual cause is the same name in a letter case that the client does not read."""
    reason = f"{variable} is {'empty' if variable in env else 'not set'}"
    unread = next((name for name in env if env[name] and name.lower() == variable.lower()), None)
    return direct(f"{reason}, and {unread} is not read" if unread else reason, variable)


def bypassed(variable: str, entry: str) -> Decision:
    entry = mask_text(entry)
    return Decision("direct", f"{variable} has `{entry}`", variable=variable, entry=entry)


def proxied(variable: str, proxy: str) -> Decision:
    return Decision("proxy", f"{variable} is set and no bypass entry matches", mask_url(proxy), variable)


def failed(variable: str, why: str, entry: str | None = None) -> Decision:
    return Decision("error", f"{variable} {why}", variable=variable, entry=entry and mask_text(entry))
