"""What every target takes and gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from outroute.analysis.findings import Finding
from outroute.cluster.tree import MemoryTree, Tree
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.policy.model import CredentialsRef
from outroute.routing.proxies import Credentials

# The first line of each file that is wholly outroute's, in a syntax that has `#` comments.
HEADER = "# Written by outroute from the proxy policy. Edits will be lost.\n"
PRIVATE = 0o600


@dataclass(frozen=True)
class Materials:
    """What a target needs besides the plan. The callables read files, so only a target that needs them does."""

    read_credentials: Callable[[CredentialsRef], Credentials]
    read_certificates: Callable[[], Sequence[str]]
    node: Tree = field(default_factory=MemoryTree)  # The files that are there already.
    embed_credentials: bool = False  # The user accepts a password inside user data and the like.
    existing: tuple[str, Location] | None = field(default=None, repr=False)  # The text to merge into.
    variant: str = "flatcar"  # Butane's name for the operating system.

    def env(self, grant: Grant) -> dict[str, str]:
        """A grant's settings, with the password if it needs one."""
        return grant.env(self.read_credentials(grant.credentials) if grant.credentials else None)


@dataclass(frozen=True)
class File:
    path: str  # Absolute in a node's tree, and otherwise relative to the output folder.
    content: str = field(repr=False)
    mode: int = 0o644
    is_shared: bool = False  # Others keep settings in it too.
    commands: tuple[str, ...] = ()  # To run once it has changed.
    restarts: tuple[str, ...] = ()  # The services that must restart after that.


@dataclass
class Output:
    files: list[File] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # What the user runs next, as shell lines.
    notes: list[str] = field(default_factory=list)
    # The plan's refusals for what this target writes, and the target's own findings.
    findings: list[Finding] = field(default_factory=list)
    bound_later: tuple[str, ...] = ()  # The `auto:` words that the platform fills in by itself.
    unreached: list[str] = field(default_factory=list)  # The scoped components that other targets serve.

    def leave(self, names: Iterable[str], way: str) -> None:
        """Note the components that this target does not reach, and the way to them."""
        if left := list(names):
            self.unreached += left
            self.notes.append(f"Not reached by this target: {', '.join(left)}. {way}")


Target = Callable[[Plan, Materials], Output]
