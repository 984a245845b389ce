"""A node's files, from the tar archive that `collect`'s script makes. Nothing is ever unpacked to disk."""

import lzma
import posixpath
import tarfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from outroute.errors import InputError
from outroute.location import Location
from outroute.sources.node_tree import MAX_FILE_BYTES, READ_BY_OTHERS, follow_links

# The script's first and last members. Without the last, the transfer was cut short.
FORMAT_MARK, END_MARK = "/run/outroute/format", "/run/outroute/complete"
FORMAT = "1"

_MAX_BYTES = 256 * 2**20
_MAX_MEMBERS = 100_000
_MAKE_AGAIN = "make it again with `outroute collect | ssh NODE sudo sh > NODE.tar`"


@dataclass
class ArchiveTree:
    name: str
    # By absolute path. None stands for a file that the script was not allowed to read.
    files: dict[str, bytes | None] = field(default_factory=dict, repr=False)
    links: dict[str, str] = field(default_factory=dict, repr=False)
    private: set[str] = field(default_factory=set, repr=False)
    children: dict[str, set[str]] = field(default_factory=dict, repr=False)

    def read(self, path: str) -> str | None:
        data = self.files.get(self._resolve(path))
        return None if data is None else data.decode(errors="surrogateescape")

    def names(self, directory: str) -> list[str]:
        return sorted(self.children.get(self._resolve(directory), ()))

    def is_masked(self, path: str) -> bool:
        return self._resolve(path) == "/dev/null"

    def is_unreadable(self, path: str) -> bool:
        return self.files.get(self._resolve(path), b"") is None

    def is_private(self, path: str) -> bool:
        return self._resolve(path) in self.private

    def locate(self, path: str, line: int | None = None) -> Location:
        return Location(f"{self.name}/{path.lstrip('/')}".rstrip("/"), line)

    def _resolve(self, path: str) -> str:
        return follow_links(path, self.links.get) or ""


def read_archive(path: str | Path) -> ArchiveTree:
    """Any tar file that mirrors a node's `/` will do, compressed or not."""
    tree, location = ArchiveTree(str(path)), Location(str(path))
    try:
        with tarfile.open(path, "r|*") as archive:
            total = 0
            for count, member in enumerate(archive):
                total += member.size
                if total > _MAX_BYTES or count > _MAX_MEMBERS:
                    raise InputError(f"holds far more than a node's settings; {_MAKE_AGAIN}", location)
                _add(tree, archive, member)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot be read: {error.strerror}; check the path and its mode", location) from None
    # tarfile raises TypeError for a gzip header that is cut short.
    except (tarfile.TarError, EOFError, OSError, TypeError, zlib.error, lzma.LZMAError):
        raise InputError(f"is neither a folder nor a whole tar archive; {_MAKE_AGAIN}", location) from None
    if (version := tree.read(FORMAT_MARK)) is not None:
        if version.strip() != FORMAT:
            raise InputError("was packed by a newer outroute; upgrade this one", location)
        if tree.read(END_MARK) is None:
            raise InputError(f"is cut short; {_MAKE_AGAIN}", location)
    return tree


def _add(tree: ArchiveTree, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
    path = _absolute(member.name)
    if member.issym():
        tree.links[path] = member.linkname
    elif member.islnk():
        tree.links[path] = _absolute(member.linkname)
    elif member.isfile():
        # The script packs a file that it must not or cannot read as empty, with no permissions.
        is_withheld = member.size > MAX_FILE_BYTES or (member.mode, member.size) == (0, 0)
        stream = None if is_withheld else archive.extractfile(member)
        tree.files[path] = stream.read() if stream else None
        if not member.mode & READ_BY_OTHERS:
            tree.private.add(path)
    while path != "/":
        path, name = posixpath.split(path)
        tree.children.setdefault(path, set()).add(name)


def _absolute(name: str) -> str:
    return posixpath.normpath("/" + name.lstrip("/"))
