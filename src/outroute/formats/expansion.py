"""Replace references to variables, in the syntax of a shell, the kubelet or systemd."""

import re
from collections.abc import Callable

SHELL = re.compile(r"\$(?:\{(?P<braced>\w+)(?::?-(?P<default>[^}$]*))?\}|(?P<bare>\w+))")
KUBELET = re.compile(r"\$\$|\$\((?P<parenthesised>[^)]*)\)")
SYSTEMD = re.compile(r"\$\{(?P<braced>\w+)\}")
# A script in a container's arguments passes through the kubelet, and then through a shell.
CONTAINER_SCRIPT = re.compile(rf"\$\((?P<parenthesised>\w+)\)|{SHELL.pattern}")


def expand(text: str, syntax: re.Pattern[str], value_of: Callable[[str], str | None]) -> str:
    """A reference whose value is None gets its default, or stays as it is written."""

    def replacement(match: re.Match[str]) -> str:
        if match.group() == "$$":
            return "$"
        parts = match.groupdict()
        value = value_of(parts.get("braced") or parts.get("bare") or parts.get("parenthesised") or "")
        return value or parts.get("default") or (match.group() if value is None else "")

    return syntax.sub(replacement, text) if "$" in text else text
