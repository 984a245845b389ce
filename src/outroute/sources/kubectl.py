"""GET requests through the user's own kubectl, which knows their contexts, exec plugins and `proxy-url`."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from outroute.errors import InputError
from outroute.formats.untyped import list_at, text_at
from outroute.location import Location

PAGE_SIZE = 500
_FROM_SERVER = re.compile(r"^Error from server(?: \((\w+)\))?: ", re.MULTILINE)
_LOG_LINE = re.compile(r"[EWI]\d{4} ")


@dataclass(frozen=True)
class Connection:
    context: str | None = None
    timeout: int = 30  # Seconds, for each request.
    progress: Callable[[str], None] = field(default=lambda text: None, compare=False)
    pod_logs: tuple[str, ...] = ()  # Namespaces, and NAMESPACE/NAME of workloads or pods.


class Refusal(Exception):
    """The API server answered, but not with the object. `reason` is its word, such as Forbidden."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Kubectl:
    def __init__(self, connection: Connection) -> None:
        program = shutil.which("kubectl")
        if program is None:
            raise InputError("--live needs kubectl on PATH; install it, or give saved objects with -f")
        self._timeout = connection.timeout
        self._command = [program, *([] if connection.context is None else [f"--context={connection.context}"])]
        self.origin = Location("<kubeconfig>")
        config = self._parse(self._run("config", "view", "--output=json"))
        self.context = text_at(config, "current-context") if connection.context is None else connection.context
        contexts = {text_at(item, "name"): item for item in list_at(config, "contexts")}
        # With no context kubectl would try localhost:8080, whatever listens there. In a pod it has its account.
        is_in_pod = connection.context is None and not contexts and "KUBERNETES_SERVICE_HOST" in os.environ
        if self.context not in contexts and not is_in_pod:
            problem = f"has no context `{self.context}`" if self.context else "has no current context"
            fix = f"pass --context with one of {', '.join(contexts)}" if contexts else "set KUBECONFIG"
            raise InputError(f"{problem}; {fix}", self.origin)
        self.context = self.context or "in-cluster"
        self.namespace = text_at(contexts.get(self.context), "context", "namespace") or "default"
        self.origin = Location(f"<context {self.context}>")

    def get(self, path: str, **query: str | int) -> Any:
        return self._parse(self._run("get", f"--raw={path}?{urlencode(query)}" if query else f"--raw={path}"))

    def text(self, path: str, **query: str | int) -> str:
        return self._run("get", f"--raw={path}?{urlencode(query)}").decode(errors="replace")

    def pages(self, path: str, **query: str) -> Iterator[Any]:
        """A page for each request, since `kubectl get` would hold the whole list in memory."""
        yield (page := self.get(path, limit=PAGE_SIZE, **query))
        while token := text_at(page, "metadata", "continue"):
            yield (page := self.get(path, limit=PAGE_SIZE, **query, **{"continue": token}))

    def _run(self, *arguments: str) -> bytes:
        try:
            # Not --request-timeout: it does not cover exec plugins, and turns off a pod's own account.
            done = subprocess.run(
                [*self._command, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=self._timeout
            )
        except subprocess.TimeoutExpired:
            fix = "check that `kubectl version` works without a prompt, or raise --request-timeout"
            raise InputError(f"gave no answer in {self._timeout} s; {fix}", self.origin) from None
        except (OSError, ValueError) as error:
            raise InputError(f"kubectl cannot be run: {error}", self.origin) from None
        if done.returncode == 0:
            return done.stdout
        said = done.stderr.decode(errors="replace")
        if refused := _FROM_SERVER.search(said):
            raise Refusal(refused[1] or "an error")
        lines = [line.strip() for line in said.splitlines() if line.strip() and not _LOG_LINE.match(line)]
        raise InputError(f"cannot be read; kubectl says: {' '.join(lines)[:500]}{_hint(said)}", self.origin)

    def _parse(self, output: bytes) -> Any:
        try:
            return json.loads(output)
        except (ValueError, RecursionError):
            message = "answered with something other than JSON; check the server and any proxy in the kubeconfig"
            raise InputError(message, self.origin) from None


def _hint(said: str) -> str:
    """kubectl reports a proxy's refusal as if it were the cluster's."""
    if re.search(r"proxyconnect|: Forbidden|Proxy Authentication Required", said):
        return ". That came from a proxy: check HTTPS_PROXY and NO_PROXY in this shell, and the kubeconfig's proxy-url"
    return ""
