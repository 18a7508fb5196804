"""The loop that owns the door's state and its pins. It never waits for a disk, socket or camera."""

import math
import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from msgspec.structs import replace

from veingate.access import door as machine
from veingate.access.door import Conditions, Door, DoorSettings, Input, Switches
from veingate.access.latches import Latches
from veingate.api.status import DoorState
from veingate.directory.directory import Directory
from veingate.errors import VeingateError
from veingate.feed import Feed
from veingate.hardware.door_pins import DoorPins
from veingate.journal.journal import Journal
from veingate.service.faults import Faults, sounds_the_alarm
from veingate.store.latch_keeper import LatchKeeper
from veingate.store.storage import Storage
from veingate.wall_clock import WallClock

Answer = TypeVar("Answer")
TURN_SECONDS = 0.02
RESTING_TURN_SECONDS = 0.05  # Waking is most of what an idle door costs.
CONDITIONS_SECONDS = 0.25
ALARM_GAP_SECONDS = 0.75  # The output dips for a new alarm, so that a lasting one cannot hide it.
RECURRING: tuple[machine.Alarm, ...] = ("duress", "forced-open")  # logged even while they sound
SELF_CLEARING: set[machine.Alarm] = {"fault", "held-open"}  # No admin needs to clear these.


class RelayLoop:
    """Other threads may read `door`, `state` and the counts. The rest needs `post` or `call`."""

    def __init__(
        self,
        pins: DoorPins,
        settings: DoorSettings,
        directory: Directory,
        journal: Journal,
        latch_keeper: LatchKeeper,
        storage: Storage,
        faults: Faults,
        clock: WallClock,
        *,
        drives_relay: bool,
    ) -> None:
        self.drives_relay = drives_relay  # This is false while an access panel owns the lock.
        if not drives_relay:  # Only the panel knows when the door may be open.
            settings = replace(settings, forced_open_alarm=False, held_open_seconds=math.inf)
        self.lockdowns_ordered = self.alarms_raised = 0  # Both count repeats too.
        self.turns: Feed[float] = Feed()  # the monotonic time of each
        self.changes: Feed[None] = Feed()  # of the door's state, faults or trust in its clock
        self._pins, self._settings, self._directory = pins, settings, directory
        self._journal, self._latch_keeper, self._storage = journal, latch_keeper, storage
        self._faults, self._clock = faults, clock
        self._work: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._conditions_due = self._alarm_gap_until = 0.0
        self._published: tuple[DoorState, list[str], bool] | None = None
        now, latches = time.monotonic(), latch_keeper.latches
        self._uncleared = latches.uncleared
        self.door = machine.start(
            self._read_switches(now), now, lockdown=latches.lockdown, tampered=latches.tampered
        )
        self._follow_up(Door(switches=self.door.switches), self.door)
        directory.updates.subscribe(lambda _: self.post(self.review_conditions))

    @property
    def unlocked(self) -> bool:
        return self.door.energised and self.drives_relay

    def state(self) -> DoorState:
        door = self.door
        return DoorState(
            relay="unlocked" if door.energised and self.drives_relay else "locked",
            mode=door.mode,
            scheduled_hold=door.scheduled,
            door="open" if door.switches.door_open else "closed",
            alarms=sorted(door.alarms),
            uncleared_alarms=sorted(self._uncleared),
        )

    def post(self, work: Callable[[], object]) -> None:
        self._work.put(work)

    def submit(self, work: Callable[[], Answer]) -> Future[Answer]:
        """A refusal goes to the future. Any other error ends the loop, and so locks the door."""
        future: Future[Answer] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(work())
            except VeingateError as error:
                future.set_exception(error)

        self.post(run)
        return future

    def call(self, work: Callable[[], Answer]) -> Answer:
        return self.submit(work).result()

    def stop(self) -> None:
        """This is safe in a signal handler."""
        self._work.put(None)

    def run(self) -> None:
        while True:
            self.turn()
            is_busy = self.door.energised or self._pins.is_changing
            try:
                work = self._work.get(timeout=TURN_SECONDS if is_busy else RESTING_TURN_SECONDS)
            except queue.Empty:
                continue
            if work is None:
                return
            work()

    def turn(self) -> None:
        now = time.monotonic()
        self.apply(self._read_switches(now))
        if now >= self._conditions_due:
            self.review_conditions()
        self.turns.publish(now)

    def review_conditions(self) -> None:
        self._conditions_due = time.monotonic() + CONDITIONS_SECONDS
        rules, moment = self._directory.roster.rules, self._clock.trusted_now()
        scheduled = moment is not None and rules.is_open(rules.hold_open, moment)
        holding = scheduled and self.drives_relay and not self._storage.fault
        faults = self._faults.current(self.door)
        self.apply(Conditions(holding, any(map(sounds_the_alarm, faults))))
        if (summary := (self.state(), faults, moment is None)) != self._published:
            self._published = summary
            self.changes.publish(None)

    def apply(self, happening: Input, cause: Callable[[], None] | None = None) -> None:
        """Steps the machine and drives the pins. `cause` logs why, ahead of what came of it."""
        now, before = time.monotonic(), self.door
        self.door = door = machine.step(before, happening, now, self._settings)
        self._pins.drive_relay(self.unlocked, now)
        if isinstance(happening, machine.Lockdown):
            self.lockdowns_ordered += 1
        if door.switches.tamper_open and not before.switches.tamper_open:
            self.alarms_raised += 1
        if isinstance(happening, machine.ClearAlarms):
            self._uncleared = frozenset()
        if cause:
            cause()
        self._follow_up(before, door)

    def _read_switches(self, now: float) -> Switches:
        return Switches(
            exit_pressed=self._pins.exit_button.is_closed(now),
            door_open=not self._pins.door_contact.is_closed(now),
            tamper_open=not self._pins.tamper.is_closed(now),
        )

    def _follow_up(self, before: Door, after: Door) -> None:
        self._log_movements(before, after)
        self._signal_alarms(before, after)
        self._latch_keeper.set(Latches(after.lockdown, after.tampered, self._uncleared))

    def _log_movements(self, before: Door, after: Door) -> None:
        record = self._journal.record
        if after.switches.exit_pressed and not before.switches.exit_pressed:
            record("exit")
        if after.switches.door_open != before.switches.door_open:
            record("door-opened" if after.switches.door_open else "door-closed")
        if after.energised != before.energised and self.drives_relay:
            if after.energised and after.scheduled:
                record("unlocked", scheduled=True)
            else:
                record("unlocked" if after.energised else "relocked")

    def _signal_alarms(self, before: Door, after: Door) -> None:
        were, are, now = before.alarms, after.alarms, time.monotonic()
        if were and are - were and now >= self._alarm_gap_until:
            self._alarm_gap_until = now + ALARM_GAP_SECONDS
        self._pins.alarm.set(bool(are) and now >= self._alarm_gap_until)
        again = {a for a in RECURRING if after.sounding.get(a, 0) > before.sounding.get(a, 0)}
        for alarm in sorted(were ^ are | again):
            if alarm in are and alarm not in SELF_CLEARING:
                self._uncleared |= {alarm}
                self.alarms_raised += 1
            self._journal.record("alarm" if alarm in are else "alarm-ended", alarm=alarm)
