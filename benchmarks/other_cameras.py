"""How a capture would look to another reader, or to a cheap camera. Sizes are in its own pixels."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from veingate.vision.frame import VIEW_WIDTH, Image, blur
from veingate.vision.geometry import QUARTER_TURNS

Camera = Callable[[Image, np.random.Generator], Image]

SHIFT = 0.08  # of the frame's length, each way
GAMMAS, GAINS = (0.7, 1.4), (0.75, 1.1)
SOFTEST = 1.5  # the most blur, in pixels of a frame that is VIEW_WIDTH long


def level(frame: Image, tip: str) -> Image:
    """Turned so that the fingertip points right, as the cameras below expect."""
    return np.ascontiguousarray(np.rot90(frame, QUARTER_TURNS[tip]))


def same(frame: Image, random: np.random.Generator) -> Image:
    return frame


def second_reader(scales: tuple[float, float], frame: Image, random: np.random.Generator) -> Image:
    """A scale in this range, and another crop, tone and focus.

    The frame keeps its length in pixels, and grows or shrinks across so that both edges show.
    """
    scale = random.uniform(*scales)
    size = frame.shape[1], round(scale * frame.shape[0])
    shift = ((1 - scale) / 2 + random.uniform(-SHIFT, SHIFT)) * size[0]
    matrix = np.array([[scale, 0, shift], [0, scale, 0]])
    shades = cv2.warpAffine(frame / np.float32(255), matrix, size, borderMode=cv2.BORDER_REPLICATE)
    shades = blur(shades, random.uniform(0.1, SOFTEST) * size[0] / VIEW_WIDTH)
    shades = 255 * random.uniform(*GAINS) * shades ** random.uniform(*GAMMAS)
    return _grey(shades + random.normal(0, 0.5, shades.shape))


def jpeg(quality: int, frame: Image, random: np.random.Generator) -> Image:
    packed = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), np.uint8)


def blurred(pixels: float, frame: Image, random: np.random.Generator) -> Image:
    return _grey(blur(frame.astype(np.float32), pixels))


def grainy(levels: float, frame: Image, random: np.random.Generator) -> Image:
    return _grey(frame + random.normal(0, levels, frame.shape))


def _grey(shades: np.ndarray) -> Image:
    return np.asarray(shades.round().clip(0, 255), np.uint8)


CAMERAS: dict[str, Camera] = {
    "The same reader": same,
    "Second reader, 0.75 to 0.9 times the scale": partial(second_reader, (0.75, 0.9)),
    "Second reader, 0.9 to 1.15 times": partial(second_reader, (0.9, 1.15)),
    "Second reader, 1.15 to 1.3 times": partial(second_reader, (1.15, 1.3)),
    "JPEG at quality 50": partial(jpeg, 50),
    "A blur of 3 pixels": partial(blurred, 3),
    "A grain of 3 grey levels": partial(grainy, 3),
    "A grain of 8 grey levels": partial(grainy, 8),
}
