"""The edits of a fix, made in the user's own files."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from outroute.analysis.fixes import FileEdit, MoveFile, RemoveSettings, SetValue
from outroute.targets.fixes.lines import NotEditable, edited_lines
from outroute.targets.fixes.objects import Place, YamlFile, with_daemon_proxies

# New contents by a file's key. Bytes that are not UTF-8 are surrogates, and None removes the file.
Texts = Mapping[str, str | None]


class Files(Protocol):
    def key(self, file: str) -> str:
        """One name for a location's file, whichever link led to it."""

    def read(self, key: str) -> str | None: ...

    def renamed(self, file: str, path: str) -> str:
        """The key of `path` on the node that has `file`, which is to move there. May raise NotEditable."""


def make_edits(edits: Iterable[FileEdit], files: Files, texts: Texts) -> tuple[Texts, dict[FileEdit, str]]:
    """The texts after the edits, and why some could not be made. Use the texts only if all could."""
    result = dict(texts)
    failures: dict[FileEdit, str] = {}
    by_file: dict[str, list[FileEdit]] = {}
    for edit in dict.fromkeys(edits):
        by_file.setdefault(files.key(edit.location.file), []).append(edit)

    def read(key: str) -> str | None:
        return result[key] if key in result else files.read(key)

    for key, own in by_file.items():
        if in_objects := [edit for edit in own if edit.location.subject or edit.location.path]:
            result[key] = _edited_objects(read(key) or "", in_objects, failures)
            continue
        for edit in sorted(own, key=lambda edit: isinstance(edit, MoveFile)):
            try:
                if isinstance(edit, MoveFile):
                    target = files.renamed(edit.location.file, edit.path)
                    if read(target) is not None or read(key) is None:
                        raise NotEditable(f"there is already a file at {edit.path}")
                    result[target], result[key] = read(key), None
                else:
                    result[key] = _edited_file(read(key) or "", edit)
            except NotEditable as refusal:
                failures[edit] = str(refusal)
    return result, failures


def _edited_file(text: str, edit: FileEdit) -> str:
    if not isinstance(edit, SetValue | RemoveSettings):
        raise NotEditable("the file has no place for that setting")
    if isinstance(edit, SetValue) and edit.names[0] in ("http-proxy", "https-proxy", "no-proxy"):
        return with_daemon_proxies(text, edit.names, edit.value)
    return edited_lines(text, edit)


def _edited_objects(text: str, edits: list[FileEdit], failures: dict[FileEdit, str]) -> str:
    places: dict[FileEdit, Place] = {}
    try:
        file = YamlFile(text)
        for edit in edits:
            try:
                places[edit] = file.place_of(edit.location)
            except NotEditable as refusal:
                failures[edit] = str(refusal)
        for edit, place in places.items():
            try:
                place.make(edit)
            except NotEditable as refusal:
                failures[edit] = str(refusal)
        return text if failures else file.text()
    except NotEditable as refusal:
        failures |= dict.fromkeys(edits, str(refusal))
        return text
