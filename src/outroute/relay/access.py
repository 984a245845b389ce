"""Who may use the relay, and what it will not reach for them. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address, ip_network

from outroute.errors import InputError
from outroute.relay.failures import Failure
from outroute.routing.destination import Address, Destination, Network, parse_address, unmapped

# AWS's metadata service over IPv6 is the one that is not link-local.
_OWN_TO_A_MACHINE = tuple(map(ip_network, ("0.0.0.0/8", "fd00:ec2::/32")))


def plain_address(text: str) -> Address:
    """A socket's address, without a zone or an IPv6 wrapping."""
    host = text.partition("%")[0]
    return unmapped(parse_address(host) or ip_address(host))


@dataclass(frozen=True)
class Access:
    host: str  # The address that the relay listens on.
    port: int
    clients: tuple[Network, ...] = ()  # Empty admits all, which on loopback is this machine.
    is_shared: bool = False  # Other machines can connect.

    def admits(self, client: str) -> bool:
        return not self.clients or any(plain_address(client) in network for network in self.clients)

    def check_destination(self, destination: Destination, resolved: Sequence[str] = ()) -> None:
        """What listens on loopback or link-local trusts its own machine, so others must not get there."""
        if not self.is_shared:
            return
        addresses = [*resolved, *([destination.host] if destination.address else [])]
        is_local_name = destination.host.removesuffix(".").rpartition(".")[2] == "localhost"
        if is_local_name or any(_is_local(plain_address(address)) for address in addresses):
            raise Failure(
                403, "denied", f"Forbidden: {destination} is loopback or link-local, and this relay is shared"
            )


def _is_local(address: Address) -> bool:
    is_special = address.is_loopback or address.is_link_local or address.is_unspecified
    return is_special or any(address in network for network in _OWN_TO_A_MACHINE)


def parse_access(listen: str, allowed: Sequence[str]) -> Access:
    host, port = parse_listen(listen, "--listen")
    try:
        clients = tuple(ip_network(text.strip(), strict=False) for texts in allowed for text in texts.split(","))
    except ValueError:
        raise InputError("--allow takes addresses and ranges, such as 10.20.0.0/24") from None
    is_shared = not plain_address(host).is_loopback
    if is_shared and not clients:
        raise InputError(
            f"--listen {host} is not loopback, so other machines could use the relay and its credentials; "
            "list the allowed clients with --allow CIDR, or listen on 127.0.0.1"
        )
    return Access(host, port, clients, is_shared)


def parse_listen(text: str, option: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    host = "127.0.0.1" if host == "localhost" else host.removeprefix("[").removesuffix("]")
    if not (parse_address(host) and port.isascii() and port.isdigit() and len(port) <= 5 and int(port) < 65536):
        raise InputError(f"{option} takes an address and a port, such as 127.0.0.1:3128 or [::1]:3128")
    return host, int(port)
