"""Serve from a fresh interpreter that never imports the policy model.

Reading a policy takes as much memory as all the rest, and Python cannot give modules back. So the command reads
it, and then replaces itself with `serve`; each reload is read by a child process, in `load`. All that is unpickled
here was pickled by the same relay.
"""

import os
import pickle
import sys
from typing import TYPE_CHECKING, NoReturn

from outroute.errors import InputError, Problem

if TYPE_CHECKING:
    from outroute.relay.reloading import Reloader
    from outroute.relay.settings import Settings, Source

_PATH_VARIABLE, _STATE_VARIABLE = "OUTROUTE_RELAY_PATH", "OUTROUTE_RELAY_STATE"


class ChildSource:
    """Has a child process do each load of `source`."""

    def __init__(self, source: "Source") -> None:
        self.paths, self.folders, self.needs_refresh = source.paths, source.folders, source.needs_refresh
        self._source = pickle.dumps(source)

    def load(self) -> "Settings":
        import subprocess

        answer = subprocess.run(_command("load"), input=self._source, stdout=subprocess.PIPE, check=True).stdout
        loaded: tuple[frozenset[str], Settings | list[Problem]] = pickle.loads(answer)
        paths, outcome = loaded
        self.paths |= paths
        if isinstance(outcome, list):
            raise InputError(outcome)
        return outcome


def is_possible() -> bool:
    """The single-file build has no interpreter to start."""
    return hasattr(os, "memfd_create") and bool(sys.executable) and not getattr(sys, "frozen", False)


def become_lean(descriptor: int, reloader: "Reloader", *others: object) -> NoReturn:
    """Goes on in `service.serve`, with these arguments. `descriptor` is the listening socket's."""
    reloader.source = ChildSource(reloader.source)
    with os.fdopen(os.memfd_create("state", 0), "w+b") as state:
        pickle.dump((descriptor, reloader, *others), state)
        state.seek(0)
        os.set_inheritable(descriptor, True)
        os.environ[_STATE_VARIABLE] = str(state.fileno())
        os.environ[_PATH_VARIABLE] = os.pathsep.join(sys.path)
        # The arguments are only there to be seen in `ps`.
        os.execv(sys.executable, [*_command("serve"), "outroute", *sys.argv[1:]])


def serve() -> None:
    from outroute.relay import service

    with os.fdopen(int(os.environ.pop(_STATE_VARIABLE)), "rb") as state:
        arguments = pickle.load(state)
    os.set_inheritable(arguments[0], False)
    try:
        service.serve(*arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def load() -> None:
    source: Source = pickle.load(sys.stdin.buffer)
    outcome: Settings | list[Problem]
    try:
        outcome = source.load()
    except Exception as error:
        # Only an InputError's text is known to hold no password.
        outcome = error.problems if isinstance(error, InputError) else [Problem(type(error).__name__)]
    pickle.dump((source.paths, outcome), sys.stdout.buffer)


def _command(function: str) -> list[str]:
    """It finds the very modules that the command did, and saves memory on start-up files and column numbers."""
    path = f"import os, sys; sys.path[:] = os.environ['{_PATH_VARIABLE}'].split(os.pathsep)"
    return [
        sys.executable,
        "-SB",
        "-Xno_debug_ranges",
        "-c",
        f"{path}; from outroute.relay import lean; lean.{function}()",
    ]
