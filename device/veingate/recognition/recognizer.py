"""Enrol fingers, and say whose finger an image shows."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from veingate.errors import UnusableImage, VeingateError
from veingate.recognition.gallery import Candidate, Gallery, vein_codes
from veingate.recognition.lbp_svm import Probe
from veingate.recognition.method import DEFAULT_METHOD, load_method
from veingate.recognition.risk import check_risk, threshold
from veingate.recognition.survey import Survey, flipped, scale_of
from veingate.vision.band import pack_band, unpack_band
from veingate.vision.finger import Finger, locate
from veingate.vision.frame import Image, check_frame, check_tip
from veingate.vision.quality import require_usable

MAX_SAMPLES = 100  # in one enrolment
NEAR_TIE = 2.0  # the lead that the best finger needs over the next
AGREEMENT = 4.0  # the score that links two samples of an enrolment
SAME_VIEW = 20.0  # samples this alike would find the same fingers, so one search serves both
LEARNING_MARGIN = 6.0  # above the threshold, against the enrolled samples alone
NOTHING_NEW = 30.0  # a sample that scores this is covered by those already there
RIVALS = 300  # the nearest fingers among which a paper's method must pick the same one


@dataclass(frozen=True)
class Match:
    """`score` counts standard deviations above strangers' scores: higher is more alike."""

    label: str
    score: float


@dataclass(frozen=True)
class Finding:
    """The best score in the gallery, and how far it is above the threshold, matched or not."""

    match: Match | None
    score: float
    margin: float
    worth_learning: bool = False


class AlreadyEnrolled(VeingateError):
    def __init__(self, label: str) -> None:
        super().__init__(f"This finger is already enrolled as {label!r}: remove that one first.")
        self.label = label


