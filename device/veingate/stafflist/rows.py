"""Reading the people of a staff list. Nothing that could limit their access is passed over."""

import functools
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from veingate.access.details import Details, StaffRow
from veingate.access.layout import Layout
from veingate.access.names import some
from veingate.access.people import MAX_PEOPLE
from veingate.errors import VeingateError
from veingate.stafflist import midnight, words
from veingate.stafflist.choices import IGNORE, Choices, stop_to_ask
from veingate.stafflist.columns import Column, question_about, settle
from veingate.stafflist.headings import NAMING
from veingate.stafflist.ignored import IgnoredColumns
from veingate.stafflist.meanings import Meanings
from veingate.stafflist.survey import A_DATE, Survey, warning_signs
from veingate.stafflist.table import Table, find_table

MAX_ROWS = 1_048_576  # This is Excel's own limit, and empty rows count.
LIMITS = ("valid_from", "valid_until")
_SPOILED = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+|NOT-CALCULATED)|\d([.,]\d+)?[Ee]\+\d+")
# Two ways to keep Excel off leading zeros, and a whole number that was exported as a float.
_DRESSED = re.compile(r"""="(.*)"|'(\d.*)|(\d+)\.0""")
# What another code page looks like when read as Windows-1252: symbols, or runs of accents.
_GARBLED = re.compile(r"[^\x00-\x7f\w‘’“”–—´\xa0]|[¹²³¼½¾]|[^\x00-\x7f]{3}")
# A cell with none of these cannot match any of the three patterns above.
_UNUSUAL = re.compile(r"[#+='.?\x80-\U0010ffff]")
_LEAVER_MARK = re.compile(
    rf"(?:[(\[*]|\bz+_) ?(?:{'|'.join(words.ENDED)})(?![^\W_])"
    rf"|(?<![^\W_])(?:{'|'.join(words.NEVER_A_NAME)})(?![^\W_])"
)


class StaffList(NamedTuple):
    rows: list[StaffRow]
    notes: list[str]  # These tell the admin how it was read.
    layout: Layout


def read_staff_list(path: Path, choices: Choices) -> StaffList:
    table = find_table(path, choices)
    columns = settle(table.columns, choices)
    reader = _RowReader(table, columns, Meanings(columns, choices))
    surveys = {c: Survey(c.heading, set(choices.door_groups)) for c in columns if c.field is None}
    ignored = IgnoredColumns(columns, choices, reader.meanings.layout)
    people, hidden = [], []
    for number, row in _filled_rows(table):
        if number in table.hidden:
            hidden.append(str(number))
            if choices.hidden_rows != "include":
                continue
        people.append(reader.read(number, row))
        ignored.add(row)
        for column, survey in surveys.items():
            if column.place < len(row):
                survey.add(row[column.place])
        if len(people) > MAX_PEOPLE:
            raise VeingateError(f"The file is over the limit of {MAX_PEOPLE:,} people.")

    questions = [asked for pair in surveys.items() if (asked := question_about(*pair))]
    if hidden and not choices.hidden_rows:
        questions.append(
            f"Some rows are hidden, filtered out or struck through: {some(hidden)}. "
            "Give --hidden-rows skip or --hidden-rows include."
        )
    questions += [*_about_titles(table, columns), *ignored.questions()]
    stop_to_ask(questions + reader.meanings.questions)

    notes = list(_notes(table, columns, people))
    if hidden:
        fate = "left out" if choices.hidden_rows == "skip" else "included"
        notes.append(f"Hidden, filtered or struck rows ({len(hidden):,}) were {fate}.")
    starts, ends = reader.dates.values()
    if plain := midnight.as_plain_dates(starts, ends, choices):
        people = [_without_midnights(row, plain) for row in people]
        notes.append("Dates at 00:00 were read as whole days. If not, give --midnight exact.")
    layout = replace(reader.meanings.layout, accepted_signs=ignored.accepted_signs())
    return StaffList(people, notes, layout)


def _about_titles(table: Table, columns: list[Column]) -> Iterator[str]:
    if any(column.field == "valid_until" for column in columns):
        return
    for title in table.titles:
        if A_DATE in warning_signs(title) and re.search(words.AN_END_IN_A_TITLE, title.lower()):
            yield (
                f"The title {title[:80]!r} gives an end, but no column does. Add a column "
                "`valid until`, or delete the title."
            )


def _filled_rows(table: Table) -> Iterator[tuple[int, list[str]]]:
    header = [column.heading for column in table.columns]
    for number, row in enumerate(table.body, start=table.header_row + 1):
        if number > MAX_ROWS:
            raise VeingateError(f"The file is over the limit of {MAX_ROWS:,} rows.")
        if any(map(str.strip, row)) and row != header:
            yield number, row


def _notes(table: Table, columns: list[Column], people: list[StaffRow]) -> Iterator[str]:
    if chosen := [c for c in columns if c.is_chosen and c.field != IGNORE]:
        pairs = (f"{c.label} as {str(c.field).replace('_', '-')}" for c in chosen)
        yield f"Columns that are mapped: {', '.join(pairs)}."
    if idle := [c.label for c in columns if c.field in (None, IGNORE) and c.heading.strip()]:
        yield f"Columns that have no effect: {', '.join(idle)}."
    accented = (name for one in people if (name := one.details.name) and not name.isascii())
    if table.assumed_code_page and (sample := next(accented, None)):
        yield f"Read as Windows-1252: {sample}. If that is wrong, give --encoding."


