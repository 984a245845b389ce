"""Load one scope of a policy, and make clients from it."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.request import BaseHandler, OpenerDirector

from outroute.adapters.for_urllib import make_opener
from outroute.adapters.routes import Routes
from outroute.analysis.auto_entries import settling_field
from outroute.analysis.scopes import AppliedPolicy
from outroute.errors import InputError, suggest
from outroute.routing.decision import Decision
from outroute.sources.inventory import Sources, read_inventory
from outroute.sources.policy_file import read_policy

if TYPE_CHECKING:
    import httpx
    import requests

PathName = str | os.PathLike[str]


class Scope:
    """One scope of a policy, ready to route by. `load_scope` makes it. Threads may share it."""

    def __init__(self, name: str, routes: Routes, pending: tuple[str, ...]) -> None:
        self.name = name
        self.pending = pending  # The `auto:` entries that match nothing, since their facts are unknown.
        self._routes = routes

    def __repr__(self) -> str:
        return f"<outroute scope {self.name}>"

    def route(self, url: str) -> Decision:
        """Which way this scope's clients send the URL, and why."""
        return self._routes.decide(url)

    def requests_session(self) -> "requests.Session":
        _need("requests")
        from outroute.adapters.for_requests import RoutedSession

        return RoutedSession(self._routes)

    def httpx_client(self, **options: Any) -> "httpx.Client":
        """`options` are those of `httpx.Client`, except the ones that choose a route."""
        _need("httpx")
        from outroute.adapters.for_httpx import make_client

        return make_client(self._routes, options)

    def httpx_async_client(self, **options: Any) -> "httpx.AsyncClient":
        _need("httpx")
        from outroute.adapters.for_httpx import make_async_client

        return make_async_client(self._routes, options)

    def urllib_opener(self, *handlers: BaseHandler) -> OpenerDirector:
        """`handlers` are added as by `urllib.request.build_opener`."""
        return make_opener(self._routes, handlers)


def load_scope(
    policy: PathName, name: str | None = None, *, files: Iterable[PathName] = (), allow_pending: bool = False
) -> Scope:
    """Read a policy file, with its credentials and CA. `name` may be left out if it has a single scope.

    `files` are manifests or kubeadm configuration, as for `-f`: they give the facts behind `auto:` entries.
    Raises ValueError for bad input, and for an `auto:` entry that stays unknown unless `allow_pending`.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else files
    inventory = read_inventory(Sources(tuple(os.fspath(path) for path in paths)))
    policy_file = read_policy(os.fspath(policy), inventory.catalog)
    scopes = AppliedPolicy(policy_file.policy, inventory, policy_file.location).by_name
    if name is None and len(scopes) == 1:
        (name,) = scopes
    if name is None or name not in scopes:
        problem = "name a scope" if name is None else f"there is no scope `{name}`"
        raise InputError(f"{problem}: {suggest(name or '', scopes)}", policy_file.location)
    scope = scopes[name]
    if needs := scope.needs_relay_for:
        raise InputError(f"these clients cannot {needs}; run `outroute relay`, and use it as the proxy", scope.location)
    if scope.pending and not allow_pending:
        word = scope.pending[0]
        fix = f"state `{settling_field(word)}`, give `files` that hold it, or pass allow_pending=True"
        raise InputError(f"auto:{word} is pending in scope `{name}`; {fix}", scope.location)
    credentials = policy_file.read_credentials(scope.credentials, inventory.manifests) if scope.credentials else None
    routes = Routes(scope.router, credentials, tuple(policy_file.read_certificates(inventory.manifests)))
    return Scope(name, routes, tuple(f"auto:{word}" for word in scope.pending))


def _need(library: str) -> None:
    if find_spec(library) is None:
        message = f"{library} is not installed; it comes with `pip install 'outroute[{library}]'`"
        raise ModuleNotFoundError(message, name=library)
