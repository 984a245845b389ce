"""The programs that ship with outroute, and the user's own laid over them."""

import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase, translate
from functools import cache, cached_property
from importlib.resources import files

import yaml

from outroute.location import Location
from outroute.programs.images import repository_of
from outroute.programs.model import Chart, MadePods, Program, parse_program

CLOUD_GROUP = "cloud-provider"
# An architecture, a FIPS build, or the hash that ko appends.
_VARIANT = re.compile(r"-(?:amd64|arm64|fips|[0-9a-f]{32})$")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@cache
def _texts(folder: str) -> dict[str, str]:
    paths = sorted(files("outroute.programs").joinpath(folder).iterdir(), key=lambda path: path.name)
    return {path.name.removesuffix(".yaml"): path.read_text(encoding="utf-8") for path in paths}


@cache
def _built_in(folder: str, name: str) -> Program:
    return parse_program(yaml.load(_texts(folder)[name], _LOADER), Location(f"{name}.yaml"), is_built_in=True)


@cache
def _add_ons_by_word(fields: str = "images|commands") -> dict[str, list[str]]:
    """By each word in these fields. Most runs need few add-ons, so only those are parsed."""
    index: dict[str, list[str]] = {}
    pattern = re.compile(rf"\n  (?:{fields}):(.*(?:\n   .*)*)")
    for name, text in _texts("add-ons").items():
        for word in set(re.findall(r"[\w.-]+", " ".join(pattern.findall(text)))):
            index.setdefault(word, []).append(name)
    return index


class Catalog:
    def __init__(self, own: Iterable[Program] = ()) -> None:
        self._own = {program.name: program for program in own}
        self._by_repository: dict[str, list[Program]] = {}

    def __iter__(self) -> Iterator[Program]:
        return iter([*self.components.values(), *self._add_ons(_texts("add-ons"))])

    @cached_property
    def components(self) -> dict[str, Program]:
        """The programs that a scope can name."""
        return {name: _built_in("components", name) for name in _texts("components")} | self._own

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for program in self.components.values():
            for group in program.groups:
                groups.setdefault(group, []).append(program.name)
        return groups

    @cached_property
    def aliases(self) -> dict[str, str]:
        return {alias: program.name for program in self.components.values() for alias in program.aliases}

    @cached_property
    def scope_members(self) -> tuple[str, ...]:
        return (*self.components, *self.groups, *self.aliases)

    @cached_property
    def by_unit(self) -> dict[str, Program]:
        return {unit: program for program in self.components.values() for unit in program.units}

    @cached_property
    def runtimes(self) -> dict[str, Program]:
        return {name: program for name, program in self.components.items() if program.runtime}

    @cached_property
    def distributions(self) -> dict[str, Program]:
        return {name: program for name, program in self.components.items() if program.embeds}

    @cached_property
    def _component_images(self) -> re.Pattern[str]:
        return re.compile("|".join(translate(glob) for program in self.components.values() for glob in program.images))

    def of_container(self, image: str, commands: Collection[str] = ()) -> Program | None:
        """`commands` are its name and the first words of its command. The user's own come first, then the narrowest."""
        repository = "/" + _VARIANT.sub("", repository_of(image))
        if repository not in self._by_repository:
            named = self._add_ons(_add_ons_by_word().get(repository.rpartition("/")[2], ()))
            may_be_component = self._component_images.match(repository) or self._component_images.match(repository[1:])
            self._by_repository[repository] = [
                program
                for program in (*(self.components.values() if may_be_component else ()), *named)
                if any(fnmatchcase(text, glob) for glob in program.images for text in (repository, repository[1:]))
            ]
        if not (self._by_repository[repository] or self._own) and _add_ons_by_word().keys().isdisjoint(commands):
            return None
        named = self._add_ons(name for word in commands for name in _add_ons_by_word().get(word, ()))
        by_command = [program for program in (*self._own.values(), *named) if program.commands and not program.images]
        fitting = [
            p for p in self._by_repository[repository] + by_command if not p.commands or set(p.commands) & set(commands)
        ]
        return min(fitting, key=lambda program: (not program.origin, not program.commands), default=None)

    def named(self, name: str) -> Program | None:
        return self.components.get(name) or next(iter(self._add_ons(_texts("add-ons").keys() & {name})), None)

    def of_chart(self, name: str) -> list[tuple[Program, Chart]]:
        """The programs that a Helm chart installs, each with the values that give it the proxy."""
        programs = (*self.components.values(), *self._add_ons(_add_ons_by_word("charts").get(name, ())))
        return [(program, chart) for program in programs for chart in program.charts if chart.name == name]

    def pods_made_for(self, group: str, kind: str) -> list[tuple[Program, MadePods]]:
        """The programs that make pods for an object of this kind."""
        programs = (*self._own.values(), *self._add_ons(_add_ons_by_word("pods").get(kind, ())))
        return [(p, pods) for p in programs for pods in p.pods if (pods.group, pods.kind) == (group, kind)]

    def _add_ons(self, names: Iterable[str]) -> list[Program]:
        return [_built_in("add-ons", name) for name in names if name not in self._own]


BUILT_IN = Catalog()
