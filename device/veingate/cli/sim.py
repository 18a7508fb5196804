"""`veingate sim`."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from msgspec.structs import asdict, replace

from veingate.api.client import ask
from veingate.api.messages import Request
from veingate.api.sim import Presented, RigState, SimClock, SimPresent, SimScene, SimSwitch
from veingate.cli.output import examples, fields, json_option, report
from veingate.errors import UnknownRequest, VeingateError
from veingate.picture import Picture
from veingate.simulator.scene import CameraFault, Fake, Placement, Scene
from veingate.words import count

Reply = TypeVar("Reply")
SEED = click.IntRange(0, 2**32 - 1)
position_argument = click.argument("position", type=click.Choice(["open", "close"]))


@click.group(epilog=examples("veingate sim present --seed 7", "veingate sim door open"))
def sim() -> None:
    """Work the simulated rig: fingers, switches and faults.

    Start the rig with `veingate run --sim DIR`, and set VEINGATE_HOME to DIR.
    """


def placement_options(command: Callable[..., None]) -> Callable[..., None]:
    """The parameters of `_placement`."""
    for parameter in (
        click.option("--fake", type=click.Choice(get_args(Fake)), help="Use an imitation of it."),
        click.option("--opacity", type=click.FloatRange(0.05, 20), help="1 is an average finger."),
        click.option(
            "--roll", type=click.FloatRange(-180, 180), help="Roll a synthetic finger, in degrees."
        ),
        click.option(
            "--pose", type=SEED, metavar="N", help="Lay it this same way each time, not at random."
        ),
        click.option("--seed", type=SEED, metavar="N", help="Use synthetic finger N, not a file."),
        click.argument("image", required=False, type=click.Path(path_type=Path)),
    ):
        command = parameter(command)
    return command


@sim.command(
    epilog=examples(
        "veingate sim present capture.png --json",
        "veingate sim present --seed 7 --fake paper",
        "veingate sim present --seed 7 --times 4    # while `veingate enrol` waits",
    )
)
@placement_options
@click.option("--times", type=click.IntRange(1, 10_000), default=1, help="Repeat, in new poses.")
@json_option
def present(times: int, as_json: bool, **finger: Any) -> None:
    """Lay a finger, wait for the decision, and lift it.

    The finger is the capture in IMAGE, or a synthetic one. Either counts as alive.
    """
    placement = _placement(**finger)
    for turn in range(times):
        decision = _ask(SimPresent(replace(placement, pose=placement.pose + turn)))
        report(decision, as_json, _outcome(decision))


@sim.command(epilog=examples("veingate sim lay --seed 7 --roll 20"))
@placement_options
@json_option
def lay(as_json: bool, **finger: Any) -> None:
    """Lay a finger on the glass, and leave it there."""
    placement = _placement(**finger)
    _set_scene(placement=None)
    state = _set_scene(placement=placement)
    report(_flat(state), as_json, "The finger is on the glass until `veingate sim lift`.")


@sim.command(epilog=examples("veingate sim lift"))
@json_option
def lift(as_json: bool) -> None:
    """Take the finger off the glass."""
    report(_flat(_set_scene(placement=None)), as_json, "The glass is empty.")


@sim.command(epilog=examples("veingate sim draw fingers --fingers 20", "veingate evaluate fingers"))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--seed", type=SEED, metavar="N", default=1, show_default=True, help="The first finger."
)
@click.option("--fingers", type=click.IntRange(1, 100_000), default=1, help="How many fingers.")
@click.option(
    "--captures", type=click.IntRange(1, 1000), default=6, show_default=True, help="Of each finger."
)
@json_option
def draw(folder: Path, seed: int, fingers: int, captures: int, as_json: bool) -> None:
    """Save captures of synthetic fingers. This needs no daemon.

    The files are DIR/<seed>/right-index/<pose>.png. None is ever overwritten.
    """
    from PIL import Image

    from veingate.simulator.fingers import capture

    for finger in range(seed, seed + fingers):
        if (taken := folder / str(finger)).exists():
            raise VeingateError(f"{taken} already exists. Choose another folder or --seed.")
    for finger in range(seed, seed + fingers):
        place = folder / str(finger) / "right-index"
        place.mkdir(parents=True)
        for pose in range(1, captures + 1):
            Image.fromarray(capture(finger, pose)).save(place / f"{pose}.png", compress_level=1)
    report(
        {"folder": click.format_filename(folder), "fingers": fingers, "captures": captures},
        as_json,
        f"Drew {count(fingers * captures, 'capture')} of {count(fingers, 'finger')} in {folder}.",
    )


@sim.command("exit", epilog=examples("veingate sim exit"))
@click.option("--hold", is_flag=True, help="Keep it pressed until the next `sim exit`.")
@json_option
def exit_button(hold: bool, as_json: bool) -> None:
    """Press the exit button."""
    state = _ask(SimSwitch("exit_button", closed=True))
    _report_rig(state if hold else _ask(SimSwitch("exit_button", closed=False)), as_json)


@sim.command(epilog=examples("veingate sim door open"))
@position_argument
@json_option
def door(position: str, as_json: bool) -> None:
    """Open or close the door, locked or not."""
    _report_rig(_ask(SimSwitch("door_contact", closed=position == "close")), as_json)


@sim.command(epilog=examples("veingate sim tamper open"))
@position_argument
@json_option
def tamper(position: str, as_json: bool) -> None:
    """Open or close the reader's case."""
    _report_rig(_ask(SimSwitch("tamper", closed=position == "close")), as_json)


