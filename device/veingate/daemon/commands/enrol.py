"""Enrolment. All the fingers of one command are stored in one transaction, or none is."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from veingate.access.people import Finger, Person
from veingate.access.roster import Change, Roster
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.commands.reader import run_job
from veingate.daemon.gallery import Gallery
from veingate.daemon.reader_child import JobFailed
from veingate.daemon.roles import Role
from veingate.errors import VeingateError
from veingate.reader import protocol
from veingate.reader.protocol import Template
from veingate.store.store import Codes, Records, Samples
from veingate.values import new_uuid

TURN_SECONDS = 10.0
_enrolling = threading.Lock()  # two at once could not see that they are the same finger


@handles(Role.ENROLLER)
def enrol(request: requests.Enrol, call: Call) -> object:
    person = call.roster.find(request.id)
    _check_allowed(request, person, call)
    if not request.consent:
        raise VeingateError(f"Ask {person.name} to agree to this, and then add --consent.")
    if len(set(request.fingers)) < len(request.fingers):
        raise VeingateError("A finger is named twice.")
    if len(request.fingers) > 1 and (request.images or request.duress):
        raise VeingateError("With --images or --duress, enrol one finger at a time.")
    with _turn(call) as gallery, gallery.on_trial() as show_reader:
        person = call.roster.find(request.id)
        for name in request.fingers:
            _check_replaceable(request, person, name)
        taken: dict[Finger, protocol.Done] = {}
        for name in request.fingers:
            finger = Finger(
                uuid=new_uuid(),
                name=name,
                duress=request.duress,
                consent_at=call.site.clock.time(),
                consent_taken_by=call.caller.name,
            )
            done = taken[finger] = _take_samples(request, person, finger, gallery, call)
            show_reader(Template(person.label(finger), [s.code for s in done.samples], []))
        call.check_connected()
        _store(request, person.uuid, taken, gallery.code_version, call)
    samples = {finger.name: len(done.samples) for finger, done in taken.items()}
    return {"id": person.id, "name": person.name, "fingers": request.fingers, "samples": samples}


def _check_replaceable(request: requests.Enrol, person: Person, name: str) -> None:
    old = person.finger_named(name)
    if old and not request.replace:
        raise VeingateError(f"{person.id}'s {name} is already enrolled. Add --replace.")
    if old and old.duress and not request.duress:
        raise VeingateError(f"{name} is a duress finger. Add --duress, or remove it first.")


def _check_allowed(request: requests.Enrol, person: Person, call: Call) -> None:
    if call.caller.role == Role.ADMIN:
        return
    if request.images or request.replace:
        raise VeingateError("Only an admin may enrol from files, or replace a finger.")
    if not person.awaiting_enrolment:
        raise VeingateError(
            f"{person.id} is not awaiting enrolment. Ask an admin to run "
            f"`veingate person invite {person.id}`."
        )


@contextmanager
def _turn(call: Call) -> Iterator[Gallery]:
    if not _enrolling.acquire(timeout=TURN_SECONDS):
        raise VeingateError("Another enrolment is under way. Try again when it ends.")
    try:
        gallery = call.site.reader.in_service()
        if not gallery.complete.wait(TURN_SECONDS):
            raise VeingateError("The stored fingers are still being loaded. See `veingate status`.")
        yield gallery
    finally:
        _enrolling.release()


def _take_samples(
    request: requests.Enrol, person: Person, finger: Finger, gallery: Gallery, call: Call
) -> protocol.Done:
    old = person.finger_named(finger.name)
    label, replaces = person.label(finger), person.label(old) if old else None
    job: protocol.Job
    if request.images:
        names, images = map(list, zip(*request.images, strict=True))
        job = protocol.EnrolImages(label, images, names, replaces)
    else:
        call.send({"text": f"Enrolling {person.name}'s {finger.name}."})
        job = protocol.EnrolLive(label, call.roster.rules.liveness == "enforce", replaces)
    try:
        return run_job(job, gallery, call)
    except ConnectionError:
        call.record("enrolment-failed", person.uuid, finger=finger.name, reason="cancelled")
        raise
    except JobFailed as failure:
        reason = "already-enrolled" if failure.label else "no-usable-samples"
        call.record("enrolment-failed", person.uuid, finger=finger.name, reason=reason)
        problem = str(failure)
        if holder := call.roster.holder(failure.label or ""):
            problem = f"This finger is already enrolled, as {holder[0].id}'s {holder[1].name}."
        elif failure.label:
            problem = "This is the same finger as the one before."
        raise VeingateError(f"{problem} Nothing was stored.") from None


def _store(
    request: requests.Enrol, uuid: str, taken: dict[Finger, protocol.Done], version: str, call: Call
) -> None:
    site = call.site
    calibration = list(taken.values())[-1].calibration

    def build(roster: Roster) -> Change:
        person = roster.people.get(uuid)
        if person is None:
            raise VeingateError(f"{request.id} was removed meanwhile.")
        _check_allowed(request, person, call)
        kept = [finger for finger in person.fingers if finger.name not in request.fingers]
        detail = {"source": "files" if request.images else "live", "consent": True}
        events = [
            call.event("enrolled", uuid, finger=n, replaced=bool(person.finger_named(n)), **detail)
            for n in request.fingers
        ]
        return Change(events, [replace(person, fingers=(*kept, *taken), awaiting_enrolment=False)])

    def save(records: Records) -> None:
        for finger, done in taken.items():
            records.put("samples", finger.uuid, Samples([s.band for s in done.samples]))
            records.put("codes", finger.uuid, Codes(version, [s.code for s in done.samples]))
        if calibration is not None:
            records.put_plain("state", "calibration", calibration)

    site.registry.commit(build, save)
    site.registry.restart_scores(uuid)
    if calibration is not None:
        site.reader.use_calibration(calibration)
    site.reader.sync()
