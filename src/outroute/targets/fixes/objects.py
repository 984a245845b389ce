"""Make edits in the objects of a YAML or JSON file, and leave every other character as it is."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from outroute.analysis.fixes import (
    AddJavaProperties,
    DefineFirst,
    FileEdit,
    MoveFile,
    RemoveSettings,
    ReplaceValue,
    SetValue,
)
from outroute.cluster.manifest import subject_of
from outroute.errors import InputError
from outroute.formats.splice import splice
from outroute.formats.splice_patches import same
from outroute.formats.text import decode
from outroute.formats.untyped import dig, list_at, text_at
from outroute.formats.yaml_documents import load_documents
from outroute.location import KeyPath, Location
from outroute.routing.clients.java import TOOL_OPTIONS
from outroute.targets.fixes.lines import NotEditable, edited_lines, replaced_in_place

_CONTAINERS = ("containers", "initContainers")
_NO_PLACE = "the setting has no place of its own in that object"


class YamlFile:
    """Edits are made on a copy of the data, and `text()` splices them in."""

    def __init__(self, raw: str) -> None:
        """`raw` has the file's bytes, those that are not UTF-8 as surrogates."""
        data = raw.encode(errors="surrogateescape")
        self._encoding = json.detect_encoding(data)
        try:
            self._text = decode(data, "")
            documents = load_documents(self._text, "")
        except InputError:
            raise NotEditable("the file is not valid YAML") from None
        if self._text.encode(self._encoding) != data:
            raise NotEditable("the file's byte order marks could not be kept; save it as plain UTF-8")
        self._documents = documents
        self._values = [document.data for document in documents]
        self._objects: dict[str, list[tuple[int, KeyPath]]] = {}
        for index, document in enumerate(documents):
            for subject, path in _objects_in(document.data, ()):
                self._objects.setdefault(subject, []).append((index, path))

    def place_of(self, location: Location) -> "Place":
        """Find every edit's place before making the first, which may shift the items of a list."""
        # Talos's configuration and a chart's values are given their kinds only as they are read.
        found = self._objects.get(location.subject.partition(", file ")[0]) or self._objects.get("")
        if not found:
            raise NotEditable(_NO_PLACE)
        if len(found) > 1:
            line = location.known_line or 0
            found = [each for each in found if (self._documents[each[0]].location.at(*each[1]).line or 0) <= line]
        index, path = (found or [(0, ())])[-1]
        if self._values[index] is self._documents[index].data:
            self._values[index] = _copied(self._values[index])
        root = dig(self._values[index], *path)
        holder = dig(root, *location.path[:-1])
        if not location.path or not isinstance(holder, dict | list):
            raise NotEditable(_NO_PLACE)
        return Place(root, holder, location.path, dig(root, *location.path))

    def text(self) -> str:
        try:
            spliced = splice(self._text, self._values, file="")
        except InputError:
            spliced = None
        if spliced is None or spliced.rewritten:
            raise NotEditable("the file's layout could not be kept")
        text = _with_lost_comments(self._text, spliced.text)
        if text != spliced.text and not same([each.data for each in load_documents(text, "")], self._values):
            raise NotEditable("the file's comments could not be kept")
        if not self._text.endswith("\n") and not re.search(r"[|>]\S?\r?\n", text):
            text = text.removesuffix("\n").removesuffix("\r")
        return text.encode(self._encoding).decode(errors="surrogateescape")


def _objects_in(data: Any, path: KeyPath, kind: str = "") -> Iterator[tuple[str, KeyPath]]:
    """By the subject that a location gives them. It is empty for a document with no kind."""
    kind = text_at(data, "kind") or kind
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _objects_in(item, (*path, index), kind)
    elif kind.endswith("List") and list_at(data, "items"):
        yield from _objects_in(data["items"], (*path, "items"), kind.removesuffix("List"))
    else:
        yield subject_of(kind, data) if kind else "", path


def _copied(value: Any) -> Any:
    """Unlike `deepcopy`, it parts what aliases share."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value


def _with_lost_comments(old: str, new: str) -> str:
    """A comment inside an entry that was removed stays where the entry was."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    if not Counter(filter(_is_comment, before)) - Counter(filter(_is_comment, after)):
        return new
    lines: list[str] = []
    for verb, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        lines += filter(_is_comment, before[start:end]) if verb != "equal" else ()
        lines += after[new_start:new_end]
    return "".join(lines)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


