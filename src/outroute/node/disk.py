"""Whole-file writes that never leave the root.

A *place* is a path with its links already followed, as in a chroot. It is then walked folder by folder without
following any, so a link that appears meanwhile is an error and not a way out.
"""

import contextlib
import errno
import os
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path

from outroute.errors import InputError
from outroute.location import Location
from outroute.node.change import Snapshot
from outroute.sources.node_tree import DirectoryTree

# The kubelet, systemd and apt all pass over hidden files.
_STAGED, _SPARE = ".{}.outroute-new", ".{}.outroute-old"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# These vouch for the old contents.
_NOT_COPIED = ("security.ima", "security.evm")
_FIXES = {
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EROFS: "mount it read-write",
    errno.EACCES: "run as root",
    errno.EPERM: "run as root, and check `lsattr` for an immutable file",
    errno.EBUSY: "it is a mount point, so change what is mounted there",
}


class Disk:
    def __init__(self, root: Path) -> None:
        if not os.path.isdir(root):  # noqa: PTH112 (pathlib would raise for a name that is too long)
            raise InputError("is not a folder; --root takes the file tree to change", Location(str(root)))
        self.root = root
        self.tree = DirectoryTree(root)
        self.is_live = root.samefile("/")
        self.own_ids = (os.geteuid(), os.getegid())

    def place_of(self, path: str, *, follow: bool = True) -> str:
        """Without `follow`, a link at the very end stands for itself."""
        parts = Path(path).parts
        for depth in range(2, len(parts) + follow):
            step = self.tree.resolve(str(Path(*parts[: depth - 1]))) / parts[depth - 1]
            if os.path.islink(step) and not os.path.lexists(self.tree.resolve(str(Path(*parts[:depth])))):  # noqa: PTH114
                message = "is a link that leads nowhere inside the root; mend or remove the link"
                raise InputError(message, Location(str(step)))
        real = self.tree.resolve(path) if follow else self.tree.resolve(posixpath.dirname(path)) / parts[-1]
        return str("/" / real.relative_to(self.root))

    def snapshot(self, place: str) -> Snapshot | None:
        with (
            self.reporting(place, "read"),
            contextlib.suppress(FileNotFoundError),
            self._parent(place) as (folder, name),
        ):
            return self._snapshot(folder, name, place)
        return None

    def missing_folders(self, place: str) -> list[str]:
        """Those that a file here needs, outermost first."""
        parents = [str(parent) for parent in Path(place).parents][::-1]
        return [parent for parent in parents if not os.path.lexists(self.root / parent.lstrip("/"))]

    def make_folder(self, place: str, mode: int = 0o755) -> None:
        with self.reporting(place), contextlib.suppress(FileExistsError), self._parent(place) as (folder, name):
            umask = os.umask(0)
            try:
                os.mkdir(name, mode, dir_fd=folder)
            finally:
                os.umask(umask)
            os.fsync(folder)

    def remove_empty_folder(self, place: str) -> None:
        with contextlib.suppress(OSError), self._parent(place) as (folder, name):
            os.rmdir(name, dir_fd=folder)

    def stage(self, place: str, snapshot: Snapshot) -> None:
        """Write the new file beside the old one."""
        with self.reporting(place), self._parent(place) as (folder, name):
            staged = _STAGED.format(name)
            _unlink(folder, staged)
            if snapshot.is_link:
                os.symlink(snapshot.content, staged, dir_fd=folder)
                if snapshot.owner != self.own_ids:
                    os.chown(staged, *snapshot.owner, dir_fd=folder, follow_symlinks=False)
                return
            descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(snapshot.content.encode(errors="surrogateescape"))
                stream.flush()
                _dress(descriptor, snapshot)
                os.fsync(descriptor)

    def keep_spare(self, place: str) -> None:
        """A second name for the old file, so that going back needs no free space."""
        with contextlib.suppress(OSError), self._parent(place) as (folder, name):
            _unlink(folder, _SPARE.format(name))
            os.link(name, _SPARE.format(name), src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)

    def put(self, place: str, snapshot: Snapshot | None) -> None:
        """Replace or remove the file in one step, with a copy that lies ready if there is one."""
        if snapshot is None and self.snapshot(place) is None:
            return
        with self.reporting(place), self._parent(place) as (folder, name):
            if snapshot is None:
                os.unlink(name, dir_fd=folder)
            else:
                copies = (_SPARE.format(name), _STAGED.format(name))
                ready = next((copy for copy in copies if self._snapshot(folder, copy, place) == snapshot), None)
                if ready is None:
                    self.stage(place, snapshot)
                os.rename(ready or _STAGED.format(name), name, src_dir_fd=folder, dst_dir_fd=folder)
            os.fsync(folder)

    def rename(self, place: str, new_name: str) -> None:
        with self.reporting(place), self._parent(place) as (folder, name):
            os.rename(name, new_name, src_dir_fd=folder, dst_dir_fd=folder)
            os.fsync(folder)

    def discard_copies(self, place: str) -> None:
        with contextlib.suppress(OSError), self._parent(place) as (folder, name):
            _unlink(folder, _STAGED.format(name))
            _unlink(folder, _SPARE.format(name))

    def open_folder(self, place: str) -> int:
        descriptor = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        for part in Path(place).parts[1:]:
            try:
                inner = os.open(part, _FOLDER, dir_fd=descriptor)
            finally:
                os.close(descriptor)
            descriptor = inner
        return descriptor

    @contextlib.contextmanager
    def reporting(self, place: str, verb: str = "written") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            fix = _FIXES.get(error.errno or 0, "mend that")
            message = f"cannot be {verb}: {error.strerror}; {fix}, and try again"
            raise InputError(message, self.tree.locate(place)) from None

    @contextlib.contextmanager
    def _parent(self, place: str) -> Iterator[tuple[int, str]]:
        folder = self.open_folder(posixpath.dirname(place))
        try:
            yield folder, posixpath.basename(place)
        finally:
            os.close(folder)

    def _snapshot(self, folder: int, name: str, place: str) -> Snapshot | None:
        try:
            status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        except FileNotFoundError:
            return None
        owner = (status.st_uid, status.st_gid)
        if stat.S_ISLNK(status.st_mode):
            return Snapshot(os.readlink(name, dir_fd=folder), 0o777, owner, is_link=True)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("is in the way, and is not an ordinary file; move it", self.tree.locate(place))
        with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder), "rb") as stream:
            content = stream.read().decode(errors="surrogateescape")
            return Snapshot(content, stat.S_IMODE(status.st_mode), owner, attributes=_attributes(stream.fileno()))


def _unlink(folder: int, name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(name, dir_fd=folder)


def _attributes(descriptor: int) -> dict[str, str]:
    with contextlib.suppress(OSError, AttributeError):  # Not every file system has them, and only Linux.
        names = [name for name in os.listxattr(descriptor) if name not in _NOT_COPIED]
        return {name: os.getxattr(descriptor, name).hex() for name in names}
    return {}


def _dress(descriptor: int, snapshot: Snapshot) -> None:
    """The mode comes last, since a new owner or an ACL alters it."""
    status = os.fstat(descriptor)
    if (status.st_uid, status.st_gid) != snapshot.owner:
        os.fchown(descriptor, *snapshot.owner)
    present = _attributes(descriptor)
    for name, value in snapshot.attributes.items():
        if present.get(name) != value:
            os.setxattr(descriptor, name, bytes.fromhex(value))
    os.fchmod(descriptor, snapshot.mode)
