"""An xlsx file as rows of text.

A tiny zip can hold a great deal, so a child process reads it, with limited memory and time.
"""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from veingate.errors import VeingateError

MAX_COLUMNS = 256
MAX_ROWS = 200_000
MAX_UNZIPPED_BYTES = 100 * 2**20
MAX_MEMORY_BYTES = 320 * 2**20
MAX_SECONDS = 300
NOT_CALCULATED = "#NOT-CALCULATED"
REMEDY = "Save the staff list's sheet as CSV."
OUT_OF_MEMORY = f"The workbook needs over {MAX_MEMORY_BYTES >> 20} MB of memory. {REMEDY}"


@dataclass
class Sheet:
    """Rows are numbered from 1, and the places in a row from 0."""

    rows: dict[int, list[str]] = field(default_factory=dict)
    hidden: set[int] = field(default_factory=set)  # Rows that are struck through count too.
    # For each row in which merged cells begin, this gives their places and their last rows.
    merged: dict[int, dict[int, int]] = field(default_factory=dict)
    is_too_wide: bool = False  # Cells past `MAX_COLUMNS` were left out.

    def take_rows(self) -> Iterator[list[str]]:
        """Gives up the rows as they look: none stops short, and a merged cell fills each row."""
        above: list[str] = []
        last_rows: dict[int, int] = {}
        for number in range(1, max(self.rows, default=0) + 1):
            row = self.rows.pop(number, [])
            row += [""] * (len(above) - len(row))
            for place, last in last_rows.items():
                if number <= last:
                    row[place] = above[place]
            for place, last in self.merged.get(number, {}).items():
                if place < len(row):
                    last_rows[place] = last
            above = row
            yield row


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def visible_sheets(data: bytes) -> dict[str, Sheet]:
    command = [sys.executable, "-P", "-m", "veingate.stafflist.workbook_child"]
    try:
        child = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise over_the_limit(f"{MAX_SECONDS} seconds of reading") from None
    if child.returncode:
        raise VeingateError(
            f"Reading the workbook failed, probably for lack of memory (status "
            f"{child.returncode}). {REMEDY}"
        )
    answer: dict[str, Sheet] | str = msgspec.msgpack.decode(
        child.stdout, type=dict[str, Sheet] | str
    )
    if isinstance(answer, str):
        raise VeingateError(answer)
    return answer


def over_the_limit(limit: str) -> VeingateError:
    return VeingateError(f"The workbook is over the limit of {limit}. {REMEDY}")
