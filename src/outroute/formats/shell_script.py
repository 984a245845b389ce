"""What a plain shell script exports and writes, as far as that can be told without running it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

_HERE_DOCUMENT = re.compile(
    r"^(?P<before>[^\n]*?)<<-?[ \t]*(['\"]?)(?P<mark>\w+)\2(?P<after>[^\n]*)\n(?P<body>.*?)^[ \t]*(?P=mark)[ \t]*$",
    re.MULTILINE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.ASCII | re.DOTALL)


@dataclass(frozen=True)
class Command:
    words: list[str] = field(repr=False)
    writes: str = ""  # The file that its output goes to.
    appends: bool = False
    text: str | None = field(default=None, repr=False)  # That output; None where only running it would tell.


def parse_script(script: str) -> Iterator[Command]:
    position = 0
    for match in _HERE_DOCUMENT.finditer(script):
        yield from _commands(script[position : match.start()], None)
        yield from _commands(match["before"] + match["after"], match["body"])
        position = match.end()
    yield from _commands(script[position:], None)


def assignments_in(words: list[str]) -> dict[str, str]:
    return {match[1]: match[2] for word in words if (match := _ASSIGNMENT.fullmatch(word))}


def _commands(script: str, given: str | None) -> Iterator[Command]:
    lexer = shlex.shlex(
        re.sub(r"(?m)^[ \t]*#.*", "", script.replace("\\\n", "")), posix=True, punctuation_chars=";&|>\n"
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = [*lexer, "\n"]
    except ValueError:
        yield Command([script])  # An unclosed quote.
        return
    words: list[str] = []
    piped = given
    for token in tokens:
        if token.strip(";&|\n") or not token:
            words.append(token)
            continue
        if words:
            command = _command(words[1:] if words[0] == "sudo" else words, piped)
            yield command
            piped = command.text if token == "|" else given
        words = []


def _command(words: list[str], piped: str | None) -> Command:
    mark = next((index for index, word in enumerate(words) if word in (">", ">>")), len(words))
    own, target = words[:mark], words[mark + 1 : mark + 2]
    appends = words[mark : mark + 1] == [">>"]
    text = None
    if own[:1] == ["echo"]:
        text = " ".join(word for word in own[1:] if word not in ("-e", "-n")) + "\n"
        text = text.replace("\\n", "\n") if "-e" in own else text
    elif own[:1] == ["printf"] and len(own) == 2:
        text = own[1].replace("\\n", "\n").replace("%%", "%")
    elif own == ["cat"]:
        text = piped
    elif own[:1] == ["tee"]:
        text, target, appends = piped, [word for word in own[1:] if word.startswith("/")], "-a" in own
    return Command(own, next((path for path in target if path != "/dev/null"), ""), appends, text)
