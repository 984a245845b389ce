"""How this operator was started, and the names that it shares with the chart."""

from dataclasses import dataclass

from outroute.routing.destination import Destination

# Of the Service, the Lease and both webhook configurations.
NAME = "outroute"
TLS_SECRET = "outroute-webhook-tls"


@dataclass(frozen=True)
class Settings:
    namespace: str = "outroute-system"
    # Where the API server calls an operator that runs outside the cluster; "" for the chart's Service.
    webhook_url: str = ""
    relay_image: str = ""
    # The only namespaces in which it may touch pods, Secrets and ConfigMaps; () for all.
    reach: tuple[str, ...] = ()

    def may_touch(self, namespace: str) -> bool:
        return namespace != self.namespace and (not self.reach or namespace in self.reach)

    @property
    def webhook_host(self) -> str:
        """The name that the API server looks for in the certificate."""
        url = Destination.parse_or_none(self.webhook_url)
        return url.host if url else f"{NAME}.{self.namespace}.svc"
