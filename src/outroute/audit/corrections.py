"""Corrected values, written the way their place needs them."""

import json
import re
from collections.abc import Mapping, Sequence

from outroute.audit.callers import BypassList, Caller
from outroute.cluster.process import Setting
from outroute.formats.systemd_unit import quote_word
from outroute.redaction import mask_url


def names_of(caller: Caller, names: Sequence[str]) -> list[str]:
    """Settings by the names that stand at their origins."""
    return list(dict.fromkeys(name if "." in name else caller.settings[name].written_name or name for name in names))


def subject_of(caller: Caller, names: Sequence[str]) -> str:
    first, *others = names_of(caller, names)
    return f"{first} (and {', '.join(others)})" if others else first


def assignment(name: str, value: str, place: Setting) -> str:
    """`place` is a setting that stands where this one goes. A password is masked."""
    value = mask_url(value)
    if "." in name and "::" not in name:
        return f"-D{name}={value}"
    if "::" in name:
        return f'{name} "{value}";'
    if place.syntax in ("unit", "manager"):
        word = quote_word(f"{name}={value}")
        return f"{'Default' * (place.syntax == 'manager')}Environment=" + (word if word[0] == '"' else f'"{word}"')
    if name.startswith("--") or name == "proxy" or place.syntax in ("file", "pam"):
        return f"{name}={value}"
    if name.endswith("-proxy"):
        return f"{json.dumps(name)}: {json.dumps(value)}"
    return f"{name}: {json.dumps(value)}"


def add_to_java(properties: Mapping[str, str]) -> str:
    options = " ".join(f"-D{name}={value}" for name, value in properties.items() if value)
    return f"Add `{options}` to JAVA_TOOL_OPTIONS."


def set_to(caller: Caller, names: Sequence[str], value: str) -> str:
    first, *others = names_of(caller, names)
    same = f", and the same for {', '.join(others)}" if others else ""
    return f"Write `{assignment(first, value, caller.settings[names[0]])}`{same}."


def with_list(caller: Caller, bypass: BypassList, words: Sequence[str]) -> str:
    """The fix that gives a list these entries. What its author did not write stays out, or stays a reference."""
    written = [word.strip() for word in bypass.setting.text.split(bypass.separator) if word.strip()]
    if bypass.setting.text != bypass.text:
        dropped, added = set(bypass.words) - set(words), [word for word in words if word not in bypass.words]
        words = [*(word for word in written if word not in dropped), *added]
    return set_to(caller, bypass.names, bypass.separator.join(dict.fromkeys(words)))


def changes_for(bypass: BypassList, words: Sequence[str]) -> dict[str, str]:
    return dict.fromkeys(bypass.names, bypass.separator.join(words))


def shown(word: str) -> str:
    """A piece of a list, fit for a message."""
    word = re.sub(r"[\r\n\t]", lambda match: ascii(match.group())[1:-1], mask_url(word))
    return f"`{word[:60]}...`" if len(word) > 64 else f"`{word}`"
