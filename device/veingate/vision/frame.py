"""From a camera's frame to the small, upright view that the rest of vision works on."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.errors import UnusableImage, VeingateError
from veingate.picture import MAX_SIDE, Picture

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]

VIEW_WIDTH = 320
MIN_SIDE = 64
MAX_ASPECT = 6
FLAT = 2  # grey levels by which a plain shade may vary
BLOCKS, BLOCK_LINES = 8, 16  # a shade is judged from averages, so that grain cannot hide a bar
NO_FINGER = "No finger found: lay one finger flat on the glass, along the guide."
CROPPED = "No finger found, or the picture is cropped inside it: both of its edges must be in view."

# For each way the tip may point: the frame's (x, y) step for one step along and across the view.
_AXES = {
    "right": ((1, 0), (0, 1)),
    "left": ((-1, 0), (0, -1)),
    "down": ((0, 1), (-1, 0)),
    "up": ((0, -1), (1, 0)),
}
_ROTATIONS = {
    "left": cv2.ROTATE_180,
    "down": cv2.ROTATE_90_COUNTERCLOCKWISE,
    "up": cv2.ROTATE_90_CLOCKWISE,
}


@dataclass(frozen=True)
class View:
    """A part of a frame, `VIEW_WIDTH` wide, turned so that the fingertip points right."""

    image: Image
    to_frame: Floats  # 2x3: takes the view's (x, y, 1) to the frame's (x, y)
    frame_shape: tuple[int, int]

    def placing(self) -> tuple[float, float, float, float]:
        """Where the view's first pixel lies, along and across the finger, and a pixel's two sides.

        All are in frame lengths, and from the frame's centre, so they name the same spot of glass
        however the frame was scaled, turned or letterboxed.
        """
        steps, origin = self.to_frame[:, :2], self.to_frame[:, 2]
        sides = np.abs(steps).sum(0)
        axes, size = steps / sides, np.array(self.frame_shape[::-1])
        along, across = (origin + 0.5 - size / 2) @ axes
        length = abs(size @ axes[:, 0])
        return along / length, across / length, sides[0] / length, sides[1] / length

    def uncropped(self, crop: tuple[float, float, float, float]) -> Self:
        """Placed in the whole picture, of which its frame was the left, top, right and bottom."""
        corner, far_corner = np.reshape(crop, (2, 2))
        size = np.array(self.frame_shape[::-1]) / (far_corner - corner)
        to_frame = self.to_frame.copy()
        to_frame[:, 2] += corner * size
        return replace(self, to_frame=to_frame, frame_shape=(round(size[1]), round(size[0])))


def pixels_of(picture: Picture) -> Image:
    """A read-only view of its bytes."""
    return np.frombuffer(picture.pixels, np.uint8).reshape(picture.height, picture.width)


def check_tip(tip: str) -> None:
    if not isinstance(tip, str) or tip not in _AXES:
        raise VeingateError(f"Unknown tip {tip!r}: use one of {', '.join(_AXES)}.")


def check_frame(frame: object) -> None:
    if not isinstance(frame, np.ndarray):
        raise VeingateError(f"An image must be a 2-D uint8 array, not {type(frame).__name__}.")
    if frame.ndim != 2:
        raise VeingateError(
            f"An image must be 2-D, not of shape {frame.shape}: convert colour to grey first."
        )
    if frame.dtype != np.uint8:
        raise VeingateError(f"An image must be uint8, not {frame.dtype}: scale it to 0-255 first.")
    if min(frame.shape) < MIN_SIDE or max(frame.shape) > MAX_SIDE:
        raise UnusableImage(
            f"The image is {frame.shape[1]}x{frame.shape[0]}: "
            f"each side must be from {MIN_SIDE} to {MAX_SIDE} pixels."
        )


def blur(image: Floats, sigma_x: float, sigma_y: float | None = None) -> Floats:
    blurred = cv2.GaussianBlur(
        image, (0, 0), sigma_x, sigmaY=sigma_y or sigma_x, borderType=cv2.BORDER_REPLICATE
    )
    return np.asarray(blurred, np.float32)


def resize(image: Floats, rows: int, columns: int) -> Floats:
    return np.asarray(cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)


def middle(values: Floats) -> float:
    """The median, less the checks and the averaging that make numpy's several times slower."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def view_of(frame: Image, tip: str, span: tuple[float, float] = (0, 1)) -> View:
    """The frame less any letterbox; `span` narrows it to those shares of the way to the tip."""
    along, across = np.array(_AXES[tip])
    axis = 1 if along[0] else 0
    lines = frame if axis else frame.T  # each runs along the finger
    low, high = [0, 0], [0, 0]
    first, last = _between_bars(_block_shades(lines))
    low[1 - axis], high[1 - axis] = _between_hard_bars(_block_shades(lines[:, first:last].T))
    shares = span if along.sum() > 0 else (1 - span[1], 1 - span[0])
    low[axis], high[axis] = (round(first + share * (last - first)) for share in shares)
    length, breadth = high[axis] - low[axis], high[1 - axis] - low[1 - axis]
    if min(length, breadth) < MIN_SIDE or not 1 / MAX_ASPECT < length / breadth < MAX_ASPECT:
        raise UnusableImage(NO_FINGER)

    rows = round(breadth * VIEW_WIDTH / length)
    size = (VIEW_WIDTH, rows) if axis else (rows, VIEW_WIDTH)
    image = _scaled(frame[low[0] : high[0], low[1] : high[1]], size)
    if tip in _ROTATIONS:
        image = np.asarray(cv2.rotate(image, _ROTATIONS[tip]), np.uint8)

    steps = np.column_stack([along * length / VIEW_WIDTH, across * breadth / rows])
    centre = (np.array(low) + high - 1)[::-1] / 2
    origin = centre - steps @ [(VIEW_WIDTH - 1) / 2, (rows - 1) / 2]
    to_frame = np.column_stack([steps, origin]).astype(np.float32)
    return View(image, to_frame, (frame.shape[0], frame.shape[1]))


def _block_shades(lines: Image) -> Floats:
    """Each column's mean shade in each of a few blocks of lines."""
    chosen = np.arange(BLOCKS * BLOCK_LINES) * len(lines) // (BLOCKS * BLOCK_LINES)
    sums = lines[chosen].reshape(BLOCKS, BLOCK_LINES, -1).sum(1, np.uint16)
    return np.asarray(sums / BLOCK_LINES, np.float32)


def _between_bars(shades: Floats) -> tuple[int, int]:
    """The columns that are left once those of one flat shade are taken from both sides."""
    varied = np.flatnonzero(shades.max(0) - shades.min(0) > FLAT)
    if not len(varied):
        raise UnusableImage(NO_FINGER)
    return int(varied[0]), int(varied[-1]) + 1


def _between_hard_bars(shades: Floats) -> tuple[int, int]:
    """As `_between_bars`, but a plain background stays: only a bar ends all along one line."""
    first, last = _between_bars(shades)

    def is_bar(outer: int, inner: int) -> bool:
        return bool(np.mean(np.abs(shades[:, inner] - shades[:, outer]) > FLAT) > 0.8)

    return first if is_bar(0, first) else 0, last if is_bar(-1, last - 1) else shades.shape[1]


def _scaled(image: Image, size: tuple[int, int]) -> Image:
    """Halve while that is possible, which is several times faster than one uneven reduction."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        halved = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        image = np.asarray(halved, np.uint8)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR), np.uint8)
