"""Where the reader tells a recording what it sees and does."""

from collections.abc import Sequence

from veingate.hardware.source import Frame
from veingate.vision.geometry import Geometry
from veingate.vision.liveness import Response
from veingate.vision.liveness_look import Look
from veingate.vision.tone import Array, Tone


class Tap:
    """This one keeps nothing, and is in place except during `veingate record`.

    A frame is named by its time stamp.
    """

    def stage(self, name: str, *, is_wait: bool = False) -> None:
        """A part of the work begins. In a wait, most frames show nothing new."""

    def frame(self, frame: Frame, arrived_at: float) -> None:
        """A frame of the whole sensor was read."""

    def light(self, changed_at: float) -> None:
        """The LEDs were set."""

    def picture(self, levels: Sequence[float] | Array, stamps: Sequence[float]) -> None:
        """The median of these frames was taken as the picture under these levels."""

    def look(self, look: Look, stamps: Sequence[float], shown: Array, response: Response) -> None:
        """`take_look` was given these frames, of which the dark one is the last."""

    def trial(self, look: Look) -> None:
        """Calibration took this look as the result of one challenge."""

    def found(self, value: Tone | Geometry) -> None:
        """Calibration has settled on this."""
