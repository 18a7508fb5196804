"""The door's state machine: a state, an input and the time go in, and the next state comes out.

Invariants:
- The relay is energised only by a grant, an exit press, an admin's command or a scheduled hold.
- In lockdown only an exit press energises it, and nothing ever refuses an exit press.
- Every release but a hold has a deadline, which inputs other than a new release never extend.

Times are seconds on a monotonic clock, so a jump of the wall clock moves no deadline.
"""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import replace

from veingate.errors import VeingateError
from veingate.settings import Section
from veingate.values import Value

Alarm = Literal["tamper", "forced-open", "held-open", "duress", "repeated-failures", "fault"]
Mode = Literal["normal", "hold", "lockdown"]
NEVER = -math.inf
# A contact lags the latch, and a closing door bounces: opening this soon after is not forcing.
GRACE_SECONDS = 1.0
# A button that is pressed for this long has stuck, and no longer excuses an opening.
STUCK_SECONDS = 30.0
# A chafed wire lets go for a moment now and then. Only a release this long ends a press.
RELEASE_SECONDS = 1.0
CASE_OPEN = "The tamper switch is still open. Close the reader's case first."


class DoorSettings(Section):
    """The lock and its alarms. Times are in seconds."""

    unlock_seconds: Annotated[
        float, Meta(ge=0.1, le=120, description="How long a finger or the exit button unlocks.")
    ] = 3.0
    relock_after_open_seconds: Annotated[
        float, Meta(ge=0, le=120, description="Relock this soon once the door has opened.")
    ] = 0.5
    held_open_seconds: Annotated[
        float, Meta(ge=1, le=86_400, description="Raise an alarm if the door stays open longer.")
    ] = 30.0
    forced_open_alarm: Annotated[
        bool, Meta(description="Set to false if the inside handle opens the door while locked.")
    ] = True
    alarm_seconds: Annotated[
        float, Meta(ge=1, le=3600, description="How long a momentary alarm drives its output.")
    ] = 30.0
    max_pause_seconds: Annotated[
        float, Meta(ge=1, le=30, description="The longest wait for a try after repeated failures.")
    ] = 5.0


class Switches(Value):
    """A reading, taken on every turn of the loop, which is also how time passes."""

    exit_pressed: bool = False
    door_open: bool = False
    tamper_open: bool = False


class Door(Value, kw_only=True):
    switches: Switches
    lockdown: bool = False
    tampered: bool = False  # stays set until an admin clears it
    scheduled: bool = False
    fault: bool = False
    hold_until: float = NEVER
    entry_until: float = NEVER
    exit_until: float = NEVER
    excused_until: float = NEVER  # opening the door before this is not forcing it
    open_since: float = NEVER  # or since the last hold ended, if that is later
    pressed_since: float = NEVER  # when the exit button was last pressed
    released_at: float = NEVER
    exit_stuck: bool = False
    forced: bool = False
    held: bool = False
    sounding: Mapping[Alarm, float] = {}  # momentary alarms, and when each ends

    @property
    def mode(self) -> Mode:
        if self.lockdown:
            return "lockdown"
        return "hold" if self.scheduled or self.hold_until > NEVER else "normal"

    @property
    def energised(self) -> bool:
        return self.mode == "hold" or max(self.entry_until, self.exit_until) > NEVER

    @property
    def alarms(self) -> frozenset[Alarm]:
        lasting: dict[Alarm, bool] = {
            "tamper": self.tampered,
            "forced-open": self.forced,
            "held-open": self.held,
            "fault": self.fault or self.exit_stuck,
        }
        return frozenset(alarm for alarm, on in lasting.items() if on).union(self.sounding)


class Unlock(Value):
    """A granted finger, or an admin's command."""

    seconds: float | None = None


class Hold(Value):
    seconds: float = math.inf


class Lockdown(Value):
    pass


class Normal(Value):
    pass


class Tamper(Value):
    """One that is known from a record, and not from the switch."""


class Conditions(Value):
    scheduled: bool
    fault: bool


class Sound(Value):
    alarm: Alarm


class ClearAlarms(Value):
    pass


Input = Switches | Unlock | Hold | Lockdown | Normal | Tamper | Conditions | Sound | ClearAlarms


def start(switches: Switches, now: float, *, lockdown: bool, tampered: bool) -> Door:
    """A first reading is not an edge: it unlocks nothing, and an open door was not forced."""
    return Door(
        switches=switches,
        lockdown=lockdown,
        tampered=tampered or switches.tamper_open,
        open_since=now,
        pressed_since=now,
    )


