"""The door names a finger whose samples show the holder, and remembers the holder."""

import cv2
import numpy as np

from harness import eventually
from veingate.simulator.fingers import capture
from veingate.simulator.holders import HOLDERS

WALL = HOLDERS["hand-cut wall"]


def enrol(door, person, frames):
    paths = [door.folder.with_name(f"{person}-{number}.png") for number in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        cv2.imwrite(str(path), WALL.beside(frame, 1))
    door.add(person)
    door.run("enrol", person, "--finger", "right-index", "--consent", "--images", *paths)


def test_a_wall_that_was_enrolled_is_named_in_status_even_after_a_restart(door):
    def is_named():
        return any("holder" in note and "ana (right-index)" in note for note in attention())

    def attention():
        return door.status()["attention"]

    enrol(door, "ana", [np.full((480, 640), 6, np.uint8)])
    assert not is_named()
    enrol(door, "bo", [capture(2, pose) for pose in range(3)])
    eventually(is_named)
    door.run("person", "add", "cy", "--name", "Cy")  # which is stored after the holder is
    door.restart()
    eventually(is_named)
    door.run("person", "remove", "ana", "--yes")
    eventually(lambda: not is_named())
