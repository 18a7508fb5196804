"""What an admin should see to, although the door works. Each function yields notes for `status`."""

import math
import shutil
import time
from collections.abc import Iterator, Mapping, Set
from datetime import datetime, timedelta

from veingate.access.door import Door
from veingate.access.latches import COPY_LOST, UNCLEAN_STOP
from veingate.access.lookalikes import look_alike_ids
from veingate.access.names import some
from veingate.access.people import Activity, Person
from veingate.access.roster import Roster
from veingate.service.supervisor import Supervisor
from veingate.store.backlog import Backlog
from veingate.store.database import Database
from veingate.wall_clock import WallClock

LOW_DISK_BYTES = 100 * 2**20
LONG_EXPIRED_DAYS = 30


def about_door(door: Door, uncleared: Set[str], roster: Roster, clock: WallClock) -> Iterator[str]:
    if math.isfinite(left := door.hold_until - time.monotonic()):
        yield f"The hold ends at {clock.text(clock.time() + left)}."
    if days := sorted(map(str, roster.rules.half_holidays)):
        yield (
            "The disk refused a change of holidays, so only hours that are both usual and holiday "
            f"hours count on: {some(days)}. Repeat `veingate holiday add` or `remove`."
        )
    if door.tampered:
        yield "Tamper: fingers are refused. Inspect the reader, then run `veingate door clear`."
    if alarms := sorted(uncleared - {"tamper", COPY_LOST, UNCLEAN_STOP}):
        yield f"Alarm raised: {', '.join(alarms)}. See `veingate log`, then `veingate door clear`."


def about_reader(reader: Supervisor, roster: Roster) -> Iterator[str]:
    session = reader.session
    if session:
        yield from session.occupations.copy()
    yield from reader.health.attention
    if roster.rules.liveness == "log-only":
        yield "The light challenge is log-only, so a picture of a finger can open the door."
    if session is None:
        return
    if stale := len(session.gallery.stale):
        yield f"The codes of {stale:,} fingers are being rebuilt; they cannot match."
    for problem, labels in (
        ("Damaged samples", session.gallery.unusable.copy()),
        ("Samples that show the reader's holder and no finger", reader.health.set_aside),
    ):
        holders = map(roster.holder, labels)
        if named := sorted(f"{held[0].id} ({held[1].name})" for held in holders if held):
            yield f"{problem}, to enrol again with --replace: {some(named)}."


def about_people(
    roster: Roster, activity: Mapping[str, Activity], now: datetime | None, *, for_admin: bool
) -> Iterator[str]:
    people = roster.people
    if sinking := [people[u].id for u, a in dict(activity).items() if a.sinking and u in people]:
        yield f"Sinking scores, to enrol again with --replace: {some(sorted(sinking))}."
    enrolled = [person for person in people.values() if person.fingers]
    if roster.rules.two_fingers:
        shown = enrolled if for_admin else map(Person.without_duress, enrolled)
        if short := sorted(person.id for person in shown if not person.has_two_fingers):
            yield f"The door needs two fingers, and these must enrol another: {some(short)}."
    if now:
        long_ago = now.date() - timedelta(LONG_EXPIRED_DAYS)
        if gone := sorted(p.id for p in enrolled if p.valid_until and p.valid_until < long_ago):
            yield (
                f"Fingers are still stored for people whose access ended over {LONG_EXPIRED_DAYS} "
                f"days ago: {some(gone)}. Erase them with `veingate person remove`."
            )
    if alike := look_alike_ids(roster):
        yield (
            f"These IDs look the same: {some(alike)}. Change one with "
            "`veingate person edit ID --id NEW`."
        )


def about_backlog(backlog: Backlog, *, is_held_up: bool) -> Iterator[str]:
    if backlog.is_urgent:
        yield "A revocation, lockdown or alarm is in force, but is not yet saved."
    if COPY_LOST in backlog.latches.uncleared:
        yield (
            "The copy of unsaved changes was unreadable, so a removal, suspension or lockdown may "
            "have been lost. Repeat any recent one, then run `veingate door clear`."
        )
    if UNCLEAN_STOP in backlog.latches.uncleared:
        yield (
            "The door had an unclean stop, such as a power cut, a crash or a failing disk, so its "
            "last events and any unsaved removal, suspension or lockdown may be lost. Check "
            "`veingate log`, repeat what is missing, then run `veingate door clear`."
        )
    if is_held_up:
        waiting, lost = len(backlog.events), backlog.lost_events
        yield f"{waiting:,} events are waiting to be written, and {lost:,} were lost."


def about_disk(database: Database) -> Iterator[str]:
    if (free := shutil.disk_usage(database.path.parent).free) < LOW_DISK_BYTES:
        yield f"The disk has only {free >> 20} MB free."
    for path in database.set_aside_files()[:1]:
        yield f"{path}* may hold people who have since been erased. Delete it when you can."
