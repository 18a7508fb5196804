"""Telling a real midnight from the one that a database prints after every plain date."""

import re
from collections.abc import Collection

from veingate.stafflist.choices import Choices, stop_to_ask

_MIDNIGHT = re.compile(
    r"(?i)(?:,? +|T)(?:0?0:00(?P<seconds>:00(?:\.0+)?)?|12:00(?P<also>:00)? ?am)"
    r" ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?$"
)
_TIME = re.compile(r"(?i)\d:\d\d|\d ?[ap]m| \d\d?[.h]\d\d$")


def as_plain_dates(starts: Collection[str], ends: Collection[str], choices: Choices) -> set[str]:
    """The cells whose midnight is not meant. An end on such a date is at the end of that day."""
    found = {cell: match for cell in {*starts, *ends} if (match := _MIDNIGHT.search(cell))}
    if choices.midnight:
        return set(found) if choices.midnight == "whole-day" else set()
    if any(_TIME.search(cell) for cell in {*starts, *ends} - found.keys()):
        return set()
    # Nobody types the seconds. Without them, it may as well be a person as a spreadsheet.
    typed = [c for c in ends if (m := found.get(c)) and not (m["seconds"] or m["also"])]
    stop_to_ask(
        [
            f"Does {cell!r} end as that day begins, or is the whole day meant? "
            "Give --midnight exact or --midnight whole-day."
            for cell in sorted(typed)[:1]
        ]
    )
    return set(found)


def without_midnight(cell: str) -> str:
    return _MIDNIGHT.sub("", cell)
