"""What a policy can say of a PAC file, found by running the file; and each rule that it cannot say."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from ipaddress import collapse_addresses, ip_network, summarize_address_range
from itertools import pairwise
from typing import Any

from outroute.errors import InputError
from outroute.formats.pac import PacError, PacScript
from outroute.location import Location
from outroute.plan.pac_samples import FILLER, Rule, Sample, examples_of, names_of, range_starts, rules_in
from outroute.redaction import printable
from outroute.routing.destination import Address
from outroute.routing.entries import Entry, EntrySet, Kind
from outroute.routing.proxies import Proxy

PLACEHOLDER = "http://proxy.example.invalid:3128"
_DIRECT, _FAILS = "DIRECT", "FAILS"
_SCHEMES = ("https", "http")
_ANY_HOST = Sample(f"www.{FILLER}.example")
_PROXY_SCHEMES = {"PROXY": "http", "HTTP": "http", "HTTPS": "https"}
# A PAC file blocks a site by naming a proxy that is not there.
_DEAD_PROXY = re.compile(r"\w+ (127\.|0\.0\.0\.0|localhost|255\.)")
_BISECTIONS = 2000
_UNANSWERED = {
    "dns": "`{text}` looks a name up, and a policy does not: a range covers only URLs that hold an address. "
    "Add the domains that are meant.",
    "client": "`{text}` depends on who asks. The draft is for {address}; give a node's address with --pac-address.",
    "time": "`{text}` depends on the time. The draft takes no such rule to apply.",
    "chance": "`{text}` chooses by chance. The draft takes the first choice.",
    "regex": "The regular expression /{text}/ is carried over only as far as it spells out names and ranges.",
    "levels": "`{text}` counts the dots in a name, which no entry can.",
}

Answer = tuple[str, ...]  # Such as ("PROXY a:3128", "DIRECT").


@dataclass(frozen=True)
class PacDraft:
    proxies: tuple[str, str]  # For http and for https; "" where there is none.
    fallbacks: list[str]
    entries: list[Entry]
    is_only: bool  # The entries go via the proxy, and all else direct.
    notes: list[str]  # What was not carried over.


def draft_from_pac(script: PacScript, client_address: str) -> PacDraft:
    return _Drafter(script, client_address).draft()


class _Drafter:
    """An *exception* is a destination that the file sends the other way than it sends an unknown host."""

    def __init__(self, script: PacScript, client_address: str) -> None:
        self._script, self._client_address = script, client_address
        self._answers: dict[tuple[Sample, str], Answer] = {}
        self._bisections = 0
        self._usual = {scheme: self._answer(_ANY_HOST, scheme) for scheme in _SCHEMES}
        if failed := next((answer for answer in self._usual.values() if answer[0] == _FAILS), None):
            raise InputError(f"fails for an ordinary URL ({failed[1]}); mend the file", Location(script.file))
        self._is_only = not any(map(_is_proxied, self._usual.values()))
        self._schemes = [scheme for scheme in _SCHEMES if self._is_only or _is_proxied(self._usual[scheme])]
        self._samples = self._gather_samples()
        if self._is_only:
            self._usual = {scheme: self._commonest_proxies(scheme) for scheme in _SCHEMES}
            self._schemes = [scheme for scheme in _SCHEMES if _is_proxied(self._usual[scheme])]

    def _answer(self, sample: Sample, scheme: str) -> Answer:
        if (sample, scheme) not in self._answers:
            try:
                steps = (step.split() for step in self._script.find(sample.url(scheme), sample.host).split(";"))
                # Some files put credentials before the proxy's name.
                answer = tuple(f"{s[0].upper()} {' '.join(s[1:]).rpartition('@')[2]}".strip() for s in steps if s)
            except PacError as error:
                answer = (_FAILS, str(error))
            self._answers[sample, scheme] = answer or (_DIRECT,)
        return self._answers[sample, scheme]

    def _gather_samples(self) -> dict[Sample, Rule]:
        """Trying them may reach branches with more rules."""
        samples: dict[Sample, Rule] = {}
        self._rules: list[Rule] = []
        for _ in range(3):
            seen = set(self._rules)
            new = [rule for rule in rules_in(self._script.text, self._script.uses()) if rule not in seen]
            self._rules += new
            for rule in new:
                for name in names_of(rule):
                    samples.setdefault(name, rule)
                    samples.setdefault(_below(name), rule)
            for rule in new:
                for example in examples_of(rule):
                    samples.setdefault(example, rule)
            for sample in (*samples, Sample("203.0.113.7")):
                self._answer(sample, self._schemes[0])
        return samples

    def _commonest_proxies(self, scheme: str) -> Answer:
        answers = (self._answer(sample, scheme) for sample in self._samples)
        counts = Counter(answer for answer in answers if _is_proxied(answer) and not _DEAD_PROXY.match(answer[0]))
        return max(counts, key=counts.__getitem__, default=(_DIRECT,))

    def _is_exception(self, sample: Sample) -> bool:
        answers = [self._answer(sample, scheme) for scheme in self._schemes]
        if self._is_only:
            return any(_is_proxied(answer) and not _DEAD_PROXY.match(answer[0]) for answer in answers)
        return all(answer[0] == _DIRECT for answer in answers)

    def draft(self) -> PacDraft:
        if not self._schemes:
            message = f"sends every URL direct for a client at {self._client_address}; check it, or give --pac-address"
            raise InputError(message, Location(self._script.file))
        ranges = list(self._ranges())
        # `isResolvable(host)`, say, holds for every address.
        is_everything = sum(e.network.num_addresses for e in ranges if e.network and e.network.version == 4) > 2**31
        entries = _without_covered([*self._names(), *([] if is_everything else ranges)])
        urls = {scheme: _proxy_urls(self._usual[scheme]) for scheme in self._schemes}
        http, https = (next(iter(urls[scheme]), PLACEHOLDER) if scheme in urls else "" for scheme in ("http", "https"))
        notes = [*self._proxy_notes(urls), *self._use_notes(), *self._sample_notes(EntrySet(entries))]
        if is_everything:
            notes.append("It treats most addresses apart from names. The draft lists none of them.")
        if self._is_only and not entries:
            raise InputError(
                "names no host or range that takes the proxy; write `only` yourself", Location(self._script.file)
            )
        return PacDraft(
            (http, https), urls[self._schemes[0]][1:], entries, self._is_only, list(dict.fromkeys(map(_comment, notes)))
        )

    def _names(self) -> Iterator[Entry]:
        for name in dict.fromkeys(name for rule in self._rules for name in names_of(rule)):
            # Any word in the file would pass `isPlainHostName`.
            is_word = "." not in name.host and name.host != "localhost" and self._is_exception(Sample(FILLER))
            if self._is_exception(name) and not is_word:
                yield Entry.for_host(name.host, name.port)
            elif self._is_exception(_below(name)):
                yield Entry(Kind.SUBDOMAINS, name.host, port=name.port)
        for sample in self._samples:
            if sample.port and sample.destination("https").address and self._is_exception(replace(sample, path="/")):
                yield Entry.for_host(sample.host, sample.port)

    def _ranges(self) -> Iterator[Entry]:
        starts = range_starts(self._rules)
        for version in (4, 6):
            own: list[Any] = [start for start in starts if start.version == version]
            spans = [(first, after - 1) for first, after in pairwise(own)]
            spans += [(own[-1], type(own[-1])(2**32 - 1))] if version == 4 else []
            kept = (part for span in spans for part in self._exceptions_within(*span))
            networks = (network for part in kept for network in summarize_address_range(*part))
            yield from map(Entry.for_network, collapse_addresses(networks))

    def _exceptions_within(self, first: Address, last: Address) -> Iterator[tuple[Any, Any]]:
        middle = first + (int(last) - int(first)) // 2
        found = {self._is_exception(Sample(str(address))) for address in (first, middle, last)}
        if found == {True}:
            yield first, last
        elif len(found) > 1 and self._bisections < _BISECTIONS:
            self._bisections += 1
            yield from self._exceptions_within(first, middle)
            yield from self._exceptions_within(middle + 1, last)

    def _proxy_notes(self, urls: dict[str, list[str]]) -> Iterator[str]:
        for scheme in self._schemes:
            for step in self._usual[scheme]:
                if step == _DIRECT:
                    yield "It goes DIRECT when no proxy answers. outroute never does."
                elif not _proxy_urls((step,)):
                    yield f"`{step[:100]}` is not an HTTP proxy's address. Put yours into the draft."
        if len({tuple(each[1:]) for each in urls.values()}) > 1:
            yield "It has other fallbacks for http than for https. The draft has those for https."
        if self._bisections >= _BISECTIONS:
            yield "Its rules for addresses are too scattered to list in full."
        if self._is_exception(Sample(FILLER)):
            way = "via the proxy" if self._is_only else "direct"
            yield f"It sends every name without a dot {way}. auto:cluster covers Services; list any other such host."

    def _use_notes(self) -> Iterator[str]:
        for use in self._script.uses():
            if use.kind in _UNANSWERED:
                yield _at(use.line) + _UNANSWERED[use.kind].format(text=use.text[:100], address=self._client_address)
            elif use.kind == "network" and not _is_range(use.text):
                yield f"{_at(use.line)}`{use.text[:100]}` is not an address range."

    def _sample_notes(self, entries: EntrySet) -> Iterator[str]:
        """One for each rule on which the file and the draft disagree, with the first URL that shows it."""
        noted = set()
        for sample, rule in self._samples.items():
            is_plain_name = "." not in sample.host and self._is_exception(Sample(FILLER))
            for scheme in () if rule in noted or is_plain_name else _SCHEMES:
                if difference := self._difference(sample, scheme, entries):
                    noted.add(rule)
                    example = sample.url(scheme).replace(FILLER, "x")
                    yield f"{_at(rule.line)}`{rule.text[:100]}`: {example} {difference}."
                    break

    def _difference(self, sample: Sample, scheme: str, entries: EntrySet) -> str:
        answer, usual = self._answer(sample, scheme), self._usual[scheme]
        is_proxied = scheme in self._schemes and bool(entries.match(sample.destination(scheme))) == self._is_only
        ours = "via the proxy" if is_proxied else "direct"
        if answer[0] == _FAILS:
            return f"makes the file fail ({answer[1]}), and goes {ours} in the draft"
        if answer[0] == _DIRECT:
            return "goes direct, but via the proxy in the draft" if is_proxied else ""
        if answer[0] in usual:
            return "" if is_proxied else "goes via the proxy, but direct in the draft"
        way = "is blocked by" if _DEAD_PROXY.match(answer[0]) else "goes to"
        return f"{way} `{answer[0][:100]}`, but {ours.replace('the', 'the usual')} in the draft"


def _is_proxied(answer: Answer) -> bool:
    return answer[0] not in (_DIRECT, _FAILS)


def _below(name: Sample) -> Sample:
    return replace(name, host=f"{FILLER}.{name.host}")


def _comment(note: str) -> str:
    """Text that can stand in a YAML comment."""
    return printable(note).encode("ascii", "backslashreplace").decode()


def _at(line: int | None) -> str:
    return f"Line {line}: " if line else ""


def _is_range(text: str) -> bool:
    try:
        return bool(ip_network(text, strict=False))
    except ValueError:
        return False


def _proxy_urls(answer: Answer) -> list[str]:
    """Up to the first DIRECT, after which a browser tries nothing."""
    urls = []
    for keyword, _, address in (step.partition(" ") for step in answer):
        if keyword == _DIRECT:
            break
        try:
            urls.append(Proxy.parse(f"{_PROXY_SCHEMES[keyword]}://{address.rpartition('://')[2]}").url())
        except (KeyError, ValueError):
            continue
    return list(dict.fromkeys(urls))


def _without_covered(entries: list[Entry]) -> list[Entry]:
    """Wider entries are looked up by the parents of a name, so thousands of entries take no quadratic time."""
    unique = dict.fromkeys(entries)
    ranges = [entry for entry in unique if entry.network and not entry.port]

    def wider_than(entry: Entry) -> Iterator[Entry]:
        labels = entry.name.split(".")
        for name in (".".join(labels[start:]) for start in range(len(labels))):
            for kind in (Kind.DOMAIN, Kind.SUBDOMAINS):
                yield from (Entry(kind, name, port=port) for port in (None, entry.port))
        yield from ranges if entry.network and entry.port else ()

    return [e for e in unique if not any(w != e and w in unique and w.covers(e) for w in wider_than(e))]
