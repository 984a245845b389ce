"""The one client of the Kubernetes API. It ignores proxy variables: they are what breaks such clients."""

import json
import os
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import httpx2
from lightkube import ConfigError, KubeConfig, SingleConfig

from outroute import __version__
from outroute.errors import InputError
from outroute.formats.untyped import dig, text_at
from outroute.location import Location
from outroute.operator.core.resources import Object
from outroute.operator.kubeconfig import authentication, tls_context
from outroute.redaction import printable

FIELD_MANAGER = "outroute"
_TIMEOUT = httpx2.Timeout(15, connect=5)
# The API server sends a bookmark each minute, so longer silence means that the connection is dead.
_WATCH_TIMEOUT = httpx2.Timeout(90, connect=5)
_LONGEST_RETRY_AFTER = 600


class ApiError(Exception):
    """A call that failed. `status` is 0 if no answer came."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(printable(message[:500]))
        self.status = status
        self.retry_after = min(retry_after, _LONGEST_RETRY_AFTER)  # In seconds.


class Api:
    def __init__(self, config: SingleConfig) -> None:
        self.server = config.cluster.server
        self._held: dict[str, tuple[float, ApiError]] = {}  # By path: until when the API server wants no call, and why.
        self._http = httpx2.AsyncClient(
            base_url=self.server,
            verify=tls_context(config),
            auth=authentication(config),
            headers={"User-Agent": f"outroute/{__version__}", "Accept": "application/json"},
            trust_env=False,
            timeout=_TIMEOUT,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=8),
        )

    async def get(self, path: str, parameters: Mapping[str, str] | None = None) -> Object:
        return await self._call("GET", path, params=parameters)

    async def find(self, path: str) -> Object | None:
        try:
            return await self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    async def create(self, path: str, data: Object) -> Object:
        return await self._call("POST", path, json=data)

    async def replace(self, path: str, data: Object) -> Object:
        """Fails with 409 unless `data` holds the object's present resourceVersion."""
        return await self._call("PUT", path, json=data)

    async def merge(self, path: str, patch: Object) -> Object:
        return await self._call("PATCH", path, json=patch, headers={"Content-Type": "application/merge-patch+json"})

    async def apply(self, path: str, data: Object) -> Object:
        """Server-side apply. Unlike `create`, RBAC can limit it to one name."""
        headers = {"Content-Type": "application/apply-patch+yaml"}
        parameters = {"fieldManager": FIELD_MANAGER, "force": "true"}
        return await self._call("PATCH", path, json=data, headers=headers, params=parameters)

    async def delete(self, path: str, resource_version: str) -> None:
        await self._call("DELETE", path, json={"preconditions": {"resourceVersion": resource_version}})

    async def watch(self, path: str, parameters: Mapping[str, str]) -> AsyncIterator[tuple[str, Object]]:
        """Each event's type and object, until the API server ends the watch or falls silent."""
        with self._heeding_retry_after(path), _translated():
            async with self._http.stream("GET", path, params=parameters, timeout=_WATCH_TIMEOUT) as response:
                if not response.is_success:
                    await response.aread()
                    raise _refusal(response)
                rest = b""
                try:
                    async for chunk in response.aiter_bytes():
                        # Not aiter_lines(), which also splits at the Unicode line ends that JSON may hold.
                        *lines, rest = (rest + chunk).split(b"\n")
                        for event in map(json.loads, lines):
                            if event["type"] == "ERROR":
                                raise _watch_error(event["object"])
                            yield event["type"], event["object"]
                except httpx2.ReadTimeout:
                    return

    async def close(self) -> None:
        await self._http.aclose()

    async def _call(self, method: str, path: str, **options: Any) -> Object:
        with self._heeding_retry_after(path), _translated():
            response = await self._http.request(method, path, **options)
            if not response.is_success:
                raise _refusal(response)
            answer: Object = response.json()
            return answer

    @contextmanager
    def _heeding_retry_after(self, path: str) -> Iterator[None]:
        """Until the time that the API server named, a call fails as the last one did, and is not sent."""
        now = time.monotonic()
        self._held = {key: held for key, held in self._held.items() if held[0] > now}
        if path in self._held:
            until, last = self._held[path]
            raise ApiError(last.status, str(last), until - now)
        try:
            yield
        except ApiError as error:
            if error.retry_after > 0:
                self._held[path] = time.monotonic() + error.retry_after, error
            raise


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, ConfigError, OSError, json.JSONDecodeError) as error:
        raise ApiError(0, f"no answer from the API server: {str(error) or type(error).__name__}") from None


def _refusal(response: httpx2.Response) -> ApiError:
    try:
        message = text_at(response.json(), "message")
    except ValueError:
        message = ""
    return ApiError(
        response.status_code, message or response.reason_phrase, _seconds(response.headers.get("Retry-After", ""))
    )


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    with suppress(ValueError, OverflowError):
        return (
            int(retry_after)
            if retry_after.isdecimal()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    return 0


def _watch_error(status: Object) -> ApiError:
    retry_after = _seconds(str(dig(status, "details", "retryAfterSeconds")))
    return ApiError(status.get("code") or 500, text_at(status, "message"), retry_after)


def connect() -> Api:
    """With the first file in KUBECONFIG, or else as the pod's service account. Never with ~/.kube/config unasked."""
    path = next(filter(None, os.environ.get("KUBECONFIG", "").split(os.pathsep)), "")
    if not path and "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise InputError("this is not a pod; to run outside a cluster, set KUBECONFIG and give --webhook-url")
    where = Location(path or "the pod's service account")
    if path and not Path(path).is_file():
        raise InputError("is not a file; set KUBECONFIG to a kubeconfig", where)
    try:
        config = (KubeConfig.from_file(path) if path else KubeConfig.from_service_account()).get()
        assert config is not None
        return Api(config)
    except (ConfigError, OSError) as error:
        raise InputError(f"cannot be used: {error}", where) from None
    except Exception:
        # The parsers' own messages may quote a token.
        raise InputError("is not a whole kubeconfig; check it with `kubectl config view --minify`", where) from None
