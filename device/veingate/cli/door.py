"""`veingate door`."""

import click

from veingate.api.client import ask
from veingate.api.door import ClearAlarms, Hold, Lockdown, Normal, Unlock
from veingate.cli.output import examples, json_option, report

ENDINGS = {
    "lockdown": "The lockdown is over: people can come in again.",
    "hold": "Back to normal.",
    "normal": "There was no hold or lockdown.",
}
UNSTORED_ENDING = (
    "The lockdown is over for now, but no finger works until the database can be used again. "
    "It could not be told, so the lockdown may come back with it: see `veingate status`."
)


@click.group(epilog=examples("veingate door unlock"))
def door() -> None:
    """Unlock the door, hold it open or lock it down."""


@door.command(epilog=examples("veingate door unlock --seconds 10"))
@click.option("--seconds", type=click.FloatRange(0.1, 300), help="In place of door.unlock_seconds.")
@json_option
def unlock(seconds: float | None, as_json: bool) -> None:
    """Unlock once."""
    state = ask(Unlock(seconds))
    report(state, as_json, f"Unlocked for {state.seconds:g} s.")


@door.command(epilog=examples("veingate door hold --for 2h"))
@click.option("--for", "duration", metavar="LENGTH", help="Such as 30m or 2h.")
@json_option
def hold(duration: str | None, as_json: bool) -> None:
    """Keep it unlocked until `door normal`, or a restart."""
    until = f"for {duration}" if duration else "until `veingate door normal`"
    report(ask(Hold(duration)), as_json, f"Held unlocked {until}.")


@door.command(epilog=examples("veingate door lockdown"))
@json_option
def lockdown(as_json: bool) -> None:
    """Let nobody in until `door normal`. People can still leave."""
    report(ask(Lockdown()), as_json, "In lockdown until `veingate door normal`.")


@door.command(epilog=examples("veingate door normal"))
@json_option
def normal(as_json: bool) -> None:
    """End a hold or a lockdown."""
    state = ask(Normal())
    text = UNSTORED_ENDING if state.stored is False else ENDINGS[state.was]
    if state.scheduled_hold:
        text += " The hold-open schedule keeps it unlocked for now."
    report(state, as_json, text)


@door.command(epilog=examples("veingate door clear"))
@json_option
def clear(as_json: bool) -> None:
    """Acknowledge alarms, and take fingers again after a tamper."""
    state = ask(ClearAlarms())
    left = f" Still active: {', '.join(state.alarms)}." if state.alarms else ""
    report(state, as_json, f"Alarms cleared.{left}")
