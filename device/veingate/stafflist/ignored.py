"""Keeping watch on columns that are ignored, since what was harmless last week may not be now."""

from collections.abc import Iterator

from veingate.access.layout import Layout
from veingate.stafflist.choices import IGNORE, Choices, option
from veingate.stafflist.columns import Column
from veingate.stafflist.survey import A_DATE, warning_signs


class IgnoredColumns:
    """A remembered --ignore covers only the warning signs that were there when it was given."""

    def __init__(self, columns: list[Column], choices: Choices, layout: Layout) -> None:
        self._answered_now = choices.columns
        self._accepted = layout.accepted_signs
        # For each column, this holds the signs that were found, each with its first cell.
        self._found: dict[Column, dict[str, str]] = {c: {} for c in columns if c.field == IGNORE}

    def add(self, row: list[str]) -> None:
        for column, found in self._found.items():
            if column.place < len(row):
                for sign in warning_signs(row[column.place]):
                    found.setdefault(sign, row[column.place])

    def questions(self) -> Iterator[str]:
        for column, found in self._found.items():
            new = sorted(found.keys() - self._accepted.get(column.key, ()))
            if new and column.key not in self._answered_now:
                field = "valid-until" if new == [A_DATE] else "status"
                yield (
                    f"The column {column.label!r} was ignored before, but now holds "
                    f"{found[new[0]][:40]!r}. Give {option('column', f'{column.label}={field}')} "
                    f"or {option('ignore', column.label)}."
                )

    def accepted_signs(self) -> dict[str, tuple[str, ...]]:
        accepted = dict(self._accepted)
        for column, found in self._found.items():
            if found:
                accepted[column.key] = tuple(sorted({*accepted.get(column.key, ()), *found}))
        return accepted
