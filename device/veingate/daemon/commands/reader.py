"""Jobs that an admin gives to the reader."""

import time

from veingate.access.roster import Change
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.gallery import Gallery
from veingate.daemon.roles import Role
from veingate.reader import protocol
from veingate.store.store import Records

HANDOVER_SECONDS = 2.0  # a caller who has just left is not noticed at once
OCCUPATIONS = {
    protocol.EnrolLive: "enrolling",
    protocol.Watch: "watching it",
    protocol.Calibrate: "calibrating it",
}


def run_job(job: protocol.Job, gallery: Gallery, call: Call) -> protocol.Done:
    """Pass its progress on, and cancel it if the caller goes away."""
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
            lambda progress: call.send({"text": progress.text, "data": progress.data}),
            call.check_connected,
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


def _keep(calibration: bytes | None, call: Call) -> None:
    def save(records: Records) -> None:
        records.delete("calibration", "state")
        if calibration is not None:
            records.put_plain("state", "calibration", calibration)

    event = call.event("calibrated", forgotten=calibration is None)
    call.site.registry.change(lambda _: Change([event]), save)
    call.site.reader.use_calibration(calibration)
