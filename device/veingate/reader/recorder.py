"""The tap of `veingate record`: it turns what the reader does into entries for the outbox."""

from collections.abc import Sequence

import numpy as np

from veingate.hardware.source import Frame
from veingate.reader import entries
from veingate.reader.imager import Imager
from veingate.reader.outbox import Outbox
from veingate.reader.tap import Tap
from veingate.vision.frame import Image
from veingate.vision.geometry import Geometry
from veingate.vision.liveness import Response
from veingate.vision.liveness_look import Look
from veingate.vision.tone import Array, Tone

MOST_HELD_BYTES, MOST_HELD_FRAMES = 32 * 10**6, 48  # enough to reach back over one survey
LAST_SECONDS = 0.5  # of a wait, which are kept


class Recorder(Tap):
    """A wait keeps only its last moments, and the frames of any picture that it measures."""

    def __init__(self, imager: Imager, outbox: Outbox) -> None:
        self._imager, self._outbox = imager, outbox
        self._now = imager.clock.monotonic
        self._is_waiting = False
        self._held: dict[float, tuple[entries.Frame, Image]] = {}
        self.idle_frames = 0

    def stage(self, name: str, *, is_wait: bool = False) -> None:
        self.end_wait()
        self._is_waiting = is_wait
        self._outbox.put(entries.Stage(self._now(), name))

    def end_wait(self) -> None:
        last = max(self._held, default=0.0)
        self._keep([stamp for stamp in self._held if stamp > last - LAST_SECONDS])
        self.idle_frames += len(self._held)
        self._held.clear()

    def frame(self, frame: Frame, arrived_at: float) -> None:
        gain = self._imager.gain
        entry = entries.Frame(frame.exposed_at, arrived_at, frame.exposure_us, gain, b"")
        if not self._is_waiting:
            self._outbox.put(entry, frame.pixels)
            return
        self._held[frame.exposed_at] = entry, frame.pixels
        if len(self._held) > min(MOST_HELD_FRAMES, MOST_HELD_BYTES / frame.pixels.nbytes):
            del self._held[next(iter(self._held))]
            self.idle_frames += 1

    def light(self, changed_at: float) -> None:
        self._outbox.put(entries.Light(changed_at, list(self._imager.lights.levels)))

    def picture(self, levels: Sequence[float] | Array, stamps: Sequence[float]) -> None:
        self._keep(stamps)
        imager, shown = self._imager, np.asarray(levels).tolist()
        self._outbox.put(
            entries.Picture(self._now(), shown, list(stamps), imager.geometry, imager.tone)
        )

    def look(self, look: Look, stamps: Sequence[float], shown: Array, response: Response) -> None:
        fields = {name: np.asarray(value).tolist() for name, value in vars(response).items()}
        self._outbox.put(
            entries.Look(
                at=self._now(),
                stamps=list(stamps),
                shown=shown.tolist(),
                geometry=self._imager.geometry,
                tone=self._imager.tone,
                pace=self._imager.pace,
                response=entries.Response(**fields),
                advice=look.advice,
                live=look.live,
                misfit=look.answer.misfit if look.answer else None,
            )
        )

    def trial(self, look: Look) -> None:
        self._outbox.put(entries.Trial(self._now(), look.seen_at, look.live))

    def found(self, value: Tone | Geometry) -> None:
        if isinstance(value, Tone):
            self._outbox.put(entries.Found(self._now(), tone=value))
        else:
            self._outbox.put(entries.Found(self._now(), geometry=value))

    def _keep(self, stamps: Sequence[float]) -> None:
        for stamp in stamps:
            if stamp in self._held:
                self._outbox.put(*self._held.pop(stamp))
