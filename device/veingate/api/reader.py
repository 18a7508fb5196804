"""Jobs that an admin gives to the reader. The door passes on its reports without reading them."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from msgspec import Meta

from veingate.access.roster import Change
from veingate.api.call import Call, handles
from veingate.api.messages import Request, Streaming
from veingate.errors import VeingateError
from veingate.reader import protocol
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.api.ports import Reader
    from veingate.directory.directory import Directory
    from veingate.journal.journal import Journal

Report = dict[str, Any]


class Prompt(Value):
    text: str  # to be shown as it is
    data: dict[str, Any] = {}


class Watch(Streaming[Report, Prompt]):
    needs_database: ClassVar[bool] = False
    columns: Annotated[int, Meta(ge=8, le=1000)]
    rows: Annotated[int, Meta(ge=4, le=1000)]


class SelfTest(Streaming[Report, Prompt]):
    needs_database: ClassVar[bool] = False


class Calibrate(Streaming[Report, Prompt]):
    pass


class ForgetCalibration(Request[None]):
    pass


class Record(Streaming[Report, Prompt]):
    """Streams prompts, and the file's pages as `data["page"]`."""

    token: str  # by which the caller can stop it
    calibration: bool
    consent: bool


class StopRecording(Request[None]):
    """Ends the run early. Unlike hanging up, this lets the last frames arrive."""

    needs_database: ClassVar[bool] = False
    token: str


def pass_on(call: Call, progress: protocol.Progress) -> None:
    call.send(Prompt(progress.text, progress.data))


class ReaderHandlers:
    def __init__(self, reader: Reader, directory: Directory, journal: Journal) -> None:
        self._reader, self._directory, self._journal = reader, directory, journal
        self._stop_requests: dict[str, Future[None]] = {}  # by the token of each recording

    @handles(Watch)
    def watch(self, request: Watch, call: Call) -> Report:
        self._journal.record("watched", None, call.name)
        return self._run(protocol.Watch(request.columns, request.rows), call).report

    @handles(SelfTest)
    def self_test(self, request: SelfTest, call: Call) -> Report:
        return self._run(protocol.SelfTest(), call).report

    @handles(Calibrate)
    def calibrate(self, request: Calibrate, call: Call) -> Report:
        done = self._run(protocol.Calibrate(), call)
        if done.calibration is not None:
            self._keep(done.calibration, call)
        return done.report

    @handles(ForgetCalibration)
    def forget_calibration(self, request: ForgetCalibration, call: Call) -> None:
        self._keep(None, call)

    @handles(Record)
    def record(self, request: Record, call: Call) -> Report:
        if not request.consent:
            raise VeingateError(
                "A recording shows the veins of a finger. Ask its owner to agree to this, and then "
                "add --consent."
            )
        has_begun = False

        def on_progress(progress: protocol.Progress) -> None:
            nonlocal has_begun
            if not has_begun:
                has_begun = True
                what = "calibration" if request.calibration else "placement"
                self._journal.record("recorded", None, call.name, what=what, consent=True)
                stop.add_done_callback(lambda _: reader.send(protocol.Stop(progress.number)))
            pass_on(call, progress)
            if "page" in progress.data:
                reader.send(protocol.PageTaken(progress.number))

        stop = self._stop_requests[request.token] = Future()
        try:
            reader = self._reader.in_service()
            return reader.run(protocol.Record(request.calibration), call, on_progress).report
        finally:
            self._stop_requests.pop(request.token, None)

    @handles(StopRecording)
    def stop_recording(self, request: StopRecording, call: Call) -> None:
        if stop := self._stop_requests.pop(request.token, None):
            stop.set_result(None)

    def _run(self, job: protocol.Job, call: Call) -> protocol.Done:
        return self._reader.in_service().run(job, call, partial(pass_on, call))

    def _keep(self, calibration: bytes | None, call: Call) -> None:
        event = self._journal.event("calibrated", None, call.name, forgotten=calibration is None)
        self._directory.commit(
            lambda _: Change([event]),
            lambda records: records.put_rig_record("calibration", calibration),
        )
        self._reader.use_calibration(calibration)
