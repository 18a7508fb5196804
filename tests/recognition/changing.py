"""A synthetic finger whose veins are part of the way to another's."""

from dataclasses import replace
from unittest.mock import patch

from veingate.simulator import fingers
from veingate.simulator.anatomy import grow
from veingate.vision.frame import blur

OTHER = 999


def changed(seed, share, pose, towards=OTHER):
    own, other = grow(seed), grow(towards)
    change = other.absorption - own.absorption
    veins = own.absorption + share * (change - blur(change, 8))  # its joints and bones stay
    with patch.object(fingers, "grow", lambda _: replace(own, absorption=veins)):
        return fingers.capture(seed, pose)
