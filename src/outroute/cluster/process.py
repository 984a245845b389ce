"""A program, with the settings that it really starts with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from outroute.cluster.components import Form
from outroute.cluster.tree import Tree
from outroute.cluster.workloads import Container, Workload
from outroute.location import Location


@dataclass(frozen=True, slots=True)
class Setting:
    value: str | None = field(repr=False)  # None where it cannot be read. May hold a password.
    origin: Location
    # The component that it is meant for, where that is another: `systemd`, `shell`, `k3s` or `rke2`.
    inherited_from: str = ""


# By variable. apt's and dnf's options stand among them, under their own names.
Settings = Mapping[str, Setting]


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

    @property
    def env(self) -> dict[str, str | None]:
        return {name: setting.value for name, setting in self.settings.items()}
