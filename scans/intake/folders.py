"""Which files of a scan folder are meant for the desk."""

import os
import re
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

# By name and not by a first # or @, since a scan that is passed over in silence is lost.
_NOT_A_SCAN = re.compile(
    r"""[.~].* | .*\.(part|partial|tmp|filepart|crdownload)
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
    in_folder: bool = False
    subfolder: str = ""
    is_folder: bool = False


def files_at(paths: list[Path], subfolders: bool) -> Iterator[Found]:
    for path in paths:
        yield from _listed(path, "", subfolders) if path.is_dir() else [Found(path)]


def _listed(folder: Path, subfolder: str, goes_deeper: bool) -> Iterator[Found]:
    try:
        children = sorted(os.scandir(folder), key=attrgetter("name"))
    except OSError:
        yield Found(folder)  # To be refused like an unreadable file.
        return
    for child in children:
        if _NOT_A_SCAN.fullmatch(child.name):
            continue
        if goes_deeper and child.is_dir():
            yield from _listed(folder / child.name, child.name, False)
        elif child.is_file() or child.is_dir():
            yield Found(folder / child.name, True, subfolder, child.is_dir())
