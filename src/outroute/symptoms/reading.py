"""Find the errors in a pasted text or a whole log. One error may take several lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from outroute.redaction import printable
from outroute.routing.destination import Destination
from outroute.symptoms.patterns import EVENTS, Clue, Event, Verdict, clues_in, phrases

# A longer line is read in pieces that overlap, which bounds the time of every pattern.
_PIECE, _OVERLAP = 4000, 600
_MOST_LINES_BETWEEN = 4
_QUOTED_BEFORE, _QUOTED_AFTER = 110, 90

_COLOUR = re.compile(r"(?:\x1b|\\x1b|\\u001b)\[[\d;]{0,20}[A-Za-z]")
_ESCAPE = re.compile(r"""\\{1,8}(?:(["'/])|[nrt]|u00(3[ce]|2[67]))""")
# Passwords are often left unescaped, so this runs to the word's last `@`. `HOST:443/@scope` is a path.
_CREDENTIALS = re.compile(
    r"://(?:[^\s/:@]{0,128}:(?!\d{1,5}/(?:\S{0,256}/)?@)\S{0,256}|[^\s/]{0,256})(?<!\")@(?!sha256:)"
)
_SECRET_SIGN = re.compile(r"@(?!sha256:)|passw|authorization|bearer|token=|invalid port|proxy[ _](?:address|url)", re.I)
_QUERY = re.compile(r"\?[^\s\"']+")
_URL = re.compile(r"\b(?:https?|wss?)://(?:\[[\da-f:.]{2,45}\]|[\w.-]{1,253})(?::\d{1,5})?(?![\w@-]|:[^\s\"'])", re.I)
# Clients point to these in their advice.
_MANUALS = re.compile(r"(?:^|\.)(?:readthedocs\.io|curl\.se|haxx\.se|mozilla\.org|w3\.org|squid-cache\.org)$")
# What journalctl, syslog and `kubectl logs --prefix --timestamps` put before a program's own line.
_PREFIX = re.compile(
    r"\[pod/(?P<pod>[\w.-]+)/[\w.-]+\] (?:\d{4}-\d\d-\d\dT\S+ )?"
    r"|(?:[A-Z][a-z]{2} [ \d]\d [\d:.]{8,15}|\d{4}-\d\d-\d\dT\S+(?= \S+ \S+\]: )) "
    r"[\w.-]+ (?P<unit>[\w.-]+)(?:\[\d+\])?: "
)
_NEW_RECORD = re.compile(
    r"[EWIF]\d{4} \d|\{|(?:time|ts|level)=|\[?\d{4}[-/]\d\d[-/]\d\d[ T]|--\d{4}-|\s*(?:Warning|Normal)\s\s"
)
_CONTINUATION = re.compile(r"\s|Caused by|npm (?:error|ERR!)|\S+(?:Error|Exception)\b")
_STATUSES: tuple[Event, ...] = ("status", "server-status")
_SPECIFIC = EVENTS[1 : EVENTS.index("server-status")]


@dataclass
class Symptom:
    """What the lines of one error say."""

    line: int
    printed_by: str = ""  # The unit or the pod in the line's prefix.
    count: int = 1
    clues: list[Clue] = field(default_factory=list)
    urls: list[Destination] = field(default_factory=list)
    quotes: dict[Event, str] = field(default_factory=dict)

    @property
    def event(self) -> Event | None:
        events = {clue.pattern.means for clue in self.clues}
        # Whatever else the text says, a failure on the way to the proxy is the proxy's.
        if self.at == "proxy" and len(events - {None, "unrelated"}) > 0:
            events.discard("unrelated")
        return next((event for event in EVENTS if event in events), None)

    @property
    def at(self) -> Literal["proxy", "destination"] | None:
        sides = {clue.pattern.at for clue in self.clues}
        return "proxy" if "proxy" in sides else "destination" if "destination" in sides else None

    def host(self, name: Literal["peer", "proxy", "destination"]) -> Destination | None:
        hosts = [host for clue in self.clues if (host := clue.host(name))]
        return next(
            (host for host in hosts if host.written_port and host.host == hosts[0].host), next(iter(hosts), None)
        )

    @property
    def status(self) -> int | None:
        with_status = (clue for clue in self.clues if "status" in clue.groups)
        clue = min(with_status, key=lambda clue: clue.pattern.means != self.event, default=None)
        return int(clue.groups["status"]) if clue else None

    @property
    def phrase(self) -> str:
        return next((clue.groups["phrase"] for clue in self.clues if "phrase" in clue.groups), "")

    @property
    def verdict(self) -> Verdict | None:
        """What the proxy's own words mean."""
        stated = (clue.pattern.verdict for clue in self.clues if clue.pattern.verdict)
        return next(stated, phrases().get(self.phrase.lower()))

    @property
    def because(self) -> str:
        return next((clue.pattern.because for clue in self.clues if clue.pattern.because), "")

    @property
    def component(self) -> str:
        return next((clue.pattern.component for clue in self.clues if clue.pattern.component), "")


def symptoms_in(lines: Iterable[str]) -> Iterator[Symptom]:
    current: Symptom | None = None
    first_line, between = "", 0
    for number, printed_by, line in _pieces(lines):
        if not (found := _read(line, number, printed_by)):
            between += bool(line[:1].strip())
        elif current and current.event and line == first_line:
            current.count += 1
        elif current and between <= _MOST_LINES_BETWEEN and _continues(current, found, line):
            first_line, between = first_line if current.event else line, 0
            _join(current, found)
        else:
            yield from [current] if current and current.event else ()
            current, first_line, between = found, line, 0
    yield from [current] if current and current.event else ()


def _pieces(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(lines, 1):
        prefix = _PREFIX.match(line[:400])
        printed_by = (prefix["pod"] or prefix["unit"]) if prefix else ""
        line = line[prefix.end() if prefix else 0 :].rstrip()
        for start in range(0, max(len(line) - _OVERLAP, 1), _PIECE - _OVERLAP):
            yield number, printed_by, line[start : start + _PIECE]


def _read(raw: str, number: int, printed_by: str) -> Symptom | None:
    text = _COLOUR.sub("", raw) if "[" in raw else raw
    if "\\" in text:
        text = _ESCAPE.sub(lambda found: found[1] or (chr(int(found[2], 16)) if found[2] else " "), text)
    line = _CREDENTIALS.sub("://", text) if "@" in text else text
    if not (clues := clues_in(line)):
        return None
    symptom = Symptom(number, printed_by, clues=clues)
    events = [clue for clue in clues if clue.pattern.means and clue.pattern.means == symptom.event]
    symptom.urls = _urls(line, events[0].start + len(events[0].text) if events else 0)
    if events and symptom.event:
        symptom.quotes[symptom.event] = _quote(line, events[0], may_hold_secret=bool(_SECRET_SIGN.search(text)))
    return symptom


def _urls(line: str, before: int) -> list[Destination]:
    """The last one before the failure first: outer errors name what the call was for, and the inner one the call."""
    found = list(_URL.finditer(line))
    ordered = [*reversed([url for url in found if url.start() < before]), *(u for u in found if u.start() >= before)]
    urls = (Destination.parse_or_none(re.sub("^ws", "http", url.group().lower().rstrip("."))) for url in ordered[:8])
    return [url for url in urls if url and not _MANUALS.search(url.host)]


def _quote(line: str, clue: Clue, *, may_hold_secret: bool) -> str:
    """The words around the failure. Of a line that may hold a password, only the pattern's own."""
    if may_hold_secret:
        return clue.groups.get("phrase") or next(word for word in clue.pattern.words if word in line.lower()).strip()
    end = clue.start + len(clue.text)
    # The queries go before the line is cut, since a part of one could not be told from other text.
    before = _QUERY.sub("", line[:end])
    after = _QUERY.sub("", line)[len(before) :]
    start = "..." if len(before) > _QUOTED_BEFORE else ""
    rest = "..." if len(after) > _QUOTED_AFTER else ""
    return printable(" ".join(f"{start}{before[-_QUOTED_BEFORE:]}{after[:_QUOTED_AFTER]}{rest}".split()))


def _continues(current: Symptom, found: Symptom, line: str) -> bool:
    if current.printed_by != found.printed_by or (
        current.event and _NEW_RECORD.match(line) and not _is_echo(current, found)
    ):
        return False
    if (ours := _named(current)) and (theirs := _named(found)) and ours.host != theirs.host:
        return False
    # One line may give a peer's name, and the next its address.
    ours, theirs = current.host("peer"), found.host("peer")
    if ours and theirs and ours.host != theirs.host and bool(ours.address) == bool(theirs.address):
        return False
    events = {current.event, found.event}
    if None in events or current.event == "plain-proxy":
        return True
    if "unrelated" in events:
        return events <= {"unrelated", *_STATUSES}
    if len(events) == 1:
        pairs = ((current.status, found.status), (current.verdict, found.verdict))
        return all(ours == theirs or None in (ours, theirs) for ours, theirs in pairs)
    return bool(_CONTINUATION.match(line)) or not events <= set(_SPECIFIC)


def _is_echo(current: Symptom, found: Symptom) -> bool:
    """Wget ends with a dated line that only repeats the status."""
    return found.event == "status" and current.status == found.status and not found.urls


def _named(symptom: Symptom) -> Destination | None:
    proxy = symptom.host("proxy")
    return symptom.host("destination") or next((u for u in symptom.urls if not proxy or u.host != proxy.host), None)


def _join(current: Symptom, found: Symptom) -> None:
    known = {clue.pattern for clue in current.clues}
    current.clues += [clue for clue in found.clues if clue.pattern not in known]
    current.urls = list(dict.fromkeys([*current.urls, *found.urls]))[:8]
    current.quotes = found.quotes | current.quotes
