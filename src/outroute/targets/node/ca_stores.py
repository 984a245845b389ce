"""Where each operating system keeps local CAs, and how it is made to read them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from outroute.analysis.findings import Finding
from outroute.cluster.tree import Tree
from outroute.plan.grants import Grant
from outroute.targets.output import File, Materials


@dataclass(frozen=True)
class Store:
    systems: tuple[str, ...]  # As ID or ID_LIKE in os-release.
    directory: str
    command: str  # Rebuilds the bundle.
    suffix: str = "crt"

    def path(self, number: int) -> str:
        return f"{self.directory}/outroute-{number}.{self.suffix}"


DEBIAN = Store(("debian", "ubuntu", "alpine", "gentoo"), "/usr/local/share/ca-certificates", "update-ca-certificates")
RED_HAT = Store(
    ("rhel", "fedora", "centos", "amzn", "ol", "rocky", "almalinux", "mariner", "azurelinux", "openeuler"),
    "/etc/pki/ca-trust/source/anchors",
    "update-ca-trust",
)
SUSE = Store(("suse", "opensuse", "sles"), "/etc/pki/trust/anchors", "update-ca-certificates")
ARCH = Store(("arch",), "/etc/ca-certificates/trust-source/anchors", "update-ca-trust")
FLATCAR = Store(("flatcar",), "/etc/ssl/certs", "update-ca-certificates", "pem")
PHOTON = Store(("photon",), "/etc/ssl/certs", "rehash_ca_certificates.sh", "pem")
_STORES = (DEBIAN, RED_HAT, SUSE, ARCH, FLATCAR, PHOTON)


def _release(tree: Tree) -> dict[str, str]:
    text = tree.read("/etc/os-release") or tree.read("/usr/lib/os-release") or ""
    return dict(re.findall(r"""^\ufeff?(\w+)=["']?([^"'\r\n]*)""", text, re.MULTILINE))


def _store_of(tree: Tree) -> Store | None:
    release = _release(tree)
    names = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".lower().split()
    return next((store for name in names for store in _STORES if name in store.systems), None)


def searched_stores(tree: Tree) -> list[Store]:
    """Those that may hold an earlier run's files. On other systems, /etc/ssl/certs holds the system's links to them."""
    own = _store_of(tree)
    stores = [store for store in _STORES if store.suffix == "crt" or store is own]
    return [replace(store, command=own.command) for store in stores] if own else stores


def certificate_files(grants: Sequence[Grant], materials: Materials) -> Iterator[File]:
    store, certificates = _store_of(materials.node), materials.read_certificates()
    command = store.command if store else _on_any_system(len(certificates))
    # Go reads the bundle once, when the program starts.
    units = tuple(dict.fromkeys(unit for grant in grants for unit, _ in grant.units))
    for each in [store] if store else [DEBIAN, RED_HAT]:
        # Debian's tools take one certificate from each file.
        for number, certificate in enumerate(certificates, 1):
            yield File(each.path(number), certificate, commands=(command,), restarts=units)


def _on_any_system(count: int) -> str:
    """For files in Debian's and Red Hat's folders. It names no variable, which clusterctl would expand."""

    def copied(store: Store) -> str:
        copies = (f"cp {RED_HAT.path(number)} {store.path(number)}" for number in range(1, count + 1))
        return " && ".join((*copies, store.command))

    return (
        f"if command -v {PHOTON.command} >/dev/null; then {copied(PHOTON)}; "
        f"elif [ -d {SUSE.directory} ]; then {copied(SUSE)}; "
        f"elif command -v {RED_HAT.command} >/dev/null; then {RED_HAT.command}; else {DEBIAN.command}; fi"
    )


def install_script(certificates: Sequence[str]) -> str:
    """Lines of `sh` that need no file, for a machine whose system is not known."""
    choices = (
        (f"command -v {PHOTON.command} >/dev/null", PHOTON),
        *((f"[ -d {store.directory} ]", store) for store in (SUSE, ARCH, RED_HAT)),
    )

    def chosen(store: Store) -> str:
        return f"set -- {store.directory} {store.suffix} {store.command}"

    choice = "\nel".join(f"if {test}; then {chosen(store)}" for test, store in choices)
    writes = "".join(
        f"cat >\"$1/outroute-{number}.$2\" <<'END'\n{certificate.strip()}\nEND\n"
        for number, certificate in enumerate(certificates, 1)
    )
    return f'(\numask 022\n{choice}\nelse {chosen(DEBIAN)}; fi\nmkdir -p "$1"\n{writes}"$3"\n)\n'


def store_findings(tree: Tree, component: str) -> Iterator[Finding]:
    release = _release(tree)
    if (name := release.get("NAME") or release.get("ID")) and not _store_of(tree):
        message = f"The trust store of {name} is not known. The CA goes into Debian's and Red Hat's, to no sure effect."
        fix = "Add the CA in that system's own way."
        yield Finding("ca-not-trusted", "warning", component, message, fix, location=tree.locate("/etc/os-release"))
