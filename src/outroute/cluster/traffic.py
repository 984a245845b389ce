"""Sum up access logs: who called what, and how that last ended. Memory grows with those pairs, not with the lines."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

from outroute.cluster.log_clients import LogClients
from outroute.cluster.observation import Observation, Origin
from outroute.formats.access_log import (
    AMENDS,
    NO_REQUEST,
    Parsed,
    Parser,
    Recogniser,
    Request,
    parse_time,
    squid_native,
    without_path,
)
from outroute.location import Location
from outroute.routing.decision import Route
from outroute.routing.destination import Destination, bracketed, parse_address
from outroute.symptoms.patterns import Verdict

MOST_REQUESTS = 200_000  # That differ, in one file.
CHALLENGES = 2  # NTLM draws this many 407s before each success, at most.
_LONGEST_LINE = 32_768
_BETWEEN_LOOKS = 4096  # Lines, after which a log is looked at again for Squid's format.
_STATUS = re.compile(r"(?<!\d)\d{3}(?!\d)")
_DENIED = re.compile("denied|deny|block|not.?allowed", re.IGNORECASE)
_CLIENT = re.compile(r'"?[\w:\[][\w.:/\[\]-]{0,260}"?')
_UNREAD: Parsed = (("",), "unread")
_TLS_SCHEMES = ("https", "tcp", "ssl", "tunnel", "wss")

Order = tuple[float, int, int]  # A request's time, and its file and line for where that is unknown.
Pair = tuple[Origin, Destination, Route]


@dataclass
class LogSummary:
    name: str
    lines: int = 0
    requests: int = 0
    foreign: int = 0  # From other machines.
    foreign_clients: list[str] = field(default_factory=list)  # The first few.
    unread: int = 0
    first_unread: tuple[int, str] = field(default=(0, ""), repr=False)
    understood: int = 0
    over_limit: int = 0
    has_times: bool = True


class _Tally:
    """One request, however often it came."""

    __slots__ = ("challenges", "count", "destination", "failure", "line", "time")

    def __init__(self, destination: Destination, failure: Verdict | None) -> None:
        self.destination, self.failure = destination, failure
        self.count, self.line, self.time = 0, 0, ""
        self.challenges = deque[tuple[int, str]](maxlen=CHALLENGES + 1) if failure == "password-refused" else None


@dataclass
class _Outcome:
    count: int = 0
    latest: list[Order] = field(default_factory=list)


class Traffic:
    def __init__(self, clients: LogClients, field_names: Sequence[str] = ()) -> None:
        self._clients, self._field_names = clients, field_names
        self._outcomes: dict[Pair, dict[Verdict | None, _Outcome]] = {}
        self._totals: dict[Pair, int] = {}
        self.summaries: list[LogSummary] = []

    def read(self, name: str, lines: Iterable[str]) -> LogSummary:
        summary, recogniser = LogSummary(name), Recogniser(self._field_names)
        tallies: dict[tuple[str, ...], _Tally] = {}
        parse: Parser = lambda _: None  # noqa: E731
        strangers: dict[str, None] = {}
        foreign = blank = 0
        for number, line in _numbered(lines, tallies, strangers, summary):
            key, time = parsed = parse(line) or _UNREAD
            # Most of a company's log is from other machines, so those must cost little.
            if key[0] in strangers:
                foreign += AMENDS not in key[3]
                continue
            if (tally := tallies.get(key)) is None:
                if parsed is NO_REQUEST:
                    continue
                if not _is_sound(key):
                    if not line.strip():
                        blank += 1
                        continue
                    if not (found := _recognise(recogniser, line[:_LONGEST_LINE])):
                        summary.unread += 1
                        summary.first_unread = summary.first_unread if summary.unread > 1 else (number, line)
                        continue
                    parse, (key, time) = found
                if not key[0] or (tally := tallies.get(key) or self._start(key, tallies, strangers, summary)) is None:
                    continue
            tally.count += 1
            tally.line = number
            tally.time = time
            if tally.challenges is not None:
                tally.challenges.append((number, time))
        summary.foreign, summary.foreign_clients = summary.foreign + foreign, list(islice(strangers, 3))
        summary.understood = summary.lines - blank - summary.unread
        for key, tally in tallies.items():
            self._add(Request(*key), tally, summary)
        self.summaries.append(summary)
        return summary

    def _start(
        self,
        key: tuple[str, ...],
        tallies: dict[tuple[str, ...], _Tally],
        strangers: dict[str, None],
        summary: LogSummary,
    ) -> _Tally | None:
        request = Request(*key)
        if (destination := _destination(request)) is None:
            return None
        if self._clients.origin(request, None) is None:
            summary.foreign += not request.result.startswith(AMENDS)
            if len(strangers) < MOST_REQUESTS:
                strangers[request.client] = None
        elif len(tallies) >= MOST_REQUESTS:
            summary.over_limit += 1
        else:
            tallies[key] = _Tally(destination, _failure(request))
        return tallies.get(key)

    def _add(self, request: Request, tally: _Tally, summary: LogSummary) -> None:
        time = parse_time(tally.time)
        origin = self._clients.origin(request, time)
        assert origin is not None
        summary.has_times &= time is not None or bool(request.route)
        pair: Pair = (origin, tally.destination, "direct" if request.route == "direct" else "proxy")
        count = 0 if request.result.startswith(AMENDS) else tally.count
        summary.requests += count
        self._totals[pair] = self._totals.get(pair, 0) + count
        outcome = self._outcomes.setdefault(pair, {}).setdefault(tally.failure, _Outcome())
        outcome.count += tally.count
        seen = tally.challenges or [(tally.line, tally.time)]
        orders = [(parse_time(text) or 0, len(self.summaries), line) for line, text in seen]
        outcome.latest = sorted([*outcome.latest, *orders])[-CHALLENGES - 1 :]

    def observations(self) -> list[Observation]:
        negotiating = {pair[0] for pair, outcomes in self._outcomes.items() if _has_answered_challenge(outcomes)}
        found = [self._observation(pair, pair[0] in negotiating) for pair in self._outcomes]
        return sorted(found, key=lambda each: (each.origin.name, str(each.destination)))

    def _observation(self, pair: Pair, negotiates: bool) -> Observation:
        """A client that `negotiates` draws a 407 before each success."""
        outcomes = dict(self._outcomes[pair])
        if negotiates and (challenges := outcomes.get("password-refused")):
            others = [each.latest[-1] for each in outcomes.values() if each is not challenges]
            unanswered = [order for order in challenges.latest if not others or order > max(others)]
            # The success that follows a challenge is logged only when its tunnel closes.
            if len(unanswered) <= CHALLENGES:
                del outcomes["password-refused"]
                outcomes = outcomes or {None: challenges}
        failure, last = max(outcomes.items(), key=lambda item: item[1].latest[-1])
        _, file, line = last.latest[-1]
        location = Location(self.summaries[file].name, line)
        origin, destination, route = pair
        return Observation(
            origin, destination, route, self._totals[pair], location, failure, last.count if failure else 0
        )


def _numbered(
    lines: Iterable[str], tallies: dict[tuple[str, ...], _Tally], strangers: dict[str, None], summary: LogSummary
) -> Iterator[tuple[int, str]]:
    """The lines with their numbers. The longest logs are Squid's, so its plain repeats are counted here, unparsed."""
    numbered, number, foreign = enumerate(lines, 1), 0, 0
    for number, line in numbered:
        yield number, line
        if number % _BETWEEN_LOOKS == 1 and squid_native(line):
            break
    for number, line in numbered:
        try:
            time, _, client, result, _, method, target, _ = line.split(None, 7)
        except ValueError:
            yield number, line
            continue
        if client in strangers:
            foreign += 1
            continue
        tally = tallies.get((client, target if method == "CONNECT" else without_path(target), method, result))
        if tally is None or tally.failure or "/5" in result:
            yield number, line
        else:
            tally.count += 1
            tally.line = number
            tally.time = time
    summary.lines, summary.foreign = number, summary.foreign + foreign


