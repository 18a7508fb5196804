"""`veingate status`."""

import click

from veingate.api.client import ask
from veingate.api.status import ClockState, DoorStatus, Status
from veingate.cli.output import examples, fields, json_option, report
from veingate.errors import VeingateError
from veingate.words import count

SOURCES = {
    "ntp": "NTP",
    "rtc": "the real-time clock",
    "admin": "an admin",
    "simulator": "this host",
}


def clock_text(clock: ClockState) -> str:
    trust = f"set by {SOURCES[clock.source]}" if clock.source else "not trusted"
    return f"{clock.time.replace('T', ' ')}, {trust}"


@click.command(epilog=examples("veingate status --json", "veingate status --check"))
@click.option(
    "--check",
    is_flag=True,
    help="Exit 1 while there is a fault, a link down, or an alarm not yet cleared.",
)
@json_option
def status(check: bool, as_json: bool) -> None:
    """Show the door's health, and what needs attention."""
    state = ask(Status())
    people = count(state.people, "person", "people")
    reader = "ready" if state.ready else "not ready"
    is_scheduled = state.mode == "hold" and state.scheduled_hold
    summary = {
        "Reader": f"{reader}, simulated" if state.simulated else reader,
        "Door": f"{state.door}, {state.relay}",
        "Mode": "hold (by schedule)" if is_scheduled else state.mode,
        "Alarms": state.alarms or "none",
        "People": f"{people}, {count(state.fingers, 'finger')}",
        "Clock": clock_text(state.clock),
        **{name.upper(): link.detail for name, link in state.links.items()},
    }
    notes = [f"Fault: {text}" for text in state.faults]
    notes += [f"Attention: {text}" for text in state.attention]
    report(state, as_json, *fields(summary), *(["", *notes] if notes else []))
    if check:
        _check(state)


def _check(state: DoorStatus) -> None:
    problems = list(state.faults)
    problems += [
        f"{name.upper()}: {link.detail}" for name, link in state.links.items() if not link.ok
    ]
    if alarms := sorted({*state.alarms, *state.uncleared_alarms}):
        problems.append(f"Alarms that are active or not yet cleared: {', '.join(alarms)}.")
    if problems:
        raise VeingateError("\n".join(problems))
