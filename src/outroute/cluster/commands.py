"""The commands that a container runs."""

import re
from collections.abc import Sequence

from outroute.cluster.process import Process
from outroute.formats.shell_script import parse_script
from outroute.programs.images import repository_of
from outroute.routing.variables import is_proxy_variable

TOOLS = ("curl", "wget", "git", "kubectl", "helm", "aws", "pip", "pip3")
TOOL_IMAGES = {"curl": "curl", "aws-cli": "aws"}  # Their entry points.
_SHELLS = ("sh", "bash", "ash", "dash", "zsh")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby")


def command_line(process: Process) -> tuple[str, ...]:
    """A container's arguments, after its image's entry point where that is a known tool."""
    container = process.container
    if container and not container.data.get("command"):
        tool = TOOL_IMAGES.get(repository_of(container.image).rpartition("/")[2])
        if tool and not {tool, *_SHELLS}.intersection(word.rpartition("/")[2] for word in process.arguments[:1]):
            return (tool, *process.arguments)
    return process.arguments


def commands_of(words: Sequence[str]) -> list[list[str]]:
    """A command line, or the commands of the script that it hands to a shell."""
    if words and words[0].rpartition("/")[2] in _SHELLS:
        for index, word in enumerate(words[1:-1], 1):
            if re.fullmatch(r"-[a-z]*c[a-z]*", word):
                script = next((rest for rest in words[index + 1 :] if rest != "--"), "")
                return [command.words for command in parse_script(script) if command.words]
    return [list(words)] if words else []


def tool_in(words: Sequence[str]) -> str:
    names = (re.split(r"[/(`]", word)[-1] for word in words[:5] if "://" not in word and not word.startswith("-"))
    return next((name for name in names if name in TOOLS), "")


def sets_a_proxy(words: Sequence[str]) -> bool:
    """Whether this command of a script changes a proxy variable for those after it."""
    own = words[1:] if words[0] in ("then", "else", "do") else words
    is_setter = bool(own) and (own[0] in ("export", "unset") or all("=" in word for word in own))
    return is_setter and any(is_proxy_variable(word.partition("=")[0]) for word in own)


def split_at_exports(commands: list[list[str]]) -> tuple[list[list[str]], list[list[str]]]:
    """A script up to its last change to a proxy variable, and the rest, whose settings are then known."""
    end = max((index for index, words in enumerate(commands, 1) if sets_a_proxy(words)), default=0)
    return commands[:end], commands[end:]


def interpreter_in(words: Sequence[str]) -> str:
    name = words[0].rpartition("/")[2]
    return name if _INTERPRETER.fullmatch(name) else ""
