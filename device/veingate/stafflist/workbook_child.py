"""The child process that reads an xlsx file from its input, and writes its sheets.

openpyxl's own worksheets either leave out hidden rows and merged cells, or keep every cell as an
object, which a Pi has no room for. So the sheets are read with the streaming parser beneath them.
"""

import io
import re
import resource
import sys
import warnings
import zipfile
from datetime import date, datetime, time
from typing import Any

from msgspec.msgpack import encode

from veingate.errors import VeingateError
from veingate.stafflist.workbook import (
    MAX_COLUMNS,
    MAX_MEMORY_BYTES,
    MAX_ROWS,
    MAX_UNZIPPED_BYTES,
    NOT_CALCULATED,
    OUT_OF_MEMORY,
    Sheet,
    over_the_limit,
)

# openpyxl would import these if it could, and they would use up much of the memory and the time.
sys.modules.update(dict.fromkeys(["numpy", "PIL"]))  # type: ignore[arg-type]

from openpyxl import load_workbook  # noqa: E402
from openpyxl.cell.read_only import ReadOnlyCell  # noqa: E402
from openpyxl.cell.rich_text import CellRichText, TextBlock  # noqa: E402
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser  # noqa: E402


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        """A formula whose result was never saved must not pass for an empty cell."""
        cell = super().parse_cell(element)
        is_empty = cell["value"] is None and cell["data_type"] == "n"
        if is_empty and element.find(FORMULA_TAG) is not None:
            cell["value"] = NOT_CALCULATED
        return cell


def read_sheets(data: bytes) -> dict[str, Sheet]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise VeingateError(f"The workbook unpacks to over {MAX_UNZIPPED_BYTES >> 20} MB.")
    book = load_workbook(io.BytesIO(data), read_only=True, keep_links=False, rich_text=True)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _read_sheet(sheet) for sheet in visible}


def _read_sheet(source: Any) -> Sheet:
    book, sheet = source.parent, Sheet()
    parser: Any = _Parser(
        source._get_source(),
        source._shared_strings,
        data_only=True,
        epoch=book.epoch,
        date_formats=book._date_formats,
        timedelta_formats=book._timedelta_formats,
        rich_text=True,
    )
    for count, (number, fields) in enumerate(parser.parse(), start=1):
        if count > MAX_ROWS:
            raise over_the_limit(f"{MAX_ROWS:,} rows")
        cells = [ReadOnlyCell(source, **cell) for cell in fields if cell["value"] is not None]
        looks = parser.row_dimensions.pop(str(number), {})
        is_hidden = looks.get("hidden") in ("1", "true") or float(looks.get("ht", 1)) == 0
        if is_hidden or any(map(_is_struck_through, cells)):
            sheet.hidden.add(number)
        width = max((cell.column for cell in cells), default=0)
        if width > MAX_COLUMNS:
            sheet.is_too_wide = True
        row = sheet.rows[number] = [""] * min(width, MAX_COLUMNS)
        for cell in cells:
            if cell.column <= MAX_COLUMNS:
                row[cell.column - 1] = _text(cell)
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        sheet.merged.setdefault(merged.min_row, {})[merged.min_col - 1] = merged.max_row
    return sheet


def _is_struck_through(cell: Any) -> bool:
    parts = cell.value if isinstance(cell.value, CellRichText) else ()
    return cell.font.strike or any(isinstance(p, TextBlock) and p.font.strike for p in parts)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return value
    if isinstance(value, datetime) and (value.time() != time() or ":" in cell.number_format):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, date):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        if value >= 10**15:  # Excel has rounded it.
            return f"{value:E}"
        # A number format such as "E"000 shows 7 as E007.
        if padded := re.fullmatch(r'(?:"([^"]*)"|\\(.))?(0+)', cell.number_format):
            return (padded[1] or padded[2] or "") + str(int(value)).zfill(len(padded[3]))
        return str(int(value))
    return str(value)


def main() -> None:
    """Writes the sheets, or else the sentence that says why they could not be read."""
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    warnings.simplefilter("ignore")  # openpyxl warns of styles that do not matter here.
    answer: bytes | str
    try:
        answer = encode(read_sheets(sys.stdin.buffer.read()))
    except VeingateError as error:
        answer = str(error)
    except MemoryError:
        answer = OUT_OF_MEMORY
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        answer = f"The file is not a whole xlsx workbook ({error}). Save it again as xlsx or CSV."
    sys.stdout.buffer.write(encode(answer) if isinstance(answer, str) else answer)


if __name__ == "__main__":
    main()
