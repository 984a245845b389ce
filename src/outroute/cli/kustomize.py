"""`outroute-kustomize`: `inject` as a KRM function, whose configuration is the policy."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from outroute.cli.inject import Choices, read_standard_input, run_inject
from outroute.cli.main import Command
from outroute.errors import InputError, suggest
from outroute.formats.untyped import dig, mapping_at, text_at
from outroute.formats.yaml_documents import load_documents
from outroute.location import Location
from outroute.policy.parsing import parse_policy
from outroute.sources.inventory import Sources
from outroute.sources.policy_file import PolicyFile

_PREFIX = "inject.outroute.dev/"
_DEFAULTS: dict[str, Any] = {field.name.replace("_", "-"): field.default for field in fields(Choices)}
_DEFAULTS |= {"files": "", "cluster": "", "namespace": ""}
del _DEFAULTS["component"]  # A function must answer with a ResourceList.


@click.command("outroute-kustomize", cls=Command)
def command() -> None:
    """Edit the ResourceList on standard input. kustomize runs this, with a ProxyPolicy as a transformer.

    The options of `outroute inject` are annotations on that policy, such as inject.outroute.dev/image.

    \b
    Example:
      kustomize build --enable-alpha-plugins --enable-exec .
    """
    text = read_standard_input()
    documents = load_documents(text, "<stdin>")
    if len(documents) != 1 or text_at(documents[0].data, "kind") != "ResourceList":
        raise InputError("is not a ResourceList; for plain manifests use `outroute inject`", Location("<stdin>"))
    config = dig(documents[0].data, "functionConfig")
    if config is None:
        raise InputError("has no functionConfig; list the ProxyPolicy under `transformers`", Location("<stdin>"))
    where = Location("the transformer's ProxyPolicy")
    options = _options(mapping_at(config, "metadata", "annotations"), where.at("metadata", "annotations"))
    files = tuple(filter(None, map(str.strip, options.pop("files").split(","))))
    sources = Sources(files=files, cluster=options.pop("cluster") or None, namespace=options.pop("namespace"))
    choices = Choices(**{name.replace("-", "_"): value for name, value in options.items()})
    # kustomize starts a function in the folder of the kustomization.
    run_inject(
        lambda catalog: PolicyFile(parse_policy(config, where, (), catalog), where, Path()), text, sources, choices
    )


def _options(annotations: dict[str, Any], where: Location) -> dict[str, Any]:
    options = dict(_DEFAULTS)
    for key, value in annotations.items():
        name = key.removeprefix(_PREFIX)
        if name == key:
            continue
        if name not in options:
            raise InputError(f"is no option: {suggest(name, options)}", where.at(key))
        is_flag = isinstance(options[name], bool)
        if is_flag and str(value).lower() not in ("true", "false"):
            raise InputError('must be "true" or "false"', where.at(key))
        options[name] = str(value).lower() == "true" if is_flag else str(value)
    return options
