"""YAML and JSON documents, read as kubectl reads them and written so that it reads them back."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import yaml

from outroute.errors import InputError
from outroute.formats.document import Document, check_depth
from outroute.formats.json_reader import read_json
from outroute.formats.yaml_reader import read_yaml
from outroute.formats.yaml_scalars import resolve

__all__ = ["Document", "dump_documents", "load_documents", "stream_documents"]

_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def load_documents(text: str, file: str) -> list[Document]:
    """Every document that is not empty. Raises InputError, which never quotes the text."""
    return _read_whole(text, file, split_lists=False)


def stream_documents(chunks: Iterable[str], file: str) -> Iterator[Document]:
    """The documents of a text of any length, with each item of a list as a document of its own.

    Checking the depth of JSON costs as much as parsing it, so the caller does that for what it keeps.
    """
    rest = iter(chunks)
    first, second = next(rest, ""), next(rest, "")
    if not second:
        return iter(_read_whole(first, file, split_lists=True))
    read = read_json if _JSON_START.match(first) else read_yaml
    return read(chain((first, second), rest), file, split_lists=True)


def _read_whole(text: str, file: str, *, split_lists: bool) -> list[Document]:
    if not _JSON_START.match(text):
        return list(read_yaml([text], file, split_lists=split_lists))
    try:
        documents = list(read_json([text], file, split_lists=split_lists))
    except InputError as json_error:
        # YAML in flow style starts the same way, and so does JSON with comments, trailing commas or `---`.
        try:
            return list(read_yaml([text], file, split_lists=split_lists))
        except InputError:
            raise json_error from None
    for document in documents:
        check_depth(document.data, document.location)
    return documents


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None if resolve(text) is text else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def dump_documents(*documents: Any) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=2**31, allow_unicode=False)
