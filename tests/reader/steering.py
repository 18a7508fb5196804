"""Exposure control alone, judged on a plain frame against the simulator's own outline."""

from random import Random

import cv2
import numpy as np

from reader.booth import SMALL
from veingate.hardware.camera import Camera
from veingate.hardware.lights import Lights
from veingate.hardware.pins import Pins
from veingate.hardware.settings import LightSettings
from veingate.reader.capture import Capture
from veingate.reader.glass_watcher import survey_glass
from veingate.reader.imager import Imager
from veingate.simulator import fingers
from veingate.simulator.clock import VirtualClock
from veingate.simulator.rig import Rig
from veingate.simulator.scene import Placement, Scene
from veingate.vision.calibration import uncalibrated_response
from veingate.vision.exposure import unevenness


def steer(seed, opacities):
    """Adjustments made and the worst zone's error, for a new finger of each opacity."""
    clock = VirtualClock()
    rig = Rig(Pins(), SMALL, seed=seed, clock=clock)
    lights = Lights(rig.factory, Pins(), LightSettings(), clock.monotonic)
    imager = Imager(Camera(rig.source, SMALL, clock.monotonic), lights, tone=rig.tone, clock=clock)
    glass, results = survey_glass(imager), []
    for finger, opacity in enumerate(opacities, 100 * seed):
        rig.stage(Scene(placement=Placement(finger=finger, opacity=opacity)))
        capture = Capture(imager, uncalibrated_response(glass, glass.in_sight), Random(finger))
        capture.good_look(even=True)
        frame = rig.tone.standard_picture(rig.tone.light(imager.measure(capture.levels)))
        greys = zone_greys(frame, fingers.draw(finger).outline)
        results.append((capture.adjustments, unevenness(np.array(greys))))
    lights.close()
    return results


def zone_greys(frame, outline):
    """The mean of each fifth of the finger's length, less its rim."""
    inside = cv2.resize(outline.astype(np.uint8), frame.shape[::-1])
    inside = cv2.erode(inside, np.ones((int(inside.sum(0).max() / 3), 1), np.uint8)) > 0
    columns = np.array_split(np.flatnonzero(inside.any(0)), 5)
    return [frame[:, zone][inside[:, zone]].mean() for zone in columns]
