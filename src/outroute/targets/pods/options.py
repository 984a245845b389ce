"""What the user chooses about a pod's mutation, besides the policy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PodOptions:
    image: str = ""  # The relay's. Left empty, a sidecar that is there already keeps its own.
    replace: bool = False  # Whether a container's own proxy settings give way.
    # Any text that changes with the login and tells nothing of it. Pods that hold an older login are then stale.
    login_revision: str = ""
