"""The steps that put changed files into effect on a running node, and that check the outcome."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from outroute.node import pod_health, services
from outroute.node.change import Failure
from outroute.node.effects import Effects, PodStep, in_start_order
from outroute.node.services import Patience
from outroute.node.state import Owed, State
from outroute.targets.node.relay import PROGRAM, UNIT_PREFIX
from outroute.targets.node.systemd import RELOAD

Step = Callable[[], None]


@dataclass(frozen=True)
class Options:
    restart: bool
    patience: Patience
    say: Callable[[str], None]
    why_relay_unhealthy: Callable[[int], str | None]  # Takes its port.


def still_owed(owed: Owed) -> Owed:
    """Without the services that somebody has restarted since."""
    units = {}
    for unit, invocation in owed.units.items():
        status = services.status_of(unit)
        if status and status.is_active and (status.invocation == invocation or status.needs_reload):
            units[unit] = status.invocation
    return Owed(owed.commands, units, owed.is_for_apply)


class LiveNode:
    """Takes note of what runs now, since only that can be expected to come back."""

    def __init__(self, state: State, effects: Effects, options: Options, is_resumed: bool) -> None:
        self._state, self._effects, self._is_resumed = state, effects, is_resumed
        self._restarts, self._patience, self.say = options.restart, options.patience, options.say
        self._why_relay_unhealthy = options.why_relay_unhealthy
        # After an interrupted run, a service may be down through that run's doing.
        self._earlier = state.owed() if is_resumed else still_owed(state.owed())
        self._statuses = {unit: services.status_of(unit) for unit in (*effects.units, *effects.old_relays)}
        changed = {unit: status for unit in effects.units if (status := self._statuses[unit])}
        running = {unit: status.invocation for unit, status in changed.items() if status.is_active}
        self.owed = Owed(sorted({*self._earlier.commands, *effects.commands}), self._earlier.units | running)
        must_come_back = {*self.owed.units, *effects.relays}
        self._troubled = [unit for unit, status in changed.items() if status.is_troubled and unit not in must_come_back]
        self._running_pods = {pod.new.name for pod in effects.pods if pod_health.pod_processes(pod.old)}
        self._ready_pods = {pod.new.name for pod in effects.pods if pod_health.passes_probe(pod.old)}
        has_work = effects.host_changes or effects.pods or effects.relay_changes or self.owed.units
        self._relays_down = [unit for unit, port in effects.relays.items() if has_work and not self._serves(unit, port)]
        self._started: set[str] = set()  # The commands and units that going back has to do again.
        self.restarted: list[str] = []

    def obstacles(self) -> Iterator[str]:
        """Why the changes must not be made now."""
        effects = self._effects
        if self._relays_down and not os.access(PROGRAM, os.X_OK):
            source = sys.executable if getattr(sys, "frozen", False) else "BUNDLE"
            yield f"The relay's service runs {PROGRAM}, which is missing. Run `install -m 755 {source} {PROGRAM}`."
        if self._restarts:
            if None in self._statuses.values():
                yield "systemd does not answer, so nothing can be restarted. Leave out --restart."
            return
        if effects.pods:
            names = ", ".join(pod.new.name for pod in effects.pods)
            yield f"Editing a static pod restarts it ({names}). Pass --restart."
        for unit in self._relays_down:
            yield f"{unit} has to be healthy before anything points at it. Pass --restart, which starts it."
        for unit in effects.old_relays:
            if (status := self._statuses[unit]) and status.is_active:
                yield f"{unit} can go only once its users have been restarted. Pass --restart."

    def units_to_restart(self) -> list[str]:
        """Where systemd does not answer, every service whose settings change."""
        unknown = [unit for unit in self._effects.units if self._statuses[unit] is None]
        return in_start_order([*self.owed.units, *self._troubled, *unknown])

    def stopped_units(self) -> list[str]:
        return [u for u in self._effects.units if u not in self.units_to_restart() and not u.startswith(UNIT_PREFIX)]

    def record_owed(self, is_for_apply: bool) -> None:
        is_new = self._effects.commands or self._effects.units
        self._state.owe(replace(self.owed, is_for_apply=is_for_apply if is_new else self._earlier.is_for_apply))

    def relay_steps(self, effects: Effects, going_back: bool) -> Iterator[Step]:
        if not self._restarts:
            return
        for unit, port in effects.relays.items():
            is_stale = unit in self._relays_down or unit in self.owed.units
            if self._is_due(unit, going_back) and (going_back or is_stale):
                yield partial(self._run, RELOAD)
                yield partial(self._restart_relay, unit, port)

    def service_steps(self, going_back: bool) -> Iterator[Step]:
        if not self._restarts:
            return
        yield from (partial(self._run, line) for line in self.owed.commands if self._is_due(line, going_back))
        for unit in self.units_to_restart():
            if self._is_due(unit, going_back) and not unit.startswith(UNIT_PREFIX):
                yield partial(self._revive if unit in self._troubled else self._restart, unit)

    def wait_for_pod(self, pod: PodStep) -> None:
        name = pod.new.name
        if name not in self._running_pods and not self._is_resumed:
            self.say(f"{name} was not running, so its return is not awaited")
            return
        is_probed = name in self._ready_pods or (self._is_resumed and pod_health.has_probe(pod.new))

        def one_run() -> list[int]:
            processes = pod_health.renewed_processes(pod.old, pod.new)
            return processes if processes and (not is_probed or pod_health.passes_probe(pod.new)) else []

        self.say(f"waiting for the kubelet to restart {name}")
        if not self._patience.wait_until_steady(one_run):
            raise Failure(f"{name} did not come back; `crictl ps -a` and `journalctl -u kubelet` say why")
        self.restarted.append(name)

    def retiring_steps(self, effects: Effects) -> Iterator[Step]:
        for unit in effects.old_relays if self._restarts else ():
            yield partial(self._stop, unit)
        if not self._restarts and any(change.path.endswith(".env") for change in effects.removals):
            # Until then systemd would want the file, and could not start the service again after a crash.
            yield self._reload_if_running

    def closing_steps(self, effects: Effects, going_back: bool) -> Iterator[Step]:
        if self._restarts and effects.old_relays:
            yield partial(self._run, RELOAD)
        if going_back and not self._is_resumed:
            yield partial(self._state.owe, self._earlier)
        elif self._restarts:
            yield partial(self._state.owe, Owed())

    def _is_due(self, step: str, going_back: bool) -> bool:
        """Going back repeats only the steps that were begun. Of an interrupted run, any may have been."""
        return not going_back or self._is_resumed or step in self._started

    def _run(self, line: str) -> None:
        self.say(line)
        self._started.add(line)
        services.run_command(line, self._patience)

    def _reload_if_running(self) -> None:
        if any(self._statuses.values()):
            self._run(RELOAD)

    def _stop(self, unit: str) -> None:
        if (status := services.status_of(unit)) and status.is_loaded:
            self.say(f"systemctl stop {unit}")
            self._started.add(unit)
            services.stop(unit, self._patience)

    def _restart(self, unit: str) -> None:
        self.say(f"systemctl restart {unit}")
        self._started.add(unit)
        services.restart(unit, self._patience)
        self.restarted.append(unit)

    def _revive(self, unit: str) -> None:
        """The change may be its fix, but is not to blame if it stays down."""
        try:
            self._restart(unit)
        except Failure:
            self.say(f"warning: {unit} was down before, and still is; `journalctl -u {unit}` says why")

    def _restart_relay(self, unit: str, port: int) -> None:
        self._restart(unit)
        if not Patience(self._patience.timeout, 0).wait_until_steady(lambda: not self._why_relay_unhealthy(port)):
            why = self._why_relay_unhealthy(port) or "it came up too late"
            raise Failure(f"{unit} does not answer on port {port}: {why}; `journalctl -u {unit}` says why")

    def _serves(self, unit: str, port: int) -> bool:
        """Another program on the port must not pass for the relay."""
        status = services.status_of(unit)
        return (status is None or status.is_active) and not self._why_relay_unhealthy(port)
