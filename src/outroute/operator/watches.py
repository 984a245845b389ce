"""Copies of the objects that the operator depends on, kept current by listing and then watching."""

import asyncio
import logging
import random
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from outroute.background import end_tasks
from outroute.formats.untyped import list_at, text_at
from outroute.operator.api import Api, ApiError
from outroute.operator.core.observed import Observed
from outroute.operator.core.resources import Object, Query, Resource
from outroute.operator.core.slimming import slim
from outroute.operator.metrics import Metrics

log = logging.getLogger(__name__)

# A page of whole Nodes is parsed at once, so this bounds both memory and the webhook's pauses.
PAGE_SIZE = 100
_FIRST_RETRY, _LAST_RETRY = 0.1, 2.0
_WATCH_SECONDS = (300, 600)


class Watch:
    """One query. Through any failure it keeps what it last saw, so that nothing is taken for deleted."""

    def __init__(self, api: Api, query: Query, on_change: Callable[[], None], metrics: Metrics) -> None:
        self.items: dict[str, Any] = {}
        self.has_answer = False  # A list has succeeded, or the API server has said why none will.
        self.error = ""
        self._api, self._query, self._on_change, self._metrics = api, query, on_change, metrics
        fields = ",".join(filter(None, [query.fields, query.name and f"metadata.name={query.name}"]))
        self._selectors = {"labelSelector": query.labels, "fieldSelector": fields}
        self._delay = _FIRST_RETRY
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        logged = ""
        while True:
            try:
                resource = await self._served()
                version = await self._list(resource)
                logged = ""
                while True:
                    version = await self._follow(resource, version)
                    await asyncio.sleep(_FIRST_RETRY)
            except ApiError as error:
                is_absent = error.status == 404 and self._query.resource.is_optional
                if error.status in (403, 404):
                    self._answered("" if is_absent else f"cannot read {self._query}: {error}")
                if not is_absent and error.status != 410:  # 410: the watch has expired, so list again.
                    self._metrics.count("watch_errors_total", resource=self._query.resource.plural)
                    if logged != str(error):
                        log.warning("cannot watch %s, and will retry: %s", self._query, logged := str(error))
                await asyncio.sleep(error.retry_after)
            except Exception:
                log.exception("the watch of %s failed, and starts again", self._query)
            await asyncio.sleep(self._delay * random.uniform(0.5, 1))
            self._delay = min(self._delay * 2, _LAST_RETRY)

    async def _served(self) -> Resource:
        resource = self._query.resource
        if resource.version:
            return resource
        # Several providers share one group, and each serves its own kinds in its own versions.
        for offered in list_at(await self._api.get(f"/apis/{resource.group}"), "versions"):
            candidate = replace(resource, version=offered["version"])
            kinds = list_at(await self._api.find(f"/apis/{candidate.api_version}"), "resources")
            if any(kind["name"] == resource.plural for kind in kinds):
                return candidate
        raise ApiError(404, "the kind is not installed")

    async def _list(self, resource: Resource) -> str:
        items, page = {}, {"limit": str(PAGE_SIZE)}
        typed = {"apiVersion": resource.api_version, "kind": resource.kind}
        while True:
            answer = await self._api.get(resource.path(self._query.namespace), self._selectors | page)
            for data in list_at(answer, "items"):
                key, item = _key(data), slim(self._query, data | typed)
                if item is not None:
                    items[key] = self.items[key] if self.items.get(key) == item else item
            if not (token := text_at(answer, "metadata", "continue")):
                break
            page["continue"] = token
        if items != self.items:
            self.items = items
            self._on_change()
        self._answered("")
        return text_at(answer, "metadata", "resourceVersion")

    async def _follow(self, resource: Resource, version: str) -> str:
        parameters = {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": version}
        parameters["timeoutSeconds"] = str(random.randint(*_WATCH_SECONDS))
        async for event, data in self._api.watch(resource.path(self._query.namespace), self._selectors | parameters):
            version, self._delay = text_at(data, "metadata", "resourceVersion"), _FIRST_RETRY
            if event == "BOOKMARK":
                continue
            key, item = _key(data), None if event == "DELETED" else slim(self._query, data)
            if item != self.items.get(key):
                if item is None:
                    del self.items[key]
                else:
                    self.items[key] = item
                self._on_change()
        return version

    def _answered(self, error: str) -> None:
        if (self.has_answer, self.error) != (True, error):
            self.has_answer, self.error = True, error
            self._on_change()


def _key(data: Object) -> str:
    return f"{text_at(data, 'metadata', 'namespace')}/{text_at(data, 'metadata', 'name')}"


class Watches:
    def __init__(self, api: Api, on_change: Callable[[], None], metrics: Metrics) -> None:
        self._api, self._on_change, self._metrics = api, on_change, metrics
        self._watches: dict[Query, Watch] = {}
        self._ending: set[asyncio.Task[None]] = set()

    def keep(self, queries: Collection[Query]) -> bool:
        """Watch just these. Returns whether each has had its first answer."""
        for query in [query for query in self._watches if query not in queries]:
            ending = asyncio.create_task(end_tasks([self._watches.pop(query).task]))
            self._ending.add(ending)
            ending.add_done_callback(self._ending.discard)
        for query in queries:
            if query not in self._watches:
                self._watches[query] = Watch(self._api, query, self._on_change, self._metrics)
        return all(watch.has_answer for watch in self._watches.values())

    def snapshot(self) -> Observed:
        """Safe to hand to another thread: an item is replaced, never changed."""
        return Observed(
            {query: dict(watch.items) for query, watch in self._watches.items()},
            tuple(watch.error for watch in self._watches.values() if watch.error),
        )

    async def close(self) -> None:
        self.keep(())
        await asyncio.gather(*self._ending)
