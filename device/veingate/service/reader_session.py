"""One life of the reader process, as handlers use it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from veingate.api.call import Call
from veingate.directory.directory import Directory
from veingate.feed import Feed, wait_until
from veingate.reader import protocol
from veingate.service.gallery_sync import GallerySync
from veingate.service.reader_child import ReaderChild

HANDOVER_SECONDS = 2.0  # A caller who has just left is not noticed at once.
CATCH_UP_SECONDS = 5.0
OCCUPATIONS = {
    protocol.EnrolLive: "enrolling",
    protocol.Watch: "watching it",
    protocol.Calibrate: "calibrating it",
    protocol.Record: "recording it",
}


class ReaderSession:
    """It is the API's `RunningReader`, which describes each method."""

    def __init__(
        self,
        child: ReaderChild,
        gallery: GallerySync,
        directory: Directory,
        on_looking_away: Callable[[], None],
    ) -> None:
        self.child, self.gallery = child, gallery
        self.occupations: list[str] = []  # why the reader identifies nobody for now
        self._directory, self._on_looking_away = directory, on_looking_away
        self._freed: Feed[None] = Feed()

    @property
    def code_version(self) -> str:
        return self.gallery.code_version

    def send(self, message: protocol.ToReader) -> None:
        self.child.send(message)

    def run(
        self, job: protocol.Job, call: Call, on_progress: Callable[[protocol.Progress], None]
    ) -> protocol.Done:
        if isinstance(job, protocol.EnrolImages):  # It does not need the glass.
            return self.child.run(job, on_progress, call.wait_until)
        wait_until(lambda: not self.occupations, self._freed, seconds=HANDOVER_SECONDS)
        with self._occupied(OCCUPATIONS.get(type(job)), call.name):
            self._on_looking_away()
            return self.child.run(job, on_progress, call.wait_until)

    def await_gallery(self, seconds: float) -> bool:
        gallery = self.gallery
        return wait_until(
            lambda: gallery.is_current and not gallery.stale, gallery.progress, seconds=seconds
        )

    @contextmanager
    def trial(self) -> Iterator[Callable[[protocol.Template], None]]:
        labels: list[str] = []

        def show(template: protocol.Template) -> None:
            labels.append(template.label)
            self.send(protocol.Load([template]))

        try:
            yield show
        finally:
            # Once the gallery knows of those that were stored, it follows what becomes of them.
            self.await_gallery(0 if self.child.has_ended else CATCH_UP_SECONDS)
            roster = self._directory.roster
            self.send(protocol.Forget([label for label in labels if not roster.holder(label)]))

    @contextmanager
    def _occupied(self, doing: str | None, caller: str) -> Iterator[None]:
        notes = [f"The reader identifies nobody while {caller} is {doing}."] if doing else []
        self.occupations.extend(notes)
        try:
            yield
        finally:
            for note in notes:
                self.occupations.remove(note)
            self._freed.publish(None)
