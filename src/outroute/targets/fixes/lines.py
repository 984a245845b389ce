"""Make an edit in the text of a unit file, an environment file, a script, or a package manager's options.

A setting is found by its name. Where it stands twice, the last one counts, so that one is changed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from outroute.analysis.fixes import RemoveSettings, ReplaceValue, RewriteLine, SetValue
from outroute.formats.assignments import intended_variables
from outroute.formats.environment_file import write_environment_file, write_etc_environment
from outroute.formats.package_config import write_apt_conf
from outroute.formats.systemd_unit import quote_word, split_words

# Text that means the same in every one of these syntaxes, inside quotes or not.
_PLAIN = re.compile(r"[\w.,:/@*\[\]+-]+", re.ASCII)
_UNIT_LINE = re.compile(r"^\ufeff?[ \t]*((?![#;\s\ufeff])(?:[^\n]*\\\n(?:[ \t]*[#;][^\n]*\n)*)*[^\n]*)", re.MULTILINE)
_UNIT_WORD = re.compile(
    r"""^[ \t]*[#;].*|((?:"(?:\\.|\\\n|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|[^\s"'\\])+)""", re.MULTILINE
)
_FILE_VALUE = (
    r"""("(?:\\.|\\\n|[^"\\])*"(?=[ \t]*(?:#.*)?$)|'[^']*'(?=[ \t]*(?:#.*)?$)|(?:\\\n|.)*?)([ \t]+#.*|[ \t]*)$"""
)
_SECTIONS = {"unit": ("[Service]", "Environment"), "manager": ("[Manager]", "DefaultEnvironment")}


class NotEditable(Exception):
    """The message completes "It was not fixed, because"."""


def edited_lines(text: str, edit: SetValue | RemoveSettings) -> str:
    if "\r\n" in text and text.count("\r\n") == text.count("\n"):
        return edited_lines(text.replace("\r\n", "\n"), edit).replace("\n", "\r\n")
    try:
        for name in edit.names:
            text = _without(text, name) if isinstance(edit, RemoveSettings) else _with(text, name, edit)
    except ValueError:
        raise NotEditable("the file's syntax cannot carry the new value") from None
    return text


def replaced_in_place(text: str, name: str, edit: SetValue) -> str | None:
    """Swap the old value for the new one, wherever in a line it stands. None if that is not safe."""
    if not (isinstance(edit, ReplaceValue) and edit.old and _PLAIN.fullmatch(edit.value)) or " #" in edit.old:
        return None
    joint = "[= ]" if name.startswith("--") else "="
    pattern = rf"(?<![\w.-]){re.escape(name)}{joint}\\?[\"']?({re.escape(edit.old)})(?![^\s\"'\\;])"
    for match in reversed(list(re.finditer(pattern, text))):
        if not text[text.rfind("\n", 0, match.start()) + 1 :].lstrip().startswith(("#", ";")):
            return text[: match.start(1)] + edit.value + text[match.end(1) :]
    return None


def _with(text: str, name: str, edit: SetValue) -> str:
    if "::" in name:
        return _with_apt_option(text, name, edit)
    if name == "proxy":
        return _with_dnf_proxy(text, edit.value)
    if (result := replaced_in_place(text, name, edit)) is not None:
        return result
    if not re.fullmatch(r"\w+", name):
        raise NotEditable(f"{name} is written in a way that cannot be edited safely")
    return _in_unit(text, name, edit) if edit.syntax in _SECTIONS else _in_environment_file(text, name, edit)


def _appended(text: str, lines: str) -> str:
    return text + lines if text[-1:] in ("", "\n") else f"{text}\n{lines}"


def _with_apt_option(text: str, name: str, edit: SetValue) -> str:
    line = write_apt_conf({name: edit.value})
    if isinstance(edit, ReplaceValue):
        # Only this option, written whole or inside a block, and not in a comment.
        key, old = re.escape(name.rpartition("::")[2]), re.escape(edit.old)
        pattern = rf'(?m)^(?![ \t]*(?:#|//))(.*?\b(?i:{key})[ \t]+)"{old}"'
        changed, count = re.subn(pattern, lambda match: f'{match[1]}"{edit.value}"', text)
        if count:
            return changed
    return text if line.strip() in text else _appended(text, line)