def step(door: Door, happening: Input, now: float, settings: DoorSettings) -> Door:
    """The next state. A command that the state forbids raises, and changes nothing."""
    door = _expire(door, now, settings)
    return TRANSITIONS[type(happening)](door, happening, now, settings)


def _expire(door: Door, now: float, settings: DoorSettings) -> Door:
    def running(deadline: float) -> float:
        return deadline if deadline > now else NEVER

    open_since = now if door.mode == "hold" else door.open_since
    is_pressed = door.switches.exit_pressed
    is_held = is_pressed or (door.exit_stuck and _was_just_released(door, now))
    is_stuck = is_held and now - door.pressed_since >= STUCK_SECONDS
    is_excused = door.energised or (is_pressed and not is_stuck)
    return replace(
        door,
        hold_until=running(door.hold_until),
        entry_until=running(door.entry_until),
        exit_until=running(door.exit_until),
        excused_until=now + GRACE_SECONDS if is_excused else door.excused_until,
        exit_stuck=is_stuck,
        open_since=open_since,
        held=door.switches.door_open and now - open_since >= settings.held_open_seconds,
        sounding={alarm: end for alarm, end in door.sounding.items() if end > now},
    )


def _was_just_released(door: Door, now: float) -> bool:
    return now - door.released_at < RELEASE_SECONDS


def _switches(door: Door, switches: Switches, now: float, settings: DoorSettings) -> Door:
    before = door.switches
    door = replace(door, switches=switches, tampered=door.tampered or switches.tamper_open)
    if switches.exit_pressed and not before.exit_pressed:
        since = door.pressed_since if _was_just_released(door, now) else now
        door = replace(door, exit_until=now + settings.unlock_seconds, pressed_since=since)
    if before.exit_pressed and not switches.exit_pressed:
        door = replace(door, released_at=now)
    if switches.door_open and not before.door_open:
        return _opened(door, now, settings)
    if before.door_open and not switches.door_open:
        return replace(door, forced=False, held=False, excused_until=now + GRACE_SECONDS)
    return door


def _opened(door: Door, now: float, settings: DoorSettings) -> Door:
    forced = settings.forced_open_alarm and not door.energised and now > door.excused_until
    relock = now + settings.relock_after_open_seconds
    door = replace(
        door,
        open_since=now,
        forced=forced,
        entry_until=min(door.entry_until, relock),
        exit_until=min(door.exit_until, relock),
    )
    return _sound(door, Sound("forced-open"), now, settings) if forced else door


def _refuse_in_lockdown(door: Door) -> None:
    if door.lockdown:
        raise VeingateError("The door is in lockdown. End it first with `veingate door normal`.")


def _unlock(door: Door, unlock: Unlock, now: float, settings: DoorSettings) -> Door:
    _refuse_in_lockdown(door)
    until = now + (unlock.seconds or settings.unlock_seconds)
    return replace(door, entry_until=max(door.entry_until, until))


def _hold(door: Door, hold: Hold, now: float, _: DoorSettings) -> Door:
    _refuse_in_lockdown(door)
    return replace(door, hold_until=now + hold.seconds)


def _sound(door: Door, sound: Sound, now: float, settings: DoorSettings) -> Door:
    return replace(door, sounding={**door.sounding, sound.alarm: now + settings.alarm_seconds})


def _clear(door: Door, *_: object) -> Door:
    if door.switches.tamper_open:
        raise VeingateError(CASE_OPEN)
    return replace(door, tampered=False, forced=False, sounding={})


def _lock(door: Door, *, lockdown: bool) -> Door:
    return replace(door, lockdown=lockdown, hold_until=NEVER, entry_until=NEVER)


TRANSITIONS: dict[type, Callable[[Door, Any, float, DoorSettings], Door]] = {
    Switches: _switches,
    Unlock: _unlock,
    Hold: _hold,
    Lockdown: lambda door, *_: _lock(door, lockdown=True),
    Normal: lambda door, *_: _lock(door, lockdown=False),
    Tamper: lambda door, *_: replace(door, tampered=True),
    Conditions: lambda door, new, *_: replace(door, scheduled=new.scheduled, fault=new.fault),
    Sound: _sound,
    ClearAlarms: _clear,
}
