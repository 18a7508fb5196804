"""Every request that the daemon takes, and its replies.

A connection carries one request. Any number of `Item` replies follow, then a `Result` or a
`Refusal`. Dates, times and schedules travel as typed, so that the daemon alone interprets them.
"""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from veingate.access.details import Details
from veingate.access.people import FingerName
from veingate.picture import Picture
from veingate.simulator.scene import Placement, Scene
from veingate.values import Message

MAX_REQUEST_BYTES = 64 * 2**20
MAX_ENROL_IMAGES = 12
MAX_ENROL_PIXELS = 60_000_000
MAX_DAYS = 36_500
Days = Annotated[int, Meta(ge=1, le=MAX_DAYS)]


class Request(Message):
    pass


class Item(Message):
    data: Any


class Result(Message):
    data: Any


class Refusal(Message):
    reason: str


Reply = Item | Result | Refusal


# The door


class Status(Request):
    pass


class Unlock(Request):
    seconds: Annotated[float, Meta(gt=0, le=300)] | None = None


class Hold(Request):
    duration: str | None = None


class Lockdown(Request):
    pass


class Normal(Request):
    pass


class ClearAlarms(Request):
    pass


class SetClock(Request):
    time: str


class Why(Request):
    id: str
    at: str | None = None


# People


class AddPerson(Request):
    details: Details
    invite: bool = False


class EditPerson(Request):
    id: str
    details: Details


class ListPeople(Request, kw_only=True):
    search: str = ""
    group: str | None = None
    only: list[Literal["unenrolled", "awaiting", "dormant", "suspended"]] = []


class ShowPerson(Request):
    id: str


class Suspend(Request):
    ids: list[str]


class Resume(Request):
    ids: list[str]


class Invite(Request):
    ids: list[str]
    awaiting: bool = True


class RemovePerson(Request):
    id: str


class ForgetPerson(Request):
    id: str


class RemoveFinger(Request):
    id: str
    finger: FingerName


class ExportPerson(Request):
    """Streams their events, and gives the rest."""

    id: str


class Enrol(Request, kw_only=True):
    """From `images` if there are any, and otherwise live, streaming {"text": prompt}."""

    id: str
    fingers: Annotated[list[FingerName], Meta(min_length=1, max_length=10)]
    consent: bool
    duress: bool = False
    replace: bool = False
    images: Annotated[list[tuple[str, Picture]], Meta(max_length=MAX_ENROL_IMAGES)] = []


# Rules


class ShowRules(Request):
    pass


class SetRules(Request, kw_only=True):
    hold_open: str | UnsetType | None = UNSET
    two_fingers: bool | UnsetType = UNSET
    liveness: Literal["enforce", "log-only"] | UnsetType = UNSET
    dormant_days: Days | UnsetType = UNSET
    keep_dormant_days: Days | UnsetType | None = UNSET
    keep_events_days: Days | UnsetType | None = UNSET


class SetGroup(Request):
    name: str
    schedule: str


class RemoveGroup(Request):
    name: str


class SetSchedule(Request):
    name: str
    hours: str


class RemoveSchedule(Request):
    name: str


class AddHoliday(Request):
    first: str
    last: str | None = None
    name: str | None = None


class RemoveHoliday(Request):
    first: str
    last: str | None = None


# The log and stored data


class ReadLog(Request, kw_only=True):
    """Streams lists of events, oldest first."""

    person: str | None = None
    kinds: list[str] = []
    since: str | None = None
    until: str | None = None
    last: Annotated[int, Meta(ge=0)] | None = None
    follow: bool = False


class VerifyLog(Request):
    pass


class Retention(Request):
    """Gives what is due for erasure, and erases it if that is the same as `confirmed`."""

    confirmed: dict[str, Any] | None = None


class CheckData(Request):
    """Looks for damage to the database, which takes the door out of service. Gives the status."""


class Backup(Request):
    """Streams the pages of a backup, for the caller to encrypt."""


class Restore(Request):
    """The caller streams the pages as `Item`s, and then a `Result` once all have proved whole.

    It gives what would change, and restores if that is the same as `confirmed`.
    """

    confirmed: dict[str, Any] | None = None


class RotateKey(Request):
    keys: list[bytes]  # the new key, then the old ones


class Wipe(Request):
    pass


class SupportBundle(Request):
    pass


# The reader. Each streams {"text": ..., "data": ...}, and gives the reader's report.


class Watch(Request):
    columns: Annotated[int, Meta(ge=8, le=1000)]
    rows: Annotated[int, Meta(ge=4, le=1000)]


class Calibrate(Request):
    pass


class ForgetCalibration(Request):
    pass


class SelfTest(Request):
    pass


# The simulated rig


class SimPresent(Request):
    """Lays the finger, waits for the decision, which it gives, and lifts the finger."""

    placement: Placement


class SimScene(Request):
    """Sets these fields of the scene, and gives the rig's state. `placement=None` lifts."""

    scene: Scene = Scene()
    fields: list[str] = []


class SimSwitch(Request):
    """Returns once the door has seen it."""

    switch: Literal["exit_button", "door_contact", "tamper"]
    closed: bool


class SimClock(Request, kw_only=True):
    trusted: bool | None = None
    jump_seconds: Annotated[float, Meta(ge=-2e9, le=2e9)] = 0.0