@dataclass(frozen=True)
class Place:
    root: dict[str, Any]  # The object.
    holder: Any  # The mapping or the list that the value is in.
    path: KeyPath
    value: Any

    def make(self, edit: FileEdit) -> None:
        if isinstance(edit, DefineFirst):
            self._define_first(edit.name)
        elif isinstance(self.value, dict) and ", file " in edit.location.subject:
            _in_file_entry(self.value, edit)
        elif isinstance(edit, MoveFile):
            raise NotEditable("a command writes that file")
        elif text_at(self.value, "image") and self.path[-2:-1] and self.path[-2] in _CONTAINERS:
            _in_container(self.value, edit)
        elif isinstance(self.holder, list) and text_at(self.value, "name"):
            self._in_variables(edit)
        elif isinstance(self.holder, list) and isinstance(self.value, str) and not isinstance(edit, AddJavaProperties):
            self._in_command(edit)
        elif isinstance(edit, SetValue) and _holds_assignments(self.value) and not edit.location.subject:
            self._in_assignments(edit)
        elif (
            isinstance(edit, ReplaceValue)
            and isinstance(self.value, list)
            and ",".join(map(str, self.value)) == edit.old
        ):
            self.holder[self.path[-1]] = edit.value.split(",")
        elif isinstance(self.holder, dict) and isinstance(self.value, str | None):
            self._in_mapping(edit)
        else:
            raise NotEditable(_NO_PLACE)

    def _define_first(self, name: str) -> None:
        variables = self.holder if isinstance(self.holder, list) else []
        own = [each for each in variables if text_at(each, "name") == name]
        if len(own) != 1 or self.value not in variables:
            raise NotEditable(f"{name} is not defined exactly once in `env`")
        if variables.index(own[0]) > (index := variables.index(self.value)):
            variables.remove(own[0])
            variables.insert(index, own[0])

    def _in_assignments(self, edit: SetValue) -> None:
        """One `NAME=value`, or a list of them, as in RKE2's configuration."""
        present = self.holder[self.path[-1]]
        by_name = {item.partition("=")[0]: item for item in ([present] if isinstance(present, str) else present)}
        items = list((by_name | {name: f"{name}={edit.value}" for name in edit.names}).values())
        self.holder[self.path[-1]] = items[0] if isinstance(present, str) and len(items) == 1 else items

    def _in_variables(self, edit: SetValue | AddJavaProperties | RemoveSettings) -> None:
        variables, entry = self.holder, self.value
        if isinstance(edit, RemoveSettings):
            variables[:] = [each for each in variables if text_at(each, "name") not in edit.names]
            if not variables:
                dig(self.root, *self.path[:-2]).pop(self.path[-2], None)
        elif properties := _java_properties(edit):
            _set_variable(entry, _with_properties(text_at(entry, "value"), properties))
        elif isinstance(edit, ReplaceValue):
            _set_variable(entry, _replaced(text_at(entry, "value"), edit))
        elif isinstance(edit, SetValue):
            _set_variables(variables, edit)

    def _in_command(self, edit: SetValue | RemoveSettings) -> None:
        index = self.path[-1]
        text = edited_lines(self.holder[index], edit)
        self.holder[index] = text if self.value.endswith("\n") else text.removesuffix("\n")

    def _in_mapping(self, edit: SetValue | AddJavaProperties | RemoveSettings) -> None:
        """A key of a ConfigMap or a Secret, a field such as `noProxy`, or the text of a whole file."""
        key, holder = self.path[-1], self.holder
        is_encoded = self.root.get("kind") == "Secret" and self.path[0] == "data"
        text = _from_base64(holder.get(key) or "") if is_encoded else holder.get(key) or ""
        if ", file " in edit.location.subject and not isinstance(edit, AddJavaProperties):
            values = {key: edited_lines(text, edit)}
        elif isinstance(edit, RemoveSettings):
            values = {}
            for name in edit.names:
                holder.pop(name, None)
        elif properties := _java_properties(edit):
            values = {key: _with_properties(text, properties)}
        elif isinstance(edit, ReplaceValue):
            values = {key: _replaced(text, edit)}
        else:
            assert isinstance(edit, SetValue)
            values = dict.fromkeys(edit.names, edit.value)
        holder.update({name: _to_base64(value) if is_encoded else value for name, value in values.items()})


def _replaced(text: str, edit: ReplaceValue) -> str:
    """The text may be a whole file, such as a chart's values, of which the setting is one part."""
    if text in (edit.old, edit.value):
        return edit.value
    whole = rf"""(?<![^\s"'=]){re.escape(edit.old)}(?![^\s"'])"""
    is_plain = edit.old and re.fullmatch(r"[\w.][\w.,:/@*-]*", edit.value)
    result = re.sub(whole, lambda _: edit.value, text) if is_plain else text
    if edit.value not in result:
        raise NotEditable("the setting is part of a longer text, which cannot be edited safely")
    return result


