"""The names of proxy variables."""

from collections.abc import Mapping

# The names that clients read, and a few more that people export beside them.
COMMON_VARIABLES = tuple(
    name
    for stem in ("HTTP", "HTTPS", "NO", "ALL", "FTP", "SOCKS", "RSYNC", "GRPC", "NO_GRPC")
    for name in (f"{stem}_PROXY", f"{stem.lower()}_proxy")
)


# The variable behind each field, in the objects that have these three.
PROXY_FIELDS = {"httpProxy": "HTTP_PROXY", "httpsProxy": "HTTPS_PROXY", "noProxy": "NO_PROXY"}
# Linux starts no program with a longer NAME=value (MAX_ARG_STRLEN, with its closing NUL).
VARIABLE_LIMIT = 131072


def is_proxy_variable(name: str) -> bool:
    """kubeadm's own test for what it copies into the control plane."""
    return name.lower().endswith("_proxy")


def names_a_proxy(env: Mapping[str, str | None]) -> bool:
    """Whether these settings point at a proxy. A value that cannot be read may."""
    return any(
        value != "" and name.lower().endswith(("http_proxy", "https_proxy", "all_proxy")) for name, value in env.items()
    )
