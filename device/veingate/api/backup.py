"""Making a backup, and restoring one."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from msgspec.structs import replace

from veingate.access import door as machine
from veingate.access.differences import differences, events_between
from veingate.access.origin import Origin
from veingate.access.people import renewed
from veingate.access.roster import Change, Roster
from veingate.api.call import Call, handles
from veingate.api.messages import Request, Streaming
from veingate.errors import VeingateError
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.access.events import Event, Kind
    from veingate.api.ports import Condition, DoorControl, Reader
    from veingate.directory.directory import Directory
    from veingate.journal.history import History
    from veingate.journal.journal import Journal
    from veingate.store.maintenance import Maintenance
    from veingate.store.snapshot import Contents
    from veingate.store.storage import Storage
    from veingate.wall_clock import WallClock

LAST_TIME = 2**35  # A backup's time is shown only if it is a date that could be real.


class BackedUp(Value, kw_only=True):
    people: int
    fingers: int
    damaged_fingers: list[str]
    origin: Origin
    from_memory: bool


class RestorePlan(Value, kw_only=True):
    """What a restore would do. People are named by their IDs."""

    people: int
    fingers: int
    fingers_without_samples: list[str]  # These are not counted in `fingers`.
    added: list[str]
    come_back: list[str]
    resumed: list[str]
    suspended: list[str]
    fingers_back: list[str]
    terms_changed: list[str]
    lost: list[str]
    fingers_lost: list[str]
    rules: list[str]
    held_open: bool
    data_lost: bool
    other_door: bool
    lockdown: bool
    tampered: bool
    made_at: str | None = None
    age_days: int | None = None


class Backup(Streaming[BackedUp, bytes]):
    """Streams the pages of a backup, for the caller to encrypt."""

    needs_database: ClassVar[bool] = False  # One that has vanished is backed up from memory.


class Restore(Request[RestorePlan]):
    """The caller uploads the pages. It restores only if `confirmed` is still what would happen."""

    needs_database: ClassVar[bool] = False
    confirmed: RestorePlan | None = None


class BackupHandlers:
    def __init__(
        self,
        maintenance: Maintenance,
        storage: Storage,
        directory: Directory,
        journal: Journal,
        history: History,
        condition: Condition,
        door: DoorControl,
        reader: Reader,
        clock: WallClock,
    ) -> None:
        self._maintenance, self._storage, self._directory = maintenance, storage, directory
        self._journal, self._history, self._condition = journal, history, condition
        self._door, self._reader, self._clock = door, reader, clock

    @handles(Backup)
    def backup(self, request: Backup, call: Call) -> BackedUp:
        if self._condition.began_afresh:
            raise VeingateError(
                "The database had vanished and is now empty, so no backup was made, and the "
                "earlier ones are untouched. Run `veingate restore FILE`, or add people."
            )
        self._journal.await_stored()
        now = self._clock.time() if self._clock.source else None
        from_memory = self._storage.has_vanished()
        if from_memory:
            exported = self._maintenance.export_from_memory(self._directory.roster, now, call.send)
        else:
            exported = self._maintenance.export(now, call.send)
        roster, damaged_fingers = exported.contents.roster, exported.damaged_fingers
        self._journal.record("backup", None, call.name)
        return BackedUp(
            people=len(roster.people),
            fingers=sum(len(person.fingers) for person in roster.people.values())
            - len(damaged_fingers),
            damaged_fingers=damaged_fingers,
            origin=exported.contents.origin,
            from_memory=from_memory,
        )

    @handles(Restore)
    def restore(self, request: Restore, call: Call) -> RestorePlan:
        if request.confirmed is None:
            backup = self._maintenance.inspect(call.upload())
            if not self._storage.has_vanished():  # Otherwise the door goes on from memory.
                self._storage.check()
            plan = self._plan(self._directory.roster, backup, self._this_door())
            return self._with_age(plan, backup.origin.time)
        approve = partial(self._approve, request.confirmed, self._this_door(), call)
        self._maintenance.restore(call.upload(), lambda: self._directory.roster, approve)
        self._reader.restart()
        self._maintenance.settle()
        return request.confirmed

    def _this_door(self) -> str | None:
        return self._history.door() if self._storage.is_usable() else None

    def _plan(self, before: Roster, backup: Contents, this_door: str | None) -> RestorePlan:
        """Only the door that made a backup knows whether its lockdown or tamper has ended since."""
        after = self._maintenance.in_force_after_restoring(backup.roster)
        door, rules, moment = self._door.door, after.rules, self._clock.trusted_now()
        is_foreign = backup.origin.log != this_door
        lockdown = door.lockdown or (is_foreign and backup.latches.lockdown)
        unlocks = moment is not None and rules.is_open(rules.hold_open, moment)
        fingers = sum(len(person.fingers) for person in backup.roster.people.values())
        return RestorePlan(
            people=len(backup.roster.people),
            fingers=fingers - len(backup.without_samples),
            fingers_without_samples=sorted(backup.without_samples.values()),
            **differences(before, after),
            held_open=unlocks and not lockdown,
            data_lost=not self._storage.is_usable() or self._condition.began_afresh,
            other_door=is_foreign,
            lockdown=lockdown,
            tampered=door.tampered or (is_foreign and backup.latches.tampered),
        )

    def _with_age(self, plan: RestorePlan, made_at: float | None) -> RestorePlan:
        if made_at is None or not 0 < made_at < LAST_TIME:
            return plan
        age = self._clock.time() - made_at
        days = int(age // 86_400) if self._clock.source and age >= 0 else None
        return replace(plan, made_at=self._clock.text(made_at), age_days=days)

    def _approve(
        self,
        confirmed: RestorePlan,
        this_door: str | None,
        call: Call,
        before: Roster,
        backup: Contents,
        unverified: int,
    ) -> Change:
        """The last step of the restore's transaction."""

        def event(kind: Kind, person: str | None, **detail: object) -> Event:
            return self._journal.event(kind, person, call.name, **detail, restored=True)

        plan, after = self._plan(before, backup, this_door), backup.roster
        if plan != replace(confirmed, made_at=None, age_days=None):
            raise VeingateError("The door changed meanwhile, so nothing was restored. Look again.")
        self._door.call(partial(self._set_latches, plan, call))
        self._clock.note_jump()  # Whoever now looks dormant needs confirming.
        counts = {
            "unverified": unverified,
            "come_back": len(plan.come_back),
            "lost": len(plan.lost),
        }
        in_force = self._maintenance.in_force_after_restoring(after)
        events = list(events_between(before, in_force, event))
        events.append(self._journal.event("restored", None, call.name, **counts))
        now = self._clock.time()
        people = (renewed(before.people.get(uuid), p, now) for uuid, p in after.people.items())
        return Change(events, [p for p in people if p is not after.people[p.uuid]])

    def _set_latches(self, plan: RestorePlan, call: Call) -> None:
        """They hold before the backup's people and hold-open come into force."""
        if plan.lockdown and not self._door.door.lockdown:
            log = partial(self._journal.record, "lockdown", None, call.name, restored=True)
            self._door.apply(machine.Lockdown(), log)
        if plan.tampered:
            self._door.apply(machine.Tamper())
