"""The lines of proxies' access logs.

A parser only cuts a line up, since it runs millions of times. Each distinct request is interpreted once, later.
"""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from operator import itemgetter
from typing import NamedTuple

from outroute.redaction import without_url_credentials

FORMATS = (
    "Squid's native and combined formats, tinyproxy, Cisco WSA, ProxySG, outroute's relay, key=value and JSON lines, "
    "and columns that a `#Fields:` line, a CSV header or --log-fields names"
)


class Request(NamedTuple):
    """As the log spells it. A parser returns the bare tuple, which is faster to make."""

    client: str
    target: str  # Without a path.
    method: str
    result: str  # The status, and the proxy's word for what it did.
    port: str = ""
    scheme: str = ""
    route: str = ""  # Only the relay has one.
    scope: str = ""


Parsed = tuple[tuple[str, ...], str]  # A request, and its time.
Parser = Callable[[str], Parsed | None]
# A line that is understood, and tells of no request.
NO_REQUEST: Parsed = (("",), "")
# Before a result that a later line gives to a request that is counted already.
AMENDS = "+"

# The names that products give to each field, without case or punctuation. The first that a log has is used.
FIELDS = {
    "client": "cip client clientip cintip src srcip sourceip srchost sourceaddress clientaddress remoteaddr source",
    "target": "cshost csurihost destination url curl csurl csuri eurl requesturl hostname dhost dsthost desthost "
    "destinationhost domain request uri dest host target",
    "method": "csmethod method requestmethod httpmethod reqmethod",
    "status": "scstatus status httpproxystatuscode schttpstatus statuscode respcode responsecode httpresponse "
    "httpstatus",
    "action": "saction action act scresultcode scfilterresult result error",
    "port": "csuriport dstport dpt destport destinationport port",
    "scheme": "csurischeme scheme protocol",
    "route": "route",
    "scope": "scope",
    "date": "date",
    "time": "timestamp time epochtime datetime ts",
}
_POD_PREFIX = re.compile(r"\[(pod/[\w.-]+)/[\w.-]+\] ")
_KEY = re.compile(r"(?:^|(?<=[\s|]))([A-Za-z][\w.-]{0,40})=")
_SQUID_LIKE = re.compile(r"(?<![\d.])(\d{9,10}\.\d{3}) +[\d.]+ (?:- )?(\S+) ([A-Z_]+/\d{1,3}) \d+ ([A-Z_]+|-) (\S+)")
_COMBINED = re.compile(
    r'(?:^|(?<= ))(\S+) \S+ \S+ \[(\d\d/\w{3}/[\d:]+) (\S{5})\] "([A-Z]+|-) (\S+)[^"]{0,20}" (\d{1,3}) '
)
_PROXYSG = re.compile(
    r"(\d{4}-\d\d-\d\d [\d:]{8}) \d+ (\S+) (?:.{0,600}? )?(\d{1,3} (?:[A-Z_]{4,40}|-)) "
    r"(?:\d+ \d+ )?([A-Z]{3,9}|unknown) "
    r"(?:\S+ )?(tcp|ssl|https?) (\S+) (\d{1,5}) "
)
_TINYPROXY = re.compile(
    r"[A-Z]{4,8} +\w{3} [ \d]\d [\d:.]+ \[(\d+)\]: (?:(Connect|Request) \(file descriptor (\d+)\): )?"
)
_TINYPROXY_FAILURE = re.compile(
    r'refused on filtered (?:domain|url) "(?:\w+://)?(?P<denied>[^"/:]+)'
    r"|Could not (?:retrieve|establish).{1,30}? (?:for|to) (?P<lost>[^\s:]+)"
)
_MOST_OPEN = 10_000


def without_path(target: str) -> str:
    """A path makes every line differ, and may hold a token."""
    if "@" in target:
        target = without_url_credentials(target)
    end = target.find("/", target.find("://", 0, 12) + 3)
    return (target if end < 0 else target[:end]).partition("?")[0]


