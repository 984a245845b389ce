"""The places besides its unit where Docker Engine finds proxy settings."""

import json
import shlex
from collections.abc import Iterator

from outroute.errors import InputError
from outroute.formats.managed_block import with_block, without_block
from outroute.formats.splice import splice
from outroute.plan.grants import Grant
from outroute.programs.hooks.docker import DAEMON_JSON
from outroute.routing.variables import COMMON_VARIABLES
from outroute.targets.node.systemd import environment_path
from outroute.targets.output import File, Materials

DEFAULTS = "/etc/default/docker"


def docker_files(grant: Grant, materials: Materials) -> Iterator[File]:
    yield _init_script_defaults(grant, materials)
    yield from _daemon_json(materials)


def _init_script_defaults(grant: Grant, materials: Materials) -> File:
    """The SysV and Upstart scripts source this file."""
    env = grant.env()
    lines = [f"unset {' '.join(name for name in COMMON_VARIABLES if name not in env)}"]
    if grant.credentials:
        # Everyone can read this file, so the password stays in the private one.
        private = environment_path("docker")
        lines.append(f"if [ -r {private} ]; then . {private}; export {' '.join(env)}; fi")
    else:
        lines += [f"export {name}={shlex.quote(value)}" for name, value in env.items()]
    old = without_block(materials.node.read(DEFAULTS) or "")
    return File(DEFAULTS, with_block(old, "".join(f"{line}\n" for line in lines)), is_shared=True)


def _daemon_json(materials: Materials) -> Iterator[File]:
    """`proxies` in daemon.json beats the environment, so it has to go."""
    text = materials.node.read(DAEMON_JSON) or ""
    if '"proxies"' not in text:
        return
    try:
        config = json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        location = materials.node.locate(DAEMON_JSON, error.lineno)
        raise InputError(f"is not valid JSON ({error.msg}); mend it first", location) from None
    if isinstance(config, dict) and config.pop("proxies", None):
        content = splice(text.removeprefix("\ufeff"), [config], file=materials.node.locate(DAEMON_JSON).file).text
        yield File(DAEMON_JSON, content, is_shared=True, restarts=("docker",))
