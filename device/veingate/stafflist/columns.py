"""Which field each column of a staff list fills, and the questions about the rest."""

import difflib
from typing import NamedTuple

from veingate.access.names import fold, nearest, unknown
from veingate.stafflist.choices import IGNORE, Choices, option, stop_to_ask
from veingate.stafflist.headings import NAMING, bare, field_of, is_usual
from veingate.stafflist.survey import Survey

# Of several such columns, the one that gives the least access counts.
REPEATABLE = ("status", "valid_from", "valid_until")
_LIMITS = {"group": "group", "validfrom": "valid_from", "validuntil": "valid_until"}


class Column(NamedTuple):
    place: int
    heading: str  # This is as it is written, and may be blank.
    label: str  # Options call it this.
    field: str | None  # This is IGNORE if it has no effect, and None if it is not understood.
    is_chosen: bool  # An admin chose the field, and it does not follow from the heading.

    @property
    def key(self) -> str:
        return fold(self.label)


def label_columns(header: list[str], choices: Choices) -> list[Column]:
    """A column with no heading of its own is called by its number, as in "column 4"."""
    labels: dict[str, str] = {}
    for number, heading in enumerate(header, start=1):
        label = " ".join(heading[:100].split())
        label = label if fold(label) and fold(label) not in labels else f"column {number}"
        labels[fold(label) if fold(label) not in labels else f"{number}"] = label
    chosen = choices.recall(list(labels)).columns | choices.columns
    return [
        Column(place, heading, label, chosen.get(key) or field_of(heading), key in chosen)
        for place, (heading, (key, label)) in enumerate(zip(header, labels.items(), strict=True))
    ]


def is_header(columns: list[Column]) -> bool:
    fields = {column.field for column in columns}
    return "id" in fields and ("name" in fields or {"first_name", "last_name"} <= fields)


def settle(columns: list[Column], choices: Choices) -> list[Column]:
    """The columns, with no field filled twice by accident. It raises if that needs an answer."""
    keys = [column.key for column in columns]
    for key in choices.columns.keys() - keys:
        labels = ", ".join(column.label for column in columns)
        raise unknown("column", key, nearest(key, keys), f"The file has {labels}.")
    questions, spare = [], set()
    for field in dict.fromkeys(column.field for column in columns):
        rivals = [column for column in columns if column.field == field]
        if field is None or field == IGNORE or len(rivals) == 1:
            continue
        if field in REPEATABLE:
            # Naming one of them is enough to say that they all count.
            if not any(column.is_chosen for column in rivals):
                questions.append(_about_rivals(rivals, field))
            continue
        best = [column for column in rivals if column.is_chosen]
        best = best or [column for column in rivals if is_usual(column.heading, field)]
        if len(best) == 1 and (field in NAMING or best[0].is_chosen):
            spare |= {column.place for column in rivals if column is not best[0]}
        else:
            questions.append(_about_rivals(best if len(best) > 1 else rivals, field))
    stop_to_ask(questions)
    return [c._replace(field=None) if c.place in spare else c for c in columns]


def _about_rivals(rivals: list[Column], field: str) -> str:
    twins = " and ".join(repr(column.label) for column in rivals)
    ways = " or ".join(option("ignore", column.label) for column in rivals)
    if field in REPEATABLE:
        ways += f", or {_mapping(rivals[-1], field)} to let the stricter count"
    return f"The columns {twins} mean the same. Give {ways}."


def _mapping(column: Column, field: str) -> str:
    return option("column", f"{column.label}={field.replace('_', '-')}")


def question_about(column: Column, survey: Survey) -> str | None:
    """What must be answered before a column that is not understood may be passed over."""
    ignore = option("ignore", column.label)
    if near := difflib.get_close_matches(bare(column.heading), _LIMITS, 1, 0.8):
        field = _LIMITS[near[0]]
        return (
            f"Is the column {column.label!r} meant as {field.replace('_', ' ')!r}? "
            f"Give {_mapping(column, field)} or {ignore}."
        )
    if likeness := survey.likeness():
        examples = ", ".join(repr(cell[:40]) for cell in survey.examples()) or "it is empty"
        ways = " or ".join([*(_mapping(column, field) for field in likeness.fields), ignore])
        return f"The column {column.label!r} looks like {likeness.what} ({examples}). Give {ways}."
    return None
