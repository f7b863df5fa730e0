"""Write, lock and share files. After a power cut, a written file is either whole or absent.

`stage` writes a file under a hidden name and syncs it to the disk. `publish` then gives the file
its real name, in one step that cannot be half done.
"""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

# A network share that cannot sync a folder answers with one of these errors.
CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES, errno.EPERM)


def staging_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def stage(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write the content into the folder of `path`, under a hidden name."""

    def open_with_mode(name: str, flags: int) -> int:
        return os.open(name, flags, mode)

    staged = staging_path(path)
    try:
        with open(staged, "wb", opener=open_with_mode) as file:
            file.write(content)
            file.flush()
            _sync(file.fileno())
    except OSError:
        staged.unlink(missing_ok=True)
        raise
    _sync_folder(path.parent)


def publish(path: Path) -> None:
    """Give the file that `stage` wrote its real name."""
    staging_path(path).replace(path)
    _sync_folder(path.parent)


@contextmanager
def locked(path: Path, waits: bool = True) -> Iterator[bool]:
    """Hold a lock on this file, and yield whether it was obtained.

    If another process holds the lock, wait for the lock, or yield False if `waits` is false.
    """
    lock = FileLock(path)
    with suppress(Timeout):
        lock.acquire(blocking=waits)
    try:
        give_to_folders_owner(path)
        yield lock.is_locked
    finally:
        lock.release()


def give_to_folders_owner(path: Path) -> None:
    """When running as root, give the file to the owner of its folder.

    Otherwise one command that is run as root could leave a file that the service cannot open.
    """
    if os.name == "posix" and os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def share_with_group(path: Path) -> None:
    """Give the parent folder's group access to `path`, whatever the umask.

    If `path` is a file, the group may read it. If `path` is a folder, the group may also add and
    remove files there, and new files there inherit the group.
    """
    parent = path.parent.stat()
    wanted_rights = (stat.S_ISGID | stat.S_IRWXG) if path.is_dir() else stat.S_IRGRP
    rights = parent.st_mode & wanted_rights  # The group gets no more than it has on the parent.
    if os.name == "posix":
        # These calls fail if this process is not in the group, or if a network share keeps rights
        # of its own.
        with suppress(OSError):
            os.chown(path, uid=-1, gid=parent.st_gid)  # The -1 leaves the owner as it is.
        with suppress(OSError):
            path.chmod(stat.S_IMODE(path.stat().st_mode) | rights)


def has_content(path: Path, content: bytes) -> bool:
    """Whether the file can be read, and has this content."""
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # On macOS, `fsync` leaves the bytes in the drive's own cache.
        import fcntl

        with suppress(OSError):  # A network share may not know this command.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_folder(folder: Path) -> None:
    """Make the names in the folder survive a power cut."""
    if os.name != "posix":  # Windows cannot open a folder.
        return
    if not os.access(folder, os.R_OK):
        # A write-only folder cannot be opened, so all file systems are synced instead.
        os.sync()
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    except OSError as error:
        if error.errno not in CANNOT_SYNC:
            raise
    finally:
        os.close(descriptor)
