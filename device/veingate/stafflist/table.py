"""Finding the header of a staff list, in a file of any kind."""

import itertools
import shlex
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from veingate.access.names import some
from veingate.errors import VeingateError
from veingate.stafflist import csv_text, workbook
from veingate.stafflist.choices import Choices
from veingate.stafflist.columns import Column, is_header, label_columns
from veingate.stafflist.csv_text import Rows
from veingate.stafflist.workbook import MAX_COLUMNS

HEADER_WITHIN = 50
MAX_BYTES = 20 * 2**20
TOO_WIDE = f"The file is over the limit of {MAX_COLUMNS} columns."


class Table(NamedTuple):
    header_row: int
    columns: list[Column]
    body: Rows
    titles: list[str]  # These are the filled rows above the header.
    hidden: Container[int] = ()  # These are the numbers of rows.
    assumed_code_page: bool = False


def find_table(path: Path, choices: Choices) -> Table:
    data = _read_bytes(path)
    search = _HeaderSearch(choices)
    tables = search.in_workbook(data) if workbook.is_workbook(data) else search.in_text(data)
    if not tables:
        headings = some([repr(cell[:40]) for cell in search.widest], 20)
        raise VeingateError(
            f"{path} has no header row with both an id and a name column. Head those two columns "
            "`id` and `name`, or give their headings as in --column 'HEADING=id' "
            "--column 'HEADING=name'. The file must be xlsx or CSV."
            + (f"\nIts headings seem to be {headings}." if len(search.widest) > 1 else "")
        )
    if len(tables[0].columns) > MAX_COLUMNS:
        raise VeingateError(TOO_WIDE)
    return tables[0]


def _read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise VeingateError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise VeingateError(f"{path} is an old or protected workbook. Save it as xlsx or CSV.")
    return data


class _HeaderSearch:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.widest: list[str] = []  # These are the filled cells of the row that has the most.

    def in_workbook(self, data: bytes) -> list[Table]:
        found, wanted = workbook.visible_sheets(data), self._choices.sheet
        if wanted is not None and wanted not in found:
            raise VeingateError(f"There is no sheet {wanted!r}, only {', '.join(found)}.")
        tables = {
            name: table._replace(hidden=sheet.hidden)
            for name, sheet in found.items()
            if wanted in (None, name) and (table := self._in_rows(sheet.take_rows()))
        }
        if len(tables) > 1:
            ways = " or ".join(f"--sheet {shlex.quote(name)}" for name in tables)
            raise VeingateError(f"Several sheets list people. Give {ways}.")
        if any(found[name].is_too_wide for name in tables):
            raise VeingateError(TOO_WIDE)
        return list(tables.values())

    def in_text(self, data: bytes) -> list[Table]:
        codec = self._choices.encoding or csv_text.encoding_of(data)
        assumed = self._choices.encoding is None and codec == csv_text.WESTERN
        for rows in csv_text.csv_readings(data, codec).values():
            with suppress(VeingateError):  # Quotation marks make no sense under a wrong separator.
                if table := self._in_rows(rows):
                    return [table._replace(assumed_code_page=assumed)]
        return []

    def _in_rows(self, rows: Rows) -> Table | None:
        titles: list[str] = []
        for number, row in enumerate(itertools.islice(rows, HEADER_WITHIN), start=1):
            columns = label_columns(row[: MAX_COLUMNS + 1], self._choices)
            if is_header(columns):
                return Table(number, columns, rows, titles)
            if filled := [cell for cell in row if cell.strip()]:
                titles.append(" ".join(filled))
                self.widest = max(self.widest, filled, key=len)
        return None
