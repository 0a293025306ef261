"""Searches folders on the workers. No file is opened, so a rerun costs one `stat` for each."""

import os
import stat
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from perfloom import Error, InputWarning

from ._workers import Workers

AnyPath = str | os.PathLike[str]
FileRow = tuple[str, str | None, int, int]  # as _schema.FILES

NAMES_A_TASK = 10_000
FAN_OUT = 8


@dataclass
class Listing:
    files: list[FileRow] = field(default_factory=list)
    spools: list[FileRow] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    linked_folders: list[str] = field(default_factory=list)
    unseen: list[bytes] = field(default_factory=list)

    def visit(self, path: bytes) -> None:
        link = None
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode) and os.path.exists(path):
            link, path = path.decode(), os.path.realpath(path)
            status = os.stat(path)
        if not stat.S_ISDIR(status.st_mode):
            # A dead link is for the reader to refuse, if its name is that of a profile.
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                self.files.append((path.decode(), link, status.st_size, status.st_mtime_ns))
        elif (link.encode() if link else path).endswith(b".spool"):
            ranks = [item.stat() for item in os.scandir(path)]
            modified = max(each.st_mtime_ns for each in ranks or [status])
            self.spools.append((path.decode(), link, sum(each.st_size for each in ranks), modified))
        elif link:
            self.linked_folders.append(link)
        else:
            # Hidden names are those of snapshots and of copies under way, which would count twice.
            prefix = os.path.join(path, b"")
            self.unseen += [prefix + name for name in os.listdir(path) if not name.startswith(b".")]


def list_some(paths: bytes, skipped: bytes) -> Listing:
    """`paths` are joined by NUL, since Dask would look through a list item by item."""
    listing = Listing(unseen=paths.split(b"\0"))
    for _ in range(NAMES_A_TASK):
        if not listing.unseen:
            break
        path = listing.unseen.pop()
        try:
            if path != skipped:
                listing.visit(path)
        except FileNotFoundError:
            pass  # packed or purged meanwhile
        except (OSError, UnicodeDecodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "its path is not UTF-8. Rename it."
            name = path.decode(errors="backslashreplace")
            listing.errors[name] = f"{name}: {cause}"
    return listing


def real_paths(paths: Iterable[AnyPath | Iterable[AnyPath]]) -> list[str]:
    """Workers have working folders of their own, and a file must have one name however it is reached."""
    named = [path for item in paths for path in ([item] if isinstance(item, str | os.PathLike) else item)]
    if not named:
        raise Error("give at least one folder or file to read")
    for path in named:
        if not os.path.exists(path):
            raise Error(f"{os.fspath(path)}: there is no such folder or file. Check the path.")
    return sorted({os.path.realpath(path) for path in named})


def _split(paths: list[bytes]) -> list[bytes]:
    size = min(len(paths) // FAN_OUT + 1, NAMES_A_TASK)
    return [b"\0".join(paths[at : at + size]) for at in range(0, len(paths), size)]


def list_all(workers: Workers, roots: list[str], skipped: str = "") -> Iterator[Listing]:
    for root, seen in workers.each(os.path.exists, roots[:1], []):
        if not seen.result():
            raise Error(f"{root}: the workers cannot see it. They must share its file system.")
    unseen = _split([os.fsencode(root) for root in roots])
    with closing(workers.each(partial(list_some, skipped=os.fsencode(skipped)), [], unseen)) as listings:
        for _, future in listings:
            listing = future.result()
            unseen += _split(listing.unseen)
            for link in listing.linked_folders:
                message = f"{link} is a link to a folder, and is searched only if you name it"
                warnings.warn(message, InputWarning, stacklevel=3)
            yield listing
