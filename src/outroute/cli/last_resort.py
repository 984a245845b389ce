"""How the process ends when no command had that in hand. Tests call the commands without it, and so fail loudly."""

import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from outroute import __version__

INTERNAL_ERROR = 70  # EX_SOFTWARE
_DEBUG_VARIABLE = "OUTROUTE_DEBUG"
_PACKAGE = Path(__file__).parent.parent


def run_guarded(run: Callable[[], object]) -> None:
    threading.excepthook = lambda failure: _report(failure.exc_value)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            run()
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except BaseException as error:
        _end(error)


@contextmanager
def past_click() -> Iterator[None]:
    """click would print "Aborted!" for Ctrl-C, and hide which of the two ended the command."""
    try:
        yield
    except (BrokenPipeError, KeyboardInterrupt) as error:
        raise SystemExit(1) from error


def _end(error: BaseException) -> NoReturn:
    # rich too turns a closed pipe into status 1, which would read as a finding.
    cause = error.__context__ if isinstance(error, SystemExit) and error.code == 1 else error
    if isinstance(cause, BrokenPipeError) and hasattr(signal, "SIGPIPE"):
        _die_of(signal.SIGPIPE)
    if isinstance(cause, KeyboardInterrupt):
        _die_of(signal.SIGINT)
    if isinstance(error, SystemExit):
        raise error
    if isinstance(error, OSError) and error.errno:
        # A full disk or a closed descriptor is the machine's state, and no fault in the program.
        _say(f"error: the system refused to go on: {os.strerror(error.errno)}")
        os._exit(2)
    _report(error)
    raise SystemExit(INTERNAL_ERROR) from None


def _die_of(number: signal.Signals) -> NoReturn:
    """Ending by the signal itself lets a calling shell stop its loop too."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process is immune.


def _report(error: BaseException | None) -> None:
    """The exception's own text is never shown, since it may quote a password."""
    if error is None or isinstance(error, SystemExit):
        return
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)]
    place = f" at {Path(own[-1].filename).relative_to(_PACKAGE)}:{own[-1].lineno}" if own else ""
    _say(f"error: outroute {__version__} failed with {type(error).__name__}{place}. That is a bug: please report it.")
    if os.environ.get(_DEBUG_VARIABLE):
        _say("\n".join(f"  {frame.filename}:{frame.lineno} {frame.name}" for frame in frames))
    else:
        _say(f"With {_DEBUG_VARIABLE}=1 it also lists the calls that led there.")


def _say(text: str) -> None:
    if sys.stderr is not None:
        print(text, file=sys.stderr, flush=True)
