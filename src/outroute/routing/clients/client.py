"""What a model of an HTTP client consists of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from outroute.routing.decision import Decision
from outroute.routing.destination import Address, Destination
from outroute.routing.entries import Entry
from outroute.routing.proxies import Login, Proxies

Env = Mapping[str, str]
# One way to write an entry, as the words that go into the client's list.
Form = Callable[[Entry], list[str]]


def standard_variables(proxies: Proxies, words: Sequence[str], login: Login | None) -> dict[str, str]:
    """Both letter cases of each variable, since clients read one, the other or either."""
    values = {
        "HTTP_PROXY": proxies.http and proxies.http.url(login),
        "HTTPS_PROXY": proxies.https and proxies.https.url(login),
        "NO_PROXY": ",".join(words),
    }
    return {spelled: value for name, value in values.items() if value for spelled in (name, name.lower())}


def as_written(entry: Entry) -> list[str]:
    return [str(entry)]


@dataclass(frozen=True)
class Client:
    id: str
    # The third argument is what the destination's name resolves to, for a client that looks it up.
    decide: Callable[[Destination, Env, Address | None], Decision]
    variables: Callable[[Proxies, Sequence[str], Login | None], dict[str, str]] = standard_variables
    forms: tuple[Form, ...] = (as_written,)  # Plainest first.


def with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def first_set(env: Env, *names: str) -> tuple[str, str]:
    """The first of these variables that is not empty, and its value; else the first name and ""."""
    return next(((name, env[name]) for name in names if env.get(name)), (names[0], ""))
