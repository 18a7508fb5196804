"""Finding the header of a staff list, in a file of any kind."""

import itertools
import shlex
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from veingate.access.names import some
from veingate.errors import VeingateError
from veingate.stafflist import sheets
from veingate.stafflist.choices import Choices
from veingate.stafflist.columns import Column, is_header, label_columns
from veingate.stafflist.sheets import Rows

HEADER_WITHIN = 50


class Table(NamedTuple):
    header_row: int
    columns: list[Column]
    body: Rows
    hidden: Container[int] = ()  # the numbers of rows, each known by the time that it is read
    assumed_code_page: bool = False


def find_table(path: Path, choices: Choices) -> Table:
    data = sheets.read_bytes(path)
    search = _HeaderSearch(choices)
    tables = search.in_workbook(data) if sheets.is_workbook(data) else search.in_text(data)
    if not tables:
        headings = some([repr(cell[:40]) for cell in search.widest], 20)
        raise VeingateError(
            f"{path} has no header row with both an id and a name column. Head those two columns "
            "`id` and `name`, or give their headings as in --column 'HEADING=id' "
            "--column 'HEADING=name'. The file must be xlsx or CSV."
            + (f"\nIts headings seem to be {headings}." if len(search.widest) > 1 else "")
        )
    if len(tables[0].columns) > sheets.MAX_COLUMNS:
        raise VeingateError(f"The file is over the limit of {sheets.MAX_COLUMNS} columns.")
    return tables[0]


class _HeaderSearch:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.widest: list[str] = []  # the filled cells of the row that has the most

    def in_workbook(self, data: bytes) -> list[Table]:
        found, wanted = sheets.workbook_sheets(data), self._choices.sheet
        if wanted is not None and wanted not in found:
            raise VeingateError(f"There is no sheet {wanted!r}, only {', '.join(found)}.")
        tables = {
            name: table._replace(hidden=sheet.hidden)
            for name, sheet in found.items()
            if wanted in (None, name) and (table := self._in_rows(sheet.rows))
        }
        if len(tables) > 1:
            ways = " or ".join(f"--sheet {shlex.quote(name)}" for name in tables)
            raise VeingateError(f"Several sheets list people. Give {ways}.")
        return list(tables.values())

    def in_text(self, data: bytes) -> list[Table]:
        codec = self._choices.encoding or sheets.encoding_of(data)
        assumed = self._choices.encoding is None and codec == sheets.WESTERN
        for rows in sheets.csv_readings(data, codec).values():
            with suppress(VeingateError):  # quotation marks make no sense under a wrong separator
                if table := self._in_rows(rows):
                    return [table._replace(assumed_code_page=assumed)]
        return []

    def _in_rows(self, rows: Rows) -> Table | None:
        for number, row in enumerate(itertools.islice(rows, HEADER_WITHIN), start=1):
            columns = label_columns(row[: sheets.MAX_COLUMNS + 1], self._choices)
            if is_header(columns):
                return Table(number, columns, rows)
            self.widest = max(self.widest, [cell for cell in row if cell.strip()], key=len)
        return None
