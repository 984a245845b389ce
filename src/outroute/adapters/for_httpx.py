"""`httpx` clients that route by a scope. A transport sees every redirect."""

import ssl
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import httpx

from outroute.adapters.routes import Routes
from outroute.routing.proxies import Proxy

# A client hands these on to the transport that it makes, but not to one that it is given.
_TRANSPORT_OPTIONS = ("verify", "cert", "http1", "http2", "limits")
_ROUTING_OPTIONS = ("proxy", "proxies", "mounts", "transport", "trust_env")

Transport = TypeVar("Transport")


def make_client(routes: Routes, options: Mapping[str, Any]) -> httpx.Client:
    transport = _SyncTransport(routes, httpx.HTTPTransport, options)
    return httpx.Client(transport=transport, trust_env=False, **_client_options(options))


def make_async_client(routes: Routes, options: Mapping[str, Any]) -> httpx.AsyncClient:
    transport = _AsyncTransport(routes, httpx.AsyncHTTPTransport, options)
    return httpx.AsyncClient(transport=transport, trust_env=False, **_client_options(options))


def _client_options(options: Mapping[str, Any]) -> dict[str, Any]:
    if refused := [name for name in _ROUTING_OPTIONS if name in options]:
        raise TypeError(f"`{refused[0]}` would override the policy's routes; leave it out")
    return {name: value for name, value in options.items() if name not in _TRANSPORT_OPTIONS}


class _Switch(Generic[Transport]):
    """A transport for each proxy, and one for direct calls."""

    def __init__(self, routes: Routes, make: Callable[..., Transport], options: Mapping[str, Any]) -> None:
        self._routes = routes
        context = routes.tls_context()
        own = {name: options[name] for name in _TRANSPORT_OPTIONS if name in options}
        if context and own.get("verify", True) is True:
            own["verify"] = context
        proxies = routes.router.proxies
        self._transports = {
            proxy: make(proxy=proxy and self._httpx_proxy(proxy, context), trust_env=False, **own)
            for proxy in {None, proxies.http, proxies.https}
        }

    def _httpx_proxy(self, proxy: Proxy, context: ssl.SSLContext | None) -> httpx.Proxy:
        credentials = self._routes.credentials
        context = context if proxy.server.scheme == "https" else None
        return httpx.Proxy(
            proxy.url(),
            auth=(credentials.user, credentials.password.reveal()) if credentials else None,
            ssl_context=context,
        )

    def _choose(self, request: httpx.Request) -> Transport:
        try:
            return self._transports[self._routes.proxy_for(f"{request.url.scheme}://{request.url.netloc.decode()}")]
        except ValueError as error:
            raise httpx.UnsupportedProtocol(str(error), request=request) from None


class _SyncTransport(_Switch[httpx.HTTPTransport], httpx.BaseTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self._choose(request).handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


class _AsyncTransport(_Switch[httpx.AsyncHTTPTransport], httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await self._choose(request).handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()
