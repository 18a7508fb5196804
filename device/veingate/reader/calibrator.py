"""`veingate calibrate`: the empty glass, one live finger held still, and the empty glass again."""

from collections.abc import Callable
from statistics import median

import numpy as np
from msgspec.structs import replace

from veingate.errors import VeingateError
from veingate.reader.capture import Capture
from veingate.reader.framing import best_geometry, choose_geometry
from veingate.reader.gallery import SharedGallery
from veingate.reader.glass_watcher import GlassWatcher
from veingate.reader.imager import Imager
from veingate.reader.jobs import Task
from veingate.reader.metering import Metering
from veingate.reader.placements import Placements
from veingate.reader.protocol import Done
from veingate.reader.selftest import Finding, check_parts, finding
from veingate.reader.timing import find_pace
from veingate.vision import calibration_fits as fits
from veingate.vision import exposure, presence, presence_dirt
from veingate.vision.calibration import LOOSEST, THIN_SHEET, TIGHTEST, Calibration
from veingate.vision.exposure import LEDS, middle_rows
from veingate.vision.frame import Image
from veingate.vision.geometry import Geometry
from veingate.vision.liveness import PLACES
from veingate.vision.liveness_look import sample_skin, skin_grid
from veingate.vision.presence import PILOT, SURVEY, Glass
from veingate.vision.quality import usable_finger

WAIT_SECONDS = 60.0  # for each thing that the person is asked to do
STILL_SECONDS = 0.7  # for which the finger must hide the LEDs before it is measured
LEAST_WIDENING = 1.1 * THIN_SHEET  # any less, and even this finger would often pass for a sheet
TRIALS = 6  # challenges, of which the finger must pass all but one

LIFTED = "The finger was lifted too soon. Calibrate again, and keep it there until told to lift."
NO_CHALLENGE = (
    "This rig cannot support the light challenge, so people would be refused. {} Or run "
    "`veingate rules set --liveness log-only`, after which a print can open the door."
)
TOO_WIDE = "Shroud each LED so that its spot is narrower, and calibrate with a bare finger."
TOO_FAR_APART = "Calibrate with a bare, thicker finger, or set the LEDs no more than 11 mm apart."
KEPT = (
    "The earlier calibration stays in use. To replace it anyway, run `veingate calibrate --forget`."
)
UNSTEADY = (
    "Keep the finger still, shield the reader from lamps, stop other programs, and check that the "
    "camera has no automatic gain."
)