def squid_native(line: str) -> Parsed | None:
    try:
        time, _, client, result, _, method, target, rest = line.split(None, 7)
        if time[10] != "." or result[-4] != "/":
            return None
    except (ValueError, IndexError):
        return None
    if result[-3] == "5" and "HIER_NONE" in rest:
        result += " HIER_NONE"
    return (client, target if method == "CONNECT" else without_path(target), method, result), time


def squid_like(line: str) -> Parsed | None:
    """Cisco WSA's, and Squid's behind a prefix of syslog's."""
    if not (found := _SQUID_LIKE.search(line)):
        return None
    time, client, result, method, target = found.groups()
    return (client, without_path(target), method, f"{result} HIER_NONE" if "HIER_NONE" in line else result), time


def combined(line: str) -> Parsed | None:
    try:
        client, _, _, day, zone, method, target, _, status, rest = line.split(" ", 9)
        if day[0] != "[" or method[0] != '"':
            return None
    except (ValueError, IndexError):
        return None
    # Squid adds its result, where Apache ends with a size or a quoted user agent.
    if (status != "200" or "DENIED" in rest) and (action := rest.rpartition(" ")[2]).isupper():
        status += f" {action}"
    return (client, target if method == '"CONNECT' else without_path(target), method, status), day + zone


def combined_with_prefix(line: str) -> Parsed | None:
    return combined(line[found.start() :]) if (found := _COMBINED.search(line)) else None


def proxysg(line: str) -> Parsed | None:
    """Its two usual orders, for a log that syslog has parted from its `#Fields:` line."""
    if not (found := _PROXYSG.search(line)):
        return None
    time, client, result, method, scheme, host, port = found.groups()
    return (client, host, method, result, port, scheme), time


class Tinyproxy:
    """It spreads a request over lines that share only a descriptor, and logs no status."""

    def __init__(self) -> None:
        self._clients: dict[tuple[str, str], str] = {}
        self._latest: dict[str, tuple[str, str, str]] = {}  # By host.

    def __call__(self, line: str) -> Parsed | None:
        if not (found := _TINYPROXY.match(line)):
            return None
        if len(self._clients) + len(self._latest) > _MOST_OPEN:
            self._clients, self._latest = dict(list(self._clients.items())[-100:]), {}
        process, step, descriptor = found.groups()
        words = line[found.end() :].split()
        if step == "Connect" and words:
            self._clients[process, descriptor] = words[-1].strip("[]")
        elif step == "Request" and len(words) == 3 and (client := self._clients.pop((process, descriptor), "")):
            request = (client, without_path(words[1]), words[0])
            self._latest[request[1].rpartition("/")[2].partition(":")[0]] = request
            return (*request, ""), ""
        elif (failure := _TINYPROXY_FAILURE.search(line)) and (
            earlier := self._latest.get(failure["denied"] or failure["lost"])
        ):
            return (*earlier, AMENDS + ("DENIED" if failure["denied"] else "503 HIER_NONE")), ""
        return NO_REQUEST


def roles_of(names: Iterable[str]) -> dict[str, str] | None:
    """The name of each field of FIELDS that is among these. None unless the client and the target are."""
    spelled = {re.sub("[^a-z]", "", name.lower()): name for name in names}
    roles = {
        role: name
        for role, known in FIELDS.items()
        if (name := next((spelled[each] for each in known.split() if each in spelled), None))
    }
    return roles if "client" in roles and "target" in roles else None


def _parsed(values: Sequence[str]) -> Parsed:
    """From the values of FIELDS, in their order."""
    client, target, method, status, action, port, scheme, route, scope, date, time = values
    return (client, without_path(target), method, f"{status} {action}", port, scheme, route, scope), f"{date} {time}"


def columns(names: Sequence[str], delimiter: str) -> Parser | None:
    if not (roles := roles_of(names)):
        return None
    # A field that the log lacks is taken from an empty one that is added at the end.
    pick = itemgetter(*(names.index(roles[role]) if role in roles else -1 for role in FIELDS))
    needed = max(map(names.index, roles.values())) + 1

    def parse(line: str) -> Parsed | None:
        try:
            values = _split(line, delimiter)
        except csv.Error:
            return None
        if len(values) < needed or line.startswith("#") or values[0] == names[0]:
            return None
        values.append("")
        return _parsed(pick(values))

    return parse


