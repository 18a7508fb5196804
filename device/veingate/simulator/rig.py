"""The simulated rig. It stands in for the camera and the LED pins, and for nothing above them."""

import time
from collections.abc import Sequence

from gpiozero.pins.mock import MockFactory, MockPWMPin

from veingate.clocks import Clock
from veingate.hardware.pins import Pins
from veingate.hardware.settings import CameraSettings
from veingate.settings import Tip
from veingate.simulator.build import LEDS, Build, Mounting
from veingate.simulator.camera import SimulatedSource
from veingate.simulator.glass import SimulatedGlass
from veingate.simulator.leds import Led, LedPin
from veingate.simulator.optics import Optics
from veingate.simulator.scene import Scene


class Rig:
    """Drive the LEDs through `factory`, read frames from `source`, and `stage` what happens.

    By default the rig is built just as the settings describe it. To build it otherwise, give
    `mounting`, or give in `wiring` the place (0 at the knuckle) that each of `pins.leds` lights.
    """

    def __init__(
        self,
        pins: Pins,
        camera: CameraSettings,
        *,
        tip: Tip = "right",
        seed: int = 0,
        clock: Clock = time,
        mounting: Mounting | None = None,
        wiring: Sequence[int] = range(LEDS),
    ) -> None:
        self.build = Build.from_seed(seed)
        self.tone = self.build.tone
        self._clock = clock
        leds = [Led() for _ in range(LEDS)]
        self.factory = MockFactory(pin_class=MockPWMPin)
        for pin, place in zip(pins.leds, wiring, strict=True):
            self.factory.pin(pin, pin_class=LedPin, led=leds[place], clock=clock)
        sensor = camera.height, camera.width
        mounting = mounting or Mounting(camera.rotate, camera.mirror)
        self._glass = SimulatedGlass(Optics(self.build, mounting, tip, sensor), leds)
        self.source = SimulatedSource(self._glass, self.build, sensor, clock)

    def stage(self, scene: Scene) -> None:
        """Takes effect now, or for a placement at its `since` if later. Any one thread may call."""
        self._glass.stage(scene, self._clock.monotonic())

    @property
    def drawing_seconds(self) -> float:
        """Processor time spent on making frames, which a real camera would not have cost."""
        return self.source.drawing_seconds
