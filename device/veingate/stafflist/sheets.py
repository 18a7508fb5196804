"""A CSV or xlsx file as rows of text."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from veingate.errors import VeingateError
from veingate.stafflist.bounds import BoundedArchive

Rows = Iterator[list[str]]
MAX_BYTES = 20 * 2**20
MAX_COLUMNS = 256
MAX_LINE = 2**16
SEPARATORS = ",;\t|"
WESTERN = "cp1252"
# Telling one code page from another by a few names is a guess, so only Excel's usual one is tried.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WESTERN)
NOT_CALCULATED = "#NOT-CALCULATED"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')


class Sheet(NamedTuple):
    rows: Rows
    hidden: set[int]  # the rows that are hidden, and those read so far that are struck through


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise VeingateError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise VeingateError(f"{path} is an old or protected workbook. Save it as xlsx or CSV.")
    return data


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, include_encodings=ENCODINGS, max_bytes=MAX_BYTES, compat_names=False
    )
    return found["encoding"] or "utf-8"


def csv_readings(data: bytes, encoding: str) -> dict[str, Rows]:
    """The rows under each separator. The right one is the one that gives a header."""
    try:
        text = data.decode(encoding).removeprefix("\ufeff").removesuffix("\x1a")
    except (UnicodeError, LookupError):
        raise VeingateError(
            f"The file is not {encoding} text. Save it as CSV UTF-8 or xlsx, or give --encoding."
        ) from None
    return {separator: _csv_rows(text, separator) for separator in SEPARATORS}


def _csv_rows(text: str, separator: str) -> Rows:
    def lines() -> Iterator[str]:
        for match in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text):
            if match.end() - match.start() > MAX_LINE:
                raise csv.Error(f"a line has over {MAX_LINE:,} characters")
            yield re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', match[0])

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    for number in itertools.count(1):
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise VeingateError(f"row {number}: {error}. Is a quotation mark unpaired?") from None


def workbook_sheets(data: bytes) -> dict[str, Sheet]:
    """Each visible sheet."""
    found = {}
    with _reading_workbook():
        book = BoundedArchive(data)
        for sheet in _load(book, values=False).worksheets:
            if sheet.sheet_state == "visible":
                merged = _merged_down(book, sheet)
                hidden = book.hidden_rows[sheet._worksheet_path]
                found[sheet.title] = Sheet(
                    _filled(_sheet_rows(book, sheet, hidden), merged), hidden
                )
    return found


def _merged_down(book: BoundedArchive, sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """For each row where merged cells begin, their columns and last rows.

    openpyxl reads these only when it holds the whole workbook in memory.
    """
    from openpyxl.utils import column_index_from_string

    starts: dict[int, list[tuple[int, int]]] = {}
    xml = book.read(sheet._worksheet_path)
    for column, top, bottom in _MERGED.findall(xml):
        place = column_index_from_string(column.decode()) - 1
        starts.setdefault(int(top), []).append((place, int(bottom)))
    return starts


def _filled(rows: Rows, merged: dict[int, list[tuple[int, int]]]) -> Rows:
    """Rows as they look: none stops short, and a merged cell's text is in each row it spans."""
    above: list[str] = []
    last_rows: dict[int, int] = {}
    for number, row in enumerate(rows, start=1):
        row += [""] * (len(above) - len(row))
        for place, last in last_rows.items():
            if number <= last:
                row[place] = above[place]
        last_rows |= {place: last for place, last in merged.get(number, ()) if place < len(row)}
        yield (above := row)


@contextmanager
def _reading_workbook() -> Iterator[None]:
    try:
        yield
    except VeingateError:
        raise
    except MemoryError:
        raise VeingateError(
            "There is too little memory for the workbook. Save it as CSV."
        ) from None
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise VeingateError(
            f"The file is not a whole xlsx workbook ({error}). Save it again as xlsx or CSV."
        ) from None


def _load(book: BoundedArchive, *, values: bool) -> Any:
    from openpyxl.reader.excel import ExcelReader

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which do not matter here
    reader = ExcelReader(io.BytesIO(book.data), read_only=True, data_only=values, keep_links=False)
    reader.archive = book
    reader.read()
    return reader.wb


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some exporters state a size that leaves rows out
    for row in sheet.iter_rows():
        if any(cell.value is not None for cell in row[MAX_COLUMNS:]):
            raise VeingateError(f"The file is over the limit of {MAX_COLUMNS} columns.")
        yield row[:MAX_COLUMNS]


def _sheet_rows(book: BoundedArchive, sheet: Any, struck: set[int]) -> Rows:
    """The results of formulas take a second pass, so it begins only if there is one."""
    with _reading_workbook():
        results = None
        has_strikes = any(font.strike for font in sheet.parent._fonts)
        for number, row in enumerate(_cells(sheet)):
            if has_strikes and any(cell.value is not None and cell.font.strike for cell in row):
                struck.add(number + 1)
            if results is None and any(cell.data_type == "f" for cell in row):
                results = itertools.islice(
                    _cells(_load(book, values=True)[sheet.title]), number, None
                )
            shown = row if results is None else next(results)
            yield [_text(*pair) for pair in zip(row, shown, strict=True)]


def _text(cell: Any, shown: Any) -> str:
    value = shown.value
    if value is None:
        return NOT_CALCULATED if cell.data_type == "f" and shown.data_type == "n" else ""
    if isinstance(value, datetime) and (value.time() != time() or ":" in shown.number_format):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, date):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        if value >= 10**15:  # Excel has rounded it
            return f"{value:E}"
        if padded := re.fullmatch(r'(?:"([^"]*)"|\\(.))?(0+)', shown.number_format):
            return (padded[1] or padded[2] or "") + str(int(value)).zfill(len(padded[3]))
        return str(int(value))
    return str(value)
