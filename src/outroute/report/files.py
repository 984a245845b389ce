"""Write the folder or the private file that the user named: whole, or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from outroute.errors import InputError
from outroute.formats.managed_block import has_block, without_block
from outroute.location import Location
from outroute.targets.output import HEADER, File

_WITHOUT_HEADER = ("outroute-*.crt", "etc/outroute/relay-*.login")  # Their formats have no comments.


def write_folder(folder: Path, files: Sequence[File]) -> list[Path]:
    """Returns the files of an earlier render that are no longer wanted, and were removed."""
    if folder.resolve() == Path(folder.resolve().anchor):
        raise InputError("render writes new files; use `outroute apply` to change this machine", Location(str(folder)))
    wanted = {folder / file.path.lstrip("/"): file for file in files}
    try:
        for path, file in wanted.items():
            _check_free(folder, path, file)
        stale = _stale_files(folder, wanted)
        if wanted:
            _place(folder, wanted)
        for path in stale:
            path.unlink()
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}; choose another --out", Location(str(folder))) from None
    return stale


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def _is_ours(path: Path) -> bool:
    """Whether the file holds nothing but what a render wrote."""
    if path.is_symlink() or not path.is_file():
        return False
    text = _text(path)
    is_only_a_block = has_block(text) and without_block(text).strip() in ("", "[main]")
    return HEADER in text[:256] or is_only_a_block or any(map(path.match, _WITHOUT_HEADER))


def _check_free(folder: Path, path: Path, file: File) -> None:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError("leads out of the folder through a link; render into an empty folder", Location(str(path)))
    if not path.exists() or _is_ours(path):
        return
    if not path.is_file() or without_block(_text(path)) != without_block(file.content):
        message = "is in the way, and holds more than render wrote; use an empty folder, or `outroute apply --root`"
        raise InputError(message, Location(str(path)))


def _stale_files(folder: Path, wanted: dict[Path, File]) -> list[Path]:
    """What an earlier render left in the subfolders that this one writes, if nobody else keeps files there."""
    stale = []
    for top in {folder / path.relative_to(folder).parts[0] for path in wanted}:
        others = [path for path in top.rglob("*") if not path.is_dir() and path not in wanted]
        if all(map(_is_ours, others)):
            stale += others
    return sorted(stale)


def _place(folder: Path, wanted: dict[Path, File]) -> None:
    """Everything is written aside first, so that a full disk changes nothing."""
    with _ordinary_umask():
        for path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".outroute-", dir=folder) as staging:
        staged = {path: Path(staging, str(number)) for number, path in enumerate(wanted)}
        for path, file in wanted.items():
            staged[path].write_bytes(file.content.encode(errors="surrogateescape"))
            staged[path].chmod(file.mode)
        for path, aside in staged.items():
            aside.replace(path)


@contextlib.contextmanager
def _ordinary_umask() -> Iterator[None]:
    """Copied onto a node with its modes, a 0700 etc/ would lock everyone out."""
    old = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(old)


def check_destination(path: str, in_use: Iterable[str | int | Path]) -> None:
    """`in_use` are the files and descriptors that the command reads or prints to."""
    if path == "-" or (os.path.lexists(path) and (Path(path).is_symlink() or not Path(path).is_file())):
        raise InputError("is not a plain file; name one", Location(path))
    for other in in_use:
        with contextlib.suppress(OSError, ValueError):
            if os.path.samestat(Path(path).stat(), os.stat(other)):  # noqa: PTH116 (it may be a descriptor)
                break
    else:
        return
    raise InputError("is also an input or the output of this command; name another file", Location(path))


def write_file(path: str, text: str, mode: int) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix=".outroute-", dir=Path(path).parent) as private:
            aside = Path(private, "new")
            aside.write_text(text, encoding="utf-8")
            aside.chmod(mode)
            aside.replace(path)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}; name another file", Location(path)) from None
