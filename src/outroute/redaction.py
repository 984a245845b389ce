"""Keep passwords and control codes out of everything that people read."""

import re

MASK = "***"
_SCHEME = re.compile(r"""[\s"']*[A-Za-z][A-Za-z0-9+.-]*://""")
# Greedy up to the last "@" of the word, since people leave "@", "/" and "#" unescaped.
_CREDENTIALS_IN_TEXT = re.compile(
    r"(?<![^\s=\"'(,])((?:[A-Za-z][\w+.-]{0,30}://)?[^\s:/@=\"'(,]{0,256}:)(?!//)\S*@(?!sha256:)"
)
_PASSWORD_OPTION = re.compile(r"""(proxy_?password\s*=\s*)("[^"]*"|'[^']*'|\S+)""", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def mask_url(value: str) -> str:
    """Hide the password in one whole value that is, or was meant to be, a URL."""
    before, at, host = value.rpartition("@")
    if not at:
        return value
    scheme = match.group() if (match := _SCHEME.match(before)) else ""
    user, colon, _ = before[len(scheme) :].partition(":")
    # Credentials without a colon may be a token, or a password after an escaped colon.
    return f"{scheme}{user}:{MASK}@{host}" if colon else f"{scheme}{MASK}@{host}"


def mask_text(text: str) -> str:
    """Hide passwords anywhere in free text. A last line of defence: prefer `mask_url` on the value."""
    if "@" in text:
        text = _CREDENTIALS_IN_TEXT.sub(rf"\1{MASK}@", text)
    return _PASSWORD_OPTION.sub(rf"\1{MASK}", text)


def printable(text: str) -> str:
    """One line that is safe on a terminal: no password, and control codes written as escapes."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], mask_text(text))
