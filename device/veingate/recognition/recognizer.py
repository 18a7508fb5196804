"""Enrol fingers, and say whose finger an image shows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from veingate.errors import UnusableImage, VeingateError
from veingate.recognition.gallery import Candidate, Gallery, vein_codes
from veingate.recognition.lbp_svm import Probe
from veingate.recognition.method import DEFAULT_METHOD, load_method
from veingate.recognition.rig import Rig, pack_rig, unpack_rig
from veingate.recognition.risk import check_risk, threshold
from veingate.recognition.survey import Survey, flipped, scale_of
from veingate.recognition.vetting import Vetting, shows_holder
from veingate.vision.band import pack_band, unpack_band
from veingate.vision.finger import Finger, locate
from veingate.vision.frame import Image, check_frame, check_tip
from veingate.vision.quality import require_usable

MAX_SAMPLES = 100  # in one enrolment
NEAR_TIE = 2.0  # the lead that the best finger needs over the next
AGREEMENT = 4.0  # the score that links two samples of an enrolment
SAME_VIEW = 20.0  # samples this alike would find the same fingers, so one search serves both
LEARNING_MARGIN = 6.0  # above the threshold, against the enrolled samples alone
VETTING_MARGIN = 2.0  # above the threshold, past which vetting leaves a score as it is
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
    It serves one reader, whose dirt and holder it learns as it goes.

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
        self._rig = Rig()
        self._set_aside: set[str] = set()
        self._parts_checked = self._rig.fixtures.parts  # against which that set was made

    def __len__(self) -> int:
        return len(self._gallery)

    def __contains__(self, label: str) -> bool:
        return label in self._gallery

    @property
    def labels(self) -> list[str]:
        return self._gallery.labels

    @property
    def set_aside(self) -> list[str]:
        """The labels whose samples show the holder. They match nothing until enrolled again."""
        if (parts := self._rig.fixtures.parts) is not self._parts_checked:
            self._set_aside = {label for label in self.labels if self._shows_holder(label)}
            self._parts_checked = parts
        return sorted(self._set_aside)

    def export_rig(self) -> bytes:
        """What has been learned of the reader's holder, for `import_rig`. It holds no finger."""
        return pack_rig(self._rig)

    def import_rig(self, packed: bytes) -> None:
        """Replace what has been learned of the reader."""
        self._rig = unpack_rig(packed)

    def enrol(self, label: str, images: Iterable[Image | Finger]) -> None:
        """Add a finger, or replace the one with this label. After a refusal nothing has changed."""
        _check_label(label)
        if not isinstance(images, Iterable) or (isinstance(images, np.ndarray) and images.ndim < 3):
            raise VeingateError("Give the images as a list, even if there is only one.")
        # All are seen before any is encoded, since it takes several to show what is the holder.
        found, fixtures = [], self._rig.fixtures
        for number, image in enumerate(images, 1):
            _check_count(number)
            with _naming_image(number):
                found.append(self._located(image))
            fixtures = fixtures.taught(found[-1])
        codes = []
        for number, band in enumerate(found, 1):
            with _naming_image(number):
                finger = require_usable(fixtures.left_out(band))
            codes.append(self.encode(pack_band(finger)))
        self.check_enrolment(codes, ignore=label)
        self.load(label, codes)
        rig = replace(self._rig, fixtures=fixtures)
        self._rig = rig.taught(label, finger, codes[-1], may_be_dirty=True)

    def identify(self, image: Image | Finger) -> Match | None:
        """The enrolled finger that the image shows, or None for a stranger or any doubt."""
        return self.examine(image).match

    def examine(self, image: Image | Finger, *, frames: int = 1) -> Finding:
        """As `identify`, for a placement of which up to `frames` images may be tried."""
        if not isinstance(frames, int) or frames < 1:
            raise VeingateError(f"A placement has 1 frame or more, not {frames!r}.")
        finger = self._finger(image)
        cleaned = self._rig.dirt.cleaned(finger)
        code = self._encode(cleaned)
        probe = _probe(code)
        needed = threshold(self.risk, frames * self._gallery.samples)
        vetting = Vetting(code, probe, self._rig)
        candidates = self._vetted(vetting, self._gallery.search(probe), needed)
        if vetting.has_seen_dirt:
            self._rig = replace(self._rig, witnesses={})  # they no longer speak for the glass
        if not candidates:
            return Finding(None, 0.0, -needed)
        best, *others = candidates
        # Any other label is a doubt, the same person's too: it may be their duress finger.
        doubtful = bool(others) and others[0].score > min(needed, best.score - NEAR_TIE)
        if best.score <= needed or doubtful or not self._method_agrees(code, probe, best.label):
            return Finding(None, best.score, best.score - needed)
        as_seen = code if cleaned is finger else self._encode(finger)
        may_be_dirty = vetting.may_be_dirty(best.label)
        self._rig = self._rig.taught(best.label, finger, as_seen, may_be_dirty=may_be_dirty)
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
        self._rig = self._rig.without(label)
        self._set_aside.discard(label)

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
        self._rig = replace(self._rig, witnesses={})
        self._set_aside.discard(label)
        if any(shows_holder(code, self._rig.fixtures) for code in enrolled):
            self._set_aside.add(label)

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
            likeness = probe.scores(vein_codes(codes))
            twin = next((other for other in searches if likeness[other] > SAME_VIEW), None)
            if twin is None:
                found = searches[index] = self._gallery.search(probe, ignore)
            else:
                found = self._gallery.compare(probe, (one.label for one in searches[twin]))
            found = self._vetted(Vetting(code, probe, self._rig), found, needed)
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
        probe = _probe(code)
        samples = list(zip(probe.scores(vein_codes(codes)).tolist(), codes, strict=True))
        return Vetting(code, probe, self._rig).best(samples, needed, None) > needed

    def _located(self, image: Image | Finger) -> Finger:
        return image if isinstance(image, Finger) else locate(image, self.tip)

    def _finger(self, image: Image | Finger) -> Finger:
        found = self._located(image)
        if found.rival is not None:
            self._rig = replace(self._rig, fixtures=self._rig.fixtures.taught(found))
        return require_usable(self._rig.fixtures.left_out(found))

    def _encode(self, finger: Finger) -> bytes:
        return b"".join(part.encode(finger).tobytes() for part in self._methods)

    def _check_codes(self, codes: Sequence[bytes]) -> None:
        if any(not isinstance(code, bytes) or len(code) != self._code_size for code in codes):
            raise VeingateError(f"A code is not of {self.code_version}: encode its band again.")

    def _shows_holder(self, label: str) -> bool:
        codes = self._gallery.codes(label, learned=False)
        return any(shows_holder(code, self._rig.fixtures) for code in codes)

    def _vetted(self, vetting: Vetting, found: list[Candidate], needed: float) -> list[Candidate]:
        """The candidates, the best first, with those that could match or tie vetted."""
        bar, vetted = needed, []
        for one in found:
            if one.score > bar:
                codes = self._gallery.codes(one.label)
                vetted.append(vetting.candidate(one, codes, needed + VETTING_MARGIN))
            else:
                vetted.append(one)
            if vetted[-1].score > needed:
                bar = min(bar, vetted[-1].score - NEAR_TIE)
        return sorted(vetted, key=lambda one: -one.score)

    def _method_agrees(self, code: bytes, probe: Probe, label: str) -> bool:
        if self.method == DEFAULT_METHOD:
            return True
        method = self._methods[-1]
        rivals = self._gallery.nearest(probe, RIVALS)
        samples = [(rival, other) for rival in rivals for other in self._gallery.codes(rival)]
        joined = b"".join([code, *(other for _, other in samples)])
        rows = np.frombuffer(joined, np.uint8).reshape(-1, len(code))[:, -method.code_size :].copy()
        return samples[int(method.compare(rows[0], rows[1:]).argmax())][0] == label


@contextmanager
def _naming_image(number: int) -> Iterator[None]:
    try:
        yield
    except UnusableImage as error:
        raise UnusableImage(f"Image {number}: {error}") from None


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
