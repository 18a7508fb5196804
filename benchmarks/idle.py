"""What an idle door costs: the door process, and the reader without the simulator's drawing."""

import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import cv2

from benchmarks.commands import cpu_seconds
from harness import Door
from veingate.hardware.camera import Camera
from veingate.hardware.lights import Lights
from veingate.hardware.pins import Pins
from veingate.hardware.settings import CameraSettings, LightSettings
from veingate.reader.gallery import Gallery
from veingate.reader.loop import Loop
from veingate.reader.protocol import ReaderSettings, Setup
from veingate.simulator.rig import Rig
from veingate.simulator.scene import Scene

SETTLING_SECONDS, SECONDS = 3, 20


def door_share() -> float:
    with tempfile.TemporaryDirectory() as folder:
        door = Door(Path(folder, "door")).start()
        try:
            time.sleep(SETTLING_SECONDS)
            began = cpu_seconds(door.process.pid)
            time.sleep(SECONDS)
            return (cpu_seconds(door.process.pid) - began) / SECONDS
        finally:
            door.stop()


def reader_share() -> float:
    """On the real clock, since waking for each frame is part of the cost."""
    cv2.setNumThreads(1)
    setup = Setup(ReaderSettings(), CameraSettings(), LightSettings(), Pins(), None, Scene())
    rig, gallery = Rig(setup.pins, setup.camera), Gallery(setup.reader)
    gallery.is_loaded = True
    camera, lights = Camera(rig.source, setup.camera), Lights(rig.factory, setup.pins, setup.light)
    loop = Loop(setup, camera, lights, gallery, lambda _: None, time)
    (thread := threading.Thread(target=loop.step)).start()
    time.sleep(SETTLING_SECONDS)
    began, drawn = time.process_time(), rig.drawing_seconds
    time.sleep(SECONDS)
    spent = time.process_time() - began - (rig.drawing_seconds - drawn)
    loop.calibrate_with(None)  # which ends the step
    thread.join()
    return spent / SECONDS


if __name__ == "__main__":
    door, reader = door_share(), reader_share()
    print(f"idle, door + reader: {door:.2%} + {reader:.2%} = {door + reader:.2%} of a core")
