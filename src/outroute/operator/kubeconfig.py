"""How to reach the API server: lightkube reads the kubeconfig, and this makes TLS and authentication of it."""

import asyncio
import base64
import json
import os
import ssl
import tempfile
from collections.abc import AsyncGenerator, Generator
from pathlib import Path

import httpx2
from lightkube import ConfigError, SingleConfig

from outroute.formats.untyped import text_at


def tls_context(config: SingleConfig) -> ssl.SSLContext:
    def content(data: str | None, path: str | None) -> str:
        return base64.b64decode(data).decode() if data else Path(config.abs_file(path)).read_text() if path else ""

    cluster, user = config.cluster, config.user
    if authority := content(cluster.certificate_auth_data, cluster.certificate_auth):
        context = ssl.create_default_context(cadata=authority)
    else:
        context = httpx2.create_ssl_context(verify=not cluster.insecure, trust_env=False)
    # Python 3.13 asks for extensions that the CAs of many clusters lack.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if user and (certificate := content(user.client_cert_data, user.client_cert)):
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(f"{certificate}\n{content(user.client_key_data, user.client_key)}")
            file.flush()
            context.load_cert_chain(file.name)
    return context


def authentication(config: SingleConfig) -> httpx2.Auth | None:
    if (user := config.user) is None:
        return None
    if user.token_file or user.token:
        return _Token(Path(config.abs_file(user.token_file)) if user.token_file else str(user.token))
    if plugin := user.exec:
        request = {"apiVersion": plugin.apiVersion, "kind": "ExecCredential", "spec": {"interactive": False}}
        env = {each.name: each.value for each in plugin.env or ()} | {"KUBERNETES_EXEC_INFO": json.dumps(request)}
        return _Plugin([plugin.command, *(plugin.args or ())], env)
    if user.auth_provider:
        raise ConfigError("`auth-provider` is not supported; use a token, a client certificate or `exec`")
    return httpx2.BasicAuth(user.username, user.password) if user.username and user.password else None


class _Token(httpx2.Auth):
    """A file is read for every call. Waiting for a 401 would go on using a token that the kubelet has replaced."""

    def __init__(self, source: Path | str) -> None:
        self._source = source

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response, None]:
        token = self._source.read_text() if isinstance(self._source, Path) else self._source
        request.headers["Authorization"] = f"Bearer {token.strip()}"
        yield request


class _Plugin(httpx2.Auth):
    """A credential plugin, which runs again when the API server refuses its token."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self._command, self._env, self._token, self._lock = command, env, "", asyncio.Lock()

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        token = ""
        for _ in range(2):
            async with self._lock:
                token = self._token = await self._run() if self._token in ("", token) else self._token
            request.headers["Authorization"] = f"Bearer {token}"
            if (yield request).status_code != 401:
                return

    async def _run(self) -> str:
        process = await asyncio.create_subprocess_exec(
            *self._command, env=os.environ | self._env, stdin=asyncio.subprocess.DEVNULL, stdout=asyncio.subprocess.PIPE
        )
        output, _ = await process.communicate()
        if process.returncode or not (token := text_at(json.loads(output), "status", "token")):
            raise ConfigError(f"the credential plugin {self._command[0]} gave no token")
        return token
