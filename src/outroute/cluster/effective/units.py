"""A systemd service's environment, by systemd's own rules (systemd.unit(5), systemd.exec(5))."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from outroute.cluster.process import Setting
from outroute.cluster.tree import Tree
from outroute.formats.environment_file import parse_environment_file
from outroute.formats.systemd_unit import Directive, expand_specifiers, parse_unit, split_words
from outroute.location import Location

# Strongest first.
_ROOTS = ("/etc", "/run", "/usr/local/lib", "/lib", "/usr/lib")
UNIT_DIRECTORIES = ("/etc/systemd/system.control", *(f"{root}/systemd/system" for root in _ROOTS))
OWN_DROP_IN = "zz-outroute.conf"  # Sorts after the names that people use.
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_FIXED_SPECIFIERS = {
    "C": "/var/cache",
    "E": "/etc",
    "L": "/var/log",
    "S": "/var/lib",
    "t": "/run",
    "T": "/tmp",
    "V": "/var/tmp",
    "h": "/root",
    "s": "/bin/sh",
    "u": "root",
    "U": "0",
    "g": "root",
    "G": "0",
    "i": "",
    "I": "",
    "r": "/",
    "R": "/",
    # These depend on the running machine, so the tree cannot tell their text.
    **{letter: f"<%{letter}>" for letter in "aAbBcdHlmMoqvwWyY"},
}
_MANAGER_SPECIFIERS = {letter: _FIXED_SPECIFIERS[letter] for letter in "aAbBHlmMoqvwWTVhsuUgG"}


@dataclass(frozen=True)
class Damage:
    """Text that systemd does not take as it was written."""

    cause: Literal["specifier", "altered", "syntax", "not-an-assignment", "section", "missing-file"]
    text: str = field(repr=False)  # May hold a password.
    location: Location


@dataclass
class Unit:
    name: str
    is_installed: bool  # False where only drop-ins were seen.
    files: list[str] = field(default_factory=list)  # The unit file, then its drop-ins in order.
    settings: dict[str, Setting] = field(default_factory=dict)
    environment_files: list[str] = field(default_factory=list)
    unreadable_files: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list, repr=False)
    damage: list[Damage] = field(default_factory=list)


def read_unit(tree: Tree, name: str) -> Unit | None:
    """The service `name`, or None if the node has no trace of it or has masked it."""
    candidates = (f"{directory}/{name}.service" for directory in UNIT_DIRECTORIES)
    fragment = next((path for path in candidates if tree.is_masked(path) or tree.read(path) is not None), None)
    own_drop_ins = any(tree.names(f"{directory}/{name}.service.d") for directory in UNIT_DIRECTORIES)
    if not (tree.read(fragment) if fragment else own_drop_ins):
        return None
    unit = Unit(
        name, fragment is not None, [*([fragment] if fragment else []), *_drop_ins(tree, drop_in_directories(name))]
    )
    specifiers = _FIXED_SPECIFIERS | _name_specifiers(name)
    lists = _gather(tree, unit.files, "Service", specifiers, unit.damage)
    unit.settings = default_environment(tree) | _assignments(lists.get("Environment", []), unit.damage)
    for pattern, location in lists.get("EnvironmentFile", []):
        _load_environment_files(tree, unit, pattern, location)
    for word, _ in lists.get("UnsetEnvironment", []):
        variable, equals, value = word.partition("=")
        if variable in unit.settings and (not equals or unit.settings[variable].value == value):
            del unit.settings[variable]
    unit.command = _expand_command([word for word, _ in lists.get("ExecStart", [])], unit.settings)
    return unit


def default_environment(tree: Tree, damage: list[Damage] | None = None) -> dict[str, Setting]:
    """What `DefaultEnvironment=` hands to every service."""
    damage = [] if damage is None else damage
    files = [
        "/etc/systemd/system.conf",
        *_drop_ins(tree, [f"{root}/systemd/system.conf.d" for root in _ROOTS]),
    ]
    words = _gather(tree, files, "Manager", _MANAGER_SPECIFIERS, damage).get("DefaultEnvironment", [])
    return _assignments(words, damage, inherited_from="systemd")


def drop_in_directories(name: str) -> list[str]:
    """Strongest first. `k3s-agent` also reads `k3s-.service.d`, and every service reads `service.d`."""
    prefixes = [name[: match.end()] for match in re.finditer("-", name)][::-1]
    own = [f"{directory}/{stem}.service.d" for directory in UNIT_DIRECTORIES for stem in (name, *prefixes)]
    return own + [f"{directory}/service.d" for directory in UNIT_DIRECTORIES]


def _drop_ins(tree: Tree, directories: Sequence[str]) -> list[str]:
    """Files apply in the order of their names. Of two with one name, the stronger directory's hides the other."""
    by_name: dict[str, str] = {}
    for directory in directories:
        for name in tree.names(directory):
            if name.endswith(".conf") and not name.startswith("."):
                by_name.setdefault(name, f"{directory}/{name}")
    return [by_name[name] for name in sorted(by_name)]


