"""What a camera driver provides. The USB, Pi and simulated cameras all fit this."""

from dataclasses import dataclass
from typing import Protocol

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


class Source(Protocol):
    def open(self, exposure_us: int, gain: float) -> None:
        """Stream with this exposure and gain from the next frame on, or raise `CameraError`.

        It may be called again while the camera is open.
        """

    def grab(self, timeout: float, after: float) -> Frame:
        """The next frame, which may have been queued for long, or `CameraError` after `timeout`.

        The caller has no use for frames exposed before `after`, so they need not be decoded.
        """

    def close(self) -> None:
        """Stop streaming. Safe to call at any time."""
