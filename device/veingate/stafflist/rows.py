"""Reading the people of a staff list. Nothing that could limit their access is passed over."""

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
from veingate.stafflist import midnight
from veingate.stafflist.choices import IGNORE, Choices, stop_to_ask
from veingate.stafflist.columns import NAMING, Column, question_about, settle
from veingate.stafflist.meanings import Meanings
from veingate.stafflist.survey import Survey
from veingate.stafflist.table import Table, find_table

MAX_ROWS = 1_048_576  # Excel's own limit, empty rows included
LIMITS = ("valid_from", "valid_until")
_SPOILED = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+|NOT-CALCULATED)|\d([.,]\d+)?[Ee]\+\d+")
# Two ways to keep Excel off leading zeros, and a whole number that was exported as a float.
_DRESSED = re.compile(r"""="(.*)"|'(\d.*)|(\d+)\.0""")
# What another code page looks like when read as Windows-1252: symbols, or runs of accents.
_GARBLED = re.compile(r"[^\x00-\x7f\w‘’“”–—´\xa0]|[¹²³¼½¾]|[^\x00-\x7f]{3}")


class StaffList(NamedTuple):
    rows: list[StaffRow]
    notes: list[str]  # what the admin should know of how it was read
    layout: Layout


def read_staff_list(path: Path, choices: Choices) -> StaffList:
    table = find_table(path, choices)
    columns = settle(table.columns, choices)
    reader = _RowReader(table, columns, Meanings(columns, choices))
    surveys = {c: Survey(c.heading, set(choices.door_groups)) for c in columns if c.field is None}
    people, hidden = [], []
    for number, row in _filled_rows(table):
        if number in table.hidden:
            hidden.append(str(number))
            if choices.hidden_rows != "include":
                continue
        people.append(reader.read(number, row))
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
    stop_to_ask(questions + reader.meanings.questions)

    notes = list(_notes(table, columns, people))
    if hidden:
        fate = "left out" if choices.hidden_rows == "skip" else "included"
        notes.append(f"Hidden, filtered or struck rows ({len(hidden):,}) were {fate}.")
    starts, ends = reader.dates.values()
    if plain := midnight.as_plain_dates(starts, ends, choices):
        people = [_without_midnights(row, plain) for row in people]
        notes.append("Dates at 00:00 were read as whole days. If not, give --midnight exact.")
    return StaffList(people, notes, reader.meanings.layout)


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


class _RowReader:
    def __init__(self, table: Table, columns: list[Column], meanings: Meanings) -> None:
        self.meanings = meanings
        self.dates: dict[str, set[str]] = {limit: set() for limit in LIMITS}  # all that it has read
        self._table = table
        self._columns: dict[str, list[Column]] = {}  # by field
        for column in columns:
            if column.field and column.field != IGNORE:
                self._columns.setdefault(column.field, []).append(column)

    def read(self, number: int, row: list[str]) -> StaffRow:
        problems = []
        if any(map(str.strip, row[len(self._table.columns) :])):
            problems.append(
                "It has more cells than the header. Give every column a heading, and put quotes "
                "round a name with a comma."
            )
        # A row that stops short has no cells for its last fields, and so clears none of them.
        cells: dict[str, list[str]] = {}
        for field, columns in self._columns.items():
            cells[field] = [_undressed(row[c.place]) for c in columns if c.place < len(row)]
            problems += [found for text in cells[field] if (found := self._damage(text, field))]
        values = {field: "".join(cells[field]) for field in NAMING if field in cells}
        _join_names(values)
        if values["name"].isdecimal() and values["id"].replace(" ", "").rstrip(":").isalpha():
            problems.append("It looks like a total, and not a person. Delete it.")
        if problems or not values["id"] or not values["name"].strip():
            return StaffRow(number, Details(**values), problems)  # no use asking about its cells

        if cells.get("group"):
            values["group"] = self.meanings.group(cells["group"][0])
        for field in ("card", "duress_card"):
            if cells.get(field):
                (values[field],) = self._dates_or_cards(field, cells)
        starts, ends = (self._limits(limit, cells, problems) for limit in LIMITS)
        statuses = zip_longest(self._columns.get("status", ()), cells.get("status", ()))
        suspensions = [self.meanings.suspends(column, text or "") for column, text in statuses]
        return StaffRow(number, Details(**values), problems, starts, ends, any(suspensions))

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


def _undressed(cell: str) -> str:
    text = cell.strip()
    dressed = _DRESSED.fullmatch(text)
    return "".join(dressed.groups("")) if dressed else text


def _join_names(values: dict[str, str]) -> None:
    first, last = values.pop("first_name", None), values.pop("last_name", None)
    if "name" not in values:
        values["name"] = f"{first or ''} {last or ''}"
    elif first is None and last and last not in values["name"]:  # columns "Name" and "Surname"
        values["name"] += f" {last}"
    elif last is None and first and first not in values["name"]:  # "Name" and "First name"
        values["name"] = f"{first} {values['name']}"
