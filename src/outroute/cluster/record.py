"""The annotation that says which parts of a pod template are outroute's."""

import json
from dataclasses import dataclass, field

from outroute.cluster.workloads import Workload
from outroute.errors import InputError
from outroute.formats.untyped import dig, list_at, text_at, texts_at

RECORD_ANNOTATION = "outroute.dev/injected"
_FORMAT = 1


@dataclass(frozen=True)
class Claim:
    """The variables of one container that outroute wrote."""

    added: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()  # The container had them already, and keeps its own part of the value.


@dataclass(frozen=True)
class Record:
    """A pod with a record also owes outroute the sidecar, volumes and mounts that bear its reserved names."""

    scope: str
    digest: str  # Of all that the pod starts with, so that a change in a ConfigMap replaces the pods too.
    claims: dict[str, Claim] = field(default_factory=dict)  # By container.
    by_webhook: bool = False  # And not by `inject`, whose work the webhook does not take away.

    def text(self) -> str:
        holders: dict[Claim, list[str]] = {}
        for container, claim in self.claims.items():
            holders.setdefault(claim, []).append(container)
        env = [
            {key: value for key, value in (("containers", names), *vars(claim).items()) if value}
            for claim, names in holders.items()
        ]
        fields = {"format": _FORMAT, "scope": self.scope, "digest": self.digest, "env": env}
        return json.dumps(fields | ({"by": "webhook"} if self.by_webhook else {}), separators=(",", ":"))


def record_of(workload: Workload) -> Record | None:
    if RECORD_ANNOTATION not in workload.annotations:
        return None
    try:
        data = json.loads(text_at(workload.annotations, RECORD_ANNOTATION))
    except (ValueError, RecursionError):
        data = None
    if dig(data, "format") != _FORMAT:
        raise InputError(
            "is damaged, or was written by a later outroute; upgrade, or start again from the original manifest",
            workload.manifest.location.at(*workload.template_path, "metadata", "annotations", RECORD_ANNOTATION),
        )
    claims = {
        container: Claim(tuple(texts_at(group, "added")), tuple(texts_at(group, "merged")))
        for group in list_at(data, "env")
        for container in texts_at(group, "containers")
    }
    return Record(text_at(data, "scope"), text_at(data, "digest"), claims, text_at(data, "by") == "webhook")


def claims_of(workload: Workload) -> dict[str, Claim]:
    """By container. A record that cannot be read claims nothing; only the commands that write refuse it."""
    try:
        record = record_of(workload)
    except InputError:
        return {}
    return record.claims if record else {}
