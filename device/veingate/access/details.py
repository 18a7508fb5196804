"""A person's fields as text, and a staff list's rows, before they are checked."""

from typing import Literal

from msgspec import UNSET, UnsetType

from veingate.values import Value


class Details(Value, kw_only=True):
    """An unset field is left as it is, and an empty one is cleared."""

    id: str | UnsetType = UNSET
    name: str | UnsetType = UNSET
    group: str | UnsetType = UNSET
    valid_from: str | UnsetType = UNSET
    valid_until: str | UnsetType = UNSET
    card: str | UnsetType = UNSET
    duress_card: str | UnsetType = UNSET


class StaffRow(Value, omit_defaults=True):
    number: int  # Rows are numbered as in a spreadsheet.
    details: Details
    problems: list[str] = []  # These were found while the file was read.
    # These hold a cell for each column of valid dates, and take the place of those in `details`.
    starts: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    suspended: bool = False  # Their status says so.


class ImportOptions(Value, kw_only=True):
    file_name: str = ""
    list_name: str | None = None
    group: str | None = None
    date_order: Literal["dmy", "mdy", "excel"] | None = None
    widen: bool = False
    renamed: tuple[str, ...] = ()  # These are IDs, and so are those in `replace`.
    all_renamed: bool = False
    replace: tuple[str, ...] = ()
    suspend_missing: bool = False
    adopt: bool = False  # People who are on no list count as having been on this one.
    invite: bool = False
