"""/etc/environment, as pam_env reads it."""

import re
from collections.abc import Iterator, Mapping

from outroute.formats.assignments import Assignment


def parse_etc_environment(text: str) -> Iterator[Assignment]:
    for number, line in enumerate(text.split("\n"), 1):
        # "#" ends the line even inside quotes, and nothing is expanded or unescaped.
        line = line.lstrip(" \t").removeprefix("export ").partition("#")[0]
        name, equals, value = line.partition("=")
        if equals and re.fullmatch(r"\w+", name, re.ASCII):
            if value.startswith(("'", '"')):
                value = value[1:-1] if value[1:].endswith(("'", '"')) else value[1:]
            yield Assignment(name, value, number)


def write_etc_environment(env: Mapping[str, str]) -> str:
    for name, value in env.items():
        if re.search(r"[\"#\\$`\x00-\x1f]", value):
            raise ValueError(f"the value of {name} holds a character that /etc/environment cannot carry")
    return "".join(f'{name}="{value}"\n' for name, value in env.items())
