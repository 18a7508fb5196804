"""Jobs that an admin gives to the reader."""

import threading
import time
from collections.abc import Callable

from veingate.access.roster import Change
from veingate.control import requests
from veingate.control.recording import Record, StopRecording
from veingate.daemon.call import Call, handles
from veingate.daemon.gallery import Gallery
from veingate.daemon.roles import Role
from veingate.errors import VeingateError
from veingate.reader import protocol
from veingate.store.store import Records

HANDOVER_SECONDS = 2.0  # a caller who has just left is not noticed at once
OCCUPATIONS = {
    protocol.EnrolLive: "enrolling",
    protocol.Watch: "watching it",
    protocol.Calibrate: "calibrating it",
    protocol.Record: "recording it",
}
_stop_requests: dict[str, threading.Event] = {}  # by the token of each recording under way


def run_job(
    job: protocol.Job,
    gallery: Gallery,
    call: Call,
    on_progress: Callable[[protocol.Progress], None] | None = None,
    check: Callable[[], None] | None = None,
) -> protocol.Done:
    """Unless told otherwise, pass its progress on, and cancel it if the caller goes away."""
    occupations = call.site.reader.occupations
    deadline = time.monotonic() + HANDOVER_SECONDS
    while occupations and not isinstance(job, protocol.EnrolImages) and time.monotonic() < deadline:
        time.sleep(0.02)
    doing = OCCUPATIONS.get(type(job))
    note = f"The reader identifies nobody while {call.caller.name} is {doing}."
    occupations += [note] if doing else []
    try:
        return gallery.child.run(
            job,
            on_progress or (lambda progress: _pass_on(progress, call)),
            check or call.check_connected,
        )
    finally:
        if doing:
            occupations.remove(note)


@handles(Role.ADMIN, needs_database=False)
def watch(request: requests.Watch, call: Call) -> object:
    call.record("watched")
    job = protocol.Watch(request.columns, request.rows)
    return run_job(job, call.site.reader.in_service(), call).report


@handles(Role.ADMIN, needs_database=False)
def self_test(request: requests.SelfTest, call: Call) -> object:
    return run_job(protocol.SelfTest(), call.site.reader.in_service(), call).report


@handles(Role.ADMIN)
def calibrate(request: requests.Calibrate, call: Call) -> object:
    done = run_job(protocol.Calibrate(), call.site.reader.in_service(), call)
    if done.calibration is not None:
        _keep(done.calibration, call)
    return done.report


@handles(Role.ADMIN)
def forget_calibration(request: requests.ForgetCalibration, call: Call) -> object:
    _keep(None, call)
    return {}


@handles(Role.ADMIN)
def record(request: Record, call: Call) -> object:
    if not request.consent:
        raise VeingateError(
            "A recording shows the veins of a finger. Ask its owner to agree to this, and then "
            "add --consent."
        )
    number: int | None = None  # of the job, once the reader has begun it

    def on_progress(progress: protocol.Progress) -> None:
        nonlocal number
        if number is None:
            what = "calibration" if request.calibration else "placement"
            call.record("recorded", what=what, consent=True)
        number = progress.number
        _pass_on(progress, call)
        if "page" in progress.data:
            gallery.child.send(protocol.PageTaken(number))

    def check() -> None:
        call.check_connected()
        if stop.is_set() and number is not None:
            stop.clear()
            gallery.child.send(protocol.Stop(number))

    stop = _stop_requests[request.token] = threading.Event()
    try:
        gallery = call.site.reader.in_service()
        job = protocol.Record(request.calibration)
        return run_job(job, gallery, call, on_progress, check).report
    finally:
        _stop_requests.pop(request.token, None)


@handles(Role.ADMIN, needs_database=False)
def stop_recording(request: StopRecording, call: Call) -> object:
    if stop := _stop_requests.get(request.token):
        stop.set()
    return {}


def _pass_on(progress: protocol.Progress, call: Call) -> None:
    call.send({"text": progress.text, "data": progress.data})


def _keep(calibration: bytes | None, call: Call) -> None:
    def save(records: Records) -> None:
        records.delete("calibration", "state")
        if calibration is not None:
            records.put_plain("state", "calibration", calibration)

    event = call.event("calibrated", forgotten=calibration is None)
    call.site.registry.change(lambda _: Change([event]), save)
    call.site.reader.use_calibration(calibration)
