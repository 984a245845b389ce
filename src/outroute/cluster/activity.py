"""What a running cluster says of itself: which pod has which address, and what has gone wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from outroute.cluster.manifest import Manifest
from outroute.cluster.workloads import Workload
from outroute.formats.untyped import dig, list_at, text_at
from outroute.location import Location

Owner = tuple[str, str]  # A workload's namespace, and the name that people know it by.
_MOST_MESSAGES = 20_000


class PodAddress(NamedTuple):
    """A pod's hold on an address. The times are as the API writes them, and empty where there is none."""

    owner: Owner
    since: str
    until: str


@dataclass(frozen=True)
class Message:
    text: str = field(repr=False)  # Anybody's text, which may hold a password.
    location: Location
    count: int = 1
    kind: str = ""  # Of the object that it is about.
    reporter: str = ""  # The controller that wrote it, as an Event names it.
    printed_by: Owner | None = None  # The workload whose own output it is.


@dataclass
class Activity:
    addresses: dict[str, list[PodAddress]] = field(default_factory=dict)
    owners: dict[Owner, Owner] = field(default_factory=dict)  # By a pod's namespace and name.
    messages: list[Message] = field(default_factory=list)

    def add(self, manifest: Manifest, workload: Workload | None) -> None:
        if manifest.kind == "Event":
            self.note(_of_event(manifest))
        elif "status" not in manifest.data:
            return
        elif manifest.kind == "Pod" and workload:
            self._add_pod(manifest, (manifest.namespace, workload.owner), bool(workload.spec.get("hostNetwork")))
        else:
            for index, condition in enumerate(list_at(manifest.data, "status", "conditions")):
                at = manifest.location.at("status", "conditions", index)
                self.note(Message(text_at(condition, "message"), at, kind=manifest.kind))

    def note(self, message: Message) -> None:
        # Every error that the patterns know has a colon, and few other messages do.
        if ":" in message.text and len(self.messages) < _MOST_MESSAGES:
            self.messages.append(message)

    def merge(self, other: "Activity") -> None:
        for address, holders in other.addresses.items():
            self.addresses.setdefault(address, []).extend(holders)
        self.owners |= other.owners
        self.messages += other.messages

    def _add_pod(self, pod: Manifest, owner: Owner, is_on_host: bool) -> None:
        status, ended = pod.data["status"], []
        self.owners[pod.namespace, pod.name] = owner
        for path, state in _container_states(status):
            if waiting := text_at(state, "waiting", "message"):
                self.note(Message(waiting, pod.location.at(*path), kind="Pod"))
            if said := text_at(state, "terminated", "message"):
                self.note(Message(said, pod.location.at(*path), kind="Pod", printed_by=owner))
            ended.append(str(dig(state, "terminated", "finishedAt") or ""))
        until = max(ended, default="") if text_at(status, "phase") in ("Succeeded", "Failed") else ""
        holder = PodAddress(owner, str(dig(status, "startTime") or ""), until)
        addresses = {text_at(status, "podIP"), *(text_at(item, "ip") for item in list_at(status, "podIPs"))}
        for address in () if is_on_host else filter(None, addresses):
            self.addresses.setdefault(address, []).append(holder)


def _container_states(status: object) -> Iterator[tuple[tuple[str, str, int, str], object]]:
    for group in ("initContainerStatuses", "containerStatuses"):
        for index, container in enumerate(list_at(status, group)):
            state = dig(container, "state")
            if not dig(state, "running"):
                yield ("status", group, index, "state"), state
                yield ("status", group, index, "lastState"), dig(container, "lastState")


def _of_event(event: Manifest) -> Message:
    """In the core API's form, or that of events.k8s.io."""
    data = event.data
    count = data.get("count") or dig(data, "series", "count")
    return Message(
        text_at(data, "message") or text_at(data, "note"),
        event.location,
        count if isinstance(count, int) and count > 0 else 1,
        text_at(data, "involvedObject", "kind") or text_at(data, "regarding", "kind"),
        text_at(data, "source", "component") or text_at(data, "reportingController"),
    )
