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
    number: int  # as a spreadsheet counts its rows
    details: Details
    problems: list[str] = []  # found while reading the file
    # A cell for each column of valid dates, in place of those in `details`.
    starts: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    suspended: bool = False  # by their status


class ImportOptions(Value, kw_only=True):
    file_name: str = ""
    list_name: str | None = None
    group: str | None = None
    date_order: Literal["dmy", "mdy", "excel"] | None = None
    widen: bool = False
    renamed: tuple[str, ...] = ()  # IDs
    all_renamed: bool = False
    replace: tuple[str, ...] = ()  # IDs
    suspend_missing: bool = False
    invite: bool = False
