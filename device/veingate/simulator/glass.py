"""What lay on the glass at each recent moment, and the light that reached the sensor from it."""

import math
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.hardware.settings import CameraSettings
from veingate.simulator import fakes
from veingate.simulator.fakes import Act
from veingate.simulator.leds import Led
from veingate.simulator.optics import Light, Optics, Subject
from veingate.simulator.scene import Scene
from veingate.simulator.stalls import stalls_between
from veingate.vision.tone import STANDARD_GAMMA

DEFAULT_EXPOSURE = CameraSettings().exposure_us / 1e6
RECORDING_SECONDS = 3.0
TREMOR = 0.001  # of the picture's width
PULSE = 0.01  # the change in a finger's transmission with each heartbeat


@dataclass(frozen=True)
class Spell:
    """From `start` until the next spell, `act` is on the glass, or nothing is."""

    start: float
    act: Act | None


class SimulatedGlass:
    """One thread may stage scenes while another takes pictures."""

    def __init__(self, optics: Optics, leds: Sequence[Led]) -> None:
        self.scene = Scene()
        self._optics = optics
        self._leds = leds
        # Frames are drawn when they are read, so a stale frame needs the past.
        self._spells: tuple[Spell, ...] = (Spell(0.0, None),)
        self._subject: Callable[[Act], Subject] = lru_cache(2)(lambda act: act.subject())
        self._recording, self._recorded_from = fakes.invented_recording(), 0.0

    def stage(self, scene: Scene, now: float) -> None:
        before, self.scene = self.scene.placement, scene
        if scene.placement == before:
            return
        if before is not None and before.fake is None:
            self._record(self._spells[-1].start, now)
        spells = deque((spell for spell in self._spells if spell.start <= now), maxlen=16)
        spells.append(Spell(now, None))
        if scene.placement is not None:
            start = max(scene.placement.since, now)
            acts = fakes.acts(scene.placement, self._optics)
            spells.extend(Spell(start + act.after, act) for act in acts)
        self._spells = tuple(spells)

    def steady_state(self, start: float, exposure: float, readout: float) -> Hashable | None:
        """Equal for frames that show the bare glass in the same light. None for other frames."""
        end = start + exposure + readout
        if any(spell.act for spell, _ in self._during(start, end)):
            return None
        if stalls_between(self._optics.build, start, end):
            return None
        lights = [led.between(start, end) for led in self._leds]
        if any(later or first.bands(exposure) for first, *later in lights):
            return None
        scene = self.scene
        return *(first.duty for (first,) in lights), scene.dead_leds, scene.ambient, scene.dirt

    def light(self, opens: NDArray[np.float64], exposure: float) -> Light:
        """What the sensor gathers when each of its rows is exposed from its time in `opens`."""
        scene = self.scene
        parts = [
            self._gathered(
                spell, opens.clip(spell.start, end), (opens + exposure).clip(spell.start, end)
            )
            for spell, end in self._during(opens[0], opens[-1] + exposure)
        ]
        light = sum(parts[1:], parts[0])
        if scene.ambient:
            tone = self._optics.build.tone
            level = float(tone.light_of(tone.black + scene.ambient * (1 - tone.black / 255)))
            light += self._optics.stray_light * (level * exposure / DEFAULT_EXPOSURE)
        if scene.dirt:
            light *= (1 - scene.dirt * self._optics.marks).clip(0) ** STANDARD_GAMMA
        return light

    def _during(self, start: float, end: float) -> list[tuple[Spell, float]]:
        """The spells that overlap a span, each with its end. Before them all, the glass is bare."""
        spells = (Spell(-math.inf, None), *self._spells)
        ends = [spell.start for spell in spells[1:]] + [math.inf]
        return [
            (spell, until)
            for spell, until in zip(spells, ends, strict=True)
            if max(spell.start, start) < min(until, end)
        ]

    def _gathered(
        self, spell: Spell, starts: NDArray[np.float64], ends: NDArray[np.float64]
    ) -> Light:
        act = spell.act
        subject = self._subject(act) if act else self._optics.bare_glass
        leds = self._leds
        if act and act.recorded:
            cue = self._first_change(spell.start, ends[-1])
            leds = fakes.replayed(self._recording, self._recorded_from, cue)
        build = self._optics.build
        lit = np.column_stack([led.seconds_lit(starts, ends, build) for led in leds]).clip(0)
        lit[:, list(self.scene.dead_leds)] = 0
        falling = (lit / DEFAULT_EXPOSURE).astype(np.float32)[:, None] @ subject.lobes
        light: Light = falling[:, 0] * subject.passed
        if subject.glow is not None:
            light += subject.glow * ((ends - starts) / DEFAULT_EXPOSURE).astype(np.float32)[:, None]
        return _alive(light, starts[0]) if act and act.trembles else light

    def _record(self, start: float, end: float) -> None:
        """An attacker films every live finger, and keeps the last film."""
        end = min(end, start + RECORDING_SECONDS)
        self._recording = [Led(led.between(start, end)) for led in self._leds]
        self._recorded_from = self._first_change(start, end)

    def _first_change(self, start: float, end: float) -> float:
        """When the reader first answered an arrival: the cue that keeps a replay in step."""
        times = (change.at for led in self._leds for change in led.between(start, end))
        return min((at for at in times if at > start), default=end)


def _alive(light: Light, at: float) -> Light:
    """Adds a pulse, and the sway and tremor of a hand that tries to keep still."""
    pulse, sway, tremor, creep = (math.sin(math.tau * hertz * at) for hertz in (1.2, 0.9, 8.3, 0.6))
    rows, columns = light.shape
    reach = TREMOR * columns
    centre = (columns - 1) / 2 + reach * creep, (rows - 1) / 2 + reach * (sway + 0.3 * tremor)
    return np.asarray(cv2.getRectSubPix(light, (columns, rows), centre)) * (1 + PULSE * pulse)
