"""The values that a program's file refers to: flags, variables, and fields of its configuration."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.cluster.process import Process, Setting, Syntax
from outroute.formats.block_config import read_alloy, read_fluent_bit, read_fluentd
from outroute.formats.untyped import text_at
from outroute.location import KeyPath, Location
from outroute.programs.images import tag_of

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

_READERS = {"alloy": read_alloy, "fluent-bit": read_fluent_bit, "fluentd": read_fluentd}
_NOT_CONFIG = (".crt", ".pem", ".key", ".sh", ".txt", ".tmpl", ".lua", ".ini")
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-?([^}]*))?\}|\$\((\w+)\)")
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_REGIONAL_HOST = re.compile(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.amazonaws\.")
_FALSE = ("", "false", "off", "no", "0")


@dataclass(frozen=True)
class Block:
    """An object, a configuration file, or a part of one."""

    data: Any = field(repr=False)
    top: Any = field(repr=False)
    origin: Location  # Of the object, or of the key that holds the file.
    syntax: Syntax
    path: KeyPath = ()
    is_file: bool = False

    @property
    def location(self) -> Location:
        return self.origin if self.is_file else self.origin.at(*self.path)

    def parts(self, pattern: str) -> Iterator["Block"]:
        data, start = (self.top, ()) if pattern.startswith("/") else (self.data, self.path)
        for path, found in _matches(data, [key for key in pattern.lstrip("/").split(".") if key]):
            yield replace(self, data=found, path=start + path)


def _matches(data: Any, keys: list[str]) -> Iterator[tuple[KeyPath, Any]]:
    """A key may be a glob, or hold dots itself. A list stands for each of its items."""
    if isinstance(data, list):
        for index, item in enumerate(data):
            if not isinstance(item, list):
                rest = keys[1:] if keys[:1] == ["*"] else keys
                yield from (((index, *path), found) for path, found in _matches(item, rest))
    elif not keys:
        yield (), data
    elif isinstance(data, str) and ":" in data and keys[0].strip("*") in data:
        # A ConfigMap's key, or another field, may hold a whole document.
        for inner in _documents("", data, ""):
            yield from _matches(inner, keys) if isinstance(inner, dict | list) else ()
    elif isinstance(data, dict):
        if "*" in keys[0]:
            steps = [(key, 1) for key in data if isinstance(key, str) and fnmatchcase(key, keys[0])]
        else:
            steps = [(key, n) for n in range(1, len(keys) + 1) if (key := ".".join(keys[:n])) in data]
        for key, used in steps:
            yield from (((key, *path), found) for path, found in _matches(data[key], keys[used:]))


@lru_cache(maxsize=256)
def _documents(name: str, text: str, syntax: str) -> list[Any]:
    if name.endswith((".toml", ".cfg")):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return [tomllib.loads(text)]
        return []
    if syntax and not name.endswith((".yaml", ".yml")):
        return [_READERS[syntax](text)]
    return [data for data, _ in embedded_documents(text, name)]


def fits(text: str, globs: str) -> bool:
    return any(fnmatchcase(text.lower(), glob) for glob in globs.lower().split("|"))


class Values:
    """Those of one process. A value that cannot be read is a setting whose value is None."""

    def __init__(self, process: Process, inventory: "Inventory") -> None:
        self.process, self.store, self.facts = process, inventory.store, inventory.facts
        self._inventory = inventory

    def objects(self, kind: str) -> list[Manifest]:
        return [*self._inventory.by_kind.get(kind, ()), *(m for m in self._inventory.of_others if m.kind == kind)]

    @cached_property
    def _flags(self) -> dict[str, list[str]]:
        words = [part for word in self.process.arguments for part in (word.split() if " -" in word else [word])]
        flags: dict[str, list[str]] = {}
        for word, following in zip(words, [*words[1:], "-"], strict=False):
            if word.startswith("-"):
                name, equals, value = word.lstrip("-").partition("=")
                value = value if equals else "true" if following.startswith("-") else following
                flags.setdefault(name.lower(), []).append(value.strip("\"'"))
        return flags

    @cached_property
    def _mounted(self) -> list[tuple[str, str, Location]]:
        return list(mounted_files(self.process, self.store))

    def files(self, pattern: str) -> Iterator[Block]:
        """The configuration files in which this path may stand. No other is parsed."""
        word = re.split(r"[.*]", pattern.lstrip("/*."))[0]
        syntax = self.process.program.config_syntax if self.process.program else ""
        for name, text, origin in self._mounted:
            if (syntax or word in text) and not name.endswith(_NOT_CONFIG):
                kind: Syntax = "secret" if origin.subject.startswith("Secret") else "config-map"
                yield from (Block(d, d, origin, kind, is_file=True) for d in _documents(name, text, syntax or ""))

    def blocks(self, patterns: str, within: Block | None) -> list[Block]:
        """Those at the first of these paths that has any."""
        for pattern in patterns.split("|"):
            if pattern.startswith("kind:"):
                objects = self.objects(pattern.removeprefix("kind:"))
                return [Block(each.data, each.data, each.location, "field") for each in objects]
            if pattern.startswith("secret:"):
                return list(self._secrets(pattern.removeprefix("secret:"), within))
            holders = [within] if within else self.files(pattern)
            if found := [part for holder in holders for part in holder.parts(pattern)]:
                return found
        return []

    def _secrets(self, reference: str, within: Block | None) -> Iterator[Block]:
        """Those that a value names, in the namespace of its object or else of the pod."""
        namespace = (within and text_at(within.top, "metadata", "namespace")) or "".join(self._facts("namespace"))
        for name in self.all(reference, within):
            if secret := self.store.get(("Secret", namespace, name.value or "")):
                entries = secret.entries()
                yield Block(entries, entries, secret.location, "secret", is_file=True)

    def all(self, reference: str, block: Block | None) -> list[Setting]:
        """The values of the first of its alternatives that is set."""
        for name in filter(None, reference.split("|")):
            if found := [setting for setting in self._lookup(name, block) if setting.value != ""]:
                return found
        return []

    def _lookup(self, name: str, block: Block | None) -> list[Setting]:
        here = self.process.location
        match name[0]:
            case "=":
                return [Setting(name[1:], here)]
            case "$":
                found = self.process.settings.get(name[1:])
                return [replace(found, written_name=name[1:])] if found else []
            case "-":
                glob = name.lstrip("-").lower()
                texts = [text for flag, each in self._flags.items() if fnmatchcase(flag, glob) for text in each]
                return [Setting(self._expanded(text), here, syntax="pod", written_name=name) for text in texts]
            case "@" if name == "@key":
                return [Setting(str(block.path[-1]), here)] if block and block.path else []
            case "@":
                return [Setting(text, here) for text in self._facts(name[1:])]
        return [
            Setting(self._text(part.data), part.location, syntax=part.syntax, written_name=name.lstrip("/"))
            for part in self.blocks(name, block)
            if part.data is not None
        ]

    def _text(self, data: Any) -> str | None:
        return self._expanded(data) if isinstance(data, str) else None if isinstance(data, dict) else str(data).lower()

    def _expanded(self, text: str) -> str | None:
        def value_of(match: re.Match[str]) -> str:
            setting = self.process.settings.get(match[1] or match[3])
            return (setting.value if setting else match[2]) or "\0"

        return None if "\0" in (text := _VARIABLE.sub(value_of, text)) else text

    def _facts(self, name: str) -> list[str]:
        process, facts = self.process, self.facts
        match name:
            case "namespace":
                return [process.workload.manifest.namespace] if process.workload else []
            case "domain":
                return [facts.dns_domain.first or "cluster.local"]
            case "arguments":
                return list(process.arguments)
            case "script":
                line = (
                    " ".join(process.arguments) if process.container and process.container.data.get("command") else ""
                )
                return [line, *(text for file, text, _ in self._mounted if file in line)]
            case "container":
                return [process.container.name] if process.container else []
            case "image":
                return [process.container.image] if process.container else []
            case "version":
                tag = re.match(r"v?([\d.]+)", tag_of(process.container.image if process.container else ""))
                return [tag[1].replace(".", "-")] if tag else []
            case "files":
                return [text for _, text, _ in self._mounted]
            case "mounts":
                mounts = process.container.data.get("volumeMounts") if process.container else None
                return [text_at(mount, "name") for mount in mounts] if isinstance(mounts, list) else []
            case "region":
                own = [s.value for s in self.all("$AWS_REGION|$AWS_DEFAULT_REGION", None) if s.value]
                return own or [found[1] for to in facts.cloud_api if (found := _REGIONAL_HOST.search(to.host))][:1]
        return []

    def matches(self, reference: str, globs: str, block: Block | None) -> bool:
        """Whether a value fits one of the globs, joined by `|`. One that cannot be read fits only `*`."""
        return any(fits(setting.value or "", globs) for setting in self.all(reference, block))

    def is_on(self, reference: str, block: Block | None) -> bool:
        return any(s.value is None or s.value.lower() not in _FALSE for s in self.all(reference, block))

    def filled(self, template: str, block: Block | None) -> list[tuple[str, Location | None]]:
        """The text with each `{reference}` filled in, and where its first value stands. Several, for a list."""
        texts: list[tuple[str, Location | None]] = [("", None)]
        for index, part in enumerate(_PLACEHOLDER.split(template)):
            found = [(s.value, s.origin) for s in self.all(part, block) if s.value] if index % 2 else [(part, None)]
            found = found if len(texts) == 1 else found[:1]
            texts = [(text + (value or ""), at or origin) for text, at in texts for value, origin in found]
        return texts
