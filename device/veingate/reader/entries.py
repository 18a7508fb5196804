"""What a recording holds. Times are seconds on the reader's monotonic clock.

A frame is named by its time stamp. Entries are not in order of time, since a wait holds its frames
back. docs/recording.md describes these for users: a change here needs a new format version.
"""

from typing import Annotated, Literal

from msgspec import Meta

from veingate.hardware.settings import CameraSettings, LightSettings
from veingate.reader.protocol import ReaderSettings
from veingate.values import Message, Value
from veingate.vision.calibration import Pace
from veingate.vision.exposure import LEDS
from veingate.vision.geometry import Geometry
from veingate.vision.tone import Tone

Levels = Annotated[list[float], Meta(min_length=LEDS, max_length=LEDS)]
Stamps = Annotated[list[float], Meta(min_length=1, max_length=64)]


class Header(Message):
    at: float
    kind: Literal["placement", "calibration"]
    release: str
    simulated: bool
    reader: ReaderSettings
    camera: CameraSettings
    light: LightSettings
    calibration: bytes | None  # the one in use, as `Calibration.encode` gives it


class Stage(Message):
    at: float
    name: str


class Frame(Message):
    exposed_at: float
    arrived_at: float
    exposure_us: int
    gain: float
    png: bytes  # the whole sensor; empty if the picture had to be dropped


class Light(Message):
    at: float
    levels: Levels


class Picture(Message):
    """The median of some frames under a steady light."""

    at: float
    levels: Levels
    stamps: Stamps
    geometry: Geometry
    tone: Tone


class Response(Value):
    """As `liveness.Response`."""

    gains: Levels
    falloff: list[list[float]]
    usual: float
    least: float
    most: float
    tolerance: float


class Look(Message):
    """All that one look was made from, and what the reader made of it."""

    at: float
    stamps: Stamps  # a frame for each pattern, and then the dark one
    shown: list[Levels]  # each pattern's levels, less those of the dark frame
    geometry: Geometry
    tone: Tone
    pace: Pace
    response: Response
    advice: str
    live: bool
    misfit: float | None


class Trial(Message):
    at: float
    seen_at: float  # the latest stamp of the look that was its result
    passed: bool


class Found(Message):
    at: float
    tone: Tone | None = None
    geometry: Geometry | None = None


class Verdict(Message):
    """As the protocol's, without whose finger it is."""

    at: float
    outcome: str
    seen_at: float
    live: bool
    advice: str
    margin: float | None


class Finding(Value):
    name: str
    ok: bool
    detail: str
    remedy: str


class Summary(Message):
    at: float
    idle_frames: int  # that a wait left out
    findings: list[Finding]
    calibration: bytes | None  # that a calibration came to


Entry = Header | Stage | Frame | Light | Picture | Look | Trial | Found | Verdict | Summary
