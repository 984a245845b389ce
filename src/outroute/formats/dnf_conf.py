"""dnf.conf and .repo files."""

import re
from collections.abc import Iterator, Mapping

from outroute.formats.assignments import Assignment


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
