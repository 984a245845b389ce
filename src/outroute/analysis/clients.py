"""Which HTTP client a program has. Several mean that it may be any of them."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from outroute.analysis.variables import jvm_option_variables
from outroute.cluster.commands import TOOL_IMAGES, command_line, commands_of, tool_in
from outroute.cluster.process import Process
from outroute.cluster.workloads import CLIENT_ANNOTATION
from outroute.programs.images import repository_of, tag_of
from outroute.programs.model import Form
from outroute.routing.clients import CLIENTS, DEFAULT, client_named
from outroute.routing.clients.client import Client, Env
from outroute.routing.decision import Decision, proxied, unset
from outroute.routing.destination import Address, Destination

Clients = tuple[Client, ...]

_CURLS = ("curl-8", "curl-7.88", "curl-7.85")
_PYTHON = ("python-requests", "python-urllib", "python-httpx", "python-aiohttp", "python-botocore")
_OF_MODULE = {
    **{name: f"python-{name}" for name in ("requests", "httpx", "aiohttp", "botocore")},
    r"urllib(?!\.parse)": "python-urllib",
    "boto3": "python-botocore",
}
_OPTED_IN_NODE = "node (with a proxy agent)"
_ANY_PROGRAM = ("go", "curl-8", _OPTED_IN_NODE, "python-requests", "python-urllib")
_OF_TOOL = {
    **dict.fromkeys(("curl", "git"), _CURLS),
    **dict.fromkeys(("kubectl", "helm"), ("go",)),
    **dict.fromkeys(("pip", "pip3"), ("python-requests",)),
    "wget": ("wget",),
    "aws": ("python-botocore",),
    "apt": ("apt",),
    **dict.fromkeys(("apk", "npm"), ("go", "curl-8")),  # Both read either letter case, and have no model.
}
# A language alone does not name the library.
_LANGUAGES = (
    (re.compile(r"python[\d.]*|\S+\.py|uvicorn|gunicorn|celery|flask|ansible\S*|kopf|k8s-sidecar"), _PYTHON),
    (re.compile(r"node|nodejs|npm|npx|yarn|\S+\.[cm]?js"), ("node", _OPTED_IN_NODE, "node-http")),
    (re.compile(r"ruby|bundle|rails|puma|\S+\.rb|fluentd\S*"), ("ruby", "curl-8")),
    (re.compile(r"dotnet|aspnet|pwsh"), ("dotnet",)),
    (re.compile(r"java|\S+\.jar|openjdk|eclipse-temurin|amazoncorretto"), ("java",)),
)
_GO_IMAGES = re.compile(
    r"^(registry\.k8s\.io|k8s\.gcr\.io)/|(^|/)(sig-storage|k8scsi|jetstack|cert-manager|fluxcd|argoproj|prometheus|prom|"
    r"prometheus-operator|calico|tigera|cilium|flannel|metallb|rancher|istio|linkerd|velero|hashicorp|kyverno|"
    r"openpolicyagent|external-secrets|kedacore|crossplane|tektoncd|knative-releases|longhornio|goharbor|thanos|"
    r"hetznercloud|karpenter|dexidp|oauth2-proxy|minio|kubernetes-sigs|eks|coreos|otel|operator-framework)/|"
    r"(^|/)(grafana|loki|promtail|tempo|mimir|traefik|coredns|kubectl|helm|etcd|external-dns|gitlab-runner|golang|"
    r"metrics-server|kube-[\w-]+|cluster-autoscaler|sealed-secrets-controller|amazon-k8s-cni)$|csi|cloud-controller"
)
_WITH_BUSYBOX = re.compile(r"(^|[/:-])(alpine|busybox)")
_PLAIN_WORDS = frozenset(
    {"sleep", "echo", "printf", "set", "exit", "true", "false", "done", "fi", "test", "[", "[[", "date", "cd"}
    | {"mkdir", "chmod", "cp", "mv", "rm", "tar", "unzip", "gzip", "cat", "grep", "jq", "head", "tail", "sha256sum"}
)
_GO_ARGUMENTS = re.compile(r"/manager|--leader-elect\b.*|--enable-leader-election.*|--health-probe-bind-address.*")
_GO_VARIABLES = frozenset({"GOMEMLIMIT", "GOMAXPROCS", "GOGC", "GODEBUG", "GOTRACEBACK"})
_GO_FLAGS = re.compile(
    r"--?(?:v=\d|(?:also)?logtostderr|stderrthreshold|zap-|web\.listen-address|config\.file|log\.level|kube-api-(?:qps|burst)|"
    r"metrics-(?:bind-)?addr|secure-port|leader-elect|feature-gates|pprof|enable-pprof|csi-address)|-[a-z][a-z.-]{2,}="
)


def _decide_as_busybox(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """By its source (networking/wget.c): http_proxy serves https too, and there is no bypass list."""
    return proxied("http_proxy", env["http_proxy"]) if env.get("http_proxy") else unset("http_proxy", env)


BUSYBOX_WGET = Client("BusyBox wget", _decide_as_busybox)


def named_client(process: Process, stated: str | None) -> str | None:
    """The client that a person or a program's file has named.

    `stated` is the scope's, which does not count for a container that plainly runs something else.
    """
    annotated = process.workload.annotations.get(CLIENT_ANNOTATION) if process.workload else None
    # A component's sidecars are written in its own language.
    program = process.program or (process.workload and process.workload.component)
    if stated and (guessed := _guessed(process)) not in (_named(_ANY_PROGRAM), _named(("go",))):
        stated = stated if client_named(stated).id in (client.id for client in guessed) else None
    names = (annotated, program and program.client_in(process.container.image if process.container else ""), stated)
    return next((name for name in names if isinstance(name, str) and name in CLIENTS and name != DEFAULT.id), None)


def clients_of(process: Process, stated: str | None = None) -> Clients:
    if process.form is Form.COMMAND and (tool := tool_in(process.arguments)):
        return clients_of_tool(tool, "")
    name = named_client(process, stated)
    return _named((client_named(name).id,)) if name else _guessed(process)


def _guessed(process: Process) -> Clients:
    if not process.container:
        return _named(_ANY_PROGRAM)
    language = process.program.language if process.program else ""
    if language == "java" or jvm_option_variables(process):
        return _named(("java",))
    env = process.env
    if any(name.startswith("GLOBAL_AGENT_") for name in env) or "-agent" in (env.get("NODE_OPTIONS") or ""):
        return _named((_OPTED_IN_NODE,))
    if env.get("NODE_USE_ENV_PROXY") == "1" or "--use-env-proxy" in (env.get("NODE_OPTIONS") or ""):
        return _named(("node", "node-http"))
    if of_language := next((ids for pattern, ids in _LANGUAGES if pattern.fullmatch(language)), None):
        return _named(of_language)
    found = clients_of_command(process.container.image, process.arguments)
    return _named(("go",)) if is_unknown_client(found) and _looks_like_go(process) else found


def _looks_like_go(process: Process) -> bool:
    """By the Go runtime's variables, the flags of Go's libraries, or the name of one of Kubernetes' own programs."""
    assert process.container
    return (
        not _GO_VARIABLES.isdisjoint(process.settings)
        or process.container.name.startswith("kube-")
        or any(map(_GO_FLAGS.match, process.arguments))
    )


