"""Run Kubernetes behind a corporate HTTP proxy.

The names in `__all__` are the library's public surface. Submodules are internal.
"""

from typing import TYPE_CHECKING

from outroute.routing.decision import Decision

if TYPE_CHECKING:
    from outroute.routing.clients import route
else:

    def __getattr__(name: str) -> object:
        """The client models are loaded on first use, since a relay needs none of them."""
        if name != "route":
            raise AttributeError(f"module 'outroute' has no attribute {name!r}")
        from outroute.routing.clients import route

        return route


__all__ = ["Decision", "__version__", "route"]
__version__ = "0.2.0"
