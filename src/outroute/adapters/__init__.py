"""HTTP clients for Python programs that route each request by one scope of a policy.

They neither read the process's proxy variables nor change them, so other clients in the process are left alone.
The names in `__all__` are public. Submodules are internal.
"""

from outroute.adapters.scope import Scope, load_scope

__all__ = ["Scope", "load_scope"]