def _name_specifiers(name: str) -> dict[str, str]:
    last, unescaped = name.rpartition("-")[2], name.replace("-", "/")
    return {
        "n": f"{name}.service",
        "N": name,
        "p": name,
        "P": unescaped,
        "j": last,
        "J": last,
        "f": f"/{unescaped}",
    }


def _gather(
    tree: Tree, files: Sequence[str], section: str, specifiers: dict[str, str], damage: list[Damage]
) -> dict[str, list[tuple[str, Location]]]:
    """The words of each list directive. An empty directive resets its list."""
    lists: dict[str, list[tuple[str, Location]]] = {}
    for path in files:
        for directive in parse_unit(tree.read(path) or ""):
            if "Environment" not in directive.key and directive.key != "ExecStart":
                continue
            location = tree.locate(path, directive.line)
            if directive.section != section:
                damage.append(Damage("section", f"{directive.key}={directive.value}", location))
            elif not directive.value:
                lists[directive.key] = []
            else:
                words = _words(directive, specifiers, location, damage)
                lists.setdefault(directive.key, []).extend((word, location) for word in words)
    return lists


def _words(directive: Directive, specifiers: dict[str, str], location: Location, damage: list[Damage]) -> Iterator[str]:
    is_one_path = directive.key == "EnvironmentFile"
    words, is_whole = ([directive.value], True) if is_one_path else split_words(directive.value)
    if not is_whole:
        damage.append(Damage("syntax", directive.value, location))
    for word in words:
        expanded = expand_specifiers(word, specifiers)
        if expanded is None:
            damage.append(Damage("specifier", word, location))
            continue
        if expanded != word.replace("%%", "%") and not is_one_path:
            damage.append(Damage("altered", word, location))
        yield expanded


def _assignments(
    words: Sequence[tuple[str, Location]], damage: list[Damage], inherited_from: str = ""
) -> dict[str, Setting]:
    settings = {}
    for word, location in words:
        name, equals, value = word.partition("=")
        if equals and _VARIABLE.fullmatch(name):
            settings[name] = Setting(value, location, inherited_from)
        else:
            damage.append(Damage("not-an-assignment", word, location))
    return settings


def _load_environment_files(tree: Tree, unit: Unit, pattern: str, location: Location) -> None:
    directory, _, name = pattern.removeprefix("-").rpartition("/")
    if not pattern.removeprefix("-").startswith("/"):
        return  # systemd ignores a relative path.
    names = [found for found in tree.names(directory) if fnmatchcase(found, name)] if "*" in name else [name]
    for path in (f"{directory}/{found}" for found in names):
        unit.environment_files.append(path)
        text = tree.read(path)
        if text is None and tree.is_unreadable(path):
            unit.unreadable_files.append(path)
        elif text is None and not pattern.startswith("-"):
            unit.damage.append(Damage("missing-file", path, location))
        meant_for = "shell" if path == "/etc/environment" else ""
        for assignment in parse_environment_file(text or ""):
            origin = tree.locate(path, assignment.line)
            if _VARIABLE.fullmatch(assignment.name):
                unit.settings[assignment.name] = Setting(assignment.value, origin, meant_for)
            else:
                unit.damage.append(Damage("not-an-assignment", f"{assignment.name}={assignment.value}", origin))


def _expand_command(words: list[str], settings: dict[str, Setting]) -> list[str]:
    """`$NAME` as a word of its own splits at blanks; `${NAME}` does not."""

    def value(name: str) -> str:
        return (settings[name].value or "") if name in settings else ""

    command = []
    for word in words:
        if word.startswith("$") and _VARIABLE.fullmatch(word[1:]):
            command += split_words(value(word[1:]))[0]
        else:
            command.append(re.sub(r"\$\{(\w+)\}", lambda match: value(match[1]), word))
    return command
