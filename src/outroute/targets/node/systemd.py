"""Settings for systemd services."""

from collections.abc import Iterator, Mapping, Sequence

from outroute.cluster.effective.units import OWN_DIRECTORY, OWN_DROP_IN
from outroute.formats.environment_file import write_environment_file
from outroute.formats.systemd_unit import quote_word, write_unit
from outroute.plan.grants import Grant
from outroute.programs.catalog import BUILT_IN
from outroute.routing.variables import COMMON_VARIABLES
from outroute.targets.output import HEADER, PRIVATE, File, Materials

RELOAD = "systemctl daemon-reload"
UNIT_DIRECTORY = "/etc/systemd/system"


def environment_path(unit: str) -> str:
    return f"{OWN_DIRECTORY}/{unit}.env"


def unit_files(
    grants: Sequence[Grant],
    guarded: Mapping[str, Sequence[str]],
    materials: Materials,
    awaited: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[File]:
    """A drop-in for each service, and a private file with its variables.

    An environment file beats every `Environment=` line, needs no escaping of `%`, and hides the
    password, which `systemctl show` would tell any local user. `awaited` are the relays of each service.
    """
    awaited = awaited or {}
    envs: dict[str, dict[str, str]] = {unit: {} for unit in guarded}
    for grant in grants:
        for unit, prefix in grant.units:
            envs.setdefault(unit, {}).update({prefix + name: value for name, value in materials.env(grant).items()})
    for unit, env in envs.items():
        unwanted = list(guarded.get(unit, COMMON_VARIABLES))
        if env and (owner := BUILT_IN.by_unit.get(unit)) and owner.embeds:
            unwanted += [owner.embeds.prefix + name for name in COMMON_VARIABLES[:6]]
        directives = [("UnsetEnvironment", " ".join(name for name in unwanted if name not in env))]
        if env:
            directives.insert(0, ("EnvironmentFile", environment_path(unit)))
            yield File(environment_path(unit), HEADER + write_environment_file(env), PRIVATE, restarts=(unit,))
        yield _drop_in(unit, awaited.get(unit, ()), directives, restarts=bool(env))
    yield from (_drop_in(unit, relays, [], restarts=False) for unit, relays in awaited.items() if unit not in envs)


def _drop_in(unit: str, relays: Sequence[str], service: list[tuple[str, str]], *, restarts: bool) -> File:
    # Not Requires=, which would restart the service with its relay.
    sections = {"Unit": [(key, relay) for key in ("Wants", "After") for relay in relays], "Service": service}
    content = HEADER + write_unit({name: directives for name, directives in sections.items() if directives})
    path = f"{UNIT_DIRECTORY}/{unit}.service.d/{OWN_DROP_IN}"
    return File(path, content, commands=(RELOAD,), restarts=(unit,) if restarts else ())


def default_environment_files(grant: Grant, materials: Materials) -> Iterator[File]:
    lines = [("DefaultEnvironment", quote_word(f"{name}={value}")) for name, value in grant.env().items()]
    content = HEADER + write_unit({"Manager": lines})
    yield File(f"/etc/systemd/system.conf.d/{OWN_DROP_IN}", content, commands=("systemctl daemon-reexec",))
