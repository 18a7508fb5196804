"""Writing a file so that a crash leaves the old one or the new one, and never a part."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from veingate.errors import VeingateError


@contextmanager
def replacing(path: Path, choose_place: Callable[[], Path] | None = None) -> Iterator[IO[bytes]]:
    """A private file, which takes the place of `path` once it is whole and on the disk.

    `choose_place` is called at that moment, and may name another place on the same disk.
    """
    if path.exists() and not path.is_file():
        raise VeingateError(f"{path} is not an ordinary file.")
    path = path.resolve()
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(choose_place() if choose_place else path)
    finally:
        Path(draft).unlink(missing_ok=True)
    with opened_folder(path.parent) as folder:
        os.fsync(folder)


@contextmanager
def opened_folder(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
