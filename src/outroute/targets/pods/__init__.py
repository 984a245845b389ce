"""The one mutation of pods. `inject` and the webhook both run it."""

from outroute.cluster.record import RECORD_ANNOTATION
from outroute.targets.pods.mutation import PodOptions, mutate_pod
from outroute.targets.pods.support import is_support_object, support_objects, support_references

__all__ = [
    "RECORD_ANNOTATION",
    "PodOptions",
    "is_support_object",
    "mutate_pod",
    "support_objects",
    "support_references",
]
