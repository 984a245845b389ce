"""The Program document. docs/programs.md describes each field."""

from collections.abc import Mapping
from enum import Enum
from importlib.util import find_spec
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from outroute.errors import InputError, suggest
from outroute.location import Location
from outroute.programs.images import has_version
from outroute.routing.clients import CLIENTS
from outroute.routing.destination import Destination

Name = Annotated[str, Meta(pattern=r"^[a-z0-9](?:[a-z0-9.-]{0,61}[a-z0-9])?\Z")]
# It becomes part of a path and of a shell script.
UnitName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}\Z")]
NodePath = Annotated[str, Meta(pattern=r"^(?:/[A-Za-z0-9_.-]+)+\Z")]
Port = Annotated[int, Meta(ge=1, le=65535)]
# A value of a running program: `--flag`, `$VARIABLE`, a dotted path in its configuration (from the top with `/`),
# a fact such as `@region`, or `=text` itself. Of several joined by `|`, the first that is set counts.
Reference = str
# Those of the image's tag: `<1.20`, `>=2.43`, or both with a comma.
Versions = Annotated[str, Meta(pattern=r"^(?:(?:<|>=)\d+(?:\.\d+)*,?)*\Z")]
# How a field holds variables: `[{name, value}]`, `{NAME: value}`, `[{key, value}]` or `{NAME: {value}}`.
EnvForm = Literal["list", "map", "pairs", "value-map"]
# Destinations that come from the cluster's facts.
Target = Literal[
    "kubernetesAPI", "kubeconfig", "controlPlaneEndpoint", "localAPIServer", "kubelets", "pods", "cloudAPI", "metadata"
]


class Form(Enum):
    """How a program is started, which decides how settings can reach it."""

    UNIT = "unit"
    STATIC_POD = "static-pod"
    POD = "pod"
    HOST = "host"  # A file that one program, or every shell or service, reads.
    COMMAND = "command"  # Runs once, with the environment that it is handed.


class Part(Struct, rename="camel", forbid_unknown_fields=True, frozen=True, kw_only=True, omit_defaults=True, eq=False):
    pass


class OwnProxy(Part, frozen=True, kw_only=True):
    """The program's own proxy settings, which beat the usual variables. Each names a value: see `Reference`."""

    within: Reference = ""  # Where the others stand: the first of these paths that exists, or `kind:KIND`.
    url: Reference = ""  # One proxy for both schemes.
    http: Reference = ""
    https: Reference = ""
    no_proxy: Reference = ""
    opt_in: Reference = ""  # The switch that makes it read the usual variables.
    ignores_variables: bool = False  # Even while these are unset. `optIn` implies it.
    advice: str = ""  # What to do, where naming a setting is not enough.

    def variables(self, usual: Mapping[str, str]) -> dict[str, str]:
        """Its own variables that stand in for these usual ones, where those do nothing."""
        if self.opt_in:
            values = {self.opt_in: "true"}
        elif self.ignores_variables:
            http, https = usual.get("HTTP_PROXY", ""), usual.get("HTTPS_PROXY", "")
            values = {self.url: https or http, self.http: http, self.https: https}
            values[self.no_proxy] = usual.get("NO_PROXY", "")
        else:
            return {}
        return {name[1:].partition("|")[0]: value for name, value in values.items() if name[:1] == "$" and value}


