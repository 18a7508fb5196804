"""Commands for the door itself, and for its clock."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, replace

from veingate.access import door as machine
from veingate.access.dates import is_duration, parse_duration, parse_span
from veingate.api.call import Call, handles
from veingate.api.messages import Request
from veingate.api.status import ClockState, DoorState, clock_state
from veingate.errors import VeingateError

if TYPE_CHECKING:
    from veingate.access.events import Kind
    from veingate.access.latches import Latches
    from veingate.api.ports import DoorControl
    from veingate.journal.journal import Journal
    from veingate.store.latch_keeper import LatchKeeper
    from veingate.wall_clock import WallClock

MAX_HOLD_DAYS = 365
LOCKED_MEANWHILE = "A lockdown was ordered meanwhile, so the door stays in lockdown."
ALARM_MEANWHILE = "An alarm was raised meanwhile, so none was cleared. See `veingate status`."


class Commanded(DoorState, kw_only=True):
    """The door just after a command."""

    was: str  # the mode before it
    seconds: float | UnsetType = UNSET  # of an unlock
    stored: bool | UnsetType = UNSET  # It is false if a lockdown ended with no usable database.


class Unlock(Request[Commanded]):
    needs_database: ClassVar[bool] = False
    seconds: Annotated[float, Meta(gt=0, le=300)] | None = None


class Hold(Request[Commanded]):
    needs_database: ClassVar[bool] = False
    duration: str | None = None


class Lockdown(Request[Commanded]):
    needs_database: ClassVar[bool] = False


class Normal(Request[Commanded]):
    needs_database: ClassVar[bool] = False


class ClearAlarms(Request[Commanded]):
    needs_database: ClassVar[bool] = False


class SetClock(Request[ClockState]):
    needs_database: ClassVar[bool] = False
    time: str


class DoorHandlers:
    def __init__(
        self,
        door: DoorControl,
        latch_keeper: LatchKeeper,
        journal: Journal,
        clock: WallClock,
        settings: machine.DoorSettings,
    ) -> None:
        self._door, self._latch_keeper, self._journal = door, latch_keeper, journal
        self._clock, self._settings = clock, settings

    @handles(Unlock)
    def unlock(self, request: Unlock, call: Call) -> Commanded:
        self._check_drives_relay()
        seconds = request.seconds or self._settings.unlock_seconds
        state = self._apply(machine.Unlock(seconds), "unlock", call, seconds=seconds)
        return replace(state, seconds=seconds)

    @handles(Hold)
    def hold(self, request: Hold, call: Call) -> Commanded:
        self._check_drives_relay()
        if request.duration is None:
            return self._apply(machine.Hold(), "hold", call)
        seconds = parse_duration(request.duration)
        if seconds > MAX_HOLD_DAYS * 86_400:
            raise VeingateError(
                f"A hold can be timed for at most {MAX_HOLD_DAYS} days. Leave out --for to hold "
                "the door until `veingate door normal`."
            )
        return self._apply(machine.Hold(seconds), "hold", call, seconds=seconds)

    @handles(Lockdown)
    def lockdown(self, request: Lockdown, call: Call) -> Commanded:
        state = self._apply(machine.Lockdown(), "lockdown", call)
        self._latch_keeper.settle()
        return state

    @handles(Normal)
    def normal(self, request: Normal, call: Call) -> Commanded:
        keeper = self._latch_keeper
        check = _unless_changed(lambda: self._door.lockdowns_ordered, LOCKED_MEANWHILE)
        apply = partial(self._apply, machine.Normal(), "normal", call, check)
        if self._door.door.lockdown:
            state = self._release(apply, check, call, lockdown=False)
            if not keeper.has_database:
                state = replace(state, stored=False)
        else:
            state = apply()
        keeper.settle()
        return state

    @handles(ClearAlarms)
    def clear_alarms(self, request: ClearAlarms, call: Call) -> Commanded:
        check = _unless_changed(lambda: self._door.alarms_raised, ALARM_MEANWHILE)
        keeper, door = self._latch_keeper, self._door.door
        apply = partial(self._apply, machine.ClearAlarms(), "alarms-cleared", call, check)
        if door.switches.tamper_open:
            raise VeingateError(machine.CASE_OPEN)
        state = self._release(apply, check, call, tampered=False) if door.tampered else apply()
        keeper.settle()
        return state

    @handles(SetClock)
    def set_clock(self, request: SetClock, call: Call) -> ClockState:
        clock = self._clock
        was = clock.text(clock.time())
        start, end = parse_span(request.time, clock.now())
        if start != end or is_duration(request.time):
            example = f"{clock.now():%Y-%m-%d %H:%M}"
            raise VeingateError(f"Give a date and a time of day, as in '{example}'.")
        clock.set(start)
        self._journal.record("clock-set", None, call.name, was=was)
        self._door.call(self._door.review_conditions)
        return clock_state(clock)

    def _check_drives_relay(self) -> None:
        if not self._door.drives_relay:
            raise VeingateError("The access panel works the lock, so unlock the door from there.")

    def _release(
        self, apply: Callable[[], Commanded], check: Callable[[], None], call: Call, **ended: bool
    ) -> Commanded:
        """The disk may take any time, so the order must still stand before and after the write."""

        def fewer(latches: Latches) -> Latches:
            call.check_connected()
            check()
            return replace(latches, **ended)

        def put_in_force() -> Commanded:
            call.check_connected()
            return apply()

        return self._latch_keeper.release(fewer, put_in_force)

    def _apply(
        self,
        command: machine.Input,
        kind: Kind,
        call: Call,
        check: Callable[[], None] | None = None,
        **detail: object,
    ) -> Commanded:
        def in_relay_loop() -> Commanded:
            if check:
                check()
            was = self._door.door.mode
            self._door.apply(
                command, partial(self._journal.record, kind, None, call.name, **detail)
            )
            return Commanded(**asdict(self._door.state()), was=was)

        return self._door.call(in_relay_loop)


def _unless_changed(count: Callable[[], int], refusal: str) -> Callable[[], None]:
    """Makes a check that refuses once the count is no longer what it is now."""
    at_first = count()

    def check() -> None:
        if count() != at_first:
            raise VeingateError(refusal)

    return check
