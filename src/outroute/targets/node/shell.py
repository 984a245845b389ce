"""Settings for login shells."""

from collections.abc import Iterator

from outroute.formats.etc_environment import parse_etc_environment, write_etc_environment
from outroute.formats.managed_block import with_block, without_block
from outroute.plan.grants import Grant
from outroute.routing.variables import COMMON_VARIABLES
from outroute.targets.output import File, Materials

PATH = "/etc/environment"


def shell_files(grant: Grant, materials: Materials) -> Iterator[File]:
    old = without_block(materials.node.read(PATH) or "")
    replaced = {assignment.line for assignment in parse_etc_environment(old) if assignment.name in COMMON_VARIABLES}
    yield File(PATH, with_block(old, write_etc_environment(grant.env()), dropping=replaced), is_shared=True)