def _split(line: str, delimiter: str) -> list[str]:
    if '"' in line:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return line.split(None if delimiter == " " else delimiter)


def key_values(sample: str) -> Parser | None:
    """A parser for lines with the keys of this one, in its order. Of a value with spaces, the first word is taken."""
    keys = list(dict.fromkeys(_KEY.findall(sample)))
    if not (roles := roles_of(keys)):
        return None
    # The relay writes `error` only on the lines that have one.
    has_errors = roles.get("action", "error") == "error"
    used = [key for key in keys if key in roles.values() and key != "error"]
    first, *later = (rf"{re.escape(key)}=([^ \t]*+)" for key in used)
    # Nothing is tried twice, however often a line repeats a key. A field that the log lacks is the last, empty group.
    gap = r"(?:[ \t][^ \t]*+)*?[ \t]"
    pattern = re.compile(rf"(?>(?:.*?[ \t|])??{first}){''.join(f'(?>{gap}{field})' for field in later)}()")
    groups = [1 + (used.index(roles[role]) if roles.get(role) in used else len(used)) for role in FIELDS]
    is_prefixed = bool(_POD_PREFIX.match(sample))

    def parse(line: str) -> Parsed | None:
        if not (found := pattern.match(line)):
            return None
        client, target, method, result, action, port, scheme, route, scope, date, time = found.group(*groups)
        if is_prefixed and (prefix := _POD_PREFIX.match(line)):
            client = prefix[1]
        if action or (has_errors and " error=" in line):
            result += f" {action or 'ERR'}"
        return (
            client,
            without_path(target) if "/" in target else target,
            method,
            result,
            port,
            scheme,
            route,
            scope,
        ), (f"{date} {time}" if date else time)

    return parse


def json_lines(sample: str) -> Parser | None:
    def fields(line: str) -> dict[str, object]:
        try:
            data = json.loads(line) if line.startswith("{") else {}
        except (ValueError, RecursionError):
            return {}
        return data if isinstance(data, dict) else {}

    def parse(line: str) -> Parsed | None:
        data = fields(line)
        return _parsed([str(data.get(name) or "") for name in names]) if data else None

    if not (roles := roles_of(fields(sample))):
        return None
    names = [roles.get(role, "error" if role == "action" else "") for role in FIELDS]
    return parse


class Recogniser:
    """Finds the parser for a line that the last one did not take. One file may hold several formats."""

    def __init__(self, field_names: Sequence[str] = ()) -> None:
        self._stated = [p for delimiter in "\t, " if field_names and (p := columns(field_names, delimiter))]
        self._declared: list[Parser] = []
        self._tinyproxy = Tinyproxy()

    def is_header(self, line: str) -> bool:
        """Whether it is a comment, or names the columns of the lines after it."""
        if line.startswith("#"):
            if line.lower().startswith("#fields:"):
                names = line[len("#fields:") :].split()
                self._declared = [p for delimiter in "\t " if (p := columns(names, delimiter))]
            return True
        for delimiter in "\t,;":
            names = [name.strip(' "') for name in line.split(delimiter)]
            if all(re.fullmatch(r"[A-Za-z][^=:]{0,60}|", name) for name in names) and (p := columns(names, delimiter)):
                self._declared = [p]
                return True
        return False

    def parsers(self, line: str) -> Iterable[Parser]:
        yield from (*self._stated, *self._declared)
        yield from (squid_native, combined, self._tinyproxy, squid_like, combined_with_prefix, proxysg)
        yield from filter(None, (learn(line) for learn in (json_lines, key_values)))


def parse_time(text: str) -> float | None:
    """Seconds since 1970. A time without a zone is taken as UTC."""
    text = text.strip(' "[]')
    try:
        if re.fullmatch(r"\d{10}(?:\.\d+)?", text):
            return float(text)
        time = datetime.strptime(text, "%d/%b/%Y:%H:%M:%S%z") if "/" in text else datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
