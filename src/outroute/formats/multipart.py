"""MIME multipart, as cloud-init reads user data."""

import base64
import email
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.errors import MessageError


@dataclass(frozen=True)
class Part:
    name: str
    text: str = field(repr=False)  # Its headers and its body, ready to stand between two boundaries.

    @property
    def content(self) -> str:
        body = email.message_from_bytes(self.text.encode(errors="replace")).get_payload(decode=True)
        return body.decode(errors="replace") if isinstance(body, bytes) else ""


def is_multipart(text: str) -> bool:
    """cloud-init's own test."""
    return "mime-version:" in text[:4096].lower() and not text.startswith("#")


def make_part(name: str, content_type: str, content: str) -> Part:
    headers = f'Content-Type: {content_type}; charset="utf-8"\nContent-Disposition: attachment; filename="{name}"\n'
    if content.isascii():
        return Part(name, f"{headers}\n{content}")
    return Part(name, f"{headers}Content-Transfer-Encoding: base64\n\n{base64.encodebytes(content.encode()).decode()}")


def parse_parts(text: str) -> list[Part]:
    """Raises ValueError if the parts cannot be told apart."""
    message = email.message_from_string(text)
    if message.defects:
        raise ValueError("is damaged MIME; check that its boundary lines match its Content-Type")
    parts = (part for part in message.walk() if not part.is_multipart())
    try:
        return [Part(part.get_filename() or "", part.as_string(maxheaderlen=0)) for part in parts]
    except MessageError:
        raise ValueError("is damaged MIME; a header holds a control character") from None


def write_parts(parts: Sequence[Part], preamble: str = "") -> str:
    boundary = "outroute-boundary"
    while any(boundary in part.text for part in parts):
        boundary += "-x"
    body = "".join(f"\n--{boundary}\n{part.text}" for part in parts)
    return (
        f'Content-Type: multipart/mixed; boundary="{boundary}"\nMIME-Version: 1.0\n\n{preamble}{body}\n--{boundary}--\n'
    )