def _without_midnights(row: StaffRow, plain: set[str]) -> StaffRow:
    def dates(cells: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(midnight.without_midnight(cell) if cell in plain else cell for cell in cells)

    return replace(row, starts=dates(row.starts), ends=dates(row.ends))


class _Terms(NamedTuple):
    """What a row says, apart from who the person is."""

    fields: dict[str, str]
    starts: tuple[str, ...]
    ends: tuple[str, ...]
    suspended: bool
    problems: list[str]


class _RowReader:
    def __init__(self, table: Table, columns: list[Column], meanings: Meanings) -> None:
        self.meanings = meanings
        self.dates: dict[str, set[str]] = {limit: set() for limit in LIMITS}  # These were read.
        self._table = table
        self._columns: dict[str, list[Column]] = {}  # The key is their field.
        self._places: list[tuple[int, str]] = []
        for column in columns:
            if column.field and column.field != IGNORE:
                self._columns.setdefault(column.field, []).append(column)
                self._places.append((column.place, column.field))
        self._blank_names = {field: "" for field in NAMING if field in self._columns}
        # A staff list repeats a few groups, dates and statuses many times.
        self._terms = functools.lru_cache(maxsize=4096)(self._read_terms)

    def read(self, number: int, row: list[str]) -> StaffRow:
        problems = []
        if any(map(str.strip, row[len(self._table.columns) :])):
            problems.append(
                "It has more cells than the header. Give every column a heading, and put quotes "
                "round a name with a comma."
            )
        # A row that stops short has no cells for its last fields, and so clears none of them.
        values, others = dict(self._blank_names), []
        for place, field in self._places:
            if place >= len(row):
                break
            text = row[place].strip()
            if _UNUSUAL.search(text):
                text = _undressed(text)
                if damage := self._damage(text, field):
                    problems.append(damage)
            if field in values:
                values[field] = text
            else:
                others.append((field, text))
        _join_names(values)
        if values["name"].isdecimal() and values["id"].replace(" ", "").rstrip(":").isalpha():
            problems.append("It looks like a total, and not a person. Delete it.")
        if not values["name"].strip() and values["id"].lower().rstrip("s:") in words.ENDED:
            problems.append("It seems to head a section of leavers. Delete it, and their rows too.")
        if problems or not values["id"] or not values["name"].strip():
            return StaffRow(number, Details(**values), problems)

        terms = self._terms(tuple(others))
        problems += terms.problems
        if not terms.suspended and _LEAVER_MARK.search(values["name"].lower()):
            problems.append(
                f"The name {values['name'][:60]!r} marks a leaver. Delete the row, or say so in a "
                "status column."
            )
        details = Details(**values, **terms.fields)
        return StaffRow(number, details, problems, terms.starts, terms.ends, terms.suspended)

    def _read_terms(self, fields_and_cells: tuple[tuple[str, str], ...]) -> _Terms:
        cells: dict[str, list[str]] = {}
        for field, text in fields_and_cells:
            cells.setdefault(field, []).append(text)
        values: dict[str, str] = {}
        problems: list[str] = []
        if "group" in cells:
            values["group"] = self.meanings.group(cells["group"][0])
        for field in ("card", "duress_card"):
            if field in cells:
                (values[field],) = self._dates_or_cards(field, cells)
        starts, ends = (self._limits(limit, cells, problems) for limit in LIMITS)
        statuses = zip_longest(self._columns.get("status", ()), cells.get("status", ()))
        suspensions = [self.meanings.suspends(column, text or "") for column, text in statuses]
        return _Terms(values, starts, ends, any(suspensions), problems)

    def _dates_or_cards(self, field: str, cells: dict[str, list[str]]) -> list[str]:
        pairs = zip(self._columns[field], cells[field], strict=False)
        return [self.meanings.date_or_card(column.label, text) for column, text in pairs]

    def _limits(
        self, limit: str, cells: dict[str, list[str]], problems: list[str]
    ) -> tuple[str, ...]:
        dates = self._dates_or_cards(limit, cells) if limit in cells else []
        if time := "".join(cells.get(f"{limit}_time", ())):
            if not any(dates):
                problems.append(f"The time {time[:20]!r} has no date.")
            dates = [f"{midnight.without_midnight(day)} {time}" for day in dates if day]
        self.dates[limit].update(dates)
        return tuple(dates)

    def _damage(self, text: str, field: str) -> str | None:
        if _SPOILED.fullmatch(text):
            return f"The spreadsheet has turned the {field.replace('_', ' ')} into {text}."
        is_guess = self._table.assumed_code_page
        if "\ufffd" in text or "??" in text or (is_guess and _GARBLED.search(text)):
            return f"{text[:60]!r} is garbled. Save as CSV UTF-8, or give --encoding."
        return None


def _undressed(text: str) -> str:
    dressed = _DRESSED.fullmatch(text)
    return "".join(dressed.groups("")) if dressed else text


def _join_names(values: dict[str, str]) -> None:
    first, last = values.pop("first_name", None), values.pop("last_name", None)
    if "name" not in values:
        values["name"] = f"{first or ''} {last or ''}"
    elif first is None and last and last not in values["name"]:  # The other column is "Surname".
        values["name"] += f" {last}"
    elif last is None and first and first not in values["name"]:  # The other is "First name".
        values["name"] = f"{first} {values['name']}"
