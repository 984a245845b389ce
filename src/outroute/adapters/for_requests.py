"""A `requests` session that routes by a scope."""

import ssl
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from outroute.adapters.routes import Routes
from outroute.redaction import Password
from outroute.routing.proxies import Credentials


class RoutedSession(requests.Session):
    """It routes in `send`, which sees every redirect, and still does so under an adapter that the user mounts."""

    def __init__(self, routes: Routes) -> None:
        super().__init__()
        self.trust_env = False
        self._routes = routes
        # requests encodes credentials as Latin-1. This way the proxy gets UTF-8, as it does from the other clients.
        credentials = routes.credentials
        self._credentials = credentials and Credentials(
            _latin1(credentials.user), Password(_latin1(credentials.password.reveal()))
        )
        if context := routes.tls_context():
            adapter = _TrustingAdapter(context)
            self.mount("https://", adapter)
            self.mount("http://", adapter)

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        url = request.url or ""
        try:
            proxy = self._routes.proxy_for(url) if url.lower().startswith(("http:", "https:")) else None
        except ValueError as error:
            raise requests.exceptions.InvalidURL(error, request=request) from None
        options["proxies"] = {"all": proxy.url(self._credentials)} if proxy else {}
        return super().send(request, **options)

    def rebuild_proxies(self, prepared_request: requests.PreparedRequest, proxies: Any) -> dict[str, str]:
        """A redirect inherits nothing, so the proxy's credentials cannot reach a host that is called directly."""
        prepared_request.headers.pop("Proxy-Authorization", None)
        return {}


class _TrustingAdapter(HTTPAdapter):
    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self._context = context

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        # A request's own `verify` wins.
        if verify is True and host["scheme"] == "https":
            pool["ssl_context"] = self._context
        return host, pool

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return super().proxy_manager_for(proxy, proxy_ssl_context=self._context, **options)


def _latin1(text: str) -> str:
    return text.encode().decode("latin-1")