def looks_like_a_controller(process: Process) -> bool:
    is_known_image = process.container and _GO_IMAGES.search(repository_of(process.container.image))
    tools = map(tool_in, commands_of(command_line(process)))
    return bool(
        is_known_image or any(map(_GO_ARGUMENTS.fullmatch, process.arguments)) or {"kubectl", "helm"} & set(tools)
    )


def clients_of_tool(tool: str, image: str) -> Clients:
    version = re.match(r"(\d+)\.(\d+)", tag_of(image))
    if tool == "curl" and version and repository_of(image).endswith("curlimages/curl"):
        number = (int(version[1]), int(version[2]))
        return _named(("curl-8" if number >= (8, 0) else "curl-7.88" if number >= (7, 86) else "curl-7.85",))
    if tool == "wget" and (base := _WITH_BUSYBOX.search(image)):
        # An Alpine image may have had GNU's installed.
        return _named((BUSYBOX_WGET.id,) if base[2] == "busybox" else ("wget", BUSYBOX_WGET.id))
    return _named(_OF_TOOL[tool])


def calls_the_api(process: Process) -> bool | None:
    """As presumed of any container with a token, unless it runs download tools. None: it may."""
    commands = commands_of(command_line(process))
    tools = list(map(tool_in, commands))
    if not {"curl", "wget", "git", "aws"}.intersection(tools) or {"kubectl", "helm"}.intersection(tools):
        return True
    others = (command for command, tool in zip(commands, tools, strict=True) if not tool)
    is_plain = all(next((w for w in words if w not in ("do", "then")), "true") in _PLAIN_WORDS for words in others)
    return False if is_plain and "serviceaccount" not in " ".join(process.arguments) else None


