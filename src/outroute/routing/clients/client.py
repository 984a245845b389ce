"""What a model of an HTTP client consists of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from outroute.routing.decision import Decision
from outroute.routing.destination import Address, Destination
from outroute.routing.forms import COMMON_FORMS, Form
from outroute.routing.proxies import Credentials, Proxies

Env = Mapping[str, str]


def standard_variables(proxies: Proxies, words: Sequence[str], credentials: Credentials | None) -> dict[str, str]:
    """Both letter cases of each variable, since clients read one, the other or either."""
    values = {
        "HTTP_PROXY": proxies.http and proxies.http.url(credentials),
        "HTTPS_PROXY": proxies.https and proxies.https.url(credentials),
        "NO_PROXY": ",".join(words),
    }
    return {spelled: value for name, value in values.items() if value for spelled in (name, name.lower())}


def starless_variables(proxies: Proxies, words: Sequence[str], credentials: Credentials | None) -> dict[str, str]:
    """For a client that does not know `*`: the only way to send everything direct is to name no proxy."""
    return standard_variables(Proxies() if "*" in words else proxies, words, credentials)


@dataclass(frozen=True, eq=False)
class Client:
    id: str
    # The third argument is what the destination's name resolves to, for a client that looks it up.
    decide: Callable[[Destination, Env, Address | None], Decision]
    variables: Callable[[Proxies, Sequence[str], Credentials | None], dict[str, str]] = standard_variables
    forms: tuple[Form, ...] = COMMON_FORMS  # Plainest first.
    # The clients that a stand-in answers for. Its spelling is tried on each of them.
    members: tuple["Client", ...] = ()
    # For a client that `variables` configures through its own file: the same one, where there is no such file.
    without_file: "Client | None" = None
    speaks_tls_to_proxy: bool = True
    spelled_as: "Client | None" = None  # For one version of a client: a list is written to suit the others too.


def first_set(env: Env, *names: str) -> tuple[str, str]:
    """The first of these variables that is not empty, and its value; else the first name and ""."""
    return next(((name, env[name]) for name in names if env.get(name)), (names[0], ""))


def first_present(env: Env, *names: str) -> tuple[str, str]:
    """Like `first_set`, but an empty variable hides those after it."""
    return next(((name, env[name]) for name in names if name in env), (names[0], ""))
