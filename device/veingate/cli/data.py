"""`veingate backup`, `restore`, `retention`, `key` and `wipe`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from veingate.access.names import some
from veingate.api.backup import BackedUp, Backup, Restore, RestorePlan
from veingate.api.client import ask
from veingate.api.data import Retention, RotateKey, Wipe, people_and_fingers
from veingate.api.rules import ShowRules
from veingate.cli.confirming import ask_confirmed
from veingate.cli.output import confirm, examples, json_option, report, say, yes_option
from veingate.errors import VeingateError
from veingate.home import Home
from veingate.words import count

CONSEQUENCES = {
    "added": "People who are new to this door",
    "come_back": "Removed people who come back",
    "resumed": "Suspended people who are resumed",
    "suspended": "People who are suspended again",
    "fingers_back": "People whose removed fingers come back",
    "terms_changed": "People whose group, dates, cards or invitation change",
    "lost": "People who are not in the backup, and are erased",
    "fingers_lost": "People whose newer fingers are erased",
    "fingers_without_samples": "Fingers that the backup lacks, which must be enrolled again",
    "rules": "Rules that change",
}
DATA_LOST = (
    "This door's own data is lost, so veingate cannot tell who was removed or suspended since the "
    "backup: check, and repeat those.",
    "The calibration is lost too: run `veingate calibrate` afterwards.",
)
OTHER_DOOR = (
    "This door did not make the backup, so veingate cannot tell who was removed or suspended since "
    "then: they get in again. Check, and repeat those."
)


def _passphrase(*, new: bool = False) -> str:
    if given := os.environ.get("VEINGATE_PASSPHRASE"):
        return given
    if not sys.stdin.isatty():
        raise VeingateError("Set VEINGATE_PASSPHRASE, or run this in a terminal to be asked.")
    return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=new, err=True))


@click.command(epilog=examples("veingate backup door.backup"))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@yes_option
@json_option
def backup(file: Path, yes: bool, as_json: bool) -> None:
    """Save people, fingers, rules and the log in one encrypted file.

    The passphrase comes from VEINGATE_PASSPHRASE or a prompt. Without it the file is useless.
    """
    from veingate.store import backup_file
    from veingate.store import backup_rotation as rotation

    is_backup = rotation.holds_backup(file)
    confirm(f"Replace {file}?", yes or is_backup or not file.is_file())
    passphrase, target = _passphrase(new=True), file.resolve()

    def choose_place() -> Path:
        if objection:
            return rotation.incomplete_of(target)
        if is_backup:
            rotation.make_way(file)
        return target

    with backup_file.writing(file, passphrase, choose_place) as add_page:
        saved = ask(Backup(), add_page)
        objection = rotation.reason_to_keep(
            file,
            passphrase,
            is_whole=not saved.damaged_fingers,
            new=saved.origin,
        )
    place = rotation.incomplete_of(target) if objection else file
    lines = [f"Saved {people_and_fingers(saved.people, saved.fingers)} in {place}."]
    if is_backup and not objection:
        lines.append(f"The backup that was there is now {rotation.previous_of(file)}.")
    shown = {name: getattr(saved, name) for name in ("people", "fingers", "damaged_fingers")}
    report(shown | {"file": str(place)}, as_json, " ".join(lines))
    _fail_if_incomplete(saved, objection, place)


def _fail_if_incomplete(saved: BackedUp, objection: str | None, place: Path) -> None:
    problems, damaged = [], saved.damaged_fingers
    if objection:
        problems.append(f"The earlier backups were left as they are: {objection}.")
    if damaged and saved.from_memory:
        problems.append(
            f"The database has vanished, so these fingers are not in {place}: {some(damaged, 50)}. "
            "Restore an earlier backup that has them, or restore this one and enrol them again."
        )
    elif damaged:
        problems.append(
            f"These fingers' samples are damaged, and are not in {place}: {', '.join(damaged)}. "
            "Enrol them again with --replace, or restore an earlier backup, and back up again."
        )
    elif objection:
        problems.append("Restore it, move it away, or back up under another name.")
    if problems:
        raise VeingateError("\n".join(problems))


def _age(plan: RestorePlan) -> str:
    if plan.made_at is None:
        return "Its age is not known, because the clock was not trusted when it was made."
    made = f"It was made on {plan.made_at[:16].replace('T', ' at ')}"
    if plan.age_days is None:
        return f"{made}."
    if plan.age_days == 0:
        return f"{made}, under a day ago."
    return f"{made}, {count(plan.age_days, 'day')} ago."


def _effects(plan: RestorePlan) -> Iterator[str]:
    for field, title in CONSEQUENCES.items():
        if names := getattr(plan, field):
            # On a spare everyone is new, and a list of them all would bury the warnings.
            yield f"{title}: {some(names, 50) if field == 'added' else ', '.join(names)}"
    if plan.held_open:
        yield "The door will be UNLOCKED, by the backup's hold-open."
    if plan.data_lost:
        yield from DATA_LOST
    elif plan.other_door:
        yield OTHER_DOOR
    if plan.lockdown:
        yield "The door will be in LOCKDOWN, until `veingate door normal`."
    if plan.tampered:
        yield "The tamper alarm will refuse fingers, until `veingate door clear`."


@click.command(epilog=examples("veingate restore door.backup"))
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check the file, and only say what would change.")
@yes_option
@json_option
def restore(file: Path, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Replace this door's people and rules with a backup's."""
    from veingate.store.backup_file import BackupFile

    pages = BackupFile(file, _passphrase)
    plan = ask(Restore(), upload=pages)
    contents = people_and_fingers(plan.people, plan.fingers)
    say(f"{file} holds {contents}.", _age(plan), *_effects(plan), err=as_json)
    if dry_run:
        report(plan, as_json, "This was a dry run, so nothing was changed.")
        return
    confirm("Replace this door's people and rules with these?", yes)
    report(ask(Restore(plan), upload=pages), as_json, "Restored.")


