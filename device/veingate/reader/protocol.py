"""What the door and its reader say to each other, over a socket pair.

The door starts the child as `python -m veingate.reader FD` and sends `Setup`. The reader
answers `Hello`, and the door sends the gallery. A label is "<person UUID>/<finger UUID>". Samples,
codes and the calibration are opaque to the door, which only encrypts and keeps them.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta

from veingate.errors import VeingateError
from veingate.hardware.pins import Pins
from veingate.hardware.settings import CameraSettings, LightSettings
from veingate.picture import Picture
from veingate.settings import Method, Section, Tip
from veingate.values import Message, Value

HEARTBEAT_SECONDS = 0.5  # the reader's camera loop sends `Health` about this often
SILENCE_SECONDS = 4.0  # and the door kills a reader that has sent none for this long


class ReaderSettings(Section):
    """How fingers are recognised."""

    method: Annotated[Method, Meta(description='"lbp-svm", "lee2010" or "gholami2014".')] = (
        "lbp-svm"
    )
    tip: Annotated[
        Tip, Meta(description='Where the fingertip points: "right", "left", "up" or "down".')
    ] = "right"
    risk: Annotated[
        float,
        Meta(ge=1e-9, le=1e-2, description="The share of strangers' placements that may get in."),
    ] = 1e-4


class Sample(Value):
    band: bytes  # the lasting record, in a format that carries its own version
    code: bytes  # derived from the band, and valid for one `Hello.code_version`


class Template(Value):
    label: str
    enrolled: list[bytes]  # codes
    learned: list[bytes]


# Jobs. The reader answers each `Start` with any `Progress`, then one `Done` or `Failed`.


class Reencode(Message):
    """Gives a `Sample` for each band, in order. The reader stays in service."""

    bands: list[bytes]


class EnrolImages(Message):
    """Gives samples that agree and are nobody else's. The reader stays in service.

    The gallery changes only when the door, having stored them, sends `Load`. `replaces` is the
    label of the enrolment that this one supersedes, which is left out of the check for duplicates.
    """

    label: str
    images: list[Picture]
    names: list[str]  # for error messages
    replaces: str | None = None


class EnrolLive(Message):
    """As `EnrolImages`, from the glass, ending in a trial match. Nobody is identified meanwhile."""

    label: str
    require_live: bool
    replaces: str | None = None


class Watch(Message):
    """Sends a view in `Progress.data` until cancelled. Nobody is identified meanwhile."""

    columns: int
    rows: int


class Calibrate(Message):
    """Gives a report and the calibration, which the door stores and sends in `UseCalibration`."""


class SelfTest(Message):
    """Gives a report on the camera and each LED."""


class Record(Message):
    """Sends a recording of a placement or a calibration, as each `Progress.data["page"]`.

    The door answers each page with `PageTaken`. Nobody is let in meanwhile.
    """

    calibration: bool


Job = Reencode | EnrolImages | EnrolLive | Watch | Calibrate | SelfTest | Record


# Door to reader.


class Setup(Message):
    reader: ReaderSettings
    camera: CameraSettings
    light: LightSettings
    pins: Pins
    calibration: bytes | None
    scene: Any  # None on real hardware, and otherwise as in `Stage`
    rig: bytes | None = None  # the latest `RigLearned`


class UseCalibration(Message):
    calibration: bytes | None


class Stage(Message):
    """A `simulator.scene.Scene`, which is left untyped so that a real door never imports it."""

    scene: Any


class Load(Message):
    """Adds these fingers, or replaces those with the same label."""

    templates: list[Template]


class Loaded(Message):
    """The stored codes have all been sent: start reading fingers."""


class Forget(Message):
    labels: list[str]


class Start(Message):
    number: int
    job: Job


class Cancel(Message):
    number: int


class Stop(Message):
    """As `Cancel`, but the door still takes the pages that the job has to send."""

    number: int


class PageTaken(Message):
    number: int


ToReader = (
    Setup | UseCalibration | Stage | Load | Loaded | Forget | Start | Cancel | Stop | PageTaken
)


# Reader to door.


class Hello(Message):
    code_version: str


class Health(Message):
    reading: bool  # the gallery is loaded and the camera delivers
    faults: list[str] = []  # raise an alarm: the camera, a dead LED
    attention: list[str] = []  # for `status` alone: dirty glass, a fading LED
    set_aside: list[str] = []  # labels whose samples show the holder, and so match nothing
    # Between a `Verdict` and `Lifted`, this is the time of a recent frame that showed the finger.
    finger_seen_at: float | None = None


class RigLearned(Message):
    """What the reader now knows of its holder, for the door to keep and give back in `Setup`."""

    rig: bytes


class Placed(Message):
    """A finger has arrived. One `Verdict` follows, and `Lifted` once the glass is empty again."""


class Verdict(Message, kw_only=True):
    outcome: Literal["match", "stranger", "unusable", "enrolling"]
    seen_at: float  # monotonic time of the last frame used
    live: bool = False  # the finger that was identified passed the light challenge
    label: str | None = None
    score: float | None = None
    margin: float | None = None  # how far the score is above the threshold
    advice: str = ""
    learned: Sample | None = None  # offered after a very sure match by a live finger


class Lifted(Message):
    pass


class Progress(Message):
    number: int
    text: str = ""  # a prompt or advice, shown as it is
    data: dict[str, Any] = {}


class Done(Message):
    number: int
    samples: list[Sample] = []
    report: dict[str, Any] = {}
    calibration: bytes | None = None


class Failed(Message):
    number: int
    reason: str
    label: str | None = None  # the enrolled finger that a new one turned out to be


class JobFailed(VeingateError):
    """What the door raises for a `Failed`."""

    def __init__(self, reason: str, label: str | None = None) -> None:
        super().__init__(reason)
        self.label = label


ToDoor = Hello | Health | RigLearned | Placed | Verdict | Lifted | Progress | Done | Failed
