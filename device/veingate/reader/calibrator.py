"""`veingate calibrate`: the empty glass, one live finger held still, and the empty glass again."""

from collections.abc import Callable
from statistics import median

import numpy as np
from msgspec.structs import replace

from veingate.errors import VeingateError
from veingate.reader.capture import Capture
from veingate.reader.framing import Framing
from veingate.reader.gallery import Gallery
from veingate.reader.imager import LONGEST_HOLD, Imager
from veingate.reader.jobs import Task
from veingate.reader.placements import Placements
from veingate.reader.protocol import Done
from veingate.reader.selftest import Finding, check_parts, finding
from veingate.reader.sentry import await_clear_glass
from veingate.vision import calibration_fits as fits
from veingate.vision import exposure, presence_dirt
from veingate.vision.calibration import (
    LOOSEST,
    THIN_FINGER,
    THIN_SHEET,
    TIGHTEST,
    Calibration,
    Pace,
)
from veingate.vision.exposure import LEDS, Tone, middle_rows
from veingate.vision.frame import resize
from veingate.vision.liveness import PLACES
from veingate.vision.liveness_look import sample_skin, skin_grid
from veingate.vision.presence import PILOT
from veingate.vision.quality import usable_finger

WAIT_SECONDS = 60.0  # for each thing that the person is asked to do
TOGGLES = 10  # changes of light, spread over a frame's period, by which its timing is found
TRIALS = 6  # challenges, of which the finger must pass all but one
GREATEST_FLICKER = 0.02

LOG_ONLY = (
    "This rig cannot support the light challenge, so people would be refused. Shroud the LEDs and "
    "shield the reader from daylight, or run `veingate rules set --liveness log-only`."
)


