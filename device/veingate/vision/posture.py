"""How a finger lies, as advice for somebody whose usable capture was not recognised.

Fingers differ too much for any of these signs to refuse a capture. They only pick the likeliest
reason once a match has failed.
"""

import numpy as np

from veingate.vision.finger import Finger
from veingate.vision.frame import middle
from veingate.vision.quality import BORDER, CROPPED_SHARE

GREATEST_TAPER = 0.2  # loss of width for each unit of length: a lifted end is further from the lens
GREATEST_SLANT = np.tan(np.radians(6))
GREATEST_OFFSET = 0.24  # of the finger's width, from the middle of the picture
GLARE, GLARING_SHARE = 240, 0.45  # the LEDs shine past a finger that lies to one side of them
BENT_TAPER, BENT_TIP = 0.1, 0.3  # a bent finger's tip is near the lens, and gets little light

LIFTED = "One end of the finger is lifted: lay it flat on the glass."
BENT = "The finger is bent: keep it straight, and lay it flat."
OFF_CENTRE = "The finger is off to one side: centre it under the lights."
CUT_OFF = "The picture is cropped inside one edge of the finger: centre it, or aim the camera."
ASKEW = "The finger is askew: line it up with the guide."


def posture_advice(finger: Finger) -> str:
    """Empty if the finger seems to lie well."""
    top, bottom = (edge[finger.start : finger.stop] for edge in (finger.top, finger.bottom))
    along, centre, width = np.arange(len(top)), (top + bottom) / 2, bottom - top
    slant, widening = np.polyfit(along, np.column_stack([centre, width]), 1)[0]
    offset = abs(centre.mean() - len(finger.image) / 2) / middle(width)

    skin = finger.stretch(16, 32)
    upper, lower = ((side > GLARE).mean() for side in (skin[1:4], skin[-4:-1]))
    shades = skin[4:-4].mean(0) + 5
    tip = shades[-5:].mean() / shades[14:26].max()  # against the last joint

    at_border = max(np.mean(top < BORDER), np.mean(bottom > len(finger.image) - 1 - BORDER))
    if at_border > CROPPED_SHARE:
        return CUT_OFF
    if abs(widening) > GREATEST_TAPER:
        return LIFTED
    if abs(slant) > GREATEST_SLANT:
        return ASKEW
    if offset > GREATEST_OFFSET or abs(upper - lower) > GLARING_SHARE:
        return OFF_CENTRE
    if -widening < BENT_TAPER and tip < BENT_TIP:
        return BENT
    return ""
