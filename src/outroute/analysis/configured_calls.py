"""Who makes the calls that files and custom resources name, where no program's file says so."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from outroute.cluster.calls.call import Call, Side, distinct
from outroute.cluster.calls.configured import (
    bucket_calls,
    by_own_setting,
    file_calls_of,
    mounted_script_calls,
    object_calls,
    ssh_calls,
)
from outroute.cluster.calls.named import Named
from outroute.cluster.controllers import controllers_by_group, custom_resources
from outroute.cluster.inventory import Inventory
from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.process import Process
from outroute.cluster.proxy_values import ProxyValue, is_nobodys, proxies_in_file, proxies_in_process, proxy_field
from outroute.formats.config_values import Value
from outroute.formats.untyped import list_at, text_at, texts_matching
from outroute.location import Location
from outroute.routing.variables import names_a_proxy

_SSH_PROXY = re.compile(r"ALL_PROXY|GIT_SSH", re.IGNORECASE)
_JAVA_PROXY = re.compile(r"-Dhttps?\.proxyHost")


class ConfiguredCalls:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._facts = inventory, inventory.facts

    @cached_property
    def shared(self) -> set[str]:
        """The ConfigMaps and Secrets that containers of different images take whole."""
        images: dict[str, set[str]] = {}
        for workload in self._inventory.workloads:
            for container in workload.containers:
                for source in list_at(container.data, "envFrom"):
                    for kind, key in (("ConfigMap", "configMapRef"), ("Secret", "secretRef")):
                        identity = (kind, workload.manifest.namespace, text_at(source, key, "name"))
                        if holder := self._inventory.store.get(identity):
                            images.setdefault(holder.location.subject, set()).add(container.image)
        return {subject for subject, takers in images.items() if len(takers) > 1}

    def script_calls(self, process: Process, values: Mapping[str, str]) -> Iterator[Named]:
        if process.arguments and process.container and "volumeMounts" in process.container.data:
            files = list(mounted_files(process, self._inventory.store))
            yield from mounted_script_calls(process, files, values, self._facts)

    def added_to(self, calls: list[Call], process: Process) -> list[Call]:
        """A call that is known already beats one to the same place that is found here."""
        found = [*self._file_calls(process), *self._object_calls.get(process.location, ()), *self._other_calls(process)]
        if found:
            labels = {call.label for call in calls}
            calls = calls + distinct(call for call in found if call.label not in labels)
        if self._own_fields:
            calls = [self._by_its_object(call, process) for call in calls]
        if any(call.side is Side.OUTSIDE for call in calls) and (own := self._unmodelled_proxy(process)):
            route = by_own_setting(own.name)
            return [replace(c, stated_route=c.stated_route or route) if c.side is Side.OUTSIDE else c for c in calls]
        return calls

    @cached_property
    def _own_fields(self) -> dict[str, str]:
        """By custom resource, a field of it that names a proxy or refers to one."""
        fields = ((m.location.subject, proxy_field(m)) for m in custom_resources(self._inventory))
        return {subject: field for subject, field in fields if field}

    def _by_its_object(self, call: Call, process: Process) -> Call:
        """The object that names a call, or that its pod is made for, may have a proxy that no file explains."""
        if call.side is not Side.OUTSIDE or call.own or call.stated_route:
            return call
        field = self._own_fields.get(process.location.subject) or (
            call.origin and self._own_fields.get(call.origin.subject)
        )
        return replace(call, stated_route=by_own_setting(field)) if field else call

    def _other_calls(self, process: Process) -> Iterator[Call]:
        """To a bucket that its variables name, and to a Git server over SSH."""
        settings = process.settings
        if bucket := next((setting for name, setting in settings.items() if "BUCKET" in name), None):
            values = [Value((name,), setting.value or "") for name, setting in settings.items()]
            yield from bucket_calls(values, "its bucket", bucket.origin, self._facts)
        texts = [(s.value, s.origin) for s in settings.values() if s.value and "git@" in s.value]
        texts += [(word, process.location) for word in process.arguments if "git@" in word]
        for resource in process.program.resources if process.program else ():
            for manifest in self._inventory.by_kind.get(resource.kind, ()):
                urls = (found for pattern in resource.urls for found in texts_matching(manifest.data, pattern))
                texts += [(url, manifest.location.at(*path)) for path, url in urls if not proxy_field(manifest)]
        if texts and not any(_SSH_PROXY.search(name) for name in settings):
            has_config = any("ProxyCommand" in file.text for file in mounted_files(process, self._inventory.store))
            yield from () if has_config else ssh_calls(texts)

    def _file_calls(self, process: Process) -> list[Call]:
        calls = list(file_calls_of(process, list(mounted_files(process, self._inventory.store)), self._facts))
        if calls and not _has_proxy(process) and process.workload and len(process.workload.containers) > 1:
            # Containers often mount each other's files. The one that was given the proxy is the one that calls.
            for other in self._by_workload.get(id(process.workload), ()):
                if _has_proxy(other):
                    theirs = {file.origin for file in mounted_files(other, self._inventory.store)}
                    calls = [call for call in calls if call.origin not in theirs]
        return calls

    @cached_property
    def _by_workload(self) -> dict[int, list[Process]]:
        found: dict[int, list[Process]] = {}
        for process in self._inventory.processes:
            found.setdefault(id(process.workload), []).append(process)
        return found

    @cached_property
    def _object_calls(self) -> dict[Location, list[Call]]:
        """By the place of the controller's container."""
        found: dict[Location, list[Call]] = {}
        for objects, controllers in controllers_by_group(self._inventory):
            calls = [call for manifest in objects for call in object_calls(manifest, self._facts)]
            likeliest = next(filter(_has_proxy, controllers), controllers[0])
            found.setdefault(likeliest.location, []).extend(calls)
        return found

    def _unmodelled_proxy(self, process: Process) -> ProxyValue | None:
        """A proxy setting of its own that no program's file explains."""
        program = process.program
        if program and (program.own_proxy or any(call.own_proxy for call in program.calls)):
            return None
        own = [value for value in proxies_in_process(process) if not is_nobodys(value, process, self._inventory.store)]
        files = mounted_files(process, self._inventory.store)
        own += [
            value
            for file in files
            for value in proxies_in_file(*file)
            if value.name != file.name  # A variable that was mounted as a file.
        ]
        return next(iter(own), None)


def _has_proxy(process: Process) -> bool:
    return names_a_proxy(process.env) or any(_JAVA_PROXY.search(s.value or "") for s in process.settings.values())
