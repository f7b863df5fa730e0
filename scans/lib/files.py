"""Files that are whole or absent after a power cut."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

# What shares answer that do not sync folders.
CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES, errno.EPERM)


def staging_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def stage(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write the content beside its place, under a hidden name."""
    staged = staging_path(path)
    try:
        with open(staged, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            _sync(file.fileno())
    except OSError:
        staged.unlink(missing_ok=True)
        raise
    _sync_folder(path.parent)


def publish(path: Path) -> None:
    staging_path(path).replace(path)
    _sync_folder(path.parent)


@contextmanager
def locked(path: Path, waits: bool = True) -> Iterator[bool]:
    """Make others that lock this file wait. Yield False if it is taken, unless this one `waits`."""
    lock = FileLock(path)
    with suppress(Timeout):
        lock.acquire(blocking=waits)
    try:
        give_to_folders_owner(path)
        yield lock.is_locked
    finally:
        lock.release()


def give_to_folders_owner(path: Path) -> None:
    """One command that is run as root must leave nothing that the service cannot open."""
    if os.name == "posix" and os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def share_with_group(path: Path) -> None:
    """Whatever the umask, let the folder's group read this file, or empty this folder."""
    folder = path.parent.stat()
    rights = folder.st_mode & (0o2070 if path.is_dir() else 0o040)
    if os.name == "posix":
        with suppress(OSError):  # It is not our group, or the share keeps rights of its own.
            os.chown(path, -1, folder.st_gid)
        with suppress(OSError):
            path.chmod(stat.S_IMODE(path.stat().st_mode) | rights)


def holds(path: Path, content: bytes) -> bool:
    """Whether the file can be read, and has this content."""
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # There, `fsync` leaves the bytes in the drive's own cache.
        import fcntl

        with suppress(OSError):  # A share may not know it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_folder(folder: Path) -> None:
    if os.name != "posix":  # Windows cannot open a folder.
        return
    if not os.access(folder, os.R_OK):  # Nor can anyone open a folder that is only for writing.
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
