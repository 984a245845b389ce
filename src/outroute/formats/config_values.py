"""The values of a program's configuration file, each with its keys, whatever the file's syntax."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from outroute.errors import InputError
from outroute.formats.yaml_documents import load_documents
from outroute.location import KeyPath

_MOST_CHARACTERS = 2**20  # A ConfigMap holds no more.
_MOST_KEYS = 64
_SECTION = re.compile(r"\[+([^\]]{1,200})\]+")
# `key = value`, `key: value`, `Key value`, `"key": "value",` and `- key: value`.
_ASSIGNMENT = re.compile(
    r"""(?:- |export )?["']?([A-Za-z_@$][\w.$@/-]{0,200}(?:::\w+)*)["']?(?:\s*(?:=>?|:(?!//))\s*|\s+)(.*)"""
)
_ELEMENT = re.compile(r"<([\w.-]{1,80})>([^<>]+)</\1>")
_OPENING = re.compile(r"""<([\w.-]{1,80})(?: [^>]*)?>|["']?([\w.-]{1,80})["']?(?: "[^"]*")? ?[:=]? ?[{\[]?""")
_COMMENT = re.compile(r"\s[#;].*|\s//.*")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


class Value(NamedTuple):
    keys: KeyPath
    text: str

    @property
    def names(self) -> list[str]:
        """Its keys without the places in lists, each as `lower_case_words`."""
        return [snake_case(key) for key in self.keys if isinstance(key, str)]


@lru_cache(maxsize=8192)
def snake_case(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", _WORD_START.sub("_", name).lower()).strip("_")


def values_in(data: Any, keys: KeyPath = ()) -> Iterator[Value]:
    """Each text and port in parsed data. A `{name, value}` pair has its name as one more key, after `value`."""
    if isinstance(data, str):
        yield Value(keys, data)
    elif type(data) is int and keys[-1:] == ("port",):
        yield Value(keys, str(data))
    elif len(keys) > _MOST_KEYS:
        return
    elif isinstance(data, list):
        for index, item in enumerate(data):
            yield from values_in(item, (*keys, index))
    elif isinstance(data, dict):
        for key, item in data.items():
            name = data.get("name") or data.get("key") if key == "value" else None
            yield from values_in(item, (*keys, key, name) if isinstance(name, str) else (*keys, str(key)))


@lru_cache(maxsize=2048)
def file_values(name: str, text: str) -> tuple[Value, ...]:
    """YAML, JSON and TOML are parsed. INI, properties, XML, HCL and files that do not parse are read line by line."""
    if len(text) > _MOST_CHARACTERS:
        return ()
    if name.endswith(".toml"):
        with suppress(ValueError, RecursionError):
            return tuple(values_in(tomllib.loads(text)))
    elif name.endswith((".yaml", ".yml", ".json")) or "." not in name:
        with suppress(InputError):
            documents = [document.data for document in load_documents(text, name)]
            if all(isinstance(data, dict | list) for data in documents):
                return tuple(value for data in documents for value in values_in(data))
    return tuple(_line_values(text))


def _line_values(text: str) -> Iterator[Value]:
    section: KeyPath = ()
    blocks: list[tuple[int, str]] = []  # Those that are open, each with its indentation.
    for whole in text.split("\n"):
        line = _COMMENT.sub("", whole[:4096]).strip()
        if not line or line.startswith(("#", ";", "//", "/*", "*", "<!--")):
            continue
        indent = len(whole) - len(whole.lstrip())
        blocks = [block for block in blocks if block[0] < indent][:_MOST_KEYS]
        keys = (*section, *(name for _, name in blocks))
        if header := _SECTION.fullmatch(line):
            section = (header[1],)
        elif pair := _ELEMENT.search(line) or _ASSIGNMENT.fullmatch(line):
            value = pair[2].rstrip(",;").strip("\"' ")
            if value in ("", "{", "[") or (line.endswith("{") and "=" not in line):
                blocks.append((indent, pair[1]))
            else:
                yield Value((*keys, pair[1]), value)
        elif opening := _OPENING.fullmatch(line):
            blocks.append((indent, opening[1] or opening[2]))
        else:
            yield Value(keys, line.removeprefix("- ").rstrip(",").strip("\"'"))
