"""Printing for people and for scripts. Users' text never reaches the terminal as control codes."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import click
import msgspec

from veingate.errors import VeingateError

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: f"\\u{code:04x}" for code in (*_CONTROLS, *range(0xD800, 0xE000))}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")


def examples(*lines: str) -> str:
    """An epilog that click does not rewrap."""
    return "\b\n" + "\n".join(["Example:" if len(lines) == 1 else "Examples:", *map(indent, lines)])


def indent(line: str) -> str:
    return f"  {line}"


def safe(text: object) -> str:
    text = str(text)
    return text if text.isprintable() else text.translate(_ESCAPES)


def say(*lines: str, err: bool = False) -> None:
    if lines:
        click.echo("\n".join(map(safe, lines)), err=err)


def to_json(data: object) -> str:
    return safe(msgspec.json.encode(data).decode())


def save_json(path: Path, fetch: Callable[[], object], yes: bool) -> None:
    """A private file. A place that cannot be written fails before `fetch` is called."""
    from veingate.files import replacing

    confirm(f"Replace {path}?", yes or not path.is_file())
    with replacing(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(fetch())) + b"\n")


def inert(value: object) -> str:
    """A CSV cell that a spreadsheet will not run as a formula."""
    text = safe(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def report(data: object, as_json: bool, *lines: str) -> None:
    """`data` for a script, or `lines` for a person."""
    if as_json:
        click.echo(to_json(data))
    else:
        say(*lines)


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value)) or "-"
    return "-" if value is None or value == "" else safe(value)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Aligned lines, one a row and never wrapped, so that they can be searched and paged."""
    from rich.cells import cell_len

    lines = [list(headings), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(line, widths, strict=True)).rstrip()
        for line in lines
    ]


def fields(values: Mapping[str, object]) -> list[str]:
    width = max(map(len, values))
    return [f"{name:<{width}}  {cell(value)}" for name, value in values.items()]


def is_bare(context: click.Context, as_json: bool) -> bool:
    """Whether a group that also acts by itself was called without a subcommand."""
    if context.invoked_subcommand and as_json:
        raise click.UsageError(f"Put --json after `{context.invoked_subcommand}`.")
    return context.invoked_subcommand is None


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise VeingateError(f"{question} Nothing was changed: add --yes to confirm.")
    if not click.confirm(safe(question), err=True):
        raise VeingateError("Nothing was changed.")
