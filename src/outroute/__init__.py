"""Run Kubernetes behind a corporate HTTP proxy.

The names in `__all__` are the library's public surface. Submodules are internal.
"""

from outroute.routing.clients import route
from outroute.routing.decision import Decision

__all__ = ["Decision", "__version__", "route"]
__version__ = "0.1.0"