class Calibrator:
    def __init__(self, task: Task, imager: Imager, placements: Placements, gallery: Gallery):
        self._task, self._imager = task, imager
        self._placements, self._gallery = placements, gallery
        self._findings: list[Finding] = []

    def run(self, allow: Callable[[float], None], pwm_hz: int) -> Done:
        """The reader is left as it was. The door applies the result once it has stored it."""

        def ask(prompt: str) -> None:
            allow(WAIT_SECONDS)
            self._task.say(prompt)

        before = self._imager.calibration
        try:
            ask("Take everything off the glass, and wipe it clean.")
            framing = Framing(self._imager, self._findings)
            self._require_working_parts()
            framing.await_empty()
            self._placements.note_lift()
            ask("Lay a finger on the glass, and keep it still for about ten seconds.")
            framing.await_finger(self._placements.note_arrival)
            ask("Measuring. Keep the finger still.")
            framing.set_exposure(pwm_hz)
            framing.set_geometry(self._gallery)
            self._measure_flicker(framing.level)
            calibration, passed = self._prove(self._measure_finger(framing.level))
            self._placements.abandon("enrolling", "")
            ask("Lift the finger.")
            calibration = self._measure_glass(calibration, passed)
        finally:
            self._imager.use(before)
        report = {"findings": self._findings, "challenge": calibration.challenge}
        return Done(self._task.number, report=report, calibration=calibration.encode())

    def _require_working_parts(self) -> None:
        for check in check_parts(self._imager)["checks"]:
            if not check["ok"]:
                raise VeingateError(f"{check['name']}: {check['detail']}. {check['remedy']}")

    def _measure_flicker(self, level: float) -> None:
        self._imager.show(np.full(LEDS, level))
        flicker = fits.flicker([middle_rows(self._imager.read()[0]) for _ in range(12)])
        remedy = "Keep the finger still, shield the reader from lamps, or raise light.pwm_hz."
        remedy = remedy if flicker > GREATEST_FLICKER else ""
        self._findings.append(finding("flicker", f"{flicker:.1%} between frames", remedy))

    def _measure_finger(self, level: float) -> Calibration:
        """A calibration that lacks only what the proof and the empty glass will add."""
        imager = self._imager
        half = max(round(level * 60), 1) / 100
        patterns = np.vstack([np.outer([0, half, 2 * half], np.ones(LEDS)), level * np.eye(LEDS)])
        pictures = [shot.picture for shot in imager.series(patterns.clip(0, 1), LONGEST_HOLD)]
        strips = (resize(middle_rows(p).astype(np.float32), 4, 32) for p in pictures[:3])
        tone = exposure.fit_tone(*strips)
        dark, _, even, *singles = (tone.light(np.ascontiguousarray(p)) for p in pictures)
        x, y = skin_grid(usable_finger(exposure.develop([even], dark, tone), "right"), dark.shape)
        profiles = np.array([sample_skin(one - dark, x, y).mean(0) for one in singles], float)
        falloff, spread = fits.fit_lobes(profiles, (x.mean(0, dtype=float) + 0.5) / dark.shape[1])
        shares = np.exp(falloff / spread**2)
        order = np.argsort(shares @ PLACES / shares.sum(1)) + 1
        zones = f"from the knuckle to the tip: LEDs {', '.join(map(str, order))}"
        self._findings.append(finding("zones", zones))
        return Calibration(
            exposure_us=imager.exposure_us,
            geometry=imager.geometry,
            pace=Pace(self._measure_delay(level, tone)),
            tone=tone,
            level=level,
            gains=[1.0] * LEDS,
            falloff=falloff.tolist(),
            beam=0.0,
            spreads=[spread],
            tolerance=LOOSEST,
            challenge=True,
            background=b"",
        )

    def _measure_delay(self, level: float, tone: Tone) -> float:
        imager, offsets, changed = self._imager, [], []

        def look() -> tuple[float, float]:
            picture, exposed_at = imager.read_any()
            return exposed_at, float(tone.light_of(float(np.median(middle_rows(picture)[:, ::4]))))

        imager.show(0 * PILOT)
        imager.read()
        light = look()[1]
        for toggle in range(TOGGLES):
            imager.clock.sleep(imager.period * toggle / TOGGLES)
            changed_at = imager.show(np.full(LEDS, 0.0 if toggle % 2 else level))
            frames = [look()]
            while frames[-1][0] < changed_at + imager.period:
                frames.append(look())
            was, light = light, frames[-1][1]
            offsets += [exposed_at - changed_at for exposed_at, _ in frames]
            changed += [(seen - was) / (light - was or 1) for _, seen in frames]
        return fits.delay_of(np.array(offsets), np.array(changed))

    def _prove(self, calibration: Calibration) -> tuple[Calibration, int]:
        """Challenge the finger just as a placement would be. Gives how often it passed."""
        self._imager.use(calibration)
        response = calibration.response(np.ones(LEDS))
        holds, answers = [], []
        for _ in range(TRIALS):
            capture = Capture(self._imager, calibration.tone, response, self._placements.random)
            look = capture.good_look()
            if look.finger is None:
                raise VeingateError("The finger was lifted too soon. Calibrate again.")
            if look.live and look.answer:
                holds.append(capture.hold)
                answers.append(look.answer)
        pace = Pace(calibration.pace.delay, int(median(holds or [2])))
        timing = f"{1 / self._imager.period:.0f} frames a second, {pace.hold} for each pattern"
        self._findings.append(finding("timing", timing))
        if answers:
            tolerance = min(max(3 * median(one.misfit for one in answers), TIGHTEST), LOOSEST)
            calibration = replace(calibration, tolerance=tolerance)
        return replace(calibration, pace=pace), len(answers)

    def _measure_glass(self, calibration: Calibration, passed: int) -> Calibration:
        self._imager.use(calibration)
        glass = await_clear_glass(self._imager)
        self._placements.note_lift()
        picture = self._imager.read()[0]
        if presence_dirt.is_dirty(picture, None):
            remedy = "If they are dirt, clean the glass and calibrate again."
            self._findings.append(finding("empty glass", "stored, with marks on it", remedy))
        else:
            self._findings.append(finding("empty glass", "stored, and clean"))

        widening = calibration.spreads[0] / glass.beam
        detail = (
            f"passed {passed} of {TRIALS}; the finger widens an LED's spot {widening:.1f} times"
        )
        is_wide = THIN_FINGER * widening > THIN_SHEET
        works = passed >= TRIALS - 1 and is_wide
        self._findings.append(finding("light challenge", detail, "" if works else LOG_ONLY))
        return replace(
            calibration,
            gains=glass.gains.tolist(),
            beam=glass.beam,
            challenge=works,
            background=presence_dirt.background(picture),
        )
