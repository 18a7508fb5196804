"""Measuring each part of a workbook before openpyxl parses it, since a tiny zip can hold a lot."""

import io
import zipfile
from collections import Counter
from contextlib import suppress
from typing import IO, Any, NoReturn
from xml.parsers import expat

from veingate.errors import VeingateError

MAX_UNZIPPED_BYTES = 100 * 2**20
MAX_TAG_BYTES = 2**20
# openpyxl lets go of what is inside a row or a text once it has read it, and keeps all else.
STREAMED = {"row": "rows", "si": "different texts"}
INSIDE, OUTSIDE = "XML items in one row or text", "styles, merged cells and other XML elements"
ELEMENTS, ATTRIBUTES = "XML elements", "XML attributes outside its cells"
LIMITS = {
    "sheets": 256,
    "rows": 200_000,
    "different texts": 1_100_000,
    INSIDE: 100_000,
    OUTSIDE: 150_000,
    ATTRIBUTES: 1_000_000,
    ELEMENTS: 6_000_000,
}


class BoundedArchive(zipfile.ZipFile):
    """Parts that nobody opens, such as pivot tables, count only towards the unpacked size."""

    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        if sum(part.file_size for part in self.infolist()) > MAX_UNZIPPED_BYTES:
            raise VeingateError(f"The workbook unpacks to over {MAX_UNZIPPED_BYTES >> 20} MB.")
        self.data = data
        self._measured: set[object] = set()
        self._counts: Counter[str] = Counter()
        self._depth = 0  # within a row or a text
        self.hidden_rows: dict[object, set[int]] = {}  # of each part that has been opened
        self._hidden: set[int] = set()
        self._row = 0

    def open(self, name: Any, *args: Any, **options: Any) -> IO[bytes]:
        if name not in self._measured:
            self._hidden, self._row = self.hidden_rows.setdefault(name, set()), 0
            with super().open(name) as part, suppress(expat.ExpatError):  # openpyxl will say
                self._measure(part)
            self._measured.add(name)
        return super().open(name, *args, **options)

    def _measure(self, part: IO[bytes]) -> None:
        parser, self._depth = expat.ParserCreate(), 0
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = _refuse_doctype
        while chunk := part.read(MAX_TAG_BYTES):
            before = self._counts[ELEMENTS]
            parser.Parse(chunk)
            if len(chunk) == MAX_TAG_BYTES and self._counts[ELEMENTS] == before:
                _refuse(f"{MAX_TAG_BYTES >> 20} MB for one XML element")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._count(ELEMENTS, 1)
        if self._depth:
            self._depth += 1
            self._count(INSIDE, 1 + len(attributes))
            return
        tag = tag.rpartition(":")[2]
        if tag == "row":
            self._note_row(attributes)
        if tag in STREAMED:
            self._depth, self._counts[INSIDE] = 1, 0
        self._count("sheets" if tag == "sheet" else STREAMED.get(tag, OUTSIDE), 1)
        self._count(ATTRIBUTES, len(attributes))

    def _note_row(self, attributes: dict[str, str]) -> None:
        """openpyxl tells which rows are hidden only when it holds the whole workbook in memory."""
        self._row = int(float(attributes.get("r", self._row + 1)))
        if attributes.get("hidden") in ("1", "true") or float(attributes.get("ht", 1)) == 0:
            self._hidden.add(self._row)

    def _end(self, _tag: str) -> None:
        if self._depth:
            self._depth -= 1

    def _count(self, what: str, more: int) -> None:
        self._counts[what] += more
        if self._counts[what] > LIMITS[what]:
            _refuse(f"{LIMITS[what]:,} {what}")


def _refuse(limit: str) -> NoReturn:
    raise VeingateError(
        f"The workbook is over the limit of {limit}. Save the staff list's sheet as CSV."
    )


def _refuse_doctype(*_: object) -> None:
    """Its entities could unpack to any size."""
    raise VeingateError("The workbook has an XML DOCTYPE. Save it again as xlsx or CSV.")
