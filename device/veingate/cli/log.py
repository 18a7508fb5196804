"""`veingate log` and `veingate why`."""

import csv
import sys
from collections.abc import Callable
from typing import Any, get_args

import click

from veingate.access.events import Kind
from veingate.api.client import ask
from veingate.api.log import ExplainedEvent, LoggedEvent, ReadLog, VerifyLog, Why
from veingate.cli import completions
from veingate.cli.output import (
    cell,
    examples,
    inert,
    is_bare,
    json_option,
    report,
    say,
    to_json,
)
from veingate.errors import VeingateError
from veingate.words import count

Events = list[LoggedEvent]
SCREENFUL = 50
COLUMNS = ("seq", "time", "kind", "person", "name", "actor")


@click.group(
    invoke_without_command=True,
    epilog=f"Kinds: {', '.join(get_args(Kind))}.\n\n"
    + examples(
        "veingate log --person ana --since yesterday",
        "veingate log --kind denied --follow",
        "veingate log --since 2027-03-01 --until 2027-03-31 --csv > march.csv",
    ),
)
@click.option("--person", metavar="ID", shell_complete=completions.ids, help="Only this person.")
@click.option("--kind", "kinds", multiple=True, help="Only these kinds. May be repeated.")
@click.option("--since", metavar="TIME", help="Such as 2027-03-01, today, 'mon 08:00' or 2h.")
@click.option("--until", metavar="TIME", help="A day alone includes the whole of it.")
@click.option("--last", "-n", type=click.IntRange(0, 10**9), help="Only the latest few.")
@click.option("--follow", "-f", is_flag=True, help="Go on showing events as they happen.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, one event a line.")
@click.pass_context
def log(
    context: click.Context,
    /,
    kinds: tuple[str, ...],
    last: int | None,
    as_csv: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Show, follow, export or verify the log.

    A terminal gets the latest 50 events, unless you give --since or --last. Exports get them all.
    """
    if not is_bare(context, as_json):
        return
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    glancing = filters["follow"] or (sys.stdout.isatty() and not as_csv and not as_json)
    if last is None and glancing and not filters["since"]:
        last = SCREENFUL
    named = [kind for text in kinds for kind in text.split(",")]
    show = _csv_writer() if as_csv else _json_lines if as_json else _lines
    result = ask(ReadLog(kinds=named, last=last, **filters), show)
    if result.unwritten:
        say(f"{count(result.unwritten, 'event')} cannot be saved yet: see `status`.", err=True)


def _details(event: LoggedEvent) -> str:
    return ", ".join(f"{name} {cell(value)}" for name, value in event.detail.items())


def _when(time: str) -> str:
    return time[:19].replace("T", " ")


def _lines(events: Events) -> None:
    def line(event: LoggedEvent) -> str:
        who = " ".join(filter(None, [event.person, event.name and f"({event.name})"]))
        parts = filter(None, [who, _details(event), event.actor and f"by {event.actor}"])
        return f"{_when(event.time)}  {event.kind:<16}  {'; '.join(parts)}".rstrip()

    say(*map(line, events))


def _json_lines(events: Events) -> None:
    click.echo("\n".join(map(to_json, events)))


def _csv_writer() -> Callable[[Events], None]:
    sys.stdout.write("\ufeff")  # without which Excel garbles accents
    writer = csv.writer(sys.stdout)
    writer.writerow([*COLUMNS, "detail"])

    def write(events: Events) -> None:
        for event in events:
            writer.writerow(
                map(inert, [*(getattr(event, c) or "" for c in COLUMNS), _details(event)])
            )
        sys.stdout.flush()

    return write


@log.command(epilog=examples("veingate log verify"))
@json_option
def verify(as_json: bool) -> None:
    """Check that no event was edited, removed, added or reordered."""
    result = ask(VerifyLog())
    whole = [f"The log is whole: {count(result.events, 'event')}, ending in {result.head}."]
    report(result, as_json, *(whole if result.ok else []))
    if not result.ok:
        raise VeingateError(f"The log does not verify: {'; '.join(result.problems)}.")


@click.command(epilog=examples("veingate why ana", "veingate why ana --at 'sat 10:00'"))
@completions.id_argument
@click.option("--at", metavar="TIME", help="Such as '2027-03-01 08:15' or 'yesterday 18:30'.")
@json_option
def why(person_id: str, at: str | None, as_json: bool) -> None:
    """Explain a past refusal, or predict a decision."""
    answer = ask(Why(person_id, at))
    lines = list(map(_attempt, answer.logged))
    if answer.unmatched:
        unmatched = count(answer.unmatched, "placement")
        lines.append(f"{unmatched} round then matched nobody, and could have been theirs.")
    verdict = "let in with two fingers" if answer.two_fingers else "let in"
    if not answer.granted:
        verdict = f"refused, because {answer.explanation}"
    lines.append(f"By today's rules, at {_when(answer.at)} {answer.id} would be {verdict}.")
    if answer.group:
        lines.append(f"Their group is {answer.group}, whose hours are: {answer.hours}.")
    if answer.held_open:
        lines.append("But the hold-open schedule unlocks the door for everyone then.")
    if not answer.clock_trusted:
        lines.append("The clock is not trusted now, so people with time limits are refused.")
    report(answer, as_json, *lines)


def _attempt(event: ExplainedEvent) -> str:
    text = f"{_when(event.time)}: {event.kind}"
    if "restored_from" in event.detail:
        text += ", in the log of a restored backup"
    return f"{text}, because {event.explanation}." if event.explanation else f"{text}."
