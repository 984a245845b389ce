"""The configuration languages of log and metrics agents, read as mappings. Expressions stay text."""

import re
from typing import Any

_SECTION = re.compile(r"\[(\w+)\]")
_ALLOY = re.compile(
    r"""//.*|(?P<block>[\w.]+)(?:[ \t]+"[^"\n]*")?[ \t]*(?:=[ \t]*)?\{|(?P<open>\{)|(?P<close>\})"""
    r"""|(?<![\w.])(?P<key>\w+)[ \t]*=[ \t]*(?:"(?P<text>[^"\n]*)"|(?:sys\.)?env\("(?P<env>\w+)"\)|(?P<word>[\w.]+))"""
    r"""|"(?:[^"\\\n]|\\.)*"|[\w.]+"""
)
_FLUENTD_VARIABLE = re.compile(r"""#\{ENV\[['"](\w+)['"]\][^}]*\}""")


def read_fluent_bit(text: str) -> dict[str, Any]:
    """The classic form, in the shape of the YAML one: `[OUTPUT]` becomes an item of `pipeline.outputs`."""
    pipeline: dict[str, list[dict[str, str]]] = {}
    section: dict[str, str] = {}
    for line in map(str.strip, text.splitlines()):
        if heading := _SECTION.fullmatch(line):
            pipeline.setdefault(f"{heading[1].lower()}s", []).append(section := {})
        elif len(words := line.split(None, 1)) == 2 and not line.startswith("#"):
            section[words[0].lower()] = words[1]
    return {"pipeline": pipeline}


def read_fluentd(text: str) -> dict[str, Any]:
    """Each directive, however deep, is an item of the list named after it."""
    top: dict[str, list[dict[str, str]]] = {}
    open_ones: list[dict[str, str]] = [{}]
    for line in map(str.strip, text.splitlines()):
        if line.startswith("</"):
            del open_ones[max(len(open_ones) - 1, 1) :]
        elif directive := re.match(r"<(\w+)", line):
            open_ones.append({})
            top.setdefault(directive[1], []).append(open_ones[-1])
        elif len(words := line.split(None, 1)) == 2 and not line.startswith("#"):
            open_ones[-1][words[0].lstrip("@")] = _FLUENTD_VARIABLE.sub(r"${\1}", words[1]).strip("\"'")
    return top


def read_alloy(text: str) -> dict[str, Any]:
    """Blocks of one name form a list, and their labels are dropped."""
    top: dict[str, Any] = {}
    open_ones = [top]
    for token in _ALLOY.finditer(text):
        if token["block"] or token["open"]:
            siblings = open_ones[-1].setdefault(token["block"] or "", [])
            open_ones.append({})
            if isinstance(siblings, list):
                siblings.append(open_ones[-1])
        elif token["close"]:
            del open_ones[max(len(open_ones) - 1, 1) :]
        elif token["key"]:
            open_ones[-1][token["key"]] = f"${{{token['env']}}}" if token["env"] else token["text"] or token["word"]
    return top