def only_prepares(process: Process) -> bool:
    """Whether a container uses a program's image just to copy files and the like."""
    commands = commands_of(command_line(process)) if process.container and process.container.data.get("command") else []
    return bool(commands) and all(words[0].rpartition("/")[2] in _PLAIN_WORDS | {"chown", "ln"} for words in commands)


def is_unknown_client(clients: Clients) -> bool:
    """Whether nothing at all is known of the program."""
    return clients == _named(_ANY_PROGRAM)


@lru_cache(maxsize=4096)
def clients_of_command(image: str, arguments: tuple[str, ...]) -> Clients:
    repository = repository_of(image)
    commands = [command[1:] if command[0] == "exec" else command for command in commands_of(arguments)]
    if "--use-env-proxy" in arguments:
        return _named(("node", "node-http"))
    if any(word.startswith(("-Dhttp", "-Xmx")) for command in commands for word in command):
        return _named(("java",))
    for word in (word.rpartition("/")[2] for command in commands for word in command[:1]):
        if ids := next((ids for pattern, ids in _LANGUAGES if pattern.fullmatch(word)), None):
            return _named(_imported(commands) or ids) if ids is _PYTHON else _named(ids)
    if commands and (tool := tool_in(commands[-1])):
        return clients_of_tool(tool, image)
    if _GO_IMAGES.search(repository) or any(map(_GO_ARGUMENTS.fullmatch, arguments)):
        return _named(("go",))
    name = repository.rpartition("/")[2]
    if tool := TOOL_IMAGES.get(name, ""):
        return clients_of_tool(tool, image)
    hints = [name, *re.findall(r"python|ruby|node(?=\d)", f"{name} {tag_of(image)}")]
    return _named(next((ids for pattern, ids in _LANGUAGES if any(map(pattern.fullmatch, hints))), _ANY_PROGRAM))


def _imported(commands: list[list[str]]) -> tuple[str, ...]:
    """The HTTP libraries of Python code that stands in the command itself."""
    code = "\n".join(words[words.index("-c") + 1] for words in commands if "-c" in words[:-1])
    imports = " ".join(re.findall(r"\b(?:import|from) [^;\n]*", code))
    return tuple(dict.fromkeys(client for module, client in _OF_MODULE.items() if re.search(rf"\b{module}\b", imports)))


@cache
def _named(ids: tuple[str, ...]) -> Clients:
    return tuple(map(client_model, ids))


@cache
def client_model(name: str) -> Client:
    if name == BUSYBOX_WGET.id:
        return BUSYBOX_WGET
    if name == _OPTED_IN_NODE:
        node = client_named("node")
        return replace(
            node, id=name, decide=lambda to, env, at: node.decide(to, {**env, "NODE_USE_ENV_PROXY": "1"}, at)
        )
    return replace(client_named(name), decide=_decide_by_properties) if name == "java" else client_named(name)


def _decide_by_properties(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """Here each Java property is a setting of its own, so they are put together again for the model."""
    options = [
        f"-D{name}='{value}'" if '"' in value else f'-D{name}="{value}"' for name, value in env.items() if "." in name
    ]
    return client_named("java").decide(destination, {"JAVA_TOOL_OPTIONS": " ".join(options), **env}, resolved)
