"""Files that are whole or absent after a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


def staging_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def stage(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write the content beside its place, under a hidden name."""
    staged = staging_path(path)
    try:
        with open(staged, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        staged.unlink(missing_ok=True)
        raise
    _sync_folder(path.parent)


def publish(path: Path) -> None:
    staging_path(path).replace(path)
    _sync_folder(path.parent)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Make other processes that lock this file wait."""
    with FileLock(path):
        give_to_folders_owner(path)
        yield


def give_to_folders_owner(path: Path) -> None:
    """One command that is run as root must leave nothing that the service cannot open."""
    if os.name == "posix" and os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def holds(path: Path, content: bytes) -> bool:
    """Whether the file can be read, and has this content."""
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _sync_folder(folder: Path) -> None:
    if os.name != "posix":  # Windows cannot open a folder.
        return
    if not os.access(folder, os.R_OK):  # Nor can anyone open a folder that is only for writing.
        os.sync()
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
