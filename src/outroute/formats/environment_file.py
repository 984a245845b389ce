"""Files of variables: systemd's EnvironmentFile=, and /etc/environment as pam_env reads it."""

import re
from collections.abc import Iterator, Mapping

from outroute.formats.assignments import Assignment
from outroute.redaction import mask_cut

# Version 252 lets a backslash continue a comment.
_SKIPPED = re.compile(r"(?:[ \t\r\n]+|[#;](?:\\.|[^\\\r\n])*)+", re.DOTALL)
_KEY = re.compile(r"(.[^=\r\n]*)(=?)")
_SINGLE = re.compile(r"[ \t]*'([^']*)'?")
_DOUBLE = re.compile(r'[ \t]*"((?:\\.|[^\\"])*)\\?"?', re.DOTALL)
_BARE = re.compile(r"[ \t]*((?:\\.|[^\\\r\n])*)\\?", re.DOTALL)
# Text that systemd, sh and pam_env all read alike without quotes.
_PLAIN = re.compile(r"[A-Za-z0-9%._:/@,*\[\]=+-]+")


def parse_environment_file(text: str) -> Iterator[Assignment]:
    """Every assignment, also those whose name systemd then rejects, such as `export NAME`."""
    position, line, counted = 0, 1, 0
    while True:
        if skipped := _SKIPPED.match(text, position):
            position = skipped.end()
        key = _KEY.match(text, position)
        if key is None:
            return
        line, counted = line + text.count("\n", counted, position), position
        position = key.end()
        if key.group(2):
            value, position = _value(text, position)
            yield Assignment(key.group(1).rstrip(" \t"), value, line)


def _value(text: str, position: int) -> tuple[str, int]:
    value = ""
    while True:
        if single := _SINGLE.match(text, position):
            value, position = value + single.group(1), single.end()
        elif double := _DOUBLE.match(text, position):
            value += re.sub(r'\\(?:(["\\`$])|\n)', r"\1", double.group(1))
            position = double.end()
        else:
            # Once bare text starts, quotes are ordinary characters.
            bare = _BARE.match(text, position)
            assert bare is not None
            pieces = re.findall(r"\\.|.", bare.group(1), re.DOTALL)
            while pieces and pieces[-1] in " \t":
                pieces.pop()
            return value + "".join(piece[-1] for piece in pieces if piece[-1] not in "\r\n"), bare.end()


def write_environment_file(env: Mapping[str, str]) -> str:
    """Write the subset that has one reading, in systemd and in sh: bare or single-quoted values."""
    return "".join(f"{name}={_quoted(name, value)}\n" for name, value in env.items())


def _quoted(name: str, value: str) -> str:
    if _PLAIN.fullmatch(value):
        return value
    if re.search(r"['\x00-\x1f]", value):
        raise ValueError(f"the value of {name} holds a quote or a control character")
    return f"'{value}'"


def parse_etc_environment(text: str) -> Iterator[Assignment]:
    for number, whole in enumerate(text.split("\n"), 1):
        # "#" ends the line even inside quotes, and nothing is expanded or unescaped.
        line = whole.lstrip(" \t").removeprefix("export ").partition("#")[0]
        name, equals, value = line.partition("=")
        if equals and re.fullmatch(r"\w+", name, re.ASCII):
            if value.startswith(("'", '"')):
                value = value[1:-1] if value[1:].endswith(("'", '"')) else value[1:]
            yield Assignment(name, mask_cut(value, whole) if "proxy" in name.lower() else value, number)


def write_etc_environment(env: Mapping[str, str]) -> str:
    for name, value in env.items():
        if re.search(r"[\"#\\$`\x00-\x1f]", value):
            raise ValueError(f"the value of {name} holds a character that /etc/environment cannot carry")
    return "".join(f'{name}="{value}"\n' for name, value in env.items())
