"""Finding the header of a staff list, in a file of any kind."""

import itertools
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from veingate.errors import VeingateError
from veingate.stafflist import sheets
from veingate.stafflist.choices import Choices, option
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
    tables = _in_workbook(data, choices) if sheets.is_workbook(data) else _in_text(data, choices)
    if not tables:
        raise VeingateError(
            f"{path} has no header row with both an id and a name column. Head those two columns "
            "`id` and `name`, or give their headings as in --column 'HEADING=id' "
            "--column 'HEADING=name'. The file must be xlsx or CSV."
        )
    if len(tables[0].columns) > sheets.MAX_COLUMNS:
        raise VeingateError(f"The file is over the limit of {sheets.MAX_COLUMNS} columns.")
    return tables[0]


def _in_workbook(data: bytes, choices: Choices) -> list[Table]:
    found = sheets.workbook_sheets(data)
    if choices.sheet is not None and choices.sheet not in found:
        raise VeingateError(f"There is no sheet {choices.sheet!r}, only {', '.join(found)}.")
    tables = {
        name: table._replace(hidden=sheet.hidden)
        for name, sheet in found.items()
        if choices.sheet in (None, name) and (table := _under_header(sheet.rows, choices))
    }
    if len(tables) > 1:
        ways = " or ".join(option("sheet", name) for name in tables)
        raise VeingateError(f"Several sheets list people. Give {ways}.")
    return list(tables.values())


def _in_text(data: bytes, choices: Choices) -> list[Table]:
    codec = choices.encoding or sheets.encoding_of(data)
    assumed = choices.encoding is None and codec == sheets.WESTERN
    for rows in sheets.csv_readings(data, codec).values():
        with suppress(VeingateError):  # quotation marks make no sense under a wrong separator
            if table := _under_header(rows, choices):
                return [table._replace(assumed_code_page=assumed)]
    return []


def _under_header(rows: Rows, choices: Choices) -> Table | None:
    for number, row in enumerate(itertools.islice(rows, HEADER_WITHIN), start=1):
        columns = label_columns(row[: sheets.MAX_COLUMNS + 1], choices)
        if is_header(columns):
            return Table(number, columns, rows)
    return None
