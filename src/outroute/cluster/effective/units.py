"""A systemd service's environment, by systemd's own rules (systemd.unit(5), systemd.exec(5))."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from outroute.cluster.process import RejectedLine, Setting, Syntax
from outroute.cluster.tree import Tree
from outroute.formats.environment_file import parse_environment_file
from outroute.formats.expansion import SYSTEMD, expand
from outroute.formats.managed_block import block_lines
from outroute.formats.systemd_unit import Directive, expand_specifiers, parse_unit, split_words
from outroute.location import Location
from outroute.redaction import mask_cut
from outroute.routing.variables import is_proxy_variable

# Strongest first.
_ROOTS = ("/etc", "/run", "/usr/local/lib", "/lib", "/usr/lib")
UNIT_DIRECTORIES = ("/etc/systemd/system.control", *(f"{root}/systemd/system" for root in _ROOTS))
OWN_DROP_IN = "zz-outroute.conf"  # Sorts after the names that people use.
OWN_DIRECTORY = "/etc/outroute"  # For the files that only outroute writes.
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


_DIRECTIVES = ("Environment", "EnvironmentFile", "UnsetEnvironment", "DefaultEnvironment", "ExecStart")


class _Word(NamedTuple):
    text: str
    location: Location
    line: str  # The whole value of its directive.
    is_managed: bool


@dataclass
class Unit:
    name: str
    is_installed: bool  # False where only drop-ins were seen.
    files: list[str] = field(default_factory=list)  # The unit file, then its drop-ins in order.
    settings: dict[str, Setting] = field(default_factory=dict)
    environment_files: list[str] = field(default_factory=list)
    unreadable_files: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list, repr=False)
    rejected_lines: list[RejectedLine] = field(default_factory=list)
    overridden: list[tuple[str, Setting]] = field(default_factory=list)

    def assign(self, name: str, setting: Setting) -> None:
        self.unset(name)
        self.settings[name] = setting

    def unset(self, name: str) -> None:
        if name in self.settings:
            self.overridden.append((name, self.settings.pop(name)))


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
    lists = _gather(tree, unit.files, "Service", specifiers, unit.rejected_lines)
    unit.settings = default_environment(tree, unit.rejected_lines)
    unit.overridden += _assignments(lists.get("reset Environment", []), [], "unit")
    for variable, setting in _assignments(lists.get("Environment", []), unit.rejected_lines, "unit"):
        unit.assign(variable, setting)
    unit.unreadable_files += filter(tree.is_unreadable, unit.files)
    for word in lists.get("EnvironmentFile", []):
        _load_environment_files(tree, unit, word.text, word.location)
    for word in lists.get("UnsetEnvironment", []):
        variable, equals, value = word.text.partition("=")
        if variable in unit.settings and (not equals or unit.settings[variable].value == value):
            unit.unset(variable)
    unit.command = _expand_command([word.text for word in lists.get("ExecStart", [])], unit.settings)
    return unit


def is_own_path(path: str) -> bool:
    return path.startswith(f"{OWN_DIRECTORY}/") or path.endswith(f"/{OWN_DROP_IN}")


def default_environment(tree: Tree, rejected: list[RejectedLine] | None = None) -> dict[str, Setting]:
    """What `DefaultEnvironment=` hands to every service."""
    rejected = [] if rejected is None else rejected
    files = [
        "/etc/systemd/system.conf",
        *_drop_ins(tree, [f"{root}/systemd/system.conf.d" for root in _ROOTS]),
    ]
    words = _gather(tree, files, "Manager", _MANAGER_SPECIFIERS, rejected).get("DefaultEnvironment", [])
    return dict(_assignments(words, rejected, "manager"))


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
    tree: Tree, files: Sequence[str], section: str, specifiers: dict[str, str], rejected: list[RejectedLine]
) -> dict[str, list[_Word]]:
    """The words of each list directive. An empty directive resets its list, whose words go to `reset KEY`."""
    lists: dict[str, list[_Word]] = {}
    syntax: Syntax = "manager" if section == "Manager" else "unit"
    for path in files:
        for directive in parse_unit(tree.read(path) or ""):
            is_meant = re.search(r"(?i)^env\w*$|environment|_proxy$", directive.key)
            if not is_meant and directive.key != "ExecStart":
                continue
            location = tree.locate(path, directive.line)
            if directive.key not in _DIRECTIVES or (directive.key == "DefaultEnvironment") != (syntax == "manager"):
                rejected.append(RejectedLine("directive", f"{directive.key}={directive.value}", location, syntax))
            elif directive.section != section:
                rejected.append(RejectedLine("section", directive.value, location, syntax))
            elif not directive.value:
                lists.setdefault(f"reset {directive.key}", []).extend(lists.pop(directive.key, []))
            else:
                words = _words(
                    directive, specifiers, RejectedLine("syntax", directive.value, location, syntax), rejected
                )
                is_managed = is_own_path(path)
                lists.setdefault(directive.key, []).extend(
                    _Word(w, location, directive.value, is_managed) for w in words
                )
    return lists


def _words(
    directive: Directive, specifiers: dict[str, str], line: RejectedLine, rejected: list[RejectedLine]
) -> Iterator[str]:
    is_one_path = directive.key == "EnvironmentFile"
    words, is_whole = ([directive.value], True) if is_one_path else split_words(directive.value)
    if not is_whole:
        rejected.append(line)
    for word in words:
        expanded = expand_specifiers(word, specifiers)
        if expanded is None:
            rejected.append(replace(line, cause="specifier"))
            continue
        if expanded != word.replace("%%", "%") and not is_one_path:
            rejected.append(replace(line, cause="altered"))
        yield expanded


def _assignments(words: Sequence[_Word], rejected: list[RejectedLine], syntax: Syntax) -> Iterator[tuple[str, Setting]]:
    for word in words:
        name, equals, value = word.text.partition("=")
        if equals and _VARIABLE.fullmatch(name):
            inherited_from = "systemd" if syntax == "manager" else ""
            value = mask_cut(value, word.line) if is_proxy_variable(name) else value
            yield name, Setting(value, word.location, inherited_from, syntax, is_managed=word.is_managed)
        else:
            rejected.append(RejectedLine("not-an-assignment", word.line, word.location, syntax))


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
            unit.rejected_lines.append(RejectedLine("missing-file", path, location))
        meant_for = "shell" if path == "/etc/environment" else ""
        own_lines = block_lines(text or "")
        for assignment in parse_environment_file(text or ""):
            origin = tree.locate(path, assignment.line)
            if _VARIABLE.fullmatch(assignment.name):
                is_managed = is_own_path(path) or assignment.line in own_lines
                syntax: Syntax = "pam" if meant_for else "file"
                unit.assign(
                    assignment.name, Setting(assignment.value, origin, meant_for, syntax, is_managed=is_managed)
                )
            else:
                unit.rejected_lines.append(
                    RejectedLine("not-an-assignment", f"{assignment.name}={assignment.value}", origin, "file")
                )


def _expand_command(words: list[str], settings: dict[str, Setting]) -> list[str]:
    """`$NAME` as a word of its own splits at blanks; `${NAME}` does not."""

    def value(name: str) -> str:
        return (settings[name].value or "") if name in settings else ""

    command = []
    for word in words:
        if word.startswith("$") and _VARIABLE.fullmatch(word[1:]):
            command += split_words(value(word[1:]))[0]
        else:
            command.append(expand(word, SYSTEMD, value))
    return command