class KnownCall(Part, frozen=True, kw_only=True):
    """A call that the program makes, always or as its configuration says."""

    url: str = ""  # Each `{reference}` in it is filled in. Without one of them, the call is not made.
    image: Reference = ""  # Or images and OCI artifacts, whose registries it calls.
    only: str = ""  # Globs for the texts that count, of those that `url` or `image` gives.
    each: str = ""  # The path of the blocks of its configuration that each make this call.
    when: dict[Reference, str] = {}  # Made only if all of these values match their globs.
    unless: dict[Reference, str] = {}  # Not made if one of them does.
    versions: Versions = ""
    by_address: Versions = ""  # These resolve a Service's name first, and match the address against the list.
    client: str = ""  # Where it is not the program's usual one.
    own_proxy: OwnProxy | None = None
    to: Target | None = None
    port: Port = 443
    purpose: str = ""
    symptom: str = ""
    optional: bool = False  # It may never be made.
    harmless: bool = False  # Nothing breaks if it cannot get out, as with usage statistics.
    example: bool = False  # It stands for a kind of call, and gives way to calls that the sources name.
    if_argument: tuple[str, ...] = ()  # Made only with one of these arguments.
    unless_flag: tuple[str, ...] = ()  # Not made if one of these flags names another destination.
    unless_variable: tuple[str, ...] = ()  # The same, for globs over variable names.

    def __post_init__(self) -> None:
        if sum(map(bool, (self.url, self.image, self.to))) != 1:
            raise ValueError("needs one of `url`, `image` and `to`")
        if self.url and "{" not in self.url and not Destination.parse_or_none(self.url):
            raise ValueError("has a `url` that is not like https://api.corp.example")


class ResourceCalls(Part, frozen=True, kw_only=True):
    """A kind of object whose fields tell the program where to call. In a field's path, `*` is each item of a list."""

    group: Annotated[str, Meta(pattern=r"^(?:[a-z0-9][a-z0-9.-]{0,252})?\Z")]
    kind: str
    plural: Name
    purpose: str
    name: str = "*"  # A glob for the objects that count.
    urls: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    calls: tuple[KnownCall, ...] = ()  # Their paths start at the object.
    unless_field: str = ""  # With this field, the object has a proxy setting of its own.
    cluster_scoped: bool = False


class Chart(Part, frozen=True, kw_only=True):
    """Where a Helm chart takes this program's proxy settings. Each is a dotted path in its values."""

    name: Name
    env: str = ""  # Takes variables, and is the one to write.
    env_form: EnvForm = "list"
    other_env: tuple[str, ...] = ()  # These reach the program too, and have the same form.
    # Values of their own, from which the chart makes the variables.
    http_proxy: str = ""
    https_proxy: str = ""
    no_proxy: str = ""
    no_proxy_is_list: bool = False
    switch: str = ""  # Must be true for those three to count.


class MadePods(Part, frozen=True, kw_only=True):
    """Pods that the program makes, for each object of a kind."""

    kind: str  # Without `group`, just a word for what they do.
    group: str = ""
    plural: str = ""
    inherits: bool = False  # They get the program's own proxy variables.
    program: str = ""  # What runs in them.
    # The object's field for their variables. With `container`, it lists containers, merged by that name.
    env: str = ""
    container: str = ""
    config_secret: str = ""  # The Secret that they mount, unless `spec.configSecret` names another.
    if_field: str = ""  # It makes them only for an object with this field.
    advice: str = ""  # Where there is no such field, another way than the webhook.
    cluster_scoped: bool = False


class FileCalls(Part, frozen=True, kw_only=True):
    """A file on the node that a flag names. Without `urls` it is a kubeconfig."""

    flag: str
    purpose: str
    urls: tuple[str, ...] = ()


class SizeLimit(Part, frozen=True, kw_only=True):
    """A size in bytes that a line `NAME=value` should stay under."""

    bytes: Annotated[int, Meta(ge=64)]
    severity: Literal["error", "warning"] | None = None
    effect: str = ""


class Embedded(Part, frozen=True, kw_only=True):
    """A program that this one starts, with its own variables and then those that have the prefix."""

    name: Name
    prefix: Annotated[str, Meta(pattern=r"^[A-Z_]+\Z")]
    may_have_credentials: bool = False  # `exposesCredentials` does not apply to the variables with the prefix.


