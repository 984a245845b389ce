"""The trusted CA, added to the node's own store beside the public roots."""

import re
from collections.abc import Iterator, Sequence

from outroute.plan.grants import Grant
from outroute.targets.output import File, Materials

# The family's words in os-release, its folder of local CAs, and the command that rebuilds its bundle.
CA_STORES = (
    ("debian|ubuntu|alpine", "/usr/local/share/ca-certificates", "update-ca-certificates"),
    ("rhel|fedora|centos|amzn", "/etc/pki/ca-trust/source/anchors", "update-ca-trust"),
    ("suse", "/etc/pki/trust/anchors", "update-ca-certificates"),
)
_EITHER = "if command -v update-ca-trust >/dev/null; then update-ca-trust; else update-ca-certificates; fi"


def certificate_files(grants: Sequence[Grant], materials: Materials) -> Iterator[File]:
    release = materials.node.read("/etc/os-release") or ""
    family = [store for store in CA_STORES if re.search(rf"^ID(_LIKE)?=.*({store[0]})", release, re.MULTILINE)][:1]
    # Go reads the bundle once, when the program starts.
    units = tuple(dict.fromkeys(unit for grant in grants for unit, _ in grant.units))
    for _, directory, command in family or CA_STORES[:2]:
        # Debian's tools take one certificate from each file.
        for number, certificate in enumerate(materials.read_certificates(), 1):
            path = f"{directory}/outroute-{number}.crt"
            yield File(path, certificate, commands=(command if family else _EITHER,), restarts=units)
