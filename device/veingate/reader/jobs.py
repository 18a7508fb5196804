"""What all jobs share, and the two that need no camera."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from veingate.errors import UnusableImage, VeingateError
from veingate.reader.gallery import SharedGallery
from veingate.reader.outbox import Outbox
from veingate.reader.protocol import (
    Done,
    EnrolImages,
    Failed,
    Job,
    Progress,
    Record,
    Reencode,
    Sample,
    ToDoor,
)
from veingate.recognition.recognizer import AlreadyEnrolled
from veingate.vision.frame import NO_FINGER, pixels_of

Send = Callable[[ToDoor], None]


@dataclass
class Task:
    """A job in hand. Any thread may cancel it, and it then ends at its next `check`."""

    number: int
    job: Job
    send: Send
    cancelled: threading.Event = field(default_factory=threading.Event)
    stopped: threading.Event = field(default_factory=threading.Event)
    finished: bool = False
    outbox: Outbox | None = field(default=None, init=False)  # for the pages of a recording
    _said: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.job, Record):
            self.outbox = Outbox(self._send_page, self.cancelled)

    def check(self) -> None:
        if self.cancelled.is_set():
            raise VeingateError("Cancelled.")
        if self.stopped.is_set():
            raise VeingateError("Stopped before the reader had finished.")

    def say(self, text: str, **data: Any) -> None:
        """Advice is worked out for every frame, and is passed on only when it changes."""
        if data or (text and text != self._said):
            self._said = text
            self.send(Progress(self.number, text, data))

    def finish(self, answer: Done | Failed) -> None:
        """The answer follows the last page, but the caller does not wait for that."""
        if self.outbox:
            self.outbox.close(then=partial(self._answer, answer))
        else:
            self._answer(answer)

    def fail(self, error: VeingateError) -> None:
        label = error.label if isinstance(error, AlreadyEnrolled) else None
        self.finish(Failed(self.number, str(error), label))

    def _answer(self, answer: Done | Failed) -> None:
        self.finished = True
        self.send(answer)

    def _send_page(self, page: bytes) -> None:
        self.send(Progress(self.number, data={"page": page}))


def run_offline(task: Task, gallery: SharedGallery, give_way: Callable[[], object]) -> None:
    """`give_way` is called between pictures, and waits while somebody is at the door."""

    def pause() -> None:
        give_way()
        task.check()

    try:
        match task.job:
            case Reencode(bands):
                samples = []
                for band in bands:
                    pause()
                    samples.append(gallery.reencode(band))
            case EnrolImages() as job:
                samples = _sample_files(job, gallery, pause)
    except VeingateError as error:
        task.fail(error)
    else:
        task.finish(Done(task.number, samples))


def _sample_files(
    job: EnrolImages, gallery: SharedGallery, pause: Callable[[], None]
) -> list[Sample]:
    samples = []
    for image, name in zip(job.images, job.names, strict=True):
        pause()
        try:
            samples.append(gallery.sample(pixels_of(image)))
        except UnusableImage as error:
            hint = " In a file, its tip must point as reader.tip says." * (str(error) == NO_FINGER)
            raise UnusableImage(f"{name}: {error}{hint}") from None
    pause()
    gallery.check_enrolment(samples, job.replaces, job.names)
    return samples
