"""What an admin says about a staff list, now or at an earlier import."""

import shlex
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from veingate.access.layout import Layout, closest
from veingate.errors import VeingateError
from veingate.stafflist.headings import NAMING, field_of
from veingate.stafflist.survey import Survey

IGNORE = "ignore"
MOST_QUESTIONS = 200


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Headings and cells are folded."""

    encoding: str | None = None
    sheet: str | None = None
    hidden_rows: Literal["skip", "include"] | None = None
    midnight: Literal["exact", "whole-day"] | None = None
    columns: dict[str, str] = field(default_factory=dict)  # Each has a field, or IGNORE.
    groups: dict[str, str] = field(default_factory=dict)
    statuses: dict[str, bool] = field(default_factory=dict)  # A key is "cell" or "heading:cell".
    blanks: tuple[str, ...] = ()
    remembered: list[Layout] = field(default_factory=list)
    door_groups: list[str] = field(default_factory=list)

    def recall(self, headings: list[str]) -> Layout:
        """A column such as Status stays ignored only in a file with the very same headings."""
        layout = closest(self.remembered, headings) or Layout()
        if set(headings) == set(layout.headings):
            return layout
        columns = {
            heading: meaning
            for heading, meaning in layout.columns.items()
            if meaning != IGNORE or not _may_limit_access(heading)
        }
        return replace(layout, columns=columns)


def _may_limit_access(heading: str) -> bool:
    return field_of(heading) not in (None, *NAMING) or Survey(heading, ()).likeness() is not None


def option(name: str, value: str) -> str:
    """An option as it would be typed into a shell."""
    return f"--{name} {shlex.quote(' '.join(value.split()))}"


def stop_to_ask(questions: list[str]) -> None:
    if len(questions) > MOST_QUESTIONS:
        questions = [*questions[:MOST_QUESTIONS], f"and {len(questions) - MOST_QUESTIONS:,} more"]
    if questions:
        raise VeingateError("\n".join(["Nothing was imported.", *questions]))
