"""Keep passwords and control codes out of everything that people read."""

import re

MASK = "***"
_SCHEME = re.compile(r"""[\s"']*[A-Za-z][A-Za-z0-9+.-]*://""")
# Greedy up to the last "@" of the word, since people leave "@", "/" and "#" unescaped.
_CREDENTIALS_IN_TEXT = re.compile(
    r"(?<![^\s=\"'(,])((?:[A-Za-z][\w+.-]{0,30}://)?[^\s:/@=\"'(,]{0,256}:)(?!//)\S*@(?!sha256:)"
)
# What follows the colon is no port, so it is a password: one with spaces, or one that has lost its end.
_NO_PORT = r"(://[\w.%\\+-]{1,256}:)(?!\*\*\*|\d*(?:[/?#\s\"'`,;|)\]]|[.:](?:\s|$)|$)|[$<{%][({A-Z]|PORT)"
_SPACED_IN_TEXT = re.compile(rf"{_NO_PORT}(?:(?!://)[^\n]){{0,256}}@")
_CUT_IN_TEXT = re.compile(rf"{_NO_PORT}[^\s`]*")
_PASSWORD_OPTION = re.compile(r"""(proxy_?password\s*=\s*)("[^"]*"|'[^']*'|\S+)""", re.IGNORECASE)
# Not the next assignment, a closing quote before one, or a comment.
_REST_OF_PASSWORD = re.compile(r"""(?!["']?\s+(?:["']?[A-Z_]+=|["']?\w*_proxy=|#\s))(?:(?!://).)*@[\w\[]""")
_MISREAD_CREDENTIALS = re.compile(r"://[\w%\\+-]{1,256}:(?:(?!https?://)[^\n]){1,256}@(?=[\w.-]+:\d)")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Password:
    """Prints as the mask, in any format. Only code that stores or sends it calls `reveal()`."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return MASK

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Password) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)


def mask_url(value: str) -> str:
    """Hide the password in one whole value that is, or was meant to be, a URL."""
    before, at, host = value.rpartition("@")
    if not at:
        return _CUT_IN_TEXT.sub(rf"\1{MASK}", value)
    scheme = match.group() if (match := _SCHEME.match(before)) else ""
    user, colon, _ = before[len(scheme) :].partition(":")
    # Credentials without a colon may be a token, or a password after an escaped colon.
    return f"{scheme}{user}:{MASK}@{host}" if colon else f"{scheme}{MASK}@{host}"


def mask_cut(value: str, line: str) -> str:
    """The value that a program takes from a line. If it was cut inside its password, that is hidden.

    What is left could pass for a host and a port, so only the line shows it.
    """
    rest = line.partition(value)[2] if "@" not in value and "@" in line and ":" in value else ""
    if not _REST_OF_PASSWORD.match(rest):
        return value
    return re.sub(r"^((?:\w+://)?[^:/]*:)(?!//).*", rf"\1{MASK}", value, flags=re.DOTALL)


def mask_text(text: str) -> str:
    """Hide passwords anywhere in free text. A last line of defence: prefer `mask_url` on the value."""
    if "@" in text:
        text = _CREDENTIALS_IN_TEXT.sub(rf"\1{MASK}@", _SPACED_IN_TEXT.sub(rf"\1{MASK}@", text))
    if "://" in text:
        text = _CUT_IN_TEXT.sub(rf"\1{MASK}", text)
    return _PASSWORD_OPTION.sub(rf"\1{MASK}", text)


def printable(text: str) -> str:
    """One line that is safe on a terminal: no password, and control codes written as escapes."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], mask_text(text))


def without_credentials(bypass: str) -> str:
    """People paste the proxy's URL into a list. Once the list is split, no mask finds the password's pieces."""
    if "@" not in bypass:
        return bypass
    before, _, after = bypass.rpartition("@")
    head, scheme, _ = before.partition("://")
    return (head + scheme if scheme else "".join(before.rpartition(",")[:2])) + after


def without_url_credentials(text: str) -> str:
    """For a search for hosts, which would take the start of a password with a `/` or a comma in it for a port."""
    return _MISREAD_CREDENTIALS.sub("://", text) if "@" in text else text
