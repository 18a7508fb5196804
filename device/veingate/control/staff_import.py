"""The request that imports a staff list."""

from typing import Literal

from veingate.access.details import StaffRow
from veingate.control.requests import Request


class ImportPeople(Request, kw_only=True):
    rows: list[StaffRow]
    group: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    suspend_missing: bool = False
    invite: bool = False
    dry_run: bool = False
