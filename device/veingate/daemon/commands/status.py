"""The door's health, and what needs attention."""

import math
import os
import shutil
import time
from collections.abc import Iterator
from datetime import timedelta

from veingate import __version__
from veingate.access.lookalikes import look_alike_ids
from veingate.access.names import some
from veingate.control import requests
from veingate.daemon.backlog import COPY_LOST, UNCLEAN_STOP
from veingate.daemon.call import Call, handles
from veingate.daemon.faults import UNTRUSTED_CLOCK
from veingate.daemon.roles import Role
from veingate.daemon.site import Site

LOW_DISK_BYTES = 100 * 2**20
LONG_EXPIRED_DAYS = 30


def describe_door(site: Site) -> dict[str, object]:
    door = site.loop.door
    return {
        "relay": "unlocked" if site.loop.unlocked else "locked",
        "mode": door.mode,
        "scheduled_hold": door.scheduled,
        "door": "open" if door.switches.door_open else "closed",
        "alarms": sorted(door.alarms),
        "uncleared_alarms": sorted(site.loop.unacknowledged),
    }


def describe_clock(site: Site) -> dict[str, object]:
    clock = site.clock
    return {"time": clock.text(clock.time()), "trusted": bool(clock.source), "source": clock.source}


@handles(Role.VIEWER, needs_database=False)
def status(request: requests.Status, call: Call) -> dict[str, object]:
    site, people = call.site, call.roster.people
    site.key_check.refresh()
    kinds = (_door_attention, _reader_attention, _people_attention, _data_attention)
    return {
        "ready": site.reader.health.reading and not site.registry.fault,
        **describe_door(site),
        "faults": site.faults(),
        "attention": [note for notes_on in kinds for note in notes_on(site)],
        "people": len(people),
        "fingers": sum(len(person.fingers) for person in people.values()),
        "clock": describe_clock(site),
        "links": site.link_health(),
        "liveness": call.roster.rules.liveness,
        "method": site.config.reader.method,
        "simulated": site.rig is not None,
        "version": __version__,
        "pid": os.getpid(),
        "reader_pid": site.reader.child.process.pid if site.reader.child else None,
    }


def _door_attention(site: Site) -> Iterator[str]:
    roster = site.registry.roster
    if math.isfinite(left := site.loop.door.hold_until - time.monotonic()):
        yield f"The hold ends at {site.clock.text(site.clock.time() + left)}."
    if days := sorted(map(str, roster.rules.half_holidays)):
        yield (
            "The disk refused a change of holidays, so only hours that are both usual and holiday "
            f"hours count on: {some(days)}. Repeat `veingate holiday add` or `remove`."
        )
    if site.loop.door.tampered:
        yield "Tamper: fingers are refused. Inspect the reader, then run `veingate door clear`."
    if alarms := sorted(site.loop.unacknowledged - {"tamper", COPY_LOST, UNCLEAN_STOP}):
        yield f"Alarm raised: {', '.join(alarms)}. See `veingate log`, then `veingate door clear`."
    if not site.clock.source and UNTRUSTED_CLOCK not in site.faults():
        yield (
            "The clock is not trusted, so people with time limits are refused. Connect the "
            "network, or run `veingate clock set TIME`."
        )


def _reader_attention(site: Site) -> Iterator[str]:
    roster, gallery = site.registry.roster, site.reader.gallery
    yield from site.reader.occupations.copy()
    yield from site.reader.health.attention
    if roster.rules.liveness == "log-only":
        yield "The light challenge is log-only, so a picture of a finger can open the door."
    if gallery and gallery.stale:
        yield f"The codes of {len(gallery.stale):,} fingers are being rebuilt; they cannot match."
    holders = map(roster.holder, set(gallery.unreadable) if gallery else ())
    if damaged := sorted(f"{held[0].id} ({held[1].name})" for held in holders if held):
        yield f"Damaged samples, to enrol again with --replace: {some(damaged)}."
    activity = dict(site.registry.activity)
    sinking = [roster.people[u].id for u, a in activity.items() if a.sinking and u in roster.people]
    if sinking:
        yield f"Sinking scores, to enrol again with --replace: {some(sorted(sinking))}."


def _people_attention(site: Site) -> Iterator[str]:
    roster, now = site.registry.roster, site.clock.trusted_now()
    enrolled = [person for person in roster.people.values() if person.fingers]
    if roster.rules.two_fingers and (
        short := sorted(person.id for person in enrolled if not person.has_two_fingers)
    ):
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


def _data_attention(site: Site) -> Iterator[str]:
    registry = site.registry
    if registry.backlog.urgent:
        yield "A revocation, lockdown or alarm is in force, but is not yet saved."
    if COPY_LOST in site.loop.unacknowledged:
        yield (
            "The copy of unsaved changes was unreadable, so a removal, suspension or lockdown may "
            "have been lost. Repeat any recent one, then run `veingate door clear`."
        )
    if UNCLEAN_STOP in site.loop.unacknowledged:
        yield (
            "The door had an unclean stop, such as a power cut, a crash or a failing disk, so its "
            "last events and any unsaved removal, suspension or lockdown may be lost. Check "
            "`veingate log`, repeat what is missing, then run `veingate door clear`."
        )
    if registry.began_afresh:
        yield "No backup is taken while the database that had vanished is still empty."
    if registry.trouble:
        waiting, lost = len(registry.backlog.events), registry.backlog.lost
        yield f"{waiting:,} events are waiting to be written, and {lost:,} were lost."
    if registry.fault:
        return
    if (free := shutil.disk_usage(site.home.state).free) < LOW_DISK_BYTES:
        yield f"The disk has only {free >> 20} MB free."
    for path in registry.store.database.set_aside_files()[:1]:
        yield f"{path}* may hold people who have since been erased. Delete it when you can."
    if site.awaiting_confirmation:
        yield "Old events or dormant people are due for erasure. Review with `veingate retention`."
