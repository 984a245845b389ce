"""A `urllib` opener that routes by a scope."""

from collections.abc import Sequence
from copy import copy
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from urllib.error import URLError
from urllib.request import BaseHandler, HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request, build_opener

from outroute.adapters.routes import Routes


def make_opener(routes: Routes, handlers: Sequence[BaseHandler]) -> OpenerDirector:
    if any(isinstance(handler, ProxyHandler | HTTPHandler | HTTPSHandler) for handler in handlers):
        raise TypeError("a ProxyHandler, HTTPHandler or HTTPSHandler would override the policy's routes; leave it out")
    # The empty ProxyHandler displaces the one that reads the environment.
    return build_opener(ProxyHandler({}), _RoutingHandler(routes), *handlers)


class _RoutingHandler(HTTPHandler, HTTPSHandler):
    def __init__(self, routes: Routes) -> None:
        self._tls = routes.tls_context()
        HTTPSHandler.__init__(self, context=self._tls)
        self._routes = routes

    def http_open(self, req: Request) -> HTTPResponse:
        request = self._routed(req)
        if request.type == "https":
            return self.do_open(HTTPSConnection, request, context=self._tls)
        return self.do_open(HTTPConnection, request)

    https_open = http_open

    def _routed(self, original: Request) -> Request:
        """A copy, so that neither a redirect nor a retry inherits the proxy or its credentials."""
        try:
            proxy = self._routes.proxy_for(f"{original.type}://{original.host}")
        except ValueError as error:
            raise URLError(str(error)) from None
        if proxy is None:
            return original
        if original.type == proxy.server.scheme == "https":
            # It would send CONNECT, and the credentials, in the clear.
            raise URLError("urllib cannot tunnel through an https:// proxy; use the requests or httpx adapter")
        request = copy(original)
        request.unredirected_hdrs = dict(original.unredirected_hdrs)
        request.set_proxy(str(proxy.server), proxy.server.scheme)
        if credentials := self._routes.credentials:
            request.add_unredirected_header("Proxy-Authorization", f"Basic {credentials.basic_token}")
        return request
