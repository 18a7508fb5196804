"""`veingate person import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import click

from veingate.access.names import some
from veingate.cli import completions
from veingate.cli.output import cell, confirm, count, examples, json_option, report, yes_option
from veingate.control.client import ask
from veingate.control.staff_import import ImportPeople

MOST_LISTED = 20


@click.command(
    "import",
    epilog=examples(
        "veingate person import staff.xlsx --dry-run",
        "veingate person import staff.csv --group staff --dates dmy --suspend-missing",
    ),
)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--group", shell_complete=completions.groups, help="If the file has no such column.")
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="The order in 01/02/2027.")
@click.option("--encoding", help="Of a CSV file, such as cp1251, if its letters come out wrong.")
@click.option("--sheet", help="The sheet to read, if several list people.")
@click.option("--suspend-missing", is_flag=True, help="Suspend everyone who is not in the file.")
@click.option("--invite", is_flag=True, help="Let an enroller enrol those who are added.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@yes_option
@json_option
def import_people(
    file: Path,
    dates: Literal["dmy", "mdy"] | None,
    encoding: str | None,
    sheet: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Add and update people from a CSV or xlsx file, all or nothing.

    Columns: id, name, and optionally group, valid from, valid until, card and duress card.
    """
    from veingate.stafflist.rows import read_staff_list

    staff = read_staff_list(file, encoding=encoding, sheet=sheet)

    def run(*, dry_run: bool) -> Any:
        return ask(ImportPeople(rows=staff.rows, date_order=dates, dry_run=dry_run, **options))

    if options["suspend_missing"] and not dry_run and (leaving := run(dry_run=True)["suspended"]):
        confirm(
            f"Suspend {count(len(leaving), 'person', 'people')}: {some(leaving, MOST_LISTED)}?", yes
        )
    result = run(dry_run=dry_run) | {"notes": staff.notes}
    report(result, as_json, *_summary(result))


def _summary(result: dict[str, Any]) -> Iterator[str]:
    dry_run = result["dry_run"]
    titles = {
        "added": "Would add" if dry_run else "Added",
        "removed_before": "Of those, removed from this door before",
        "suspended": "Would suspend" if dry_run else "Suspended",
        "still_suspended": "Listed, but staying suspended",
    }
    for key, title in titles.items():
        if result[key]:
            yield f"{title} ({len(result[key]):,}): {some(result[key], MOST_LISTED)}"
    if result["updated"]:
        yield f"{'Would update' if dry_run else 'Updated'} ({len(result['updated']):,}):"
    for person, changes in result["changes"].items():
        parts = (f"{name} {cell(old)} -> {cell(new)}" for name, (old, new) in changes.items())
        yield f"  {person}: {'; '.join(parts)}"
    if result["without_hours"]:
        people = count(result["without_hours"], "new person", "new people")
        yield f"{people} may come in at any hour, once enrolled."
    yield from result["notes"]
    ending = " This was a dry run, so nothing was changed." * dry_run
    yield f"{result['unchanged']:,} unchanged.{ending}"