class Calibrator:
    def __init__(
        self,
        task: Task,
        imager: Imager,
        watcher: GlassWatcher,
        placements: Placements,
        gallery: SharedGallery,
    ) -> None:
        self._task, self._imager, self._watcher = task, imager, watcher
        self._placements, self._gallery = placements, gallery
        self.findings: list[Finding] = []

    def run(self, allow: Callable[[float], None]) -> Done:
        """The reader is left as it was. The door applies the result once it has stored it."""

        def ask(prompt: str) -> None:
            allow(WAIT_SECONDS)
            self._task.say(prompt)

        imager = self._imager
        before, in_use = imager.calibration, imager.geometry
        try:
            ask("Take everything off the glass, and wipe it clean.")
            imager.use(None)
            imager.geometry = Geometry()  # nothing is known yet of where the finger will be
            imager.tap.stage("parts")
            self._require_working_parts()
            imager.tap.stage("empty glass", is_wait=True)
            glass = self._await_empty()
            ask("Lay a finger on the glass, and keep it still for about twenty seconds.")
            imager.tap.stage("waiting", is_wait=True)
            self._await_finger(glass)
            ask("Measuring. Keep the finger still.")
            calibration, passed = self._prove(self._measure_finger(glass, in_use))
            self._placements.abandon("enrolling", "")
            ask("Lift the finger.")
            calibration = self._measure_glass(calibration, passed)
        finally:
            imager.use(before)
            self._watcher.forget()
        report = {"findings": self.findings, "challenge": calibration.challenge}
        if before and before.challenge and not calibration.challenge:
            self.findings.append(finding("result", "not stored", KEPT))
            return Done(self._task.number, report=report | {"stored": False})
        report["stored"] = True
        return Done(self._task.number, report=report, calibration=calibration.encode())

    def _require_working_parts(self) -> None:
        for check in check_parts(self._imager)["checks"]:
            if not check["ok"]:
                raise VeingateError(f"{check['name']}: {check['detail']}. {check['remedy']}")

    def _await_empty(self) -> Glass:
        """Calibration needs every LED in sight."""
        watcher = self._watcher
        while True:
            watcher.forget()
            if not watcher.is_empty():
                watcher.await_lift()
            if watcher.glass and watcher.glass.in_sight.all():
                self._placements.note_lift()
                return watcher.glass

    def _await_finger(self, glass: Glass) -> None:
        """Returns once something has lain on the glass for a moment.

        At an exposure that is far too long, a finger is too bright to throw a shadow.
        """
        while True:
            throws_no_shadow = self._watcher.await_finger()
            picture, since = self._imager.read()
            while glass.is_covered(picture) or (
                throws_no_shadow and not presence.is_unchanged(glass.shade(picture))
            ):
                self._placements.note_arrival()
                picture, at = self._imager.read()
                if at > since + STILL_SECONDS:
                    return

    def _measure_finger(self, glass: Glass, in_use: Geometry) -> Calibration:
        """A calibration that lacks only what the proof and the empty glass will add."""
        imager, metering = self._imager, Metering(self._imager, glass)
        imager.tap.stage("gain")
        metering.require_fixed_gain()
        imager.tap.stage("exposure")
        metering.set_exposure()
        imager.tap.stage("tone curve")
        tone, described = metering.measure_tone()
        imager.tap.found(tone)
        self.findings += [metering.aim_at_target(tone), described]

        imager.tap.stage("framing")
        level = metering.level
        patterns = [np.zeros(LEDS), np.full(LEDS, level), *min(2 * level, 1) * np.eye(LEDS)]
        dark, *lit = (tone.light(imager.measure(pattern)) for pattern in patterns)
        if np.median(tone.light(imager.measure(PILOT, frames=5))[glass.probes]) > tone.target:
            raise VeingateError(LIFTED)
        even, *singles = (tone.standard_picture(one - dark) for one in lit)
        best = best_geometry(glass, even, singles, mirror=imager.settings.mirror)
        geometry, findings = choose_geometry(best, in_use, even, self._gallery)
        imager.tap.found(geometry)
        self.findings += findings

        off, all_on, *each_on = (
            np.ascontiguousarray(geometry.arrange(one)) for one in (dark, *lit)
        )
        finger = usable_finger(exposure.develop([all_on], off, tone), "right")
        x, y = skin_grid(finger, off.shape)
        profiles = np.array([sample_skin(one - off, x, y).mean(0) for one in each_on], float)
        falloff, spread = fits.fit_lobes(profiles, (x.mean(0, dtype=float) + 0.5) / off.shape[1])
        shares = np.exp(falloff / spread**2)
        order = np.argsort(shares @ PLACES / shares.sum(1)) + 1
        zones = f"from the knuckle to the tip: LEDs {', '.join(map(str, order))}"
        self.findings.append(finding("zones", zones))
        return Calibration(
            exposure_us=imager.exposure_us,
            gain=imager.gain,
            geometry=geometry,
            pace=imager.pace,
            tone=tone,
            level=level,
            falloff=falloff.tolist(),
            beam=0.0,
            spreads=[spread],
            tolerance=LOOSEST,
            challenge=True,
            background=b"",
        )

    def _prove(self, calibration: Calibration) -> tuple[Calibration, int]:
        """Challenge the finger just as a placement would be. Gives how often it passed."""
        imager, random = self._imager, self._placements.random
        response = calibration.response(np.ones(LEDS))
        imager.use(calibration)
        imager.tap.stage("timing")
        imager.show(np.full(LEDS, calibration.level))
        flicker = fits.flicker([middle_rows(imager.read()[0]) for _ in range(9)])
        self.findings.append(finding("flicker", f"{flicker:.1%} between frames"))
        calibration = replace(calibration, pace=find_pace(imager, calibration, random))
        timing = (
            f"{1 / imager.period:.0f} frames a second, {calibration.pace.hold} for each pattern"
        )
        self.findings.append(finding("timing", timing))
        imager.use(calibration)
        imager.tap.stage("trials")
        misfits, unseen = [], 0
        for _ in range(TRIALS):
            imager.show(PILOT)
            look = Capture(imager, response, random).good_look()
            imager.tap.trial(look)
            unseen += look.finger is None
            if unseen == TRIALS // 2:
                raise VeingateError(LIFTED)
            if look.live and look.answer:
                misfits.append(look.answer.misfit)
        tolerance = float(np.clip(3 * median(misfits or [LOOSEST]), TIGHTEST, LOOSEST))
        return replace(calibration, tolerance=tolerance), len(misfits)

    def _measure_glass(self, calibration: Calibration, passed: int) -> Calibration:
        imager = self._imager
        imager.use(calibration)
        imager.tap.stage("lifting", is_wait=True)
        self._await_empty()
        imager.tap.stage("glass again")
        pictures: list[Image] = [imager.measure(levels) for levels in SURVEY]
        glass = presence.survey(pictures, calibration.tone)
        if presence_dirt.is_dirty(pictures[-1], None):
            remedy = "If they are dirt, clean the glass and calibrate again."
            self.findings.append(finding("empty glass", "stored, with marks on it", remedy))
        else:
            self.findings.append(finding("empty glass", "stored, and clean"))

        widening = calibration.spreads[0] / glass.beam
        spot = "the spot assumed of a shrouded LED" if glass.is_blinding else "an LED's spot"
        detail = f"passed {passed} of {TRIALS}; the finger widens {spot} {widening:.1f} times"
        remedy = ""
        if widening < LEAST_WIDENING:
            remedy = NO_CHALLENGE.format(TOO_FAR_APART if glass.is_blinding else TOO_WIDE)
        elif passed < TRIALS - 1:
            remedy = NO_CHALLENGE.format(UNSTEADY)
        self.findings.append(finding("light challenge", detail, remedy))
        return replace(
            calibration,
            glows=glass.glows.tolist(),
            beam=glass.beam,
            challenge=not remedy,
            background=presence_dirt.background(pictures[-1]),
        )
