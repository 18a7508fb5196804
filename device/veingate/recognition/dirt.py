"""The dirt on the glass: what different enrolled fingers have shown on the same spot.

Only a finger that was enrolled or recognised teaches anything, and each counts once. So no
stranger's picture is kept, and no finger becomes dirt by being laid down often.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np

from veingate.vision.finger import Finger
from veingate.vision.frame import Floats, blur
from veingate.vision.moves import best_move

GRID = 128, 160  # over the glass; the columns span the frame's length
REACH = 6, 6  # by which the camera may have moved
FINGERS, FEWEST = 10, 3  # the latest so many different fingers are compared
BROAD = 5.0  # grid steps: shading broader than this is the finger's own
PATCH = 2.5  # grid steps: the window in which the fingers' likeness is judged
INNER, END = 0.82, 6  # the share of a finger's width that is read, and the columns left at each end
DEEPEST = 0.2  # in log brightness
ANATOMY, CHANCE = 0.1, 0.5  # the likeness of any fingers, and the most that chance gives one pair
SHARP, NOTABLE = 0.003, 0.04  # dirt is left alone unless detail this deep covers this much grid
PRESENT = 0.6  # the share of the known dirt that a picture must show, or the glass was wiped
BLACK_LEVEL = 10


@dataclass(frozen=True)
class Dirt:
    """Pictures are of log brightness less its broad shading, and are 0 beside the finger."""

    shade: Floats | None = None  # of the dirt, if there is enough to matter
    details: dict[str, Floats] = field(default_factory=dict)  # by label, the latest last

    def cleaned(self, finger: Finger) -> Finger:
        """The finger with the dirt divided out, or the very same object if it shows none."""
        move = self._move(_detail(finger)) if self.shade is not None else None
        if self.shade is None or move is None:
            return finger
        to_grid = _to_grid(finger)
        to_grid[:, 2] -= move
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        shade = cv2.warpAffine(self.shade, to_grid, finger.image.shape[::-1], flags=flags)
        grey = (finger.image + np.float32(BLACK_LEVEL)) * np.exp(-shade) - BLACK_LEVEL
        return replace(finger, image=grey.round().clip(0, 255).astype(np.uint8))

    def taught(self, label: str, finger: Finger) -> Self:
        detail = _detail(finger)
        if (move := self._move(detail)) is not None:
            detail = _shifted(detail, -move)  # to where the others saw the dirt
        others = [item for item in self.details.items() if item[0] != label]
        details = dict([*others, (label, detail)][-FINGERS:])
        shade = _shared(list(details.values())) if len(details) >= FEWEST else self.shade
        return replace(self, shade=shade, details=details)

    def without(self, label: str) -> Self:
        if label not in self.details:
            return self
        details = {other: detail for other, detail in self.details.items() if other != label}
        shade = _shared(list(details.values())) if len(details) >= FEWEST else None
        return replace(self, shade=shade, details=details)

    def _move(self, detail: Floats) -> np.ndarray | None:
        """The x and y by which the dirt has moved in this picture, or None if it is not there."""
        if self.shade is None:
            return None
        move = np.array(best_move(detail, self.shade, REACH)[::-1])
        expected = _shifted(self.shade, move) * (detail != 0)
        return move if np.vdot(expected, detail) > PRESENT * np.vdot(expected, expected) else None


def _to_grid(finger: Finger) -> np.ndarray:
    """The 2x3 matrix that takes the view's x and y to the grid's."""
    along, across, pixel_length, pixel_breadth = finger.placing()
    matrix = np.array([[pixel_length, 0, along], [0, pixel_breadth, across]]) * GRID[1]
    matrix[:, 2] += GRID[1] / 2, GRID[0] / 2
    return np.asarray(matrix)


def _detail(finger: Finger) -> Floats:
    to_grid = _to_grid(finger)
    grey = cv2.warpAffine(blur(finger.image.astype(np.float32), 0.6), to_grid, GRID[::-1])
    columns = np.arange(finger.start + END, finger.stop - END)
    along = (np.arange(GRID[1]) - to_grid[0, 2]) / to_grid[0, 0]
    across = (np.arange(GRID[0])[:, None] - to_grid[1, 2]) / to_grid[1, 1]
    top, bottom = (
        np.interp(along, columns, edge[columns], 0, 0) for edge in (finger.top, finger.bottom)
    )
    inside = (np.abs(2 * across - top - bottom) < INNER * (bottom - top)).astype(np.float32)
    skin = np.log(grey + np.float32(BLACK_LEVEL)) * inside
    weight = 1 / (blur(inside, BROAD) + 1e-6)
    for _ in range(2):  # once would leave the finger's roundness
        skin = (skin - blur(skin, BROAD) * weight) * inside
    return np.asarray(skin.clip(-DEEPEST, DEEPEST))


def _shared(details: list[Floats]) -> Floats | None:
    """The mean picture, kept only so far as the fingers are more alike than chance makes them."""
    stack = np.stack(details)
    count = (stack != 0).sum(0, np.float32)
    total, squares = stack.sum(0), np.square(stack).sum(0)
    pairs = blur(count * (count - 1), PATCH) + 1e-6
    power = blur(squares, PATCH) / (blur(count, PATCH) + 1e-6)
    common = blur(np.square(total) - squares, PATCH) / pairs
    dirt = (common - power * (ANATOMY + CHANCE * np.sqrt(2 / pairs))).clip(0)
    skin = (power - common).clip(0)
    shade = total * dirt / (dirt * count + skin + 1e-9) * (count >= FEWEST)
    is_notable = np.mean(np.abs(shade - blur(shade, PATCH)) > SHARP) > NOTABLE
    return np.asarray(shade, np.float32) if is_notable else None


def _shifted(picture: Floats, move: np.ndarray) -> Floats:
    matrix = np.column_stack([np.eye(2), move])
    return np.asarray(cv2.warpAffine(picture, matrix, GRID[::-1]), np.float32)
