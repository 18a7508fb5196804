"""`veingate person`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from veingate.access.details import Details
from veingate.access.names import spelled_out, visible
from veingate.access.people import FingerName
from veingate.api import people as api
from veingate.api.client import ask
from veingate.api.exports import ExportPerson
from veingate.api.log import LoggedEvent
from veingate.api.messages import Request
from veingate.cli import completions
from veingate.cli.completions import id_argument
from veingate.cli.confirming import ask_confirmed
from veingate.cli.output import (
    examples,
    fields,
    json_option,
    report,
    save_json,
    say,
    table,
    yes_option,
)
from veingate.cli.person_import import import_people

ids_argument = click.argument(
    "ids", metavar="ID...", nargs=-1, required=True, shell_complete=completions.ids
)
group_option = click.option("--group", shell_complete=completions.groups, help="Their group.")
invite_option = click.option("--invite", is_flag=True, help="Let an enroller enrol them.")


def detail_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        group_option,
        click.option("--valid-from", metavar="DATE", help="Their first day: YYYY-MM-DD [HH:MM]."),
        click.option("--valid-until", metavar="DATE", help="Their last day: YYYY-MM-DD [HH:MM]."),
        click.option("--card", metavar="NUMBER", help="What an OSDP panel knows them by."),
        click.option("--duress-card", metavar="NUMBER", help="Sent instead for a duress finger."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _details(**given: str | None) -> Details:
    return Details(**{name: text for name, text in given.items() if text is not None})


@click.group(epilog=examples("veingate person add ana --name 'Ana Silva'"))
def person() -> None:
    """Add, import, find, suspend and remove people."""


@person.command(epilog=examples("veingate person add ana --name 'Ana Silva' --group staff"))
@click.argument("person_id", metavar="ID")
@click.option("--name", required=True, help="Their full name.")
@detail_options
@invite_option
@json_option
def add(person_id: str, invite: bool, as_json: bool, **given: str | None) -> None:
    """Add someone.

    Once the door has groups, --group is needed. Until then they join `always`, which has no hours.
    """
    added = ask(api.AddPerson(_details(id=person_id, **given), invite))
    report(added, as_json, f"Added {added.id} ({added.name}) to the group {added.group}.")


@person.command(
    epilog=examples(
        "veingate person edit ana --valid-until 2027-06-30",
        "veingate person edit ana --valid-until '2027-06-30 17:00'",
        "veingate person edit ana --valid-until ''",
    )
)
@id_argument
@click.option("--id", "id", metavar="ID", help="A new ID.")
@click.option("--name", help="Their full name.")
@detail_options
@json_option
def edit(person_id: str, as_json: bool, **given: str | None) -> None:
    """Change someone's details. An empty value clears one."""
    if (details := _details(**given)) == Details():
        raise click.UsageError("Give at least one thing to change.")
    _show(ask(api.EditPerson(person_id, details)), as_json)


@person.command(epilog=examples("veingate person show ana"))
@id_argument
@json_option
def show(person_id: str, as_json: bool) -> None:
    """Show one person."""
    _show(ask(api.ShowPerson(person_id)), as_json)


def _show(found: api.Profile, as_json: bool) -> None:
    shown = {name.replace("_", " "): value for name, value in msgspec.to_builtins(found).items()}
    report(found, as_json, *fields(shown))


@person.command("list", epilog=examples("veingate person list --unenrolled"))
@click.option("--group", shell_complete=completions.groups, help="Only this group.")
@click.option("--unenrolled", is_flag=True, help="Only those with no finger enrolled.")
@click.option("--awaiting", is_flag=True, help="Only those whom an enroller may enrol.")
@click.option("--dormant", is_flag=True, help="Only those who have not come for a long time.")
@click.option("--suspended", is_flag=True, help="Only those who are suspended.")
@json_option
def list_people(group: str | None, as_json: bool, **flags: bool) -> None:
    """List people."""
    only: list[Any] = [name for name, on in flags.items() if on]
    _list(ask(api.ListPeople(group=group, only=only)), as_json)


@person.command(epilog=examples("veingate person search silva"))
@click.argument("words", nargs=-1, required=True)
@json_option
def search(words: tuple[str, ...], as_json: bool) -> None:
    """Find people by part of a name or ID, ignoring case and accents."""
    _list(ask(api.ListPeople(search=" ".join(words))), as_json)


