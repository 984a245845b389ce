"""The lines of a log, a piece at a time: plain or gzip, from a file or standard input."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, cast

from outroute.errors import InputError
from outroute.location import Location
from outroute.sources.files import STANDARD_INPUT, display_name, why_unreadable

_CHUNK_BYTES = 2**18
_LONGEST_LINE = 2**21


def read_lines(path: str, progress: Callable[[str], None] = lambda _: None) -> Iterator[str]:
    """Bytes that are no text become U+FFFD: tinyproxy logs a TLS handshake as it came."""
    return chain.from_iterable(_batches(path, progress))


def _batches(path: str, progress: Callable[[str], None]) -> Iterator[list[str]]:
    name, rest, count = display_name(path), "", 0
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(Path(path).open("rb"))
            stream = _unpacked(raw, stack)
            chunk = stream.read(_CHUNK_BYTES)
            is_wide = chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            decoder = codecs.getincrementaldecoder("utf-16" if is_wide else "utf-8-sig")("replace")
            while chunk:
                # logrotate's `copytruncate` can leave a run of NULs before the first line.
                text = rest + decoder.decode(chunk).replace("\0", "")
                *lines, rest = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
                if len(rest) > _LONGEST_LINE:
                    lines, rest = [*lines, rest], ""
                yield lines
                count += len(lines)
                progress(f"Reading {name}: {count:,} lines")
                chunk = stream.read(_CHUNK_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("is a gzip file that is damaged or cut short; copy it again", Location(name)) from None
    except OSError as error:
        raise InputError(why_unreadable(error), Location(name)) from None
    except ValueError:
        raise InputError("is not a file name; check the path", Location(name)) from None
    finally:
        progress("")
    yield [rest.rstrip("\r")] if rest else []


def _unpacked(raw: IO[bytes], stack: ExitStack) -> IO[bytes] | gzip.GzipFile:
    stream = io.BufferedReader(cast(io.RawIOBase, raw))
    stack.callback(stream.detach)
    return stack.enter_context(gzip.GzipFile(fileobj=stream)) if stream.peek(2).startswith(b"\x1f\x8b") else stream
