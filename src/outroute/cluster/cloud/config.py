"""A cloud provider's config, in whichever syntax it is written."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from outroute.cluster.manifest import embedded_documents
from outroute.formats.gcfg import Section, parse_gcfg
from outroute.formats.untyped import mapping_at
from outroute.location import Location


@dataclass(frozen=True)
class Endpoint:
    address: str = field(repr=False)  # A host or a URL, as written. It may be a placeholder.
    origin: Location
    port: int | None = None


@dataclass(frozen=True)
class Config:
    text: str = field(repr=False)  # Holds the cloud's own passwords.
    location: Location

    @cached_property
    def _sections(self) -> list[Section]:
        return parse_gcfg(self.text)

    def sections(self, name: str) -> list[Section]:
        """Its INI sections of this lower-case name."""
        return [section for section in self._sections if section.name == name]

    @cached_property
    def data(self) -> dict[str, Any]:
        """Its content as YAML or JSON."""
        documents = [] if self._sections else embedded_documents(self.text, self.location.file)
        return mapping_at(documents[0][0]) if documents else {}

    def place(self, section: Section, key: str) -> Location:
        """Where an INI value stands. Inside an object, a line of the config is no line of the file."""
        if self.location.subject:
            return self.location
        return replace(self.location, known_line=section.lines.get(key, section.line))
