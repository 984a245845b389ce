"""What the line-based syntaxes yield, and what the author of a rejected line meant by it."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Assignment:
    name: str
    value: str = field(repr=False)  # May hold a password.
    line: int


_NAME = re.compile(r"""(?<![\w.$-])["']?(\w*(?:https?|all|no)_proxy)[ \t]*=[ \t]*""", re.IGNORECASE)


def intended_variables(text: str) -> dict[str, str]:
    variables = {}
    for line in text.replace("\\\n", " ").split("\n"):
        if line.lstrip().startswith(("#", ";")):
            continue
        _, *pieces = _NAME.split(re.sub("[\u201c\u201d\u2018\u2019]", '"', line))
        for name, value in zip(pieces[::2], pieces[1::2], strict=True):
            value = re.split(r"""["']?\s+["']?\w+=""", value)[0].strip(" \t\r\"';")
            variables[name] = re.sub(r"[,\s]+", ",", value) if name.lower().endswith("no_proxy") else value
    return {name: value for name, value in variables.items() if value}
