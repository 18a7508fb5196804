"""Marks on the glass, seen against the pilot light while the glass is empty."""

import numpy as np

from veingate.vision.frame import Floats, Image, blur, resize
from veingate.vision.tone import CLIPPED_GREY

ROWS, COLUMNS = 120, 160
DIRTY_CONTRAST = 0.03
GLINT_GREYS = 6  # against a dark background, dust shows bright
NOISE_MARGIN = 7  # times the usual depth, which is the camera's noise
DIRTY_SHARE = 0.0025  # of the picture


def background(picture: Image) -> bytes:
    """The empty glass, small enough to store."""
    return _thumbnail(picture).round().astype(np.uint8).tobytes()


def is_dirty(picture: Image, clean: bytes | None) -> bool:
    """Marks that were already in the `clean` background are the rig's own, and do not count."""
    now = _thumbnail(picture)
    depth = _depth(now)
    if clean:
        then = np.frombuffer(clean, np.uint8).reshape(ROWS, COLUMNS).astype(np.float32)
        depth -= _depth(then)
    away_from_glare = blur((now > CLIPPED_GREY).astype(np.float32), 4.0) < 0.001
    noise = NOISE_MARGIN * np.median(np.abs(depth))
    darkens = (now > 0.5 * now.max()) & (depth > np.maximum(DIRTY_CONTRAST * now, max(noise, 2.5)))
    glints = (depth < -max(GLINT_GREYS, noise)) & bool(clean)
    return bool(np.mean((darkens | glints) & away_from_glare) > DIRTY_SHARE)


def _thumbnail(picture: Image) -> Floats:
    return blur(resize(picture.astype(np.float32), ROWS, COLUMNS), 0.6)


def _depth(shades: Floats) -> Floats:
    """How far each narrow dark mark lies below its surroundings, in grey levels.

    A row of LEDs shades the picture by a factor for each row and one for each column, so those
    are taken out first.
    """
    rows = np.median(shades, 1, keepdims=True) + 1
    columns = np.median((shades / rows)[rows[:, 0] > rows.max() / 2], 0)
    rest = shades - rows * columns
    return np.asarray(blur(rest, 3.0) - rest, np.float32)
