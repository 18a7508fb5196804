"""What a camera driver provides. The USB, Pi and simulated cameras all fit this."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from veingate.errors import VeingateError


class CameraError(VeingateError):
    """The camera is missing, hung or frozen."""


class CameraStarting(CameraError):
    """The driver is still opening the camera. This is no fault yet: ask again."""


class DriverStuck(VeingateError):
    """A call into the driver will not return. Only a new process can use the camera again."""


@dataclass(frozen=True)
class Frame:
    """A grey picture, no row of which was exposed before `exposed_at` on the monotonic clock."""

    pixels: NDArray[np.uint8]
    exposed_at: float
    exposure_us: int  # as far as the camera admits


class Wanted(NamedTuple):
    """Which frames the caller has a use for, so that a driver can save itself the others."""

    after: float = -math.inf  # none that was exposed before this
    unless_same_until: float = -math.inf  # nor before this, if it seems to show nothing new
    gap: float = 0.0  # nor within these seconds of one that was passed over for that reason


class Source(Protocol):
    def open(self, exposure_us: int, gain: float) -> None:
        """Stream with this exposure and gain from the next frame on, or raise `CameraError`.

        It may be called again while the camera is open.
        """

    def grab(self, timeout: float, wanted: Wanted) -> Frame:
        """The next frame, which may have been queued for long, or `CameraError` after `timeout`."""

    def close(self) -> None:
        """Stop streaming. Safe to call at any time."""