class Recognizer:
    """A gallery of fingers, held in memory. An image is a raw 2-D uint8 frame, or a `Finger`.

    `tip` is where the fingertip points in a frame. `risk` is the share of strangers' placements
    that may be taken for someone. Threads may read at once, but not while one changes the gallery.

    Whatever the method, it is the default method's score that is held to the risk: a weak score
    cannot be calibrated from a few fingers on an unknown sensor. Another method must in addition
    pick the same finger by its own score, so it can cost retries but never let a stranger in.
    """

    def __init__(
        self, method: str = DEFAULT_METHOD, tip: str = "right", *, risk: float = 1e-4
    ) -> None:
        check_tip(tip)
        check_risk(risk)
        self.method, self.tip, self.risk = method, tip, risk
        self._methods = [load_method(DEFAULT_METHOD)]
        if method != DEFAULT_METHOD:
            self._methods.append(load_method(method))
        self._code_size = sum(part.code_size for part in self._methods)
        self.code_version = "/".join([method, *(part.version for part in self._methods)])
        self._gallery = Gallery(self._code_size)

    def __len__(self) -> int:
        return len(self._gallery)

    def __contains__(self, label: str) -> bool:
        return label in self._gallery

    @property
    def labels(self) -> list[str]:
        return self._gallery.labels

    def enrol(self, label: str, images: Iterable[Image | Finger]) -> None:
        """Add a finger, or replace the one with this label. After a refusal nothing has changed."""
        _check_label(label)
        if not isinstance(images, Iterable) or (isinstance(images, np.ndarray) and images.ndim < 3):
            raise VeingateError("Give the images as a list, even if there is only one.")
        codes: list[bytes] = []
        for number, image in enumerate(images, 1):
            _check_count(number)
            try:
                codes.append(self.sample(image)[1])
            except UnusableImage as error:
                raise UnusableImage(f"Image {number}: {error}") from None
        self.check_enrolment(codes, ignore=label)
        self.load(label, codes)

    def identify(self, image: Image | Finger) -> Match | None:
        """The enrolled finger that the image shows, or None for a stranger or any doubt."""
        return self.examine(image).match

    def examine(self, image: Image | Finger, *, frames: int = 1) -> Finding:
        """As `identify`, for a placement of which up to `frames` images may be tried."""
        if not isinstance(frames, int) or frames < 1:
            raise VeingateError(f"A placement has 1 frame or more, not {frames!r}.")
        code = self._encode(self._finger(image))
        probe = _probe(code)
        candidates = self._gallery.search(probe)
        needed = threshold(self.risk, frames * self._gallery.samples)
        if not candidates:
            return Finding(None, 0.0, -needed)
        best, *others = candidates
        # Any other label is a doubt, the same person's too: it may be their duress finger.
        doubtful = bool(others) and others[0].score > min(needed, best.score - NEAR_TIE)
        is_sure = best.score > needed and not doubtful and self._is_no_dirt(probe, best, needed)
        if not is_sure or not self._method_agrees(code, probe, best.label):
            return Finding(None, best.score, best.score - needed)
        worth_learning = best.enrolled_score > needed + LEARNING_MARGIN and best.score < NOTHING_NEW
        return Finding(
            Match(best.label, best.score), best.score, best.score - needed, worth_learning
        )

    def survey(self, frame: Image) -> Survey | None:
        """As `identify`, for a reader that may be mirrored. The risk holds over both tries."""
        check_frame(frame)
        found = []
        for mirrored, picture in ((False, frame), (True, flipped(frame, self.tip))):
            trial = copy(self)  # so that nothing is learned from a picture the wrong way round
            finger = trial._finger(picture)
            if match := trial.examine(finger, frames=2).match:
                scale = scale_of(self._encode(finger), self._gallery.codes(match.label))
                found.append(Survey(match.label, match.score, mirrored, scale))
        if len(found) == 2:
            # A finger can look a little like its own mirror image, which leaves no doubt.
            worse, better = sorted(found, key=lambda one: one.score)
            is_clear = better.label == worse.label and better.score > worse.score + NEAR_TIE
            return better if is_clear else None
        return found[0] if found else None

    def remove(self, label: str) -> None:
        _check_label(label)
        if label not in self._gallery:
            raise VeingateError(f"No finger is enrolled as {label!r}.")
        self._gallery.remove(label)

    def sample(self, image: Image | Finger, lights: Sequence[float] = ()) -> tuple[bytes, bytes]:
        """The band to keep, which records the LED levels too, and the code derived from it."""
        band = pack_band(self._finger(image), lights)
        return band, self.encode(band)

    def encode(self, band: bytes) -> bytes:
        """A kept band's code, which is valid for as long as `code_version` stays the same."""
        return self._encode(unpack_band(band))

    def load(self, label: str, enrolled: Sequence[bytes], learned: Sequence[bytes] = ()) -> None:
        """Add or replace a finger from codes that have already passed `check_enrolment`."""
        _check_label(label)
        _check_count(len(enrolled))
        self._check_codes([*enrolled, *learned])
        self._gallery.put(label, enrolled, learned)

    def check_enrolment(
        self,
        codes: Sequence[bytes],
        *,
        names: Sequence[str] | None = None,
        ignore: str | None = None,
    ) -> None:
        """Refuse samples that are not of one finger, or are of any enrolled one but `ignore`."""
        _check_count(len(codes))
        self._check_codes(codes)
        needed = threshold(self.risk, len(codes) * self._gallery.samples)
        searches: dict[int, list[Candidate]] = {}
        links = []
        for index, code in enumerate(codes):
            probe = _probe(code)
            likeness = probe.scores(vein_codes(codes), trust_glass=True)
            twin = next((other for other in searches if likeness[other] > SAME_VIEW), None)
            if twin is None:
                found = searches[index] = self._gallery.search(probe, ignore)
            else:
                found = self._gallery.compare(probe, (one.label for one in searches[twin]))
            if found and found[0].score > needed:
                raise AlreadyEnrolled(found[0].label)
            links.append(likeness > AGREEMENT)
        if strays := _strays(np.array(links)):
            listed = ", ".join(names[index] if names else f"image {index + 1}" for index in strays)
            raise VeingateError(
                f"The samples do not agree ({listed} against the rest): "
                "use the same finger each time, and roll it less."
            )

    def same_finger(self, code: bytes, codes: Sequence[bytes]) -> bool:
        """Whether `code` would be matched with `codes`, once they had joined the gallery."""
        _check_count(len(codes))
        self._check_codes([code, *codes])
        needed = threshold(self.risk, self._gallery.samples + len(codes))
        return bool(_probe(code).scores(vein_codes(codes)).max() > needed)

    def _finger(self, image: Image | Finger) -> Finger:
        return require_usable(image if isinstance(image, Finger) else locate(image, self.tip))

    def _encode(self, finger: Finger) -> bytes:
        return b"".join(part.encode(finger).tobytes() for part in self._methods)

    def _check_codes(self, codes: Sequence[bytes]) -> None:
        if any(not isinstance(code, bytes) or len(code) != self._code_size for code in codes):
            raise VeingateError(f"A code is not of {self.code_version}: encode its band again.")

    def _is_no_dirt(self, probe: Probe, best: Candidate, needed: float) -> bool:
        codes = vein_codes(self._gallery.codes(best.label))
        return probe.holds_after_a_nudge(codes, best.sample_scores, needed)

    def _method_agrees(self, code: bytes, probe: Probe, label: str) -> bool:
        if self.method == DEFAULT_METHOD:
            return True
        method = self._methods[-1]
        rivals = self._gallery.nearest(probe, RIVALS)
        samples = [(rival, other) for rival in rivals for other in self._gallery.codes(rival)]
        joined = b"".join([code, *(other for _, other in samples)])
        rows = np.frombuffer(joined, np.uint8).reshape(-1, len(code))[:, -method.code_size :].copy()
        return samples[int(method.compare(rows[0], rows[1:]).argmax())][0] == label


def _probe(code: bytes) -> Probe:
    return Probe(vein_codes([code])[0])


def _check_label(label: object) -> None:
    if not isinstance(label, str) or not label.strip():
        raise VeingateError(f'A label is text such as "ana/right-index", not {label!r:.40}.')


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_SAMPLES:
        raise VeingateError(f"A finger is enrolled from 1 to {MAX_SAMPLES} images.")


def _strays(links: np.ndarray) -> list[int]:
    """The samples outside the largest linked group. Far rolls need agree only through others."""
    steps = links | links.T | np.eye(len(links), dtype=bool)
    groups = np.linalg.matrix_power(steps, len(links))
    return [int(index) for index in np.flatnonzero(~groups[groups.sum(1).argmax()])]
