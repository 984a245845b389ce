"""Make the fixes to a process's own settings, and show and compare their values without a password."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from outroute.analysis.callers import BypassList, Caller
from outroute.analysis.fixes import AddJavaProperties, Fix, ReplaceValue, SetValue
from outroute.analysis.variables import LIST_NAMES, Env
from outroute.cluster.process import Setting
from outroute.formats.untyped import list_at, text_at
from outroute.location import Location
from outroute.redaction import mask_url
from outroute.routing.clients.java import TOOL_OPTIONS

_STORED = ("config-map", "secret")


def names_of(caller: Caller, names: Sequence[str]) -> list[str]:
    """Settings by the names that stand at their origins."""
    return list(dict.fromkeys(name if "." in name else caller.settings[name].written_name or name for name in names))


def subject_of(caller: Caller, names: Sequence[str]) -> str:
    first, *others = names_of(caller, names)
    return f"{first} (and {', '.join(others)})" if others else first


def write_beside(place: Setting, names: Sequence[str], value: str, verb: Literal["Write", "Add"] = "Write") -> SetValue:
    return SetValue(tuple(names), value, place.origin, place.syntax, verb)


def add_to_java(caller: Caller, properties: Mapping[str, str]) -> Fix:
    options = caller.process.settings.get(TOOL_OPTIONS)
    place = options.origin if options else caller.process.location
    return Fix((AddJavaProperties(tuple(item for item in properties.items() if item[1]), place),))


def set_to(caller: Caller, names: Sequence[str], value: str) -> Fix:
    """Each setting is changed where it stands. One that only refers to another of them follows that one."""
    edits: dict[tuple[Location, str], ReplaceValue] = {}
    for name in [name for name in names if not _refers_to(caller.settings[name], names)] or names:
        setting, (written,) = caller.settings[name], names_of(caller, [name])
        edit = ReplaceValue((written,), value, setting.origin, setting.syntax, old=setting.text)
        # A key of a ConfigMap may feed several variables, while a line of a unit may hold several.
        edits.setdefault((setting.origin, "" if setting.syntax in _STORED else written), edit)
    return Fix(tuple(edits.values()))


def _refers_to(setting: Setting, names: Sequence[str]) -> bool:
    return setting.written is not None and any(setting.written == f"$({name})" for name in names)


def add_like(caller: Caller, given: str, names: Sequence[str], value: str | None = None) -> SetValue:
    """New variables beside the one called `given`, with its value unless there is another."""
    setting, process = caller.process.settings[given], caller.process
    if setting.syntax in _STORED and process.container and not setting.written_name:
        entries = list_at(process.container.data, "env")
        if any(text_at(entry, "name") == given for entry in entries) or setting.origin.path[-1] != given:
            # A new key in that ConfigMap or Secret would not reach the container.
            return SetValue(tuple(names), value or f"$({given})", process.location, "pod", "Add")
    return write_beside(setting, names, value or setting.text, "Add")


def with_list(caller: Caller, bypass: BypassList, words: Sequence[str]) -> Fix:
    """The fix that gives a list these entries. What its author did not write stays out, or stays a reference."""
    if bypass.setting.text != bypass.text:
        written = [word.strip() for word in bypass.setting.text.split(bypass.separator) if word.strip()]
        present = set(bypass.words)
        dropped, added = present - set(words), [word for word in words if word not in present]
        words = [*(word for word in written if word not in dropped), *added]
    return set_to(caller, bypass.names, bypass.separator.join(dict.fromkeys(words)))


def changes_for(bypass: BypassList, words: Sequence[str]) -> dict[str, str]:
    return dict.fromkeys(bypass.names, bypass.separator.join(words))


def shown(word: str) -> str:
    """A piece of a list, fit for a message."""
    word = re.sub(r"[\r\n\t]", lambda match: ascii(match.group())[1:-1], mask_url(word))
    return f"`{word[:60]}...`" if len(word) > 64 else f"`{word}`"


def differences(
    actual: Env, wanted: Env, other: str, *, ignored: Collection[str] = (), allows_more: bool = False
) -> Iterator[tuple[str, str]]:
    """Each setting that differs, with a sentence that says how. `other` names whose `wanted` are."""
    for name in dict.fromkeys((*wanted, *actual)):
        ours, theirs = actual.get(name, ""), wanted.get(name, "")
        if ours is None or theirs is None or ours == theirs:
            continue
        if not (ours and theirs):
            yield name, f"{name} is set, but not {other}" if ours else f"{name} is not set, but is {other}"
        elif name in LIST_NAMES:
            have, want = ([w for w in text.replace("|", ",").split(",") if w not in ignored] for text in (ours, theirs))
            if missing := sorted(set(want) - set(have), key=want.index):
                yield name, f"{name} lacks {shown(missing[0])}, which it has {other}"
            elif (extra := sorted(set(have) - set(want), key=have.index)) and not allows_more:
                yield name, f"{name} has {shown(extra[0])}, which it lacks {other}"
        elif mask_url(ours) != mask_url(theirs):
            yield name, f"{name} is {shown(ours)}, but {shown(theirs)} {other}"
