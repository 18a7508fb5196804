"""A CSV file as rows of text."""

import csv
import itertools
import re
from collections.abc import Iterator

from veingate.errors import VeingateError

Rows = Iterator[list[str]]
MAX_LINE = 2**16
SEPARATORS = ",;\t|"
WESTERN = "cp1252"
# Telling one code page from another by a few names is a guess, so only Excel's usual one is tried.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WESTERN)


def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, include_encodings=ENCODINGS, max_bytes=len(data) + 1, compat_names=False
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
    padding = re.compile(rf'" +(?=[{separator}\r\n]|$)')

    def lines() -> Iterator[str]:
        for match in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text):
            line = match[0]
            if len(line) > MAX_LINE:
                raise csv.Error(f"a line has over {MAX_LINE:,} characters")
            yield padding.sub('"', line) if '" ' in line else line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    for number in itertools.count(1):
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise VeingateError(f"row {number}: {error}. Is a quotation mark unpaired?") from None