def _with_dnf_proxy(text: str, value: str) -> str:
    main = re.search(r"^\[main\].*\n?((?:(?!\[).*\n?)*)", text, re.MULTILINE)
    if main is None:
        raise NotEditable("the file has no [main] section")
    options, count = re.subn(r"^(proxy[ \t]*=[ \t]*).*", lambda match: match[1] + value, main[1], flags=re.MULTILINE)
    head = _appended(text[: main.start(1)], "" if count else f"proxy={value}\n")
    return head + options + text[main.end(1) :]


def _assignments(text: str, name: str) -> list[re.Match[str]]:
    """The groups are the margin, `export`, the equals sign, the value, and a comment."""
    pattern = rf"^(\ufeff?[ \t]*)(export[ \t]+|)(?:{name})([ \t]*=[ \t]*){_FILE_VALUE}"
    return list(re.finditer(pattern, text, re.MULTILINE))


def _in_environment_file(text: str, name: str, edit: SetValue) -> str:
    own = _assignments(text, name)
    model = next(reversed(own or _assignments(text, r"\w*(?i:_proxy)")), None)
    value = _quoted(name, edit, model[4][:1] if model else "")
    if model is None:
        return _appended(text, f"{name}={value}\n")
    margin, export, equals, old, comment = model.groups()
    export = "" if isinstance(edit, RewriteLine) else export
    if not own:
        return f"{text[: model.end()]}\n{margin.lstrip(chr(0xFEFF))}{export}{name}={value}{text[model.end() :]}"
    if re.search(r"\s\w+=", old):
        raise NotEditable(f"{name} shares its line with other assignments")
    line = f"{margin}{export}{name}{equals}{value}"
    # systemd takes a comment at the end of a line for part of the value.
    line = f"{margin}{comment.strip()}\n{line}" if comment.strip() and edit.syntax == "file" else line + comment
    return text[: model.start()] + line + text[model.end() :]


def _quoted(name: str, edit: SetValue, quote: str) -> str:
    if quote in ("'", '"') and not re.search(r"""["'\\$`#\n]""", edit.value):
        return quote + edit.value + quote
    if edit.syntax == "pam" and not _PLAIN.fullmatch(edit.value):
        return write_etc_environment({name: edit.value}).partition("=")[2].rstrip("\n")
    return write_environment_file({name: edit.value}).partition("=")[2].rstrip("\n")


class _UnitLine(NamedTuple):
    start: int
    end: int
    section: str  # With its brackets.
    text: str

    @property
    def key(self) -> str:
        return self.text.partition("=")[0].strip()

    def words(self) -> Iterator[tuple[re.Match[str], str]]:
        """Each word of the value as it is written, and as systemd reads it."""
        for match in _UNIT_WORD.finditer(self.text, self.text.find("=") + 1):
            if match[1]:
                yield match, "".join(split_words(match[1].replace("\\\n", " "))[0])


def _unit_lines(text: str) -> Iterator[_UnitLine]:
    section = ""
    for match in _UNIT_LINE.finditer(text):
        section = match[1].strip() if match[1].startswith("[") else section
        yield _UnitLine(match.start(1), match.end(1), section, match[1])


def _in_unit(text: str, name: str, edit: SetValue) -> str:
    section, directive = _SECTIONS[edit.syntax]
    lines = list(_unit_lines(text))
    right = [line for line in lines if (line.section, line.key) == (section, directive)]
    is_rewritten = isinstance(edit, RewriteLine)
    for line in reversed(lines if is_rewritten else right):
        words = list(line.words())
        own = next((match for match, word in reversed(words) if word.startswith(f"{name}=")), None)
        if own and (not is_rewritten or (line in right and _is_sound(line))):
            start, end = line.start + own.start(), line.start + own.end()
            return text[:start] + _unit_word(name, edit.value, own[1]) + text[end:]
        if is_rewritten and name in intended_variables(line.text):
            return _with_line_rewritten(text, line, name, edit)
    new = f"{directive}={_unit_word(name, edit.value)}"
    if last := next((line for line in reversed(right) if "_proxy" in line.text.lower()), None):
        return f"{text[: last.end]}\n{new}{text[last.end :]}"
    return _under(section, text, new)


