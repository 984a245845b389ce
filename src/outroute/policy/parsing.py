"""From a parsed document to a policy, or to every mistake in it."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from outroute.errors import InputError, Problem, suggest
from outroute.location import KeyPath, Location
from outroute.policy.consistency import inconsistencies
from outroute.policy.model import API_VERSION, KIND, Policy
from outroute.policy.values import shown
from outroute.programs.catalog import BUILT_IN, Catalog

_WRONG_TYPE = {
    "string_type": "must be text; put it in quotes",
    "list_type": "must be a list",
    "dict_type": "must be a mapping",
    "model_type": "must be a mapping",
    "bool_type": "must be true or false",
    "int_type": "must be a whole number",
}
_REQUIRED = {"apiVersion": f": write `apiVersion: {API_VERSION}`", "kind": f": write `kind: {KIND}`"}


def parse_policy(
    document: Any, location: Location, repeated_keys: Sequence[Location] = (), catalog: Catalog = BUILT_IN
) -> Policy:
    problems = [Problem("is given twice; keep one", repeated) for repeated in repeated_keys]
    problems += [Problem(message, location.at(*path)) for path, message in inconsistencies(document)]
    try:
        policy = Policy.model_validate(document, context=catalog)
    except ValidationError as error:
        # pydantic's own text quotes its input, so only the details are used.
        problems += [_describe(detail, location) for detail in error.errors()]
    else:
        if not problems:
            return policy
    raise InputError(sorted(problems, key=lambda problem: (problem.location and problem.location.line) or 0))


def _describe(detail: ErrorDetails, location: Location) -> Problem:
    path: KeyPath = tuple(key for key in detail["loc"] if key != "[key]")
    kind, value = detail["type"], detail["input"]
    if kind == "extra_forbidden":
        key = str(path[-1])
        is_word = shown(key) == f"`{key}`"
        message = f"unknown field {shown(key)}: " if is_word else "unknown field: "
        return Problem(message + _likely_field(key, path[:-1]), location.at(*(path if is_word else path[:-1])))
    if kind == "missing":
        message = "is required" + _REQUIRED.get(str(path[-1]), "")
    elif kind == "value_error":
        message = str(detail["ctx"]["error"])
    elif kind == "literal_error":
        message = f"must be {detail['ctx']['expected']}"
    elif kind == "string_type" and isinstance(value, dict) and "auto" in value:
        message = "has a space after `auto:`; write it as one word, like `auto:cluster`"
    elif kind == "model_type" and (model := _model_at(path)):
        message = f"must be a mapping with the fields {', '.join(_fields(model))}"
    else:
        message = _WRONG_TYPE.get(kind) or detail["msg"].replace("Input should", "must")
    return Problem(message, location.at(*path))


def _likely_field(key: str, parent: KeyPath) -> str:
    if parent[-1:] == ("credentials",) and key.lower() in ("user", "username", "password"):
        return "a policy never holds credentials; put user:password in a file and name it with `file`"
    here = _fields(_model_at(parent) or Policy)
    hint = suggest(key, here)
    if not hint.startswith("did you mean"):
        for place in (("spec",), ("spec", "cluster"), ("spec", "scopes", 0), ("spec", "operator")):
            if key in _fields(_model_at(place) or Policy):
                return f"it belongs under `{'.'.join(str(part) for part in place if part != 0)}`"
    return hint


def _fields(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _model_at(path: KeyPath) -> type[BaseModel] | None:
    model: type[BaseModel] | None = Policy
    for key in path:
        if model and isinstance(key, str):
            model = next(_models_in(_fields(model).get(key)), None)
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
