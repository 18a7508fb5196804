"""The live picture, for aiming and focusing. It needs no calibration, and no finger."""

from typing import Any

import cv2
import numpy as np

from veingate.errors import UnusableImage
from veingate.reader.imager import Imager
from veingate.reader.jobs import Task
from veingate.reader.protocol import Done, Watch
from veingate.vision.calibration_fits import focus
from veingate.vision.exposure import BRIGHTEST_LEVEL, LEDS, USUAL_LEVEL, middle_rows, next_level
from veingate.vision.finger import locate
from veingate.vision.frame import Image
from veingate.vision.presence import PILOT
from veingate.vision.quality import judge

LONGEST_SECONDS = 600.0  # a forgotten terminal must not keep the door out of service
WIDEST = 160  # a view is for aiming, and is kept too coarse to be worth stealing


def watch(task: Task, job: Watch, imager: Imager) -> Done:
    """The LEDs flash for each view, and so never reach their on-time limit."""
    level, end = USUAL_LEVEL, imager.clock.monotonic() + LONGEST_SECONDS
    while imager.clock.monotonic() < end:
        picture = imager.measure(np.full(LEDS, level), frames=1)
        imager.show(PILOT)
        grey = float(np.median(middle_rows(picture)))
        task.say("", **_view(picture, job), grey=round(grey), level=round(level, 2))
        level = min(next_level(level, grey), BRIGHTEST_LEVEL)
        imager.read()
    return Done(task.number)


def _view(picture: Image, job: Watch) -> dict[str, Any]:
    """A terminal's cell holds two pixels, one above the other."""
    rows, columns = picture.shape
    scale = min(min(job.columns, WIDEST) / columns, 2 * job.rows / rows)
    width, height = max(1, int(columns * scale)), max(2, int(rows * scale) // 2 * 2)
    edges = np.zeros((height, width), np.uint8)
    try:
        finger = locate(picture, "right")
    except UnusableImage as error:
        quality, advice = None, str(error)
    else:
        judged = judge(finger)
        quality, advice = round(judged.score, 2), judged.advice
        lines = np.stack(finger.points(2, 64), -1) * (width / columns, height / rows)
        cv2.polylines(edges, list(lines.astype(np.int32)), False, (1,))
    small = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    return {
        "width": width,
        "height": height,
        "pixels": small.tobytes(),
        "edges": edges.tobytes(),
        "focus": round(focus(picture), 1),
        "quality": quality,
        "advice": advice,
    }