def _is_sound(line: _UnitLine) -> bool:
    """Whether each of its words is one assignment."""
    is_whole = split_words(line.text.partition("=")[2].replace("\\\n", " "))[1]
    return is_whole and all(re.match(r"\w+=(?!.*\s\w+=)", word, re.ASCII) for _, word in line.words())


def _unit_word(name: str, value: str, model: str = '"') -> str:
    """An assignment, quoted like `model`."""
    word = quote_word(f"{name}={value}")
    inner = word.removeprefix('"').removesuffix('"') if word.startswith('"') else word
    if model.startswith("'") and "'" not in inner:
        return f"'{inner}'"
    if model.startswith(f'{name}="'):
        return f'{name}="{inner.removeprefix(f"{name}=")}"'
    return f'"{inner}"' if model.startswith('"') else word


def _with_line_rewritten(text: str, line: _UnitLine, name: str, edit: SetValue) -> str:
    """One line for each variable that the broken line was meant to set."""
    section, directive = _SECTIONS[edit.syntax]
    meant = {n: value.replace("%%", "%") for n, value in intended_variables(line.text).items()} | {name: edit.value}
    others = set(re.findall(r"""[\s"'=]([A-Za-z_]\w*)=""", line.text)) - meant.keys()
    if others or re.search(r"\s#", line.text):
        raise NotEditable("the broken line also holds other settings or a comment")
    new = "\n".join(f"{directive}={_unit_word(*item)}" for item in meant.items())
    if line.section == section:
        return text[: line.start] + new + text[line.end :]
    if line.section.lower().replace(" ", "") in (section.lower(), f"{section.lower()[:-1]}s]"):
        before, _, between = text[: line.start].rpartition(line.section)
        return before + section + between + new + text[line.end :]
    if not line.section and all(other.section or "_proxy" in other.text.lower() for other in _unit_lines(text)):
        return f"{text[: line.start]}{section}\n{new}{text[line.end :]}"
    return _under(section, text[: line.start] + text[line.end + 1 :], new)


def _under(section: str, text: str, new: str) -> str:
    own = [line for line in _unit_lines(text) if line.section == section]
    return f"{text[: own[-1].end]}\n{new}{text[own[-1].end :]}" if own else _appended(text, f"{section}\n{new}\n")


def _without(text: str, name: str) -> str:
    if "::" in name:
        return re.sub(rf'(?im)^[ \t]*{re.escape(name)}[ \t]+"[^"\n]*"[ \t]*;[ \t]*\n?', "", text)
    for line in reversed(list(_unit_lines(text))):
        words = list(line.words()) if line.key in ("Environment", "DefaultEnvironment") else []
        own = [match for match, word in words if word.startswith(f"{name}=")]
        if own and len(own) == len(words):
            comments = "".join(re.findall(r"^[ \t]*[#;].*\n", line.text, re.MULTILINE))
            text = text[: text.rfind("\n", 0, line.start) + 1] + comments + text[line.end + 1 :]
            continue
        for match in reversed(own):
            rest = text[line.start + match.end() :].lstrip(" \t")
            before = text[: line.start + match.start()]
            text = (before.rstrip(" \t") if rest[:1] in ("", "\n") else before) + rest
    for match in reversed(_assignments(text, re.escape(name))):
        if re.search(r"\s\w+=", match[4]):
            raise NotEditable(f"{name} shares its line with other assignments")
        comment = f"{match[1]}{match[5].strip()}\n" if match[5].strip() else ""
        text = text[: match.start()] + comment + text[match.end() + 1 :]
    return text