def _holds_assignments(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str) and re.match(r"\w+=", item) for item in items)


def _in_file_entry(entry: dict[str, Any], edit: SetValue | AddJavaProperties | RemoveSettings | MoveFile) -> None:
    """An item of Cluster API's `files`, or of kops's `fileAssets`."""
    is_encoded = entry.get("encoding") == "base64" or bool(entry.get("isBase64"))
    if isinstance(edit, MoveFile):
        entry["path"] = edit.path
    elif (
        isinstance(edit, AddJavaProperties)
        or not text_at(entry, "content")
        or (entry.get("encoding") and not is_encoded)
    ):
        raise NotEditable("the file's content is packed, or stands in another object")
    elif is_encoded:
        entry["content"] = _to_base64(edited_lines(_from_base64(entry["content"]), edit))
    else:
        entry["content"] = edited_lines(entry["content"], edit)


def _in_container(container: dict[str, Any], edit: SetValue | AddJavaProperties | RemoveSettings) -> None:
    if isinstance(edit, RemoveSettings):
        raise NotEditable(_NO_PLACE)
    if isinstance(edit, SetValue) and (isinstance(edit, ReplaceValue) or _java_properties(edit)):
        _in_arguments(container, edit)
        return
    variables = container["env"] = list_at(container, "env")
    if isinstance(edit, SetValue):
        _set_variables(variables, edit)
        return
    if not (entry := next((each for each in variables[::-1] if text_at(each, "name") == TOOL_OPTIONS), None)):
        variables.append(entry := {"name": TOOL_OPTIONS})
    _set_variable(entry, _with_properties(text_at(entry, "value"), dict(edit.properties)))


def _in_arguments(container: dict[str, Any], edit: SetValue) -> None:
    """A Java property on the command line, or an `export` in the start script."""
    name = edit.names[0]
    for words in (list_at(container, "args"), list_at(container, "command")):
        for index, word in reversed(list(enumerate(map(str, words)))):
            if "." in name and re.fullmatch(r"-Dhttps?\.\w*[pP]roxy\w*=\S*", word):
                is_own = word.startswith(f"-D{name}=")
                if is_own or not isinstance(edit, ReplaceValue):
                    words[index + (not is_own) : index + 1] = [f"-D{name}={edit.value}"]
                    return
            elif (script := replaced_in_place(word, name, edit)) is not None:
                words[index] = script
                return
    raise NotEditable("the start script sets it in a way that cannot be edited safely")


def _set_variables(variables: list[Any], edit: SetValue) -> None:
    for name in edit.names:
        if own := [each for each in variables if text_at(each, "name") == name]:
            _set_variable(own[-1], edit.value)
            continue
        # After the other proxy variables, which its value may refer to.
        related = [index for index, each in enumerate(variables) if "proxy" in text_at(each, "name").lower()]
        variables.insert(related[-1] + 1 if related else len(variables), {"name": name, "value": edit.value})


def _set_variable(entry: dict[str, Any], value: str) -> None:
    if entry.get("valueFrom"):
        raise NotEditable(f"{entry['name']} comes from an object that is not among the sources")
    entry["value"] = value


def _java_properties(edit: FileEdit) -> dict[str, str]:
    if isinstance(edit, SetValue):
        return {name: edit.value for name in edit.names if re.match(r"https?\.", name)}
    return dict(edit.properties) if isinstance(edit, AddJavaProperties) else {}


def _with_properties(options: str, properties: Mapping[str, str]) -> str:
    for name, value in properties.items():
        own = list(re.finditer(rf"""(["']?)-D{re.escape(name)}=(?:"([^"]*)"|'([^']*)'|([^\s"']*))""", options))
        if own:
            start, end = own[-1].span(own[-1].lastindex or 0)
            options = options[:start] + value + options[end:]
        else:
            kept = options.rstrip()
            options = f"{kept} -D{name}={value}".lstrip() + options[len(kept) :]
    return options


def _from_base64(text: str) -> str:
    return base64.b64decode(text).decode(errors="surrogateescape")


def _to_base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def with_daemon_proxies(text: str, names: Sequence[str], value: str) -> str:
    """Docker's daemon.json, with these keys under `proxies`."""
    mark, body = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    config = json.loads(body)
    return mark + splice(body, [config | {"proxies": config["proxies"] | dict.fromkeys(names, value)}], file="").text
