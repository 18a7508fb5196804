"""Working the simulated rig, as a hand would."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import asdict, replace

from veingate.access.decision import REASONS
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.commands.status import describe_clock
from veingate.daemon.gatekeeper import Decision
from veingate.daemon.roles import Role
from veingate.errors import VeingateError
from veingate.reader.protocol import Verdict
from veingate.simulator.door import SimulatedDoor
from veingate.simulator.scene import Placement, Scene

WAIT_SECONDS = 10.0
_one_hand = threading.Lock()


def _rig(call: Call) -> SimulatedDoor:
    if call.site.rig is None:
        raise VeingateError("This door is real. `veingate run --sim DIR` starts a simulated one.")
    return call.site.rig


def _wait(condition: Callable[[], object], seconds: float = WAIT_SECONDS) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return bool(condition())


def _lay(call: Call, placement: Placement | None) -> None:
    laid = placement and replace(placement, since=time.monotonic())
    call.site.reader.stage(lambda scene: replace(scene, placement=laid))
    if placement is None:
        _wait(lambda: not call.site.gatekeeper.finger_down)


def _describe(call: Call) -> dict[str, object]:
    site = call.site
    scene = asdict(site.reader.scene or Scene())
    return {"finger": scene.pop("placement") is not None, **scene} | {
        "switches": asdict(site.loop.door.switches),
        "outputs": _rig(call).outputs(),
        "signal": site.gatekeeper.signal(time.monotonic()),
        "clock": describe_clock(site),
    }


@handles(Role.ADMIN, needs_database=False)
def present(request: requests.SimPresent, call: Call) -> object:
    _rig(call)
    site = call.site
    decisions: queue.SimpleQueue[tuple[Decision, float]] = queue.SimpleQueue()

    def hear(decision: Decision) -> None:
        decisions.put((decision, time.monotonic()))

    with _one_hand:
        _lay(call, None)
        if not _wait(lambda: site.reader.health.reading):
            raise VeingateError(" ".join(["The reader is not in service.", *site.faults()]))
        site.loop.call(lambda: site.gatekeeper.listeners.append(hear))
        began = time.monotonic()
        _lay(call, request.placement)
        nothing = Verdict(outcome="unusable", seen_at=began, advice="The reader saw no finger.")
        decision, ended = Decision(nothing, "unusable"), began + WAIT_SECONDS
        with suppress(queue.Empty):
            patience = WAIT_SECONDS + site.config.door.max_pause_seconds
            decision, ended = decisions.get(timeout=patience)
        site.loop.call(lambda: site.gatekeeper.listeners.remove(hear))
        _lay(call, None)
    verdict, person = decision.verdict, decision.person
    reason = decision.reason or (None if site.loop.drives_relay else "card-sent")
    return {
        "granted": reason is None,
        "person": person and person.id,
        "name": person and person.name,
        "finger": decision.finger and decision.finger.name,
        "reason": reason,
        "explanation": REASONS.get(reason or ""),
        "advice": verdict.advice,
        "score": verdict.score,
        "live": verdict.live,
        "milliseconds": round((ended - began) * 1000),
    }


@handles(Role.ADMIN, needs_database=False)
def set_scene(request: requests.SimScene, call: Call) -> object:
    _rig(call)
    given = {name: value for name, value in asdict(request.scene).items() if name in request.fields}
    if "placement" in given:
        _lay(call, given.pop("placement"))
    if given:
        call.site.reader.stage(lambda scene: replace(scene, **given))
    return _describe(call)


@handles(Role.ADMIN, needs_database=False)
def work_switch(request: requests.SimSwitch, call: Call) -> object:
    rig, loop = _rig(call), call.site.loop

    def seen_closed() -> bool:
        switches = loop.door.switches
        return {
            "exit_button": switches.exit_pressed,
            "door_contact": not switches.door_open,
            "tamper": not switches.tamper_open,
        }[request.switch]

    rig.set_switch(request.switch, closed=request.closed)
    _wait(lambda: seen_closed() == request.closed)
    return loop.call(lambda: _describe(call))


@handles(Role.ADMIN, needs_database=False)
def upset_clock(request: requests.SimClock, call: Call) -> object:
    _rig(call)
    clock = call.site.clock
    if not 0 < clock.time() + request.jump_seconds < 2**33:
        raise VeingateError("That would take the clock before 1970, or too far ahead.")
    if request.trusted is not None:
        clock.forget()
        clock.vouch = lambda: "simulator" if request.trusted else None
    clock.skew += request.jump_seconds
    clock.refresh()
    call.site.loop.call(call.site.loop.review_conditions)
    return _describe(call)
