"""The requests that import a staff list."""

from veingate.access.details import ImportOptions, StaffRow
from veingate.access.layout import Layout
from veingate.control.requests import Request


class ShowLayouts(Request):
    """Gives what is needed to read a file: the remembered layouts, and the door's groups."""


class ImportPeople(Request, kw_only=True):
    rows: list[StaffRow]
    options: ImportOptions = ImportOptions()
    layout: Layout | None = None  # to be remembered
    dry_run: bool = False
