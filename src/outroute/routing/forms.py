"""Ways to write an entry. A form gives no words for an entry that it does not apply to."""

from collections.abc import Callable

from outroute.routing.entries import Entry, Kind

Form = Callable[[Entry], list[str]]


def as_written(entry: Entry) -> list[str]:
    return [str(entry)]


def with_subdomains(entry: Entry) -> list[str]:
    return [str(entry), f".{entry}"] if entry.kind is Kind.DOMAIN else []


def starred(entry: Entry) -> list[str]:
    if entry.kind is Kind.DOMAIN:
        return [str(entry), f"*.{entry}"]
    return [f"*{entry}"] if entry.kind is Kind.SUBDOMAINS else []


def undotted(entry: Entry) -> list[str]:
    return [str(entry).removeprefix(".")] if entry.kind is Kind.SUBDOMAINS else []


def in_halves(entry: Entry) -> list[str]:
    """curl and requests refuse a prefix length of zero."""
    if entry.network is None or entry.network.prefixlen:
        return []
    return [str(Entry.for_network(half, entry.port)) for half in entry.network.subnets()]


def in_brackets(entry: Entry) -> list[str]:
    return [f"[{entry}]"] if entry.kind is Kind.ADDRESS and ":" in entry.host_text and not entry.port else []


def first_to_last(entry: Entry) -> list[str]:
    if entry.network is None or entry.port:
        return []
    return [f"{entry.network[0]}-{entry.network[-1]}"]


COMMON_FORMS = (as_written, with_subdomains, in_halves, in_brackets)
