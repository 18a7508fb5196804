"""The door's health, and what needs attention."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec.structs import asdict

from veingate import __version__
from veingate.api.call import Call, handles
from veingate.api.messages import Request, Role
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.api.ports import Condition, DoorControl, Reader
    from veingate.directory.directory import Directory
    from veingate.store.storage import Storage
    from veingate.wall_clock import WallClock


class DoorState(Value, kw_only=True):
    relay: Literal["locked", "unlocked"]
    mode: str
    scheduled_hold: bool
    door: Literal["open", "closed"]
    alarms: list[str]
    uncleared_alarms: list[str]


class ClockState(Value):
    time: str
    trusted: bool
    source: str | None


class LinkStatus(Value):
    ok: bool
    detail: str


class DoorStatus(DoorState, kw_only=True):
    ready: bool
    faults: list[str]
    attention: list[str]
    people: int
    fingers: int
    clock: ClockState
    links: dict[str, LinkStatus]
    liveness: str
    method: str
    simulated: bool
    version: str
    pid: int
    reader_pid: int | None


class DataCheck(Value):
    status: DoorStatus
    problem: str | None  # why the database could not be used after a restart
    damaged_fingers: list[str]


class Status(Request[DoorStatus]):
    role: ClassVar[Role] = Role.VIEWER
    needs_database: ClassVar[bool] = False


class CheckData(Request[DataCheck]):
    """Looks for damage to the database, which takes the door out of service."""

    needs_database: ClassVar[bool] = False


def clock_state(clock: WallClock) -> ClockState:
    return ClockState(clock.text(clock.time()), bool(clock.source), clock.source)


class StatusHandlers:
    def __init__(
        self,
        condition: Condition,
        door: DoorControl,
        reader: Reader,
        directory: Directory,
        storage: Storage,
        clock: WallClock,
        *,
        method: str,
    ) -> None:
        self._condition, self._door, self._reader = condition, door, reader
        self._directory, self._storage, self._clock = directory, storage, clock
        self._method = method

    @handles(Status)
    def status(self, request: Status, call: Call) -> DoorStatus:
        return self.describe(call)

    @handles(CheckData)
    def check_data(self, request: CheckData, call: Call) -> DataCheck:
        if not self._storage.has_vanished():  # Otherwise the door goes on from memory.
            self._storage.check()
        problem = self._storage.fault or self._condition.check_files()
        damaged = [] if problem else self._storage.find_damaged_fingers()
        return DataCheck(self.describe(call), problem, damaged)

    def describe(self, call: Call) -> DoorStatus:
        condition, roster = self._condition, self._directory.roster
        condition.check_files()
        return DoorStatus(
            **asdict(self._door.state()),
            ready=condition.is_ready,
            faults=condition.faults(),
            attention=condition.attention(for_admin=call.is_admin),
            people=len(roster.people),
            fingers=sum(len(person.fingers) for person in roster.people.values()),
            clock=clock_state(self._clock),
            links=condition.links(),
            liveness=roster.rules.liveness,
            method=self._method,
            simulated=self._reader.scene is not None,
            version=__version__,
            pid=os.getpid(),
            reader_pid=self._reader.pid,
        )
