"""`veingate person import`."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from veingate.access.details import ImportOptions
from veingate.access.names import fold, some
from veingate.api.client import ask
from veingate.api.staff_import import (
    MOST_LISTED,
    FieldChanges,
    ImportPeople,
    ImportSummary,
    ShowLayouts,
)
from veingate.cli import completions
from veingate.cli.confirming import ask_confirmed
from veingate.cli.output import cell, examples, json_option, report, yes_option
from veingate.words import count

if TYPE_CHECKING:
    from veingate.stafflist.rows import StaffList


@click.command(
    "import",
    epilog=examples(
        "veingate person import staff.xlsx --dry-run",
        "veingate person import staff.csv --group staff --dates dmy --suspend-missing",
        "veingate person import hr.csv --column Team=group --group-for Cleaning=nights",
        "veingate person import hr.csv --column Status=status --status 'On leave=suspended'",
    ),
)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--column", multiple=True, metavar="HEADING=FIELD", help="Read a column as a field.")
@click.option("--ignore", multiple=True, metavar="HEADING", help="Pass over a column.")
@click.option("--group-for", multiple=True, metavar="CELL=GROUP", help="A department's group.")
@click.option("--status", multiple=True, metavar="CELL=active|suspended", help="What it means.")
@click.option("--blank", multiple=True, metavar="CELL", help="A cell that means no date or card.")
@click.option("--forget", is_flag=True, help="Drop what was remembered of the five options above.")
@click.option("--group", shell_complete=completions.groups, help="If the file gives them none.")
@click.option("--widen", is_flag=True, help="Let the file give existing people more access.")
@click.option("--renamed", multiple=True, metavar="ID", help="The same person, with a new name.")
@click.option("--all-renamed", is_flag=True, help="Every new name is the same person's.")
@click.option("--replace", multiple=True, metavar="ID", help="Erase its holder, and add the new.")
@click.option("--suspend-missing", is_flag=True, help="Suspend those who have left this list.")
@click.option("--adopt", is_flag=True, help="People on no list can be missing from this one.")
@click.option("--list", "list_name", metavar="NAME", help="Which staff list the file is.")
@click.option("--invite", is_flag=True, help="Let an enroller enrol those who are added.")
@click.option(
    "--dates",
    "date_order",
    type=click.Choice(["dmy", "mdy", "excel"]),
    help="The order in 01/02/2027, or day numbers such as 46419.",
)
@click.option("--midnight", type=click.Choice(["exact", "whole-day"]), help="An end at 00:00.")
@click.option("--hidden-rows", type=click.Choice(["skip", "include"]), help="In a workbook.")
@click.option("--encoding", help="Of a CSV file, such as cp1251, if its letters come out wrong.")
@click.option("--sheet", help="The sheet to read, if several list people.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@yes_option
@json_option
def import_people(file: Path, dry_run: bool, yes: bool, as_json: bool, **given: Any) -> None:
    """Add and update people from a CSV or xlsx file.

    Fields: id, name (or first-name and last-name), and optionally group, status, valid-from,
    valid-until, valid-from-time, valid-until-time, card and duress-card.

    A column that may bear on access stops the import until it is mapped or ignored. The answers
    are remembered for the next file with such headings.
    """
    staff = _read(file, given)
    wanted = {name: given[name] for name in ImportOptions.__struct_fields__ if name in given}
    options = ImportOptions(file_name=file.stem.encode(errors="replace").decode(), **wanted)
    request = ImportPeople(rows=staff.rows, options=options, layout=staff.layout, dry_run=dry_run)
    result = ask_confirmed(request, yes)
    with_notes = msgspec.to_builtins(result) | {"notes": staff.notes}
    report(with_notes, as_json, *_summary(result, staff.notes))


def _read(file: Path, given: dict[str, Any]) -> "StaffList":
    from veingate.stafflist.choices import IGNORE, Choices
    from veingate.stafflist.headings import HEADINGS
    from veingate.stafflist.rows import read_staff_list

    fields = [field.replace("_", "-") for field in HEADINGS]
    columns = _pairs("--column", given["column"], fields)
    statuses = _pairs("--status", given["status"], ["active", "suspended"])
    door = ask(ShowLayouts())
    choices = Choices(
        **{name: given[name] for name in ("encoding", "sheet", "hidden_rows", "midnight")},
        columns={fold(heading): IGNORE for heading in given["ignore"]}
        | {heading: field.replace("-", "_") for heading, field in columns.items()},
        groups=_pairs("--group-for", given["group_for"]),
        statuses={text: meaning == "suspended" for text, meaning in statuses.items()},
        blanks=tuple(map(fold, given["blank"])),
        remembered=[] if given["forget"] else door.layouts,
        door_groups=door.groups,
    )
    return read_staff_list(file, choices)


def _pairs(option: str, typed: tuple[str, ...], meanings: Collection[str] = ()) -> dict[str, str]:
    """Each `TEXT=MEANING`, folded. With no `meanings`, any will do."""
    pairs: dict[str, str] = {}
    for one in typed:
        text, equals, meaning = map(fold, one.rpartition("="))
        if meanings:
            meaning = meaning.replace(" ", "-").replace("_", "-")
        if not equals or not meaning or (meanings and meaning not in meanings):
            choice = f"one of {', '.join(meanings)}" if meanings else "a group"
            raise click.UsageError(f"{option} {one!r} must end in = and {choice}.")
        if pairs.setdefault(text, meaning) != meaning:
            raise click.UsageError(f"{option} gives {text!r} two meanings.")
    return pairs


def _summary(result: ImportSummary, notes: list[str]) -> Iterator[str]:
    dry_run, listed = result.dry_run, repr(result.list_name)
    titles = {
        "added": "Would add" if dry_run else "Added",
        "added_suspended": "Of those, suspended by their status",
        "removed_before": "Of those, removed from this door before",
        "replaced": "Of those, in place of an earlier holder of the ID, who is erased",
        "suspended": "Would suspend" if dry_run else "Suspended",
        "still_suspended": "Listed, but staying suspended",
        "spared": f"Not in the file, but left alone, not being on the list {listed}",
        "kept_group": "Not moved by --group, as it would give them other hours",
    }
    for key, title in titles.items():
        if ids := getattr(result, key):
            yield f"{title} ({len(ids):,}): {some(ids, MOST_LISTED)}"
    if result.updated:
        yield f"{'Would update' if dry_run else 'Updated'} ({len(result.updated):,}):"
        yield from _changes(result.changes)
    if result.without_hours:
        people = count(result.without_hours, "new person", "new people")
        yield f"{people} may come in at any hour, once enrolled."
    yield f"The file is of the list {listed}."
    yield from notes
    if result.withheld:
        yield f"Held back, as it would widen access ({len(result.withheld):,}):"
        yield from _changes(result.withheld)
        yield "To make those changes too, give --widen."
    ending = " This was a dry run, so nothing was changed." if dry_run else ""
    yield f"{result.unchanged:,} unchanged.{ending}"


def _changes(people: FieldChanges) -> Iterator[str]:
    for person, changes in people.items():
        parts = (f"{name} {cell(old)} -> {cell(new)}" for name, (old, new) in changes.items())
        yield f"  {person}: {'; '.join(parts)}"
