"""Enrolment. All the fingers of one command are stored in one transaction, or none is."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta
from msgspec.structs import replace

from veingate.access.people import EnrolledFinger, FingerName, Person
from veingate.access.roster import Change, Roster
from veingate.api.call import Call, handles
from veingate.api.messages import Role, Streaming
from veingate.api.reader import Prompt, pass_on
from veingate.errors import Busy, Forbidden, VeingateError
from veingate.picture import Picture
from veingate.reader import protocol
from veingate.values import Value, new_uuid

if TYPE_CHECKING:
    from veingate.api.ports import Reader, RunningReader
    from veingate.directory.directory import Directory
    from veingate.journal.journal import Journal
    from veingate.store.records import Records
    from veingate.wall_clock import WallClock

MAX_IMAGES = 12
MAX_PIXELS = 60_000_000
TURN_SECONDS = 10.0


class Enrolled(Value):
    id: str
    name: str
    fingers: list[FingerName]
    samples: dict[str, int]  # how many were kept of each finger


class Enrol(Streaming[Enrolled, Prompt], kw_only=True):
    """From `images` if there are any, and otherwise live."""

    role: ClassVar[Role] = Role.ENROLLER
    id: str
    fingers: Annotated[list[FingerName], Meta(min_length=1, max_length=10)]
    consent: bool
    duress: bool = False
    replace: bool = False
    images: Annotated[list[tuple[str, Picture]], Meta(max_length=MAX_IMAGES)] = []


class EnrolHandlers:
    def __init__(
        self, reader: Reader, directory: Directory, journal: Journal, clock: WallClock
    ) -> None:
        self._reader, self._directory, self._journal, self._clock = (
            reader,
            directory,
            journal,
            clock,
        )
        self._enrolling = threading.Lock()  # Two at once could not see that they share a finger.

    @handles(Enrol)
    def enrol(self, request: Enrol, call: Call) -> Enrolled:
        _check_request(request, self._directory.roster.find(request.id), call)
        with self._turn() as reader, reader.trial() as show_reader:
            person = self._directory.roster.find(request.id)
            for name in request.fingers:
                _check_replaceable(request, person, name)
            taken: dict[EnrolledFinger, protocol.Done] = {}
            for name in request.fingers:
                finger = EnrolledFinger(
                    uuid=new_uuid(),
                    name=name,
                    duress=request.duress,
                    consent_at=self._clock.time(),
                    consent_taken_by=call.name,
                )
                done = taken[finger] = self._take_samples(request, person, finger, reader, call)
                codes = [sample.code for sample in done.samples]
                show_reader(protocol.Template(person.label(finger), codes, []))
            call.check_connected()
            self._store(request, person.uuid, taken, reader.code_version, call)
        samples = {finger.name: len(done.samples) for finger, done in taken.items()}
        return Enrolled(person.id, person.name, request.fingers, samples)

    @contextmanager
    def _turn(self) -> Iterator[RunningReader]:
        if not self._enrolling.acquire(timeout=TURN_SECONDS):
            raise Busy("Another enrolment is under way. Try again when it ends.")
        try:
            reader = self._reader.in_service()
            if not reader.await_gallery(TURN_SECONDS):
                raise Busy("The stored fingers are still being loaded. See `veingate status`.")
            yield reader
        finally:
            self._enrolling.release()

    def _take_samples(
        self,
        request: Enrol,
        person: Person,
        finger: EnrolledFinger,
        reader: RunningReader,
        call: Call,
    ) -> protocol.Done:
        old = person.finger_named(finger.name)
        label, replaces = person.label(finger), person.label(old) if old else None
        job: protocol.Job
        if request.images:
            names, images = map(list, zip(*request.images, strict=True))
            job = protocol.EnrolImages(label, images, names, replaces)
        else:
            call.send(Prompt(f"Enrolling {person.name}'s {finger.name}."))
            require_live = self._directory.roster.rules.liveness == "enforce"
            job = protocol.EnrolLive(label, require_live, replaces)
        log_failure = partial(
            self._journal.record, "enrolment-failed", person.uuid, call.name, finger=finger.name
        )
        try:
            return reader.run(job, call, partial(pass_on, call))
        except ConnectionError:
            log_failure(reason="cancelled")
            raise
        except protocol.JobFailed as failure:
            log_failure(reason="already-enrolled" if failure.label else "no-usable-samples")
            problem = str(failure)
            if holder := self._directory.roster.holder(failure.label or ""):
                problem = f"This finger is already enrolled, as {holder[0].id}'s {holder[1].name}."
            elif failure.label:
                problem = "This is the same finger as the one before."
            raise VeingateError(f"{problem} Nothing was stored.") from None

    def _store(
        self,
        request: Enrol,
        uuid: str,
        taken: dict[EnrolledFinger, protocol.Done],
        version: str,
        call: Call,
    ) -> None:
        calibration = list(taken.values())[-1].calibration

        def build(roster: Roster) -> Change:
            person = roster.people.get(uuid)
            if person is None:
                raise VeingateError(f"{request.id} was removed meanwhile.")
            _check_allowed(request, person, call)
            kept = [finger for finger in person.fingers if finger.name not in request.fingers]
            event = partial(self._journal.event, "enrolled", uuid, call.name)
            detail = {"source": "files" if request.images else "live", "consent": True}
            events = [
                event(finger=name, replaced=bool(person.finger_named(name)), **detail)
                for name in request.fingers
            ]
            enrolled = replace(person, fingers=(*kept, *taken), awaiting_enrolment=False)
            return Change(events, [enrolled])

        def save(records: Records) -> None:
            for finger, done in taken.items():
                bands, codes = [s.band for s in done.samples], [s.code for s in done.samples]
                records.put_finger(finger.uuid, bands, version, codes)
            if calibration is not None:
                records.put_rig_record("calibration", calibration)

        self._directory.commit(build, save)
        self._journal.restart_scores(uuid)
        if calibration is not None:
            self._reader.use_calibration(calibration)


def _check_request(request: Enrol, person: Person, call: Call) -> None:
    _check_allowed(request, person, call)
    if not request.consent:
        raise VeingateError(f"Ask {person.name} to agree to this, and then add --consent.")
    if len(set(request.fingers)) < len(request.fingers):
        raise VeingateError("A finger is named twice.")
    if len(request.fingers) > 1 and (request.images or request.duress):
        raise VeingateError("With --images or --duress, enrol one finger at a time.")


def _check_allowed(request: Enrol, person: Person, call: Call) -> None:
    if call.is_admin:
        return
    if request.images or request.replace:
        raise Forbidden("Only an admin may enrol from files, or replace a finger.")
    if not person.awaiting_enrolment:
        raise Forbidden(
            f"{person.id} is not awaiting enrolment. Ask an admin to run "
            f"`veingate person invite {person.id}`."
        )


def _check_replaceable(request: Enrol, person: Person, name: str) -> None:
    old = person.finger_named(name)
    if old and not request.replace:
        raise VeingateError(f"{person.id}'s {name} is already enrolled. Add --replace.")
    if old and old.duress and not request.duress:
        raise VeingateError(f"{name} is a duress finger. Add --duress, or remove it first.")
