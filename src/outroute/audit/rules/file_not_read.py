"""Proxy settings in a file that the program never reads."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.rules.systemd_drops_line import as_the_program_gets
from outroute.audit.scene import Scene
from outroute.audit.variables import proxies_in
from outroute.cluster.effective.unread import unread_settings


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    process = caller.process
    for unread in unread_settings(process):
        assert process.tree is not None
        # Beside settings that work, it is most likely a backup.
        is_missed = unread.is_meant_for_it and not proxies_in(caller.env)
        yield Cause(
            f"The proxy settings in {unread.path} do not reach it: {unread.why}.",
            unread.cure,
            process.tree.locate(unread.path),
            "warning" if is_missed else None,
            as_the_program_gets(unread.variables, process),
        )


RULE = Rule(
    "file-not-read",
    "Proxy settings stand in a file that the program never reads.",
    "Move them to a drop-in named `*.conf` in `/etc/systemd/system/UNIT.service.d/`.",
    _causes,
)