def _list(people: list[api.Profile], as_json: bool) -> None:
    if as_json or not people:
        report(people, as_json, "Nobody.")
        return
    rows = (
        [
            one.id if visible(one.id) == one.id else spelled_out(one.id),
            one.name,
            one.group,
            len(one.fingers),
            (one.last_seen or "")[:10],
            _notes(one),
        ]
        for one in people
    )
    say(*table(["ID", "NAME", "GROUP", "FINGERS", "LAST SEEN", "NOTES"], rows))


def _notes(profile: api.Profile) -> list[str]:
    notes = {
        "suspended": profile.suspended,
        "invited": profile.awaiting_enrolment,
        "dormant": profile.dormant,
        f"from {profile.valid_from}": profile.valid_from,
        f"until {profile.valid_until}": profile.valid_until,
    }
    return [note for note, applies in notes.items() if applies]


def _each(request: Request[list[api.Profile]], as_json: bool, done: str) -> None:
    people = ask(request)
    report(people, as_json, *(f"{one.id} ({one.name}) {done}." for one in people))


@person.command(epilog=examples("veingate person suspend ana"))
@ids_argument
@json_option
def suspend(ids: tuple[str, ...], as_json: bool) -> None:
    """Refuse people from now on, but keep their fingers."""
    _each(api.Suspend(list(ids)), as_json, "is suspended")


@person.command(epilog=examples("veingate person resume ana"))
@ids_argument
@json_option
def resume(ids: tuple[str, ...], as_json: bool) -> None:
    """End a suspension."""
    _each(api.Resume(list(ids)), as_json, "is no longer suspended")


@person.command(epilog=examples("veingate person invite ana ben"))
@ids_argument
@click.option("--cancel", is_flag=True, help="Take the invitation back.")
@json_option
def invite(ids: tuple[str, ...], cancel: bool, as_json: bool) -> None:
    """Mark people as awaiting enrolment, so an enroller may do it."""
    done = "is not awaiting enrolment" if cancel else "is awaiting enrolment"
    _each(api.Invite(list(ids), not cancel), as_json, done)


@person.command(
    epilog=examples("veingate person remove ana", "veingate person remove ana --finger left-ring")
)
@id_argument
@click.option("--finger", type=click.Choice(get_args(FingerName)), help="Erase only this finger.")
@yes_option
@json_option
def remove(person_id: str, finger: FingerName | None, yes: bool, as_json: bool) -> None:
    """Revoke someone, and erase their samples and name.

    Their ID stays in the log until its events expire, or until `veingate person forget`.
    """
    if finger:
        erased = ask_confirmed(api.RemoveFinger(person_id, finger), yes)
        report({"id": erased.id, "removed": finger}, as_json, f"Erased {erased.what}.")
    else:
        erased = ask_confirmed(api.RemovePerson(person_id), yes)
        report({"removed": erased.id}, as_json, f"Erased {erased.what}.")


@person.command(epilog=examples("veingate person forget ana"))
@id_argument
@yes_option
@json_option
def forget(person_id: str, yes: bool, as_json: bool) -> None:
    """Take a removed person's ID out of the log too."""
    forgotten = ask_confirmed(api.ForgetPerson(person_id), yes)
    report(forgotten, as_json, f"The log no longer names {person_id}.")


@person.command(epilog=examples("veingate person export ana ana.json"))
@id_argument
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, hidden=True)
@yes_option
def export(person_id: str, file: Path | None, yes: bool, as_json: bool) -> None:
    """Give all that is held on one person, samples too, as JSON."""

    def fetch() -> object:
        events: list[LoggedEvent] = []
        found = ask(ExportPerson(person_id), events.extend)
        if found.held is None:
            return {"id": found.id, "removed": True, "events": events}
        held = msgspec.to_builtins(found.held)
        return held.pop("profile") | held | {"events": events}

    if file is None:
        report(fetch(), as_json=True)
    else:
        save_json(file, fetch, yes)
        report({"file": str(file)}, as_json, f"Saved {file}. It holds biometrics: keep it safe.")


person.add_command(import_people)
