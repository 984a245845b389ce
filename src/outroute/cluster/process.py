"""A program, with the settings that it really starts with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from outroute.cluster.manifest import Manifest
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Container, Workload
from outroute.location import Location
from outroute.programs.model import Form, Program

# How a value is written down, which decides who can read it and how a correction is quoted.
Syntax = Literal["unit", "manager", "file", "pam", "pod", "config-map", "secret", "field"]


@dataclass(frozen=True, slots=True)
class Setting:
    value: str | None = field(repr=False)  # None where it cannot be read. May hold a password.
    origin: Location
    # The component that it is meant for, where that is another: `systemd`, `shell`, `kubeadm`, `k3s` or `rke2`.
    inherited_from: str = ""
    syntax: Syntax = "file"
    # The text and the name at `origin`, where the program gets others.
    written: str | None = field(default=None, repr=False)
    written_name: str = ""
    pod_field: str = ""  # The field of the running pod that it is taken from, such as `status.hostIP`.
    awaits: tuple[str, ...] = ()  # The `$(NAME)`s in it whose values only the running pod has.

    # outroute wrote it. The readers of outroute's own files and annotations set this.
    is_managed: bool = False
    planned_scope: str = ""  # The scope that will write it, while it exists only in a plan.

    @property
    def text(self) -> str:
        """The value as its author wrote it."""
        return (self.value or "") if self.written is None else self.written


# By variable. apt's and dnf's options stand among them, under their own names.
Settings = Mapping[str, Setting]


@dataclass(frozen=True)
class RejectedLine:
    """Text that systemd does not take as it was written."""

    cause: Literal["specifier", "altered", "syntax", "not-an-assignment", "section", "directive", "missing-file"]
    text: str = field(repr=False)  # The whole value of the directive, or line of the file. May hold a password.
    location: Location
    syntax: Syntax = "unit"


@dataclass(frozen=True)
class Process:
    component: str
    form: Form
    settings: Settings
    location: Location
    arguments: tuple[str, ...] = field(default=(), repr=False)
    tree: Tree | None = None  # The node that it was found on.
    unit: str = ""
    environment_files: tuple[str, ...] = ()
    workload: Workload | None = None
    container: Container | None = None
    overridden: tuple[tuple[str, Setting], ...] = ()  # Assignments that lost to later or stronger ones.
    rejected_lines: tuple[RejectedLine, ...] = ()
    unseen_sources: tuple[str, ...] = ()  # ConfigMaps and Secrets that it takes all variables from.
    spec: Manifest | None = None  # The object that describes it, where the program itself was not seen.
    program: Program | None = None  # None for a container whose program is unknown.
    embedded_in: str = ""  # The component that starts it, as k3s does its containerd.
    # The scope whose plan gives it its settings. A process that was found has none.
    planned_scope: str = ""

    @cached_property
    def is_managed(self) -> bool:
        """Whether its proxy settings are outroute's, written or planned."""
        return bool(self.planned_scope) or any(setting.is_managed for setting in self.settings.values())

    @property
    def env(self) -> dict[str, str | None]:
        return {name: setting.value for name, setting in self.settings.items()}


@dataclass(frozen=True)
class UnreadFile:
    """Proxy settings in a file that the program never reads."""

    path: str
    why: str  # Completes "It is not read, because".
    advice: str
    variables: dict[str, str] = field(repr=False)
    is_meant_for_it: bool = True  # False for a file that has another reader, or had one.
    move_to: str = ""  # The path at which it would be read as it is.


def unseen_process(program: Program, location: Location, settings: Settings | None = None) -> Process:
    """A component that the sources name, but do not show running."""
    return Process(program.name, program.form, settings or {}, location, program=program)
