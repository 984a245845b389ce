"""The operator's Prometheus metrics."""

from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate

from outroute.formats.prometheus import family, labelled

_FAMILIES = {
    "admissions_total": ("counter", "Admission requests, by webhook and result."),
    "admission_duration_seconds": ("histogram", "Time taken to answer an admission request."),
    "reconciles_total": ("counter", "Passes of the controller, by result."),
    "writes_total": ("counter", "Writes to the API server other than the Lease's, by verb and result."),
    "watch_errors_total": ("counter", "Lists and watches that failed, by resource."),
    "leader": ("gauge", "1 on the replica that holds the Lease."),
    "certificate_expiry_timestamp_seconds": ("gauge", "When the certificate being served expires."),
    "policy_ready": ("gauge", "1 if the policy's Ready condition is true."),
    "pending_entries": ("gauge", "auto: entries whose facts are unknown."),
    "misrouted_calls": ("gauge", "Calls that go the wrong way."),
    "stale_workloads": ("gauge", "Workloads that run with stale settings."),
}
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.0)


class Metrics:
    def __init__(self) -> None:
        self._values: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(int))
        self._durations = [0] * (len(_BUCKETS) + 1)
        self._duration_sum = 0.0

    def count(self, name: str, **labels: str) -> None:
        self._values[name][labelled(**labels)] += 1

    def set(self, name: str, value: float, **labels: str) -> None:
        self._values[name][labelled(**labels)] = value

    def clear(self, name: str) -> None:
        self._values[name].clear()

    def observe_admission(self, seconds: float) -> None:
        self._durations[bisect_left(_BUCKETS, seconds)] += 1
        self._duration_sum += seconds

    def text(self) -> str:
        samples = {**self._values, "admission_duration_seconds": self._histogram()}
        return "".join(
            family(f"outroute_operator_{name}", kind, meaning, samples.get(name, {}))
            for name, (kind, meaning) in _FAMILIES.items()
        )

    def _histogram(self) -> dict[str, float]:
        totals = zip((*_BUCKETS, "+Inf"), accumulate(self._durations), strict=True)
        buckets: dict[str, float] = {f'_bucket{{le="{bound}"}}': total for bound, total in totals}
        return buckets | {"_sum": self._duration_sum, "_count": sum(self._durations)}