def _has_answered_challenge(outcomes: dict[Verdict | None, _Outcome]) -> bool:
    challenges = outcomes.get("password-refused")
    others = (each for each in outcomes.values() if each is not challenges)
    return challenges is not None and any(each.latest[-1] > challenges.latest[0] for each in others)


def _recognise(recogniser: Recogniser, line: str) -> tuple[Parser, Parsed] | None:
    if recogniser.is_header(line):
        return (lambda _: None), NO_REQUEST
    for parser in recogniser.parsers(line):
        if (parsed := parser(line)) and (parsed is NO_REQUEST or _is_sound(parsed[0])):
            return parser, parsed
    return None


def _is_sound(key: tuple[str, ...]) -> bool:
    if not key[0]:
        return False
    request = Request(*key)
    # Squid's words for a connection that sent no request, or asked for its own pages.
    is_own = request.target.startswith(("error:", "cache_object:"))
    return bool(_CLIENT.fullmatch(request.client)) and (is_own or _destination(request) is not None)


def _destination(request: Request) -> Destination | None:
    return _parse_target(request.target, request.method, request.port, request.scheme)


@lru_cache(maxsize=65_536)
def _parse_target(target: str, method: str, port: str, scheme: str) -> Destination | None:
    written, _, host = target.strip('"').rpartition("://")
    scheme = (written or scheme.strip('"')).lower()
    if written and scheme not in (*_TLS_SCHEMES, "http", "ws", "ftp"):
        return None
    found = Destination.parse_or_none(f"https://{bracketed(host) if parse_address(host) else host}")
    if found is None or found.host.isdigit():
        return None
    number = found.written_port or (int(port) if not written and re.fullmatch("[0-9]{1,5}", port) else None)
    is_plain = number == 80 if not (scheme or method) else scheme not in _TLS_SCHEMES and (scheme or number != 443)
    found = replace(found, scheme="https" if "CONNECT" in method.upper() or not is_plain else "http")
    # One spelling for `a.example` and `a.example:443`.
    return replace(found, written_port=None if number == replace(found, written_port=None).port else number)


def _failure(request: Request) -> Verdict | None:
    status = int(found.group()) if (found := _STATUS.search(request.result)) else 0
    if status == 407:
        return "password-refused"
    # Over plain HTTP a status is the server's own, unless the log says that no server was reached.
    is_error = request.route and request.result.partition(" ")[2]
    is_proxys = "CONNECT" in request.method.upper() or is_error or "NONE" in request.result or "ERR" in request.result
    if _DENIED.search(request.result) or (status == 403 and is_proxys):
        return "destination-denied"
    return "destination-unreachable" if status >= 500 and is_proxys else None