class Spec(Part, frozen=True, kw_only=True):
    description: str = ""
    upstream: tuple[str, ...] = ()
    language: str = ""
    # How it is recognised.
    images: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    units: tuple[UnitName, ...] = ()
    installed_if: tuple[NodePath, ...] = ()
    # How it is named in a scope.
    component: bool = False
    groups: tuple[Name, ...] = ()
    aliases: tuple[Name, ...] = ()
    cloud: str = ""
    runtime: str = ""  # For a container runtime, its name in a Node's status.
    in_tree_cloud_provider: bool = False
    # How it gets its settings.
    client: str = "default"
    client_by_version: dict[Versions, str] = {}  # For the versions in which it is another.
    runs_as: Form | None = None
    writer: Literal["apt", "dnf", "docker", "environment", "systemd"] | None = None
    config_object: str = ""
    embeds: Embedded | None = None
    includes: tuple[Name, ...] = ()
    exposes_credentials: str = ""
    size_limits: tuple[SizeLimit, ...] = ()
    own_proxy: OwnProxy | None = None  # For all its calls but those to the API.
    charts: tuple[Chart, ...] = ()
    pods: tuple[MadePods, ...] = ()
    # What it calls.
    inside_only: bool = False
    calls: tuple[KnownCall, ...] = ()
    resources: tuple[ResourceCalls, ...] = ()
    files: tuple[FileCalls, ...] = ()
    config_syntax: Literal["", "alloy", "fluent-bit", "fluentd"] = ""  # Beside YAML, JSON and TOML.
    hook: Annotated[str, Meta(pattern=r"^[a-z0-9_]*\Z")] = ""


class Program(Spec, frozen=True, kw_only=True):
    name: str
    origin: str = ""  # The user's file; "" for a program that ships with outroute.

    @property
    def form(self) -> Form:
        return self.runs_as or (Form.UNIT if self.units else Form.POD)

    def client_in(self, image: str) -> str:
        return next(
            (name for bounds, name in self.client_by_version.items() if has_version(image, bounds)), self.client
        )

    @property
    def is_component(self) -> bool:
        """Whether a scope can name it."""
        return self.component or bool(self.units or self.origin)

    @property
    def names_its_pods(self) -> bool:
        """Whether reports call its pods by the program's name. All others are NAMESPACE/WORKLOAD."""
        return self.component and not self.cloud


class Metadata(Struct, frozen=True):
    name: Name


class ProgramDocument(Part, frozen=True, kw_only=True):
    """What outroute knows about one program."""

    api_version: Literal["outroute.dev/v1alpha1"]
    kind: Literal["Program"]
    metadata: Metadata
    spec: Spec


def parse_program(data: Any, location: Location, *, is_built_in: bool = False) -> Program:
    try:
        document = msgspec.convert(data, ProgramDocument)
    except msgspec.ValidationError as error:
        raise InputError(f"is not a valid Program: {error}; see `outroute schema --program`", location) from None
    spec = document.spec
    if spec.client not in CLIENTS:
        raise InputError(f"is not a known client: {suggest(spec.client, CLIENTS)}", location.at("spec", "client"))
    calls = (*spec.calls, *(call for resource in spec.resources for call in resource.calls))
    for client in (*spec.client_by_version.values(), *(call.client for call in calls if call.client)):
        if client not in CLIENTS:
            raise InputError(f"names an unknown client, `{client}`: {suggest(client, CLIENTS)}", location.at("spec"))
    if spec.hook and not is_built_in and not find_spec(f"outroute.programs.hooks.{spec.hook}"):
        raise InputError("names no hook that ships with outroute; leave it out", location.at("spec", "hook"))
    if suffixed := next((unit for unit in spec.units if unit.endswith(".service")), None):
        raise InputError(f"write `{suffixed.removesuffix('.service')}`, without .service", location.at("spec", "units"))
    origin = "" if is_built_in else location.file
    return Program(name=document.metadata.name, origin=origin, **msgspec.structs.asdict(spec))
