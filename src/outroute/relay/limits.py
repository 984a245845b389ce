"""The bounds within which the relay works. Times are in seconds."""

from dataclasses import dataclass

MAX_HEAD_BYTES = 64 * 2**10


@dataclass(frozen=True)
class Limits:
    connections: int = 10_000
    # For a whole request head, and between two requests of a kept connection.
    header_timeout: float = 30
    # From the name lookup to the upstream's answer. Below the 30 of Go's dialer, so that the cause is seen.
    connect_timeout: float = 15
    # Without a byte in either direction. Watches and shells are silent for long.
    idle_timeout: float = 3600
    # Below the 30 that Kubernetes gives a pod to stop.
    drain: float = 10
