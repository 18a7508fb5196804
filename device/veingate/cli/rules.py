"""`veingate schedule`, `group`, `holiday`, `rules` and `clock`."""

from typing import Any

import click
from msgspec.structs import asdict, astuple

from veingate.access.names import fold
from veingate.api import rules as api
from veingate.api.client import ask
from veingate.api.door import SetClock
from veingate.api.status import Status
from veingate.cli import completions
from veingate.cli.confirming import ask_confirmed
from veingate.cli.output import (
    examples,
    fields,
    is_bare,
    json_option,
    report,
    say,
    table,
    yes_option,
)
from veingate.cli.status import clock_text

COLUMNS = {
    "schedules": api.ScheduleRow.__struct_fields__,
    "groups": api.GroupRow.__struct_fields__,
    "holidays": api.HolidayRow.__struct_fields__,
}


def _warn_if_held_open(book: api.RuleBook) -> None:
    if book.held_open_now:
        say("The door is UNLOCKED now, by the hold-open schedule.", err=True)


def _list(book: api.RuleBook, what: str, as_json: bool, only: str | None = None) -> None:
    _warn_if_held_open(book)
    found = [row for row in getattr(book, what) if only is None or row.name == fold(only)]
    headings = [column.upper() for column in COLUMNS[what]]
    report(found, as_json, *(table(headings, map(astuple, found)) if found else [f"No {what}."]))


def _lister(parent: click.Group, what: str) -> None:
    @parent.command(
        "list", help=f"List the {what}.", epilog=examples(f"veingate {parent.name} list")
    )
    @json_option
    def list_all(as_json: bool) -> None:
        _list(ask(api.ShowRules()), what, as_json)


@click.group(epilog=examples("veingate schedule set office 'mon-fri 08:00-18:00'"))
def schedule() -> None:
    """Name the weekly hours that groups and hold-open follow."""


@schedule.command(
    "set",
    epilog=examples(
        "veingate schedule set office 'mon-fri 08:00-18:00; sat 9am-1pm'",
        "veingate schedule set nights 'daily 22:00-06:00; holidays all day'",
    ),
)
@click.argument("name", shell_complete=completions.schedules)
@click.argument("hours", nargs=-1, required=True)
@json_option
def set_schedule(name: str, hours: tuple[str, ...], as_json: bool) -> None:
    """Add or change a schedule. It covers holidays only if it names them."""
    _list(ask(api.SetSchedule(name, " ".join(hours))), "schedules", as_json, name)


@schedule.command("remove", epilog=examples("veingate schedule remove office"))
@click.argument("name", shell_complete=completions.schedules)
@yes_option
@json_option
def remove_schedule(name: str, yes: bool, as_json: bool) -> None:
    """Remove a schedule that nothing uses."""
    _list(ask_confirmed(api.RemoveSchedule(name), yes), "schedules", as_json)


@click.group(epilog=examples("veingate group set staff --schedule office"))
def group() -> None:
    """Give a set of people their hours."""


@group.command("set", epilog=examples("veingate group set staff --schedule office"))
@click.argument("name", shell_complete=completions.groups)
@click.option(
    "--schedule",
    "hours",
    required=True,
    shell_complete=completions.schedules,
    help="A schedule's name, or `always`.",
)
@json_option
def set_group(name: str, hours: str, as_json: bool) -> None:
    """Add or change a group."""
    _list(ask(api.SetGroup(name, hours)), "groups", as_json, name)


@group.command("remove", epilog=examples("veingate group remove staff"))
@click.argument("name", shell_complete=completions.groups)
@yes_option
@json_option
def remove_group(name: str, yes: bool, as_json: bool) -> None:
    """Remove a group that has nobody in it."""
    _list(ask_confirmed(api.RemoveGroup(name), yes), "groups", as_json)


@click.group(epilog=examples("veingate holiday add 2027-12-24 2027-12-26 --name Christmas"))
def holiday() -> None:
    """Set the days on which weekly schedules do not apply."""


