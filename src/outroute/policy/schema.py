"""The policy's JSON Schema for editors, and its CustomResourceDefinition."""

from typing import Any

from outroute.policy.model import API_VERSION, KIND, Part, Policy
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


GROUP, VERSION = API_VERSION.split("/")
PLURAL = "proxypolicies"

Schema = dict[str, Any]

_KEPT = ("type", "description", "enum", "required", "minimum", "maximum")
_TEXT: Schema = {"type": "string"}
_NUMBER: Schema = {"type": "integer"}


def custom_resource_definition() -> dict[str, Any]:
    model = Policy.model_json_schema()
    schema = {
        "type": "object",
        "description": model["description"],
        "required": ["spec"],
        "properties": {
            "apiVersion": _TEXT,
            "kind": _TEXT,
            "metadata": {"type": "object"},
            "spec": _structural(model["properties"]["spec"], model["$defs"]),
            "status": _STATUS,
        },
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            {"name": name, "type": kind, "jsonPath": path} for name, kind, path in _PRINTER_COLUMNS
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{PLURAL}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": {"kind": KIND, "listKind": f"{KIND}List", "plural": PLURAL, "singular": KIND.lower()},
            "versions": [version],
        },
    }


def _structural(schema: Schema, definitions: Schema) -> Schema:
    """Without references, unions and defaults. The API server would store a default as if the user had written it."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    if "anyOf" in schema:
        [given] = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        return _structural(given, definitions) | {key: schema[key] for key in _KEPT if key in schema}
    result = {key: schema[key] for key in _KEPT if key in schema}
    if "properties" in schema:
        result["properties"] = {name: _structural(part, definitions) for name, part in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            result[key] = _structural(schema[key], definitions)
    return result


def _record(description: str, *texts: str, **others: Schema) -> Schema:
    return {"type": "object", "description": description, "properties": dict.fromkeys(texts, _TEXT) | others}


def _list(description: str, *texts: str, **others: Schema) -> Schema:
    item = {"type": "object", "properties": dict.fromkeys(texts, _TEXT) | others}
    return {"type": "array", "description": description, "items": item}


_PRINTER_COLUMNS = (
    ("Ready", "string", '.status.conditions[?(@.type=="Ready")].status'),
    ("Reason", "string", '.status.conditions[?(@.type=="Ready")].reason'),
    ("Pending", "integer", ".status.counts.pending"),
    ("Misrouted", "integer", ".status.counts.misrouted"),
    ("Stale", "integer", ".status.counts.staleWorkloads"),
    ("Age", "date", ".metadata.creationTimestamp"),
)

_CONDITIONS = _list(
    "Ready, FactsKnown, RoutesCorrect and WorkloadsCurrent.",
    *("type", "status", "reason", "message"),
    lastTransitionTime={"type": "string", "format": "date-time"},
    observedGeneration=_NUMBER,
)
_STATUS = _record(
    "Written by the operator. Long lists are cut; `counts` has their whole lengths.",
    observedGeneration=_NUMBER,
    conditions=_CONDITIONS
    | {
        "items": _CONDITIONS["items"] | {"required": ["type", "status"]},
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    },
    counts=_record(
        "The length of each list.",
        **dict.fromkeys(("pending", "misrouted", "findings", "staleWorkloads", "clusters"), _NUMBER),
    ),
    scopes=_list(
        "The scopes in force.",
        "name",
        noProxy=_list("The effective bypass list, and where each entry came from.", "entry", "from", "origin"),
        only=_list("What alone goes through the proxy.", "entry", "from", "origin"),
        omittedEntries=_NUMBER,
    ),
    pending=_list(
        "The auto: entries whose facts are unknown, and the field that would settle each.",
        *("entry", "scope", "field"),
        boundLater={"type": "boolean"},
    ),
    misrouted=_list(
        "The calls that go the wrong way.",
        *("component", "destination", "purpose", "expected", "route", "reason", "severity"),
    ),
    findings=_list("Errors and warnings, with their fixes.", "rule", "severity", "component", "message", "fix"),
    staleWorkloads=_list(
        "The workloads whose pods would get other settings if they were made now.",
        *("namespace", "kind", "name", "scope", "reason"),
    ),
    clusters=_list("The Cluster API Clusters that name this policy.", "namespace", "name", "state", "message"),
    lastGood=_record(
        "The newest spec without an error. It stays in force while a later one has any.",
        generation=_NUMBER,
        spec={"type": "object", "x-kubernetes-preserve-unknown-fields": True},
    ),
)
