"""The reader as the door sees it: a child process at the other end of a socket."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from reader.booth import SMALL, picture
from veingate.hardware.pins import Pins
from veingate.hardware.settings import LightSettings
from veingate.reader import protocol as m
from veingate.reader.protocol import ReaderSettings
from veingate.simulator.fingers import capture
from veingate.simulator.scene import Placement, Scene
from veingate.wire import Wire


class Child:
    def __init__(self):
        ours, theirs = socket.socketpair()
        command = [sys.executable, "-m", "veingate.reader", str(theirs.fileno())]
        with theirs:
            self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        self.wire = Wire(ours, m.ToDoor)
        self.send = self.wire.send
        self.send(m.Setup(ReaderSettings(), SMALL, LightSettings(), Pins(), None, Scene()))
        self.hear(m.Hello)
        self.send(m.Loaded())
        self.hear(m.Health, lambda health: health.reading)

    def hear(self, kind, wanted=lambda _: True):
        for _ in range(200):
            if isinstance(message := self.wire.receive(within=60), kind) and wanted(message):
                return message
        raise AssertionError(f"no {kind}")

    def run(self, job):
        self.send(m.Start(1, job))
        return self.hear(m.Done | m.Failed)

    def present(self, finger):
        self.send(m.Stage(Scene(placement=Placement(finger=finger, pose=7))))
        self.hear(m.Placed)
        verdict = self.hear(m.Verdict)
        self.send(m.Stage(Scene()))
        self.hear(m.Lifted)
        return verdict


@pytest.fixture
def child():
    child = Child()
    yield child
    child.process.kill()
    child.process.wait()
    child.wire.socket.close()


def from_images(*images, replaces=None):
    names = [f"{number}.png" for number in range(len(images))]
    return m.EnrolImages("new", [picture(image) for image in images], names, replaces)


def test_a_finger_enrolled_from_images_matches_until_it_is_forgotten(child):
    samples = child.run(from_images(*(capture(1, pose) for pose in range(3)))).samples
    assert child.run(m.Reencode([sample.band for sample in samples])).samples == samples
    assert child.present(1).outcome == "stranger"

    child.send(m.Load([m.Template("ana", [sample.code for sample in samples], [])]))
    verdict = child.present(1)
    assert (verdict.outcome, verdict.label, verdict.live) == ("match", "ana", True)
    assert child.run(from_images(capture(1, 5))).label == "ana"
    assert child.run(from_images(capture(1, 5), replaces="ana")).samples

    child.send(m.Forget(["ana", "nobody"]))
    assert child.present(1).outcome == "stranger"


def test_a_bad_image_is_named_and_a_bad_band_is_refused(child):
    black = np.zeros((240, 320), np.uint8)
    assert child.run(from_images(capture(1), black)).reason.startswith("1.png: ")
    assert isinstance(child.run(m.Reencode([b"not a band"])), m.Failed)
    assert child.hear(m.Health).reading


def test_it_loads_no_heavy_library(child):
    child.present(1)
    mapped = Path(f"/proc/{child.process.pid}/maps").read_text()
    assert "/cv2/" in mapped or "cv2." in mapped
    assert "/sklearn/" not in mapped
    assert "/scipy/" not in mapped


@pytest.mark.parametrize("how", ["socket", "signal"])
def test_it_leaves_when_told_although_the_camera_is_hung(child, how):
    child.send(m.Stage(Scene(camera_fault="hung")))
    child.hear(m.Health, lambda health: health.faults)
    child.wire.socket.close() if how == "socket" else child.process.send_signal(signal.SIGTERM)
    assert child.process.wait(30) == 0
