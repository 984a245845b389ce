"""The policy's JSON Schema, for editors."""

from typing import Any

from outroute.policy.model import Part, Policy
from outroute.policy.values import ListOrText


def json_schema() -> dict[str, Any]:
    schema = Policy.model_json_schema()
    for model in _subclasses(Part):
        if model.__name__ not in schema["$defs"]:
            continue
        properties = schema["$defs"][model.__name__]["properties"]
        for field in model.model_fields.values():
            member = properties[field.alias]
            member.pop("title", None)
            # A file may leave a field empty, and may give a list as one comma-separated string.
            if "type" in member and not field.is_required():
                member["type"] = [
                    member["type"],
                    *(["string"] if ListOrText in field.metadata else []),
                    "null",
                ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _subclasses(model: type[Part]) -> list[type[Part]]:
    return [found for child in model.__subclasses__() for found in (child, *_subclasses(child))]
