"""A policy as a resource of a cluster, where there are no files and Secrets have owners."""

from collections.abc import Iterator
from typing import Any

from outroute.errors import InputError, Problem
from outroute.formats.untyped import dig, list_at, text_at
from outroute.location import KeyPath, Location
from outroute.policy.model import API_VERSION, KIND, Policy, SecretRef
from outroute.policy.parsing import parse_policy

# The policy of this name governs the cluster that it is in. Others serve Cluster API's Clusters.
GOVERNING_NAME = "cluster"


def resource_location(name: str) -> Location:
    return Location(f"{KIND} {name}")


def parse_resource(name: str, spec: Any, operator_namespace: str) -> Policy:
    """Raises InputError with every mistake, in the command line's words."""
    document = {"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": name}, "spec": spec}
    location = resource_location(name)
    problems = [Problem(message, location.at(*path)) for path, message in _unusable(document, operator_namespace)]
    try:
        policy = parse_policy(document, location)
    except InputError as error:
        raise InputError(error.problems + problems) from None
    if problems:
        raise InputError(problems)
    return policy


def _unusable(document: dict[str, Any], namespace: str) -> Iterator[tuple[KeyPath, str]]:
    if dig(document, "spec", "trustedCA", "file") is not None:
        yield ("spec", "trustedCA", "file"), "a file cannot be read in a cluster; use `configMapRef`"
    scopes = [("spec", "scopes", index) for index, _ in enumerate(list_at(document, "spec", "scopes"))]
    for part in (("spec",), *scopes):
        path = (*part, "credentials")
        if dig(document, *path, "file") is not None:
            yield (*path, "file"), "a file cannot be read in a cluster; use `secretRef`"
        if dig(document, *path, "keytab") is not None:
            yield (*path, "keytab"), "a file cannot be read in a cluster; use `secretRef`, with the key `keytab`"
        reference = dig(document, *path, "secretRef")
        # Otherwise whoever may write a policy could have any namespace's credentials copied to their own.
        if reference and (text_at(reference, "namespace") or SecretRef.model_fields["namespace"].default) != namespace:
            yield (*path, "secretRef", "namespace"), f"must be `{namespace}`, the operator's own; put the Secret there"
