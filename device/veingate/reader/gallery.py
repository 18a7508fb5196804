"""The enrolled fingers, shared between the reader's threads."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from veingate.errors import VeingateError
from veingate.reader.protocol import ReaderSettings, Sample, Template
from veingate.recognition.recognizer import Finding, Recognizer
from veingate.recognition.survey import Survey
from veingate.vision.finger import Finger
from veingate.vision.frame import Image
from veingate.vision.geometry import QUARTER_TURNS

ATTEMPTS = 2  # pictures that one placement may have searched for; the risk holds over them all


class SharedGallery:
    """The door's searches and an enrolment's checks only read, so neither waits for the other.

    A change takes both of their locks, for one finger at a time.
    """

    def __init__(self, settings: ReaderSettings) -> None:
        self._recognizer = Recognizer(settings.method, settings.tip, risk=settings.risk)
        self._searching, self._checking = threading.Lock(), threading.Lock()
        self.code_version = self._recognizer.code_version
        self.is_loaded = False
        self._unreadable: set[str] = set()

    def __len__(self) -> int:
        return len(self._recognizer)

    @property
    def attention(self) -> list[str]:
        count = len(self._unreadable)
        return [f"Stored fingers that cannot be read: {count}. Enrol them again."] if count else []

    @property
    def set_aside(self) -> list[str]:
        """The labels whose samples show the holder, and so match nothing."""
        with self._searching:
            return self._recognizer.set_aside

    def export_rig(self) -> bytes:
        return self._recognizer.export_rig()

    def import_rig(self, packed: bytes) -> None:
        """What cannot be read is learned again."""
        with self._checking, self._searching, suppress(VeingateError):
            self._recognizer.import_rig(packed)

    def load(self, templates: Iterable[Template]) -> None:
        """A finger whose codes are refused is left out, so that it cannot lock the others out."""
        for template in templates:
            try:
                with self._checking, self._searching:
                    self._recognizer.load(template.label, template.enrolled, template.learned)
                self._unreadable.discard(template.label)
            except VeingateError:
                self.forget([template.label])
                self._unreadable.add(template.label)

    def forget(self, labels: Iterable[str]) -> None:
        for label in labels:
            self._unreadable.discard(label)
            with self._checking, self._searching:
                if label in self._recognizer:
                    self._recognizer.remove(label)

    def examine(self, finger: Finger) -> Finding:
        with self._searching:
            return self._recognizer.examine(finger, frames=ATTEMPTS)

    def survey(self, picture: Image) -> Survey | None:
        """The picture's fingertip points right."""
        frame = np.rot90(picture, -QUARTER_TURNS[self._recognizer.tip])
        with self._searching:
            return self._recognizer.survey(np.ascontiguousarray(frame))

    def sample(self, image: Image | Finger, levels: Iterable[float] = ()) -> Sample:
        return Sample(*self._recognizer.sample(image, [float(level) for level in levels]))

    def reencode(self, band: bytes) -> Sample:
        return Sample(band, self._recognizer.encode(band))

    def check_enrolment(
        self, samples: Sequence[Sample], replaces: str | None, names: Sequence[str] | None = None
    ) -> None:
        """Raises unless the samples agree and are nobody else's."""
        codes = [sample.code for sample in samples]
        with self._checking:
            self._recognizer.check_enrolment(codes, names=names, ignore=replaces)

    def same_finger(self, trial: Sample, samples: Sequence[Sample]) -> bool:
        with self._checking:
            return self._recognizer.same_finger(trial.code, [sample.code for sample in samples])
