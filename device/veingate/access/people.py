"""People, their fingers and their consent."""

from datetime import date, datetime, time
from typing import Literal

from msgspec.structs import replace

from veingate.access.names import tidy, visible
from veingate.errors import VeingateError
from veingate.values import Value

FingerName = Literal[
    "right-thumb",
    "right-index",
    "right-middle",
    "right-ring",
    "right-little",
    "left-thumb",
    "left-index",
    "left-middle",
    "left-ring",
    "left-little",
]
MAX_ID_LENGTH = 64
MAX_NAME_LENGTH = 200
MAX_PEOPLE = 50_000
MAX_CARD = 2**35 - 1  # all the data bits of a 37-bit card
SETTLING_MATCHES = 10


class EnrolledFinger(Value, kw_only=True):
    uuid: str
    name: str
    duress: bool = False
    consent_at: float  # when the person agreed to this finger being stored
    consent_taken_by: str


class Person(Value, kw_only=True, omit_defaults=True):
    uuid: str
    id: str
    name: str
    group: str
    added_at: float
    suspended: bool = False
    awaiting_enrolment: bool = False
    valid_from: date | None = None
    valid_until: date | None = None  # the last day on which they get in
    card: int | None = None
    duress_card: int | None = None
    fingers: tuple[EnrolledFinger, ...] = ()
    # Times on the door's wall clock. Without one, the whole of that day counts.
    valid_from_time: time | None = None
    valid_until_time: time | None = None
    lists: tuple[str, ...] = ()  # the staff lists that have named them
    renewed_at: float = 0.0  # when an admin last gave them back their access, or changed its hours

    @property
    def starts(self) -> datetime:
        """The first moment at which they are valid, on the wall clock."""
        return datetime.combine(self.valid_from or date.min, self.valid_from_time or time.min)

    @property
    def ends(self) -> datetime:
        """The first moment at which they no longer are."""
        return datetime.combine(self.valid_until or date.max, self.valid_until_time or time.max)

    @property
    def has_two_fingers(self) -> bool:
        """A duress finger does not count, or they would raise the alarm each time they came."""
        return sum(not finger.duress for finger in self.fingers) >= 2

    def without_duress(self) -> "Person":
        """The person as they would be if their duress fingers were ordinary ones."""
        return replace(self, fingers=tuple(replace(f, duress=False) for f in self.fingers))

    def validity(self) -> dict[str, str | None]:
        """Both limits as they would be typed."""
        return {
            "valid_from": _limit_text(self.valid_from, self.valid_from_time),
            "valid_until": _limit_text(self.valid_until, self.valid_until_time),
        }

    def label(self, finger: EnrolledFinger) -> str:
        """What the reader knows this finger by."""
        return f"{self.uuid}/{finger.uuid}"

    def finger_named(self, name: str) -> EnrolledFinger | None:
        return next((finger for finger in self.fingers if finger.name == name), None)


def owner_of(label: str) -> str:
    """The UUID of the person in a finger's label."""
    return label.partition("/")[0]


def finger_of(label: str) -> str:
    return label.partition("/")[2]


def _limit_text(day: date | None, time_of_day: time | None) -> str | None:
    if day is None:
        return None
    if time_of_day is None:
        return day.isoformat()
    return f"{day} {time_of_day.isoformat('seconds' if time_of_day.second else 'minutes')}"


class Activity(Value, kw_only=True):
    """When a person last came, and how their matches are going."""

    last_seen: float = 0.0
    matches: int = 0
    usual_margin: float = 0.0  # the mean over the first matches
    recent_margin: float = 0.0

    def after_match(self, time: float, margin: float) -> "Activity":
        matches = self.matches + 1
        usual = self.usual_margin
        if matches <= SETTLING_MATCHES:
            usual += (margin - usual) / matches
        return Activity(
            last_seen=time,
            matches=matches,
            usual_margin=usual,
            recent_margin=self.recent_margin
            + (margin - self.recent_margin) / min(matches, SETTLING_MATCHES // 2),
        )

    @property
    def sinking(self) -> bool:
        return self.matches > SETTLING_MATCHES and self.recent_margin < self.usual_margin / 2


def last_active(person: Person, activity: Activity | None) -> float:
    enrolments = (finger.consent_at for finger in person.fingers)
    first_day = (person.valid_from - date(1970, 1, 1)).days * 86_400 if person.valid_from else 0
    last_seen = activity.last_seen if activity else 0.0
    return max(person.added_at, person.renewed_at, first_day, last_seen, *enrolments)


def renewed(before: Person | None, after: Person, now: float) -> Person:
    """Someone whom an admin lets back in must not be erased for the time that they were away."""
    is_renewed = before is not None and (
        (before.suspended and not after.suspended)
        or (after.awaiting_enrolment and not before.awaiting_enrolment)
        or after.ends > before.ends
        or after.starts < before.starts
        or after.group != before.group
    )
    return replace(after, renewed_at=now) if is_renewed else after


def tidy_id(text: str) -> str:
    return tidy(visible(text), "ID", MAX_ID_LENGTH)


def tidy_name(text: str) -> str:
    return tidy(text, "name", MAX_NAME_LENGTH)


def parse_card(text: str) -> int:
    digits = text.strip()
    if not (digits.isdecimal() and len(digits) <= 20 and int(digits) <= MAX_CARD):
        raise VeingateError(f"The card number {text[:40]!r} must be digits, up to {MAX_CARD}.")
    return int(digits)


def check_validity(person: Person) -> None:
    if person.starts >= person.ends:
        first, last = person.validity().values()
        raise VeingateError(f"Valid-from, {first}, is at or after valid-until, {last}.")


def check_cards(person: Person) -> None:
    if person.card is not None and person.card == person.duress_card:
        raise VeingateError("The duress card number must differ from the card number.")
