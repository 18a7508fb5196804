"""Commands for the door itself, and for the clock."""

from contextlib import ExitStack

from msgspec.structs import replace

from veingate.access import door
from veingate.access.dates import is_duration, parse_duration, parse_span
from veingate.access.events import Kind
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.commands.status import describe_clock, describe_door
from veingate.daemon.roles import Role
from veingate.errors import VeingateError

MAX_HOLD_DAYS = 365


def _command(call: Call, command: door.Input, kind: Kind, **detail: object) -> dict[str, object]:
    loop, registry = call.site.loop, call.site.registry
    releases = isinstance(command, door.Unlock | door.Hold)
    if releases and not loop.drives_relay:
        raise VeingateError("The access panel works the lock, so unlock the door from there.")

    def apply() -> dict[str, object]:
        was = loop.door.mode
        loop.apply(command, cause=lambda: call.record(kind, None, **detail))
        return describe_door(call.site) | {"was": was}

    with ExitStack() as stored_first:
        if isinstance(command, door.Normal) and loop.door.lockdown:
            stored_first.enter_context(
                registry.releasing(replace(registry.latches, lockdown=False))
            )
        if isinstance(command, door.ClearAlarms) and loop.door.tampered:
            if loop.door.switches.tamper_open:
                raise VeingateError(door.CASE_OPEN)
            stored_first.enter_context(
                registry.releasing(replace(registry.latches, tampered=False))
            )
        state = loop.call(apply)
    if not releases and registry.backlog.latches is not None:
        registry.settle()
    return state


@handles(Role.ADMIN, needs_database=False)
def unlock(request: requests.Unlock, call: Call) -> object:
    seconds = request.seconds or call.site.config.door.unlock_seconds
    return _command(call, door.Unlock(seconds), "unlock", seconds=seconds) | {"seconds": seconds}


@handles(Role.ADMIN, needs_database=False)
def hold(request: requests.Hold, call: Call) -> object:
    if request.duration is None:
        return _command(call, door.Hold(), "hold")
    seconds = parse_duration(request.duration)
    if seconds > MAX_HOLD_DAYS * 86_400:
        raise VeingateError(
            f"A hold can be timed for at most {MAX_HOLD_DAYS} days. Leave out --for to hold the "
            "door until `veingate door normal`."
        )
    return _command(call, door.Hold(seconds), "hold", seconds=seconds)


@handles(Role.ADMIN, needs_database=False)
def lockdown(request: requests.Lockdown, call: Call) -> object:
    return _command(call, door.Lockdown(), "lockdown")


@handles(Role.ADMIN, needs_database=False)
def normal(request: requests.Normal, call: Call) -> object:
    return _command(call, door.Normal(), "normal")


@handles(Role.ADMIN, needs_database=False)
def clear_alarms(request: requests.ClearAlarms, call: Call) -> object:
    return _command(call, door.ClearAlarms(), "alarms-cleared")


@handles(Role.ADMIN, needs_database=False)
def set_clock(request: requests.SetClock, call: Call) -> object:
    clock = call.site.clock
    was = clock.text(clock.time())
    start, end = parse_span(request.time, clock.now())
    if start != end or is_duration(request.time):
        raise VeingateError(f"Give a date and a time of day, as in '{clock.now():%Y-%m-%d %H:%M}'.")
    clock.set(start)
    call.record("clock-set", was=was)
    call.site.loop.call(call.site.loop.review_conditions)
    return describe_clock(call.site)
