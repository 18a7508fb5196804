"""One part of the account, as the terminal, the JSON and the page all show it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Figure:
    name: str  # for its file
    caption: str
    png: bytes


@dataclass
class Section:
    name: str
    title: str
    explanation: str = ""  # what the reader does here, for the page alone
    start: float = 0.0
    seconds: float = 0.0
    ok: bool = True
    lines: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)

    def show(self, name: str, caption: str, png: bytes) -> None:
        self.figures.append(Figure(name, caption, png))


def describe_levels(levels: Iterable[float]) -> str:
    percents = [round(100 * level) for level in levels]
    return f"LEDs {' '.join(map(str, percents))} %" if any(percents) else "LEDs off"
