"""Judging whether a column that is not understood could bear on who gets in."""

import re
from collections.abc import Collection
from typing import NamedTuple

from veingate.access.names import searchable
from veingate.stafflist import words

MOST_KEPT = 2000  # This many different cells of a column are kept.
A_DATE = "a date"
FEW = 5  # So few cells need not repeat, even if they are statuses or groups.
_DAY, _YEAR = r"(?:[012]?\d|3[01])", r"(?:19|2\d|99)\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"""(?<![\d./+-])(?=\d)(?:
        {_YEAR}([-/.])\ ?{_DAY}\1\ ?{_DAY}
        | {_DAY}([-/.])\ ?{_DAY}\2\ ?(?:{_YEAR}|\d\d)
        | {_DAY}(?:st|nd|rd|th|er)?[-./\ ]*(?:de\ |of\ )?[^\W\d]{{3,}}[-./,\ ]*(?:de\ )?{_YEAR}
        | {_DAY}[-/\ ]?{_MONTH}(?:[-/\ ]?\d\d|$)
        | \d+\ ?[年년]\ ?\d\d?\ ?[月월]\ ?\d*
    )(?![-./]?\d)
    | ^{_MONTH}[-.,\ ]+\d
    | \b(?:{_MONTH}|q[1-4])[-.,\ ]+(?:{_DAY}[a-z,]*\ )?{_YEAR}\b
    | ^(?:{_DAY}[-/.\ ]{_YEAR}|{_YEAR}[-/]{_DAY}|{_DAY}\ {_DAY}\ {_YEAR}|/date\(.*)$""",
    re.VERBOSE,
)
_TIME = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?|\d\d? ?[ap]m")
_HOURS = re.compile(r"(\d:\d\d|\d ?[ap]m) ?(-|–|to|bis) ?\d\d?(:\d\d| ?[ap]m)")
# This is a year, YYYYMMDD, DDMMYYYY, a spreadsheet's day number, or Unix time.
_DATE_AS_NUMBER = re.compile(
    rf"20\d\d|{_YEAR}[01]\d[0-3]\d(\d{{6}})?|[0-3]?\d[0-3]\d20\d\d|[345]\d{{4}}(\.\d+)?"
    r"|(1[4-9]|2[01])\d{8}(\d{3})?"
)
_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+|https?://\S+")
_PHONE = re.compile(r"\+[\d ()./-]{7,}|(?=(?:\D*\d){7})\(?\d+[ ().-][\d ()./-]+|0\d{8,}")
_STATUS_WORDS = words.ACTIVE | words.ENDED | words.OTHER_STATUSES
_DIGIT = re.compile(r"\d")
_IN_A_NOTE = re.compile(words.IN_A_NOTE)
_WORD = re.compile(r"[^\W\d]+(?:-hand)?")  # Somebody left-handed has not left.
_HARMLESS_WORDS = re.compile(rf"\w*(?:{words.HARMLESS})\w*")


class Likeness(NamedTuple):
    what: str  # This completes "it looks like".
    fields: tuple[str, ...]  # It may be meant as one of these, of which the first is likeliest.


_STATUS = Likeness("a status", ("status",))
_GROUP = Likeness("a group", ("group",))
_CATEGORY = Likeness("a group or a status", ("group", "status"))


def warning_signs(cell: str) -> set[str]:
    """What a cell holds that would end somebody's access: a date, or a leaver's words."""
    text = cell[:500].strip().lower()
    if not text or text[0] == "+" or _ADDRESS.fullmatch(text):
        return set()
    signs = {match[0] for match in _IN_A_NOTE.finditer(text)}
    signs |= words.ENDED.intersection([text, *_WORD.findall(text)])
    if _DIGIT.search(text) and _DATE.search(text):
        signs.add(A_DATE)
    return signs


class Survey:
    """It sees every cell, since one leaver among thousands is enough to matter."""

    def __init__(self, heading: str, groups: Collection[str]) -> None:
        apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:100])
        self._heading = re.sub(r"[\W_]+", " ", searchable(apart)).strip()
        self._is_headed = bool(heading.strip())
        self._groups = groups
        self._cells: dict[str, None] = {}  # These are the first different ones, in order.
        self._filled = self._repeats = 0
        self._found: Likeness | None = None
        self._evidence: str | None = None

    def add(self, cell: str) -> None:
        if self._found or not (text := cell.strip()):
            return
        self._filled += 1
        if text in self._cells:
            self._repeats += 1
            return
        if len(self._cells) < MOST_KEPT:
            self._cells[text] = None
        if found := self._telling(text[:500].lower()):
            self._found, self._evidence = found, text

    def examples(self) -> list[str]:
        return [self._evidence] if self._evidence else list(self._cells)[:3]

    def likeness(self) -> Likeness | None:
        """None if the column is harmless."""
        if self._found:
            return self._found
        if self._mostly(_ADDRESS):
            return None
        is_harmless = self._has_harmless_heading()
        if self._mostly(_PHONE) and (is_harmless or not self._by_heading()):
            return None
        if found := self._by_heading():
            return found
        if not is_harmless:
            return self._by_shape() if self._cells else None
        # Under a heading such as Floor or Gender, 1 and F are not yes and no.
        has_answers = any(cell.isalpha() and cell.lower() != "f" for cell in self._cells)
        return _STATUS if has_answers and self._all_yes_or_no() else None

    def _has_harmless_heading(self) -> bool:
        """Every word must be harmless: "Manager" is, but "Manager approval" is not."""
        rest, found = _HARMLESS_WORDS.subn(" ", self._heading)
        others = {word for word in rest.split() if not word.isdigit()}
        return self._is_headed and found > 0 and others <= words.QUALIFIERS

    def _telling(self, text: str) -> Likeness | None:
        """What one cell is enough to show."""
        if text in self._groups:
            return _GROUP
        if text in _STATUS_WORDS:
            return _STATUS
        if signs := warning_signs(text):
            return self._dates() if A_DATE in signs else _STATUS
        return _GROUP if _HOURS.search(text) else None

    def _by_heading(self) -> Likeness | None:
        if self._headed(words.STATUSES):
            return _STATUS
        if self._headed(words.GROUPS):
            return _GROUP
        if not self._headed(f"{words.DATES}|{words.STARTS}|{words.ENDS}"):
            return None
        if self._all_yes_or_no():
            return _STATUS
        return self._times() if self._mostly(_TIME) else self._dates()

    def _by_shape(self) -> Likeness | None:
        if self._mostly(_DATE_AS_NUMBER):
            return self._dates()
        if self._mostly(_TIME):
            return self._times()
        if self._all_yes_or_no():
            return _STATUS
        if self._repeats >= self._filled / 4:
            return _CATEGORY
        are_labels = all(len(c.split()) <= 3 and not _DIGIT.search(c) for c in self._cells)
        return _CATEGORY if are_labels and len(self._cells) <= FEW else None

    def _dates(self) -> Likeness:
        return Likeness("dates", self._limits())

    def _times(self) -> Likeness:
        return Likeness("times of day", tuple(f"{limit}_time" for limit in self._limits()))

    def _limits(self) -> tuple[str, ...]:
        starts, ends = self._headed(words.STARTS), self._headed(words.ENDS)
        if starts == ends:
            return ("valid_until", "valid_from")
        return ("valid_from",) if starts else ("valid_until",)

    def _headed(self, pattern: str) -> bool:
        return re.search(pattern, self._heading) is not None

    def _all_yes_or_no(self) -> bool:
        return bool(self._cells) and all(cell.lower() in words.YES_OR_NO for cell in self._cells)

    def _mostly(self, pattern: re.Pattern[str]) -> bool:
        matching = sum(1 for cell in self._cells if pattern.fullmatch(cell[:500].lower()))
        return bool(matching) and matching * 2 >= len(self._cells)
