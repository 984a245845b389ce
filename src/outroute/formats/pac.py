"""Run a proxy auto-config (PAC) file in a bare JavaScript engine, which has no files, network or DNS."""

import json
import re
import time
from dataclasses import dataclass
from importlib.resources import files

import quickjs  # type: ignore[import-untyped]

from outroute.errors import InputError
from outroute.location import Location

CALL_SECONDS, TOTAL_SECONDS = 2, 60  # Of processor time.
_MEMORY_BYTES = 128 * 2**20
# The engine gives every script one name, so the PAC file's lines are numbered from above those of our own.
_FIRST_LINE = 1000


@dataclass(frozen=True)
class Use:
    """Something that the file asked for while it ran: a pattern, a network, DNS, the time."""

    kind: str
    text: str
    line: int | None


class PacError(Exception):
    """The file threw an error for one URL."""


class PacScript:
    """`client_address` is what `myIpAddress()` answers. Raises InputError for a file that cannot be run."""

    def __init__(self, text: str, file: str, client_address: str) -> None:
        self.text, self.file = text, file
        self._deadline = time.process_time() + TOTAL_SECONDS
        self._context = quickjs.Context()
        self._context.eval(files(__package__).joinpath("pac_functions.js").read_text())(client_address)
        self._find, self._uses = map(self._context.eval, ("outroute.find", "outroute.uses"))
        self._context.set_memory_limit(_MEMORY_BYTES)
        self._context.set_time_limit(CALL_SECONDS)
        if text.lstrip().startswith("<"):
            raise InputError("is a web page, not a PAC file; download it again, without a proxy", Location(file))
        try:
            self._context.eval("\n" * _FIRST_LINE + text.replace("\0", "") + "\n;0")
            is_pac = self._context.eval("[typeof FindProxyForURL, typeof FindProxyForURLEx].includes('function')")
        except quickjs.JSException as error:
            self._stop_at_limit(error)
            where = Location(file, _line_in(str(error)))
            raise InputError(f"cannot be run ({_summary(error)}); mend the file", where) from None
        if not is_pac:
            raise InputError("defines no function FindProxyForURL; give the PAC file itself", Location(file))

    def find(self, url: str, host: str) -> str:
        """The file's answer, such as `PROXY a:3128; DIRECT`. Raises PacError."""
        if time.process_time() > self._deadline:
            message = (
                f"has more rules than can be tried in {TOTAL_SECONDS} s; cut it down to those that a cluster needs"
            )
            raise InputError(message, Location(self.file))
        try:
            return str(self._find(url, host))
        except quickjs.JSException as error:
            self._stop_at_limit(error)
            raise PacError(_summary(error)) from None
        except UnicodeError:
            raise PacError("its answer is not text") from None

    def uses(self) -> list[Use]:
        try:
            return [Use(kind, text, _line_in(stack)) for kind, text, stack in json.loads(self._uses())]
        except (quickjs.JSException, ValueError, TypeError):
            raise InputError("changes JavaScript's own objects; take that out", Location(self.file)) from None

    def _stop_at_limit(self, error: Exception) -> None:
        if re.match(r"InternalError: (interrupted|out of memory)|null", str(error)):
            limits = f"{CALL_SECONDS} s or {_MEMORY_BYTES // 2**20} MiB"
            message = f"needs more than {limits} for one answer; look for an endless loop"
            raise InputError(message, Location(self.file, _line_in(str(error)))) from None


def _summary(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]


def _line_in(stack: str) -> int | None:
    lines = (int(number) - _FIRST_LINE for number in re.findall(r"<input>:(\d+)", stack))
    return next((line for line in lines if line > 0), None)
