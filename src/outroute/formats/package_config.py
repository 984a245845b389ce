"""The configuration of package managers: apt.conf(5), dnf.conf and .repo files."""

import re
from collections.abc import Iterator, Mapping

from outroute.formats.assignments import Assignment
from outroute.redaction import mask_cut

_LONGEST_LINE = 1024
_TOKEN = re.compile(r'"([^"\n]*)"|//[^\n]*|/\*.*?(?:\*/|\Z)|#[^\n]*|([{};])|([^\s{};"#]+)', re.DOTALL)


def is_read_by_apt(file_name: str) -> bool:
    """apt reads the files in apt.conf.d that have no extension, or `.conf`."""
    return re.fullmatch(r"[\w:-]+|[\w:-][\w:.-]*\.conf", file_name, re.ASCII) is not None


def parse_apt_conf(text: str) -> Iterator[Assignment]:
    """Each option under its full name, such as `Acquire::http::Proxy`. List items are left out."""
    blocks: list[str] = []
    words: list[str] = []
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        quoted, mark, bare = token.groups()
        if quoted is not None or bare:
            if not words:
                line, counted = line + text.count("\n", counted, token.start()), token.start()
            words.append(bare or quoted)
        elif mark:
            if len(words) >= 2:
                whole = text[counted : counted + _LONGEST_LINE].partition("\n")[0]
                yield Assignment("::".join([*blocks, words[0]]), mask_cut(words[1], whole), line)
            if mark == "{":
                blocks.append(words[0] if words else "")
            elif mark == "}" and blocks:
                blocks.pop()
            words = []


def write_apt_conf(options: Mapping[str, str]) -> str:
    for name, value in options.items():
        if re.search(r'["\x00-\x1f]', value):
            raise ValueError(f"the value of {name} holds a character that apt.conf cannot carry")
    return "".join(f'{name} "{value}";\n' for name, value in options.items())


def parse_dnf_conf(text: str) -> Iterator[tuple[str, Assignment]]:
    """Each option with its section."""
    section = ""
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if header := re.match(r"\s*\[([^\]]*)\]", line):
            section = header.group(1)
        elif option := re.match(r"([^\s#;=][^=]*)=(.*)", line):
            value = option.group(2).strip()
            if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
                value = value[1:-1]
            yield section, Assignment(option.group(1).strip(), value, number)


def write_dnf_options(options: Mapping[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in options.items())