@sim.command(
    epilog=examples(
        "veingate sim fault --camera unplugged",
        "veingate sim fault --dead-led 2 --dirt 0.1",
        "veingate sim fault --clear",
    )
)
@click.option("--camera", type=click.Choice(get_args(CameraFault)), help="Break the camera.")
@click.option(
    "--dead-led", type=click.IntRange(1, 5), multiple=True, help="1 is at the knuckle. May repeat."
)
@click.option("--ambient", type=click.FloatRange(0, 255), help="Stray light, in grey levels.")
@click.option("--dirt", type=click.FloatRange(0, 1), help="The contrast of marks on the glass.")
@click.option("--clear", is_flag=True, help="Mend whatever is not named here.")
@json_option
def fault(
    camera: CameraFault | None,
    dead_led: tuple[int, ...],
    ambient: float | None,
    dirt: float | None,
    clear: bool,
    as_json: bool,
) -> None:
    """Give the rig a fault, or mend it."""
    dead_leds = sorted({number - 1 for number in dead_led}) or None
    faults = {"camera_fault": camera, "dead_leds": dead_leds, "ambient": ambient, "dirt": dirt}
    changes = {name: getattr(Scene(), name) for name in faults if clear}
    changes |= {name: value for name, value in faults.items() if value is not None}
    if not changes:
        raise click.UsageError("Name a fault, or give --clear.")
    _report_rig(_set_scene(**changes), as_json)


@sim.command(epilog=examples("veingate sim clock --forward 12h", "veingate sim clock --untrusted"))
@click.option("--forward", metavar="LENGTH", help="Such as 30m, 2h or 90d.")
@click.option("--back", metavar="LENGTH", help="Likewise.")
@click.option("--trusted/--untrusted", default=None, help="Whether a time server vouches for it.")
@json_option
def clock(forward: str | None, back: str | None, trusted: bool | None, as_json: bool) -> None:
    """Make the door's clock jump, or lose its time server."""
    from veingate.access.dates import parse_duration

    if not forward and not back and trusted is None:
        raise click.UsageError("Give --forward, --back, --trusted or --untrusted.")
    jump = (parse_duration(forward) if forward else 0) - (parse_duration(back) if back else 0)
    _report_rig(_ask(SimClock(trusted=trusted, jump_seconds=jump)), as_json)


@sim.command(epilog=examples("veingate sim show"))
@json_option
def show(as_json: bool) -> None:
    """Show the rig's glass, switches, outputs and faults."""
    _report_rig(_set_scene(), as_json)


def _placement(
    image: Path | None,
    seed: int | None,
    pose: int | None,
    roll: float | None,
    opacity: float | None,
    fake: Fake | None,
) -> Placement:
    finger: Picture | int
    if image is not None and seed is None:
        if roll is not None:
            raise click.UsageError("A capture cannot be rolled: --roll needs --seed.")
        from veingate.imagefile import read_picture

        finger = read_picture(image)
    elif seed is not None and image is None:
        finger = seed
    else:
        raise click.UsageError("Give either an IMAGE, or --seed N for a synthetic finger.")
    if pose is None:
        pose = random.getrandbits(31)
    return Placement(finger=finger, pose=pose, roll_degrees=roll, opacity=opacity, fake=fake)


def _ask(request: Request[Reply]) -> Reply:
    try:
        return ask(request)
    except UnknownRequest:
        raise VeingateError(
            "This door is real. `veingate run --sim DIR` starts a simulated one."
        ) from None


def _set_scene(**changes: Any) -> RigState:
    return _ask(SimScene(Scene(**changes), list(changes)))


def _outcome(decision: Presented) -> str:
    if decision.granted:
        return f"Granted to {decision.name} in {decision.milliseconds} ms."
    if decision.reason == "card-sent":
        return f"Recognised {decision.name}: {decision.explanation}."
    if decision.reason == "enrolling":
        return decision.advice or "Taken for the enrolment."
    whom = f" to {decision.name}" if decision.name else ""
    return f"Not granted{whom}: {decision.explanation}. {decision.advice}".rstrip()


def _flat(state: RigState) -> dict[str, object]:
    """In JSON, the faults of the scene stand beside the other fields."""
    fields = asdict(state) | asdict(state.scene)
    return {name: value for name, value in fields.items() if name not in ("scene", "placement")}


def _report_rig(state: RigState, as_json: bool) -> None:
    scene, switches, outputs, clock = state.scene, state.switches, state.outputs, state.clock
    faults = [f"LED {place + 1} dead" for place in scene.dead_leds]
    levels = {"ambient": scene.ambient, "dirt": scene.dirt}
    faults += [f"{name} {level:g}" for name, level in levels.items() if level]
    if scene.camera_fault:
        faults.append(f"camera {scene.camera_fault}")
    rows = {
        "Glass": "covered" if state.finger else "empty",
        "Relay": "unlocked" if outputs["coil"] else "locked",
        "Door": "open" if switches.door_open else "closed",
        "Exit button": "pressed" if switches.exit_pressed else "released",
        "Case": "open" if switches.tamper_open else "closed",
        "Signal": state.signal,
        "Alarm": "on" if outputs["alarm"] else "off",
        "Faults": faults,
        "Clock": clock.time if clock.trusted else f"{clock.time}, not trusted",
    }
    report(_flat(state), as_json, *fields(rows))
