"""Why a proxy does not take the credentials, and what to put in the policy."""

from outroute.authentication.handshake import AuthenticationError, is_offered, usable_schemes
from outroute.probe.attempts import Way
from outroute.probe.verdicts import Result, Verdict
from outroute.routing.destination import Destination

_WHAT_TO_WRITE = {
    "basic": "`credentials: {file: proxy-login}`, with user:password in that file",
    "ntlm": "`credentials: {scheme: ntlm, file: proxy-login}`, with DOMAIN\\user:password in that file",
    "kerberos": "`credentials: {scheme: kerberos, principal: user@REALM, keytab: proxy.keytab}`",
}
_WHAT_TO_CHECK = {
    "basic": "Check that the account is not locked, and the credentials: user:password, with nothing escaped.",
    "ntlm": "Check that the account is not locked, and the credentials: DOMAIN\\user:password, with nothing escaped.",
    "kerberos": "Check this machine's clock, and that the proxy has the current key of HTTP/ and this very host name.",
}


def explain_407(way: Way, offered: list[str]) -> Result:
    """`offered` are the schemes that it named."""
    proxy, scheme = way.proxy and way.proxy.server, way.credentials.scheme if way.credentials else "basic"
    offers = f" It offers {', '.join(offered)}." if offered else ""
    if way.is_credentials_unseen:
        detail = f"The proxy {proxy} wants credentials, and the component's cannot be read from here.{offers}"
        fix = "Probe with a policy that has `credentials.file`, or give its Secret with -f."
        return Result(Verdict.CREDENTIALS_UNSEEN, detail, fix, is_about_proxy=True)
    if way.credentials and is_offered(scheme, offered):
        detail = f"The proxy {proxy} refuses the {'ticket' if scheme == 'kerberos' else 'password'}.{offers}"
        return Result(Verdict.PASSWORD_REFUSED, detail, _WHAT_TO_CHECK[scheme], is_about_proxy=True)
    problem = f"does not take `scheme: {scheme}`" if way.credentials else "wants a password, and none is set"
    detail = f"The proxy {proxy} {problem}.{offers}"
    return Result(Verdict.PASSWORD_REFUSED, detail, _what_to_write(offered), is_about_proxy=True)


def explain_no_token(proxy: Destination, error: AuthenticationError) -> Result:
    fix = "Check the credentials, this machine's clock, and that /etc/krb5.conf or DNS leads to the realm's KDC."
    return Result(Verdict.PASSWORD_REFUSED, f"Cannot authenticate to {proxy}: {error}.", fix, is_about_proxy=True)


def _what_to_write(offered: list[str]) -> str:
    if is_offered("basic", offered):
        return f"Put in the policy {_WHAT_TO_WRITE['basic']}."
    if choices := [_WHAT_TO_WRITE[scheme] for scheme in usable_schemes(offered)]:
        return f"Put in the policy {', or '.join(choices)}; and give the scope `only` or `relay: true`."
    return "Ask for Basic, NTLM or Kerberos authentication, or for the nodes to be admitted by address."
