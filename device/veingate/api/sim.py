"""Working the simulated rig, as a hand would. Only a simulated door imports this."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import asdict, replace

from veingate.access.decision import REASONS
from veingate.access.door import Switches
from veingate.api.call import Call, handles
from veingate.api.messages import Request
from veingate.api.status import ClockState, clock_state
from veingate.errors import VeingateError
from veingate.feed import wait_until
from veingate.simulator.scene import Placement, Scene
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.api.ports import Condition, DoorControl, Entrance, Outcome, Reader
    from veingate.simulator.door import SimulatedDoor
    from veingate.simulator.wall_clock import SimulatedClock

WAIT_SECONDS = 10.0


class Presented(Value, kw_only=True):
    granted: bool
    person: str | None = None
    name: str | None = None
    finger: str | None = None
    reason: str | None
    explanation: str | None
    advice: str
    score: float | None = None
    live: bool = False
    milliseconds: int


class RigState(Value, kw_only=True):
    finger: bool
    scene: Scene  # without its placement, which may be a large picture
    switches: Switches
    outputs: dict[str, bool]
    signal: str
    clock: ClockState


class SimPresent(Request[Presented]):
    """Lays the finger, waits for the decision, and lifts the finger."""

    needs_database: ClassVar[bool] = False
    placement: Placement


class SimScene(Request[RigState]):
    """Sets these fields of the scene. A placement of None lifts the finger."""

    needs_database: ClassVar[bool] = False
    scene: Scene = Scene()
    fields: list[str] = []


class SimSwitch(Request[RigState]):
    """Returns once the door has seen it."""

    needs_database: ClassVar[bool] = False
    switch: Literal["exit_button", "door_contact", "tamper"]
    closed: bool


class SimClock(Request[RigState], kw_only=True):
    needs_database: ClassVar[bool] = False
    trusted: bool | None = None
    jump_seconds: Annotated[float, Meta(ge=-2e9, le=2e9)] = 0.0


class SimHandlers:
    def __init__(
        self,
        rig: SimulatedDoor,
        clock: SimulatedClock,
        door: DoorControl,
        entrance: Entrance,
        reader: Reader,
        condition: Condition,
        *,
        max_pause_seconds: float,
    ) -> None:
        self._rig, self._clock, self._door = rig, clock, door
        self._entrance, self._reader, self._condition = entrance, reader, condition
        self._patience = WAIT_SECONDS + max_pause_seconds
        self._presenting = threading.Lock()  # The glass has room for one finger.

    @handles(SimPresent)
    def present(self, request: SimPresent, call: Call) -> Presented:
        reader, decided = self._reader, self._entrance.outcomes
        outcomes: list[Outcome] = []
        with self._presenting:
            self._lay(None)
            if not wait_until(lambda: reader.health.reading, reader.changes, seconds=WAIT_SECONDS):
                faults = self._condition.faults()
                raise VeingateError(" ".join(["The reader is not in service.", *faults]))
            with decided.subscribed(outcomes.append):
                began = time.monotonic()
                self._lay(request.placement)
                wait_until(lambda: outcomes, decided, seconds=self._patience)
                milliseconds = round((time.monotonic() - began) * 1000)
            self._lay(None)
        return self._presented(outcomes[0] if outcomes else None, milliseconds)

    @handles(SimScene)
    def set_scene(self, request: SimScene, call: Call) -> RigState:
        given = {name: new for name, new in asdict(request.scene).items() if name in request.fields}
        if "placement" in given:
            self._lay(given.pop("placement"))
        if given:
            self._stage(**given)
        return self._state()

    @handles(SimSwitch)
    def work_switch(self, request: SimSwitch, call: Call) -> RigState:
        def is_seen() -> bool:
            switches = self._door.door.switches
            is_closed = {
                "exit_button": switches.exit_pressed,
                "door_contact": not switches.door_open,
                "tamper": not switches.tamper_open,
            }
            return is_closed[request.switch] == request.closed

        self._rig.set_switch(request.switch, closed=request.closed)
        wait_until(is_seen, self._door.turns, seconds=WAIT_SECONDS)
        return self._state()

    @handles(SimClock)
    def change_clock(self, request: SimClock, call: Call) -> RigState:
        self._clock.jump(request.jump_seconds)
        if request.trusted is not None:
            self._clock.set_trusted(request.trusted)
        self._door.call(self._door.review_conditions)
        return self._state()

    def _lay(self, placement: Placement | None) -> None:
        self._stage(placement=placement and replace(placement, since=time.monotonic()))
        if placement is None:
            wait_until(
                lambda: not self._entrance.finger_down, self._door.turns, seconds=WAIT_SECONDS
            )

    def _stage(self, **changes: Any) -> None:
        """The relay loop puts the changes of two callers in order, so that neither is lost."""
        self._door.call(lambda: self._reader.stage(replace(self._reader.scene, **changes)))

    def _state(self) -> RigState:
        def between_turns() -> RigState:
            return RigState(
                finger=self._reader.scene.placement is not None,
                scene=replace(self._reader.scene, placement=None),
                switches=self._door.door.switches,
                outputs=self._rig.outputs(),
                signal=self._entrance.signal(time.monotonic()),
                clock=clock_state(self._clock),
            )

        return self._door.call(between_turns)

    def _presented(self, outcome: Outcome | None, milliseconds: int) -> Presented:
        if outcome is None:
            return Presented(
                granted=False,
                reason="unusable",
                explanation=REASONS["unusable"],
                advice="The reader saw no finger.",
                milliseconds=milliseconds,
            )
        verdict, decision = outcome
        person, credential = decision.person, decision.credential
        reason = decision.reason or (None if self._door.drives_relay else "card-sent")
        return Presented(
            granted=reason is None,
            person=person.id if person else None,
            name=person.name if person else None,
            finger=credential.name if credential else None,
            reason=reason,
            explanation=REASONS.get(reason or ""),
            advice=verdict.advice,
            score=verdict.score,
            live=verdict.live,
            milliseconds=milliseconds,
        )