@click.command(epilog=examples("veingate retention", "veingate retention --erase"))
@click.option("--erase", is_flag=True, help="Erase what is due.")
@yes_option
@json_option
def retention(erase: bool, yes: bool, as_json: bool) -> None:
    """Review what is past its retention period.

    Set the periods with `veingate rules set`. What falls due in bulk, or across a jump in time,
    waits here for confirmation.
    """
    due = ask(Retention())
    if not due.people and not due.events:
        report(due, as_json, "Nothing is due for erasure.")
        return
    lines = [
        f"The door's clock reads {due.now}. Due for erasure:",
        f"  {count(due.events, 'event')}",
        f"  {count(len(due.people), 'person', 'people')} {', '.join(due.people)}".rstrip(),
    ]
    if not erase:
        report(due, as_json, *lines, "If the clock is right, run `veingate retention --erase`.")
        return
    say(*lines, err=as_json)
    confirm("Erase them for good?", yes)
    report(ask(Retention(due)), as_json, "Erased.")


@click.group(epilog=examples("sudo veingate key rotate"))
def key() -> None:
    """Make or rotate the key that encrypts the database."""


@key.command(epilog=examples("sudo veingate key new"))
def new() -> None:
    """Make a key, unless there is a usable one."""
    from veingate.store.keys import create_key

    path = Home.current().key
    say(f"Made {path}." if create_key(path) else f"{path} is there already, and was kept.")


def _rotate() -> None:
    from veingate.store.keys import rotate_key

    ask(ShowRules())  # leave the key file alone unless the daemon can use the new key
    rotate_key(Home.current().key, lambda keys: ask(RotateKey(keys)))


@key.command(epilog=examples("sudo veingate key rotate"))
@json_option
def rotate(as_json: bool) -> None:
    """Encrypt everything under a new key. If cut short, run it again."""
    _rotate()
    report({"rotated": True}, as_json, "The key is new. Backups have their own, and still open.")


@click.command(epilog=examples("sudo veingate wipe"))
@yes_option
@json_option
def wipe(yes: bool, as_json: bool) -> None:
    """Erase everyone, every rule and the log, and replace the key."""
    from veingate.store.keys import read_keys

    key_file = Home.current().key
    read_keys(key_file)  # fail before erasing, if the key cannot be replaced
    ask_confirmed(Wipe(), yes)
    _rotate()
    for pattern in ("key.damaged-*", "mqtt-password", "osdp-key"):
        for secret in key_file.parent.glob(pattern):
            secret.unlink()
    report({"wiped": True}, as_json, "Wiped, and the key is new.")
