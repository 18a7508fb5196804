"""Exports, retention, key rotation and wiping."""

import platform
import time
from base64 import b64encode
from importlib import metadata
from typing import get_args

import msgspec

from veingate.access.roster import Roster
from veingate.control import requests
from veingate.daemon import retention
from veingate.daemon.call import Call, handles
from veingate.daemon.commands import log, people
from veingate.daemon.commands.status import status
from veingate.daemon.roles import Role
from veingate.errors import VeingateError
from veingate.store import audit
from veingate.store.keys import KEY_BYTES
from veingate.store.schema import Table
from veingate.store.store import Codes, Records, Samples

RESEAL_STEP = 200
BUNDLE_EVENTS = 2000
# Of an event's details, only these go into a support bundle: the rest may hold what someone typed.
IMPERSONAL = ("reason", "advice", "alarm", "count", "live", "seconds", "scheduled", "command")


@handles(Role.ADMIN, needs_database=False)
def check_data(request: requests.CheckData, call: Call) -> object:
    call.site.registry.check()
    return status(requests.Status(), call)


@handles(Role.ADMIN, needs_database=False)
def wipe(request: requests.Wipe, call: Call) -> object:
    def work(records: Records, _: Roster) -> None:
        records.reset()
        records.log([call.event("wiped")])

    call.site.registry.check()
    call.site.registry.rebuild(work)
    for path in call.site.registry.store.database.set_aside_files():
        path.unlink()
    call.site.reader.restart()
    call.site.registry.settle()
    return {"wiped": True}


@handles(Role.ADMIN)
def rotate_key(request: requests.RotateKey, call: Call) -> object:
    """Rows are resealed a few at a time. Until the last is, the key file opens them all."""
    registry = call.site.registry
    store, ring = registry.store, request.keys
    if any(len(key) != KEY_BYTES for key in ring) or store.vault.keys[0] not in ring:
        raise VeingateError("That key file is not the one that the daemon is using.")
    with registry.exclusive():
        store.vault.add(ring)
    for table in get_args(Table):
        with store.reading() as records:
            uuids = [row[0] for row in records.connection.execute(f"SELECT uuid FROM {table}")]
        for start in range(0, len(uuids), RESEAL_STEP):
            with registry.exclusive(), store.writing() as records:
                for uuid in uuids[start : start + RESEAL_STEP]:
                    if (plain := records.plain(table, uuid)) is not None:
                        records.put_plain(table, uuid, plain)
            time.sleep(0.001)  # let a waiting writer in
    registry.rewrite(lambda records, _: records.log([call.event("key-rotated")]))
    registry.settle()
    return {"rotated": True}


@handles(Role.ADMIN)
def review_retention(request: requests.Retention, call: Call) -> object:
    site = call.site
    if not site.clock.source:
        raise VeingateError("Retention waits until the clock is trusted. See `veingate clock`.")
    found = retention.due(site)
    doomed = [person for _, person in found.people]
    listing = {"people": sorted(p.id for p in doomed), "events": found.events}
    if confirmed := request.confirmed:
        if confirmed.get("people") != listing["people"] or confirmed.get("events") != found.events:
            raise VeingateError("What is due has changed, so nothing was erased. Look again.")
        retention.erase(site, doomed, found.expiry, call.caller.name)
        site.awaiting_confirmation = False
    return listing | {"now": site.clock.text(site.clock.time()), "erased": bool(confirmed)}


@handles(Role.ADMIN)
def export_person(request: requests.ExportPerson, call: Call) -> object:
    uuids, clock = call.roster.ever_called(request.id), call.site.clock
    person = call.roster.people.get(uuids[-1])
    call.record("person-exported", uuids[-1])
    for events in log.pages(call, audit.Query(people=uuids[-1:])):
        call.send(events)
    if person is None:
        return {"id": call.roster.id_of(uuids[-1]), "removed": True}
    fingers = []
    with call.site.registry.store.reading() as records:
        for finger in person.fingers:
            samples = records.get("samples", finger.uuid, Samples) or Samples([])
            codes = records.get("codes", finger.uuid, Codes) or Codes("", [])
            consent = {"at": clock.text(finger.consent_at), "taken_by": finger.consent_taken_by}
            fingers.append(
                {"name": finger.name, "duress": finger.duress, "consent": consent}
                | {"samples": _base64(samples), "codes": _base64(codes)}
            )
    return people.describe(person, call) | {
        "uuid": person.uuid,
        "added": clock.text(person.added_at),
        "activity": call.site.registry.activity.get(person.uuid),
        "fingers": fingers,
    }


def _base64(record: Samples | Codes) -> list[str]:
    return [b64encode(data).decode() for data in (*record.enrolled, *record.learned)]


@handles(Role.ADMIN, needs_database=False)
def support_bundle(request: requests.SupportBundle, call: Call) -> object:
    """Built from a list of what may go in, so that nothing personal goes in by default."""
    site = call.site
    call.record("support-bundle")
    recent = [] if site.registry.fault else log.pages(call, audit.Query(), BUNDLE_EVENTS)
    sections = ("door", "reader", "camera", "light", "pins")
    state = status(requests.Status(), call)
    state["attention"] = site.reader.health.attention
    state["links"] = {name: link["ok"] for name, link in site.link_health().items()}
    return {
        "status": state,
        "config": {name: msgspec.to_builtins(getattr(site.config, name)) for name in sections},
        "system": {"platform": platform.platform(), "python": platform.python_version()},
        "packages": sorted({f"{found.name} {found.version}" for found in metadata.distributions()}),
        "events": [
            {"time": event["time"], "kind": event["kind"]}
            | {name: value for name, value in event["detail"].items() if name in IMPERSONAL}
            for events in recent
            for event in events
        ],
    }
