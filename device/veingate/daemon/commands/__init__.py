"""What the daemon does for each request. Importing a module here registers its handlers."""

from veingate.daemon.commands import (
    backup,
    data,
    door,
    enrol,
    log,
    people,
    reader,
    rules,
    sim,
    staff_import,
    status,
)

__all__ = [
    "backup",
    "data",
    "door",
    "enrol",
    "log",
    "people",
    "reader",
    "rules",
    "sim",
    "staff_import",
    "status",
]
