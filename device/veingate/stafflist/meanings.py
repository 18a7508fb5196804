"""Turning a staff list's own words for groups, statuses and "no date" into the door's."""

import functools
import re

from veingate.access.layout import Layout
from veingate.access.names import fold, nearest, some, unknown
from veingate.errors import VeingateError
from veingate.stafflist import words
from veingate.stafflist.choices import Choices, option
from veingate.stafflist.columns import Column


class Meanings:
    """A cell that has no meaning yet adds to `questions`, once."""

    def __init__(self, columns: list[Column], choices: Choices) -> None:
        self.questions: list[str] = []
        self._door_groups = choices.door_groups
        self._status_keys = [column.key for column in columns if column.field == "status"]
        for group in choices.groups.values():
            if group not in self._door_groups:
                meant = nearest(group, self._door_groups)
                raise unknown("group", group, meant, "See `veingate group list`.")
        if choices.groups and not any(column.field == "group" for column in columns):
            raise VeingateError("--group-for needs a group column: give --column 'HEADING=group'.")
        if choices.statuses and not self._status_keys:
            raise VeingateError("--status needs a status column: give --column 'HEADING=status'.")
        headings = [column.key for column in columns]
        recalled = choices.recall(headings)
        statuses = {
            key: recalled.statuses.get(key, {}) | self._statuses_given(key, choices)
            for key in self._status_keys
        }
        self.layout = Layout(  # This holds all that has been said, now or before.
            headings=tuple(headings),
            columns=recalled.columns | choices.columns,
            groups=recalled.groups | choices.groups,
            statuses=recalled.statuses | statuses,
            blanks=tuple(sorted({*recalled.blanks, *choices.blanks})),
            accepted_signs=recalled.accepted_signs,
        )
        self.group = functools.cache(self._group)
        self.suspends = functools.cache(self._suspends)
        self.date_or_card = functools.cache(self._date_or_card)

    def _statuses_given(self, key: str, choices: Choices) -> dict[str, bool]:
        """With several status columns each answer names one, as "yes" may mean opposite things."""
        return {
            cell.removeprefix(f"{key}:").strip(): suspends
            for cell, suspends in choices.statuses.items()
            if cell.startswith(f"{key}:") or len(self._status_keys) == 1
        }

    def _group(self, cell: str) -> str:
        group = self.layout.groups.get(fold(cell), fold(cell))
        if group and group not in self._door_groups:
            if meant := nearest(cell, self._door_groups):
                remedy = f"Did you mean {meant!r}? Give {option('group-for', f'{cell}={meant}')}."
            else:
                mapping = option("group-for", f"{cell}=GROUP")
                remedy = f"Give {mapping}, with one of {some(self._door_groups)}."
            self.questions.append(f"There is no group {cell[:80]!r}. {remedy}")
        return group

    def _suspends(self, column: Column, cell: str) -> bool:
        word, said = fold(cell), self.layout.statuses[column.key]
        if word in said:
            return said[word]
        if word not in words.ACTIVE and word not in words.ENDED:
            name = cell if len(self._status_keys) == 1 else f"{column.label}:{cell}"
            self.questions.append(
                f"What does {repr(cell[:80]) if cell else 'a blank'} under {column.label!r} mean? "
                f"Give {option('status', f'{name}=suspended')} or "
                f"{option('status', f'{name}=active')}."
            )
        return word not in words.ACTIVE

    def _date_or_card(self, label: str, cell: str) -> str:
        if fold(cell) in self.layout.blanks:
            return ""
        if cell and cell != "0" and not re.search(r"[^\D0]", cell):
            self.questions.append(
                f"Does {cell[:80]!r} under {label!r} mean that there is none? If so, give "
                f"{option('blank', cell)}."
            )
        return cell
