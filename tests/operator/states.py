"""Observed states for the pure core, made as the watches would make them."""

import base64
from datetime import UTC, datetime

from outroute.operator.core.observed import Observed
from outroute.operator.core.policies import Policies, evaluate_policies
from outroute.operator.core.queries import wanted_queries
from outroute.operator.core.reconcile import reconcile
from outroute.operator.core.resources import Key
from outroute.operator.core.settings import Settings
from outroute.operator.core.slimming import slim
from outroute.operator.core.wanted import writes_for
from tests.support import FACTS, policy_document

NOW = datetime(2030, 1, 1, tzinfo=UTC)
CREDENTIALS = {"secretRef": {"name": "proxy-login"}}


class State:
    """A cluster as a dictionary, with the core run over it."""

    def __init__(self, *namespaces):
        self.objects, self.policies, self.forbidden_reads = {}, Policies(), ()
        self.settings = Settings(relay_image="registry.example/outroute:1")
        for name in ("kube-system", *namespaces):
            self.put("Namespace", name)
        self.secret("outroute-system/proxy-login", username="alice", password="first")

    def put(self, kind, path, api_version="v1", metadata=None, **fields):
        namespace, _, name = path.rpartition("/")
        metadata = {"name": name, "uid": path, **({"namespace": namespace} if namespace else {}), **(metadata or {})}
        return self._store({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields})

    def _store(self, data):
        old = self.objects.get(Key.of(data), {}).get("metadata", {})
        version = {"resourceVersion": str(int(old.get("resourceVersion", 0)) + 1)}
        self.objects[Key.of(data)] = data | {"metadata": data["metadata"] | version}
        return self.objects[Key.of(data)]

    def secret(self, path, **entries):
        self.put("Secret", path, data={key: base64.b64encode(text.encode()).decode() for key, text in entries.items()})

    def policy(self, *scopes, **spec):
        document = policy_document(**{"noProxy": ["auto:cluster"], "cluster": FACTS, "scopes": list(scopes)} | spec)
        old = self.objects.get(Key("ProxyPolicy", "", "cluster"), {"metadata": {"generation": 0}})
        metadata = {"generation": old["metadata"]["generation"] + 1}
        self.put(
            "ProxyPolicy", "cluster", document["apiVersion"], metadata, spec=document["spec"], status=old.get("status")
        )

    def observe(self):
        observed = Observed()
        for _ in range(2):  # What is watched depends on the policies seen.
            queries = wanted_queries(observed, self.settings)
            observed = Observed({query: self._answer(query) for query in queries}, self.forbidden_reads)
        self.policies = evaluate_policies(observed, self.settings, self.policies)
        return observed

    def _answer(self, query):
        return {
            f"{key.namespace}/{key.name}": item
            for key, data in self.objects.items()
            if key.kind == query.resource.kind
            and query.namespace in ("", key.namespace)
            and query.name in ("", key.name)
            and (not query.labels or query.labels in data["metadata"].get("labels", {}))
            and (item := slim(query, data))
        }

    def settle(self):
        """Carry out what is wanted, and check that nothing more is wanted then. Returns the policy's status."""
        for _ in range(3):
            observed = self.observe()
            self.wanted = reconcile(observed, self.policies, self.settings, {}, NOW)
            writes = list(writes_for(self.wanted, observed))
            for write in writes:
                self.objects.pop(write.key) if write.verb == "delete" else self._store(write.data)
            resources = {name: self.objects[Key("ProxyPolicy", "", name)] for name in self.wanted.statuses}
            statuses = [
                self._store(data | {"status": self.wanted.statuses[name]})
                for name, data in resources.items()
                if data.get("status") != self.wanted.statuses[name]
            ]
            if not (writes or statuses):
                return self.wanted.statuses.get("cluster")
        raise AssertionError(f"it never comes to rest: {writes}")

    def made(self):
        return {f"{key.namespace}/{key.name}" for key in self.observe().managed}
