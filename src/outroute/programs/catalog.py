"""The programs that ship with outroute, and the user's own laid over them."""

from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from importlib.resources import files

import yaml

from outroute.location import Location
from outroute.programs.images import repository_of
from outroute.programs.model import Program, parse_program

CLOUD_GROUP = "cloud-provider"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@cache
def _texts(folder: str) -> dict[str, str]:
    paths = sorted(files("outroute.programs").joinpath(folder).iterdir(), key=lambda path: path.name)
    return {path.name.removesuffix(".yaml"): path.read_text(encoding="utf-8") for path in paths}


@cache
def _built_in(folder: str, name: str) -> Program:
    return parse_program(yaml.load(_texts(folder)[name], _LOADER), Location(f"{name}.yaml"), is_built_in=True)


class Catalog:
    def __init__(self, own: Iterable[Program] = ()) -> None:
        self._own = {program.name: program for program in own}
        self._by_repository: dict[str, list[Program]] = {}

    def __iter__(self) -> Iterator[Program]:
        return self._mentioning("")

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

    def of_image(self, image: str, commands: Collection[str] = ()) -> Program | None:
        """`commands` are the words by which programs that share an image are told apart. The user's own come first."""
        repository = "/" + repository_of(image).removesuffix("-amd64").removesuffix("-arm64")
        if repository not in self._by_repository:
            self._by_repository[repository] = [
                program
                for program in self._mentioning(repository.rpartition("/")[2])
                if any(fnmatchcase(text, glob) for glob in program.images for text in (repository, repository[1:]))
            ]
        fitting = [p for p in self._by_repository[repository] if not p.commands or set(p.commands) & set(commands)]
        return min(fitting, key=lambda program: (not program.origin, not program.commands), default=None)

    def _mentioning(self, word: str) -> Iterator[Program]:
        """Most runs need few add-ons, so only the files that hold the word are parsed."""
        yield from self.components.values()
        for name, text in _texts("add-ons").items():
            if word in text and name not in self._own:
                yield _built_in("add-ons", name)


BUILT_IN = Catalog()
