"""Which files of a scan folder are meant for the desk."""

import os
import re
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

# Files and folders with these names are skipped without an alert, so a scan among them would be
# lost. The pattern is therefore narrow. For example, it lists the names with # or @ that NAS boxes
# use, and does not match every name that starts with # or @.
_NOT_A_SCAN = re.compile(
    r"""
    # Hidden files, temporary files and unfinished transfers
    [.~].* | .*\.(part|partial|tmp|filepart|crdownload)
    # Windows
    | \$recycle\.bin | recycler | recycled | system\ volume\ information | found\.\d+ | dfsrprivate
    | desktop\.ini | autorun\.inf | (eh)?thumbs(_vista)?\.db.* | .*:zone\.identifier
    # Macs
    | __macosx | icon\r | network\ trash\ folder | temporary\ items | thevolumesettingsfolder
    | thefindbycontentfolder
    # Linux and NAS boxes
    | lost\+found | [#@]?(recycle|recycle[ _]?bin|snapshots?) | trashbox | @recently-snapshot
    | @(eadir|tmp|sharebin|sharesnap|transcode|__thumb) | .*@syno(resource|eastream)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class Found(NamedTuple):
    path: Path
    was_found_in_folder: bool = False  # This is false for a path that the caller named itself.
    subfolder: str = ""  # This names the subfolder in which the path was found, if any.
    is_folder: bool = False  # The path is a folder that lies too deep for its files to be listed.


def files_at(paths: list[Path], subfolders: bool) -> Iterator[Found]:
    """Yield each named file, and what each named folder holds.

    With `subfolders`, the folders directly within a named folder are listed too.
    """
    for path in paths:
        if path.is_dir():
            yield from _list_folder(path, subfolder="", goes_deeper=subfolders)
        else:
            yield Found(path)


def _list_folder(folder: Path, subfolder: str, goes_deeper: bool) -> Iterator[Found]:
    try:
        children = sorted(os.scandir(folder), key=attrgetter("name"))
    except OSError:
        yield Found(folder)  # The importer then refuses the folder like an unreadable file.
        return
    for child in children:
        if _NOT_A_SCAN.fullmatch(child.name):
            continue
        path = folder / child.name
        if goes_deeper and child.is_dir():
            yield from _list_folder(path, subfolder=child.name, goes_deeper=False)
        elif child.is_file() or child.is_dir():
            yield Found(
                path, was_found_in_folder=True, subfolder=subfolder, is_folder=child.is_dir()
            )
