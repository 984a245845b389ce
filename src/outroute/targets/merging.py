"""Adding outroute's part to a YAML document that the user already has."""

from copy import deepcopy

from outroute.errors import InputError
from outroute.formats.splice import splice
from outroute.formats.yaml_documents import dump_documents, load_documents
from outroute.location import Location
from outroute.targets.editing import Object
from outroute.targets.output import HEADER


def load_mapping(text: str, location: Location) -> Object:
    documents = load_documents(text, location.file)
    if len(documents) > 1 or not all(isinstance(document.data, dict) for document in documents):
        raise InputError("must be one YAML mapping to merge into", location)
    return deepcopy(documents[0].data) if documents else {}


def rewritten(text: str, location: Location, merged: Object, first_line: str = "") -> str:
    """`text` with the values of `merged` and its own comments. outroute's header follows `first_line`."""
    body = (text.partition("\n")[2] if first_line else text).removeprefix(HEADER)
    if load_documents(body, location.file):
        return first_line + HEADER + splice(body, [merged], file=location.file).text
    return first_line + HEADER + body + dump_documents(merged)