@holiday.command("add", epilog=examples("veingate holiday add 2027-12-25 --name Christmas"))
@click.argument("first")
@click.argument("last", required=False)
@click.option("--name", help="What to call it.")
@json_option
def add_holiday(first: str, last: str | None, name: str | None, as_json: bool) -> None:
    """Add a day, or the days from FIRST to LAST."""
    _list(ask(api.AddHoliday(first, last, name)), "holidays", as_json)


@holiday.command("remove", epilog=examples("veingate holiday remove 2027-12-25"))
@click.argument("first")
@click.argument("last", required=False)
@yes_option
@json_option
def remove_holiday(first: str, last: str | None, yes: bool, as_json: bool) -> None:
    """Make a day, or a run of days, ordinary again."""
    _list(ask_confirmed(api.RemoveHoliday(first, last), yes), "holidays", as_json)


_lister(schedule, "schedules")
_lister(group, "groups")
_lister(holiday, "holidays")


@click.group(invoke_without_command=True, epilog=examples("veingate rules set --hold-open office"))
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """Show or set hold-open, the two-finger rule and retention."""
    if is_bare(context, as_json):
        _show_rules(ask(api.ShowRules()), as_json)


def _show_rules(book: api.RuleBook, as_json: bool) -> None:
    _warn_if_held_open(book)
    options = asdict(book.options).items()
    shown = {name.replace("_", "-"): "none" if value is None else value for name, value in options}
    report(book.options, as_json, *fields(shown))


def _days(name: str, text: str) -> int:
    if not (text.isdecimal() and len(text) <= 5 and 1 <= int(text) <= api.MAX_DAYS):
        option = f"--{name.replace('_', '-')}"
        raise click.UsageError(f"{option} takes a number of days from 1 to {api.MAX_DAYS}.")
    return int(text)


@rules.command(
    "set",
    epilog=examples(
        "veingate rules set --hold-open office",
        "veingate rules set --keep-events-days 365 --keep-dormant-days none",
    ),
)
@click.option("--hold-open", metavar="SCHEDULE|none", help="Stay unlocked during these hours.")
@click.option("--two-fingers", type=bool, metavar="yes|no", help="Need two fingers of one person.")
@click.option("--liveness", type=click.Choice(["enforce", "log-only"]), help="The light challenge.")
@click.option("--dormant-days", metavar="DAYS", help="Call people dormant after this long away.")
@click.option("--keep-dormant-days", metavar="DAYS|none", help="Erase people after this long away.")
@click.option("--keep-events-days", metavar="DAYS|none", help="Erase events older than this.")
@yes_option
@json_option
def set_rules(yes: bool, as_json: bool, **options: Any) -> None:
    """Change the door's rules."""
    given = {name: value for name, value in options.items() if value is not None}
    if not given:
        raise click.UsageError("Give at least one rule to change.")
    for name, value in given.items():
        if name != "dormant_days" and str(value).lower() == "none":
            given[name] = None
        elif name.endswith("_days"):
            given[name] = _days(name, value)
    _show_rules(ask_confirmed(api.SetRules(api.Options(**given)), yes), as_json)


@click.group(invoke_without_command=True, epilog=examples("veingate clock set '2027-03-01 09:30'"))
@json_option
@click.pass_context
def clock(context: click.Context, as_json: bool) -> None:
    """Show the door's time, or vouch for it."""
    if is_bare(context, as_json):
        state = ask(Status()).clock
        report(state, as_json, clock_text(state))


@clock.command(
    "set", epilog=examples("veingate clock set '2027-03-01 09:30'", "veingate clock set now")
)
@click.argument("time", nargs=-1, required=True)
@json_option
def set_clock(time: tuple[str, ...], as_json: bool) -> None:
    """Give the door a trusted time, until a reboot or NTP."""
    state = ask(SetClock(" ".join(time)))
    report(state, as_json, clock_text(state))
