"""systemd, through `systemctl`."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

from outroute.node.change import Failure

# `systemctl restart` has waited for the start already. This is only for systemd to try again after a crash.
_RETRY_SECONDS = 30


@dataclass(frozen=True)
class Status:
    is_active: bool
    invocation: str  # New at each start.
    needs_reload: bool
    is_loaded: bool
    is_troubled: bool  # It ought to run, and does not.


@dataclass(frozen=True)
class Patience:
    timeout: float  # How long it may take to come up.
    settle: float  # How long it must then stay up.

    def wait_until_steady(self, observe: Callable[[], object]) -> bool:
        """`observe` gives something false while it is down, and otherwise what tells one run from the next."""
        deadline = time.monotonic() + self.timeout
        while True:
            run = observe()
            if run and self._lasts(run, observe):
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_SECONDS)

    def _lasts(self, run: object, observe: Callable[[], object]) -> bool:
        end = time.monotonic() + self.settle
        while time.monotonic() < end:
            time.sleep(_POLL_SECONDS)
            if observe() != run:
                return False
        return True


def status_of(unit: str) -> Status | None:
    """None where systemd does not answer, as in a container that builds an image."""
    try:
        active = _run(["systemctl", "is-active", unit], 30)
        shown = _run(["systemctl", "show", "--property=InvocationID,NeedDaemonReload,LoadState", unit], 30)
    except Failure:
        return None
    if active.returncode not in (0, 3, 4) and not active.stdout.strip():
        return None
    values = dict(line.partition("=")[::2] for line in shown.stdout.splitlines())
    is_active = active.returncode == 0
    is_loaded = is_active or values.get("LoadState") != "not-found"
    is_troubled = active.stdout.strip() in ("failed", "activating")
    needs_reload = values.get("NeedDaemonReload") == "yes"
    return Status(is_active, values.get("InvocationID", ""), needs_reload, is_loaded, is_troubled)


def run_command(line: str, patience: Patience) -> None:
    """`line` is one of outroute's own, and never holds a user's text."""
    _check(line, _run(["/bin/sh", "-c", line], patience.timeout))


def stop(unit: str, patience: Patience) -> None:
    _check(f"systemctl stop {unit}", _run(["systemctl", "stop", unit], patience.timeout))


def restart(unit: str, patience: Patience) -> None:
    """A service that crashes soon after its start is restarted by systemd, so one run of it has to last."""
    # A unit that has just failed a few times would be refused a start.
    _run(["systemctl", "reset-failed", unit], patience.timeout)
    _check(f"systemctl restart {unit}", _run(["systemctl", "restart", unit], patience.timeout))

    def one_run() -> str | None:
        status = status_of(unit)
        return f"run {status.invocation}" if status and status.is_active else None

    if not Patience(min(patience.timeout, _RETRY_SECONDS), patience.settle).wait_until_steady(one_run):
        raise Failure(f"{unit} did not stay up after its restart; `journalctl -u {unit}` says why")


def _run(arguments: list[str], timeout: float) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            arguments,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=max(timeout, 30),
            start_new_session=True,  # So that a lost terminal does not end it half way.
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"`{' '.join(arguments)}` did not end in time; raise --timeout if it is just slow") from None
    except OSError as error:
        raise Failure(f"{arguments[0]} cannot be run: {error.strerror}") from None


def _check(line: str, result: subprocess.CompletedProcess[str]) -> None:
    if result.returncode:
        said = " ".join((result.stderr or result.stdout).split())[:400].rstrip(".")
        raise Failure(f"`{line}` failed: {said or f'exit status {result.returncode}'}")


_POLL_SECONDS = 0.2
