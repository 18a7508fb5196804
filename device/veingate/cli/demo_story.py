"""The story that `veingate demo` tells, checking at each step that the door agrees."""

import signal
import sys
import time
from itertools import count
from typing import TypeVar

import cv2
import numpy as np
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from veingate.access.details import Details
from veingate.api.client import ask
from veingate.api.enrol import Enrol
from veingate.api.messages import Request
from veingate.api.people import AddPerson, RemovePerson
from veingate.api.reader import Prompt
from veingate.api.sim import Presented, SimPresent, SimScene, SimSwitch
from veingate.cli import halfblocks
from veingate.cli.demo_door import temporary_door
from veingate.errors import VeingateError
from veingate.home import Home
from veingate.picture import Picture
from veingate.simulator.fingers import HEIGHT, WIDTH, capture, draw
from veingate.simulator.scene import Fake, Placement

Reply = TypeVar("Reply")
ANA, BEN, STRANGER = 27, 29, 9  # the seeds of their fingers
UNLOCK_SECONDS = 15  # ample on a slow machine; going through the door ends it sooner
PICTURE_SIZE = 44, 22
PICTURE_ROWS = slice(80, 400)  # of a capture: the finger, without most of the dark round it
NEXT_STEPS = """\
Try it yourself:
  veingate run --sim ~/door
and in a second terminal:
  export VEINGATE_HOME=~/door
  veingate sim --help"""


def tell() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the door is cleared away
    console = Console(highlight=False, markup=False)
    console.print("Starting the real daemon, with a simulated camera, LEDs and relay.", style="dim")
    with temporary_door(f"[door]\nunlock_seconds = {UNLOCK_SECONDS}\n") as home:
        story = Story(home, console)
        story.enrol_at_the_reader("Ana", ANA)
        story.enrol_from_captures("Ben", BEN)
        story.admit("Ana comes to the door.", ANA, "Ana")
        story.refuse("A stranger tries.", STRANGER, {"stranger"})
        story.refuse(
            "Someone tries a print of Ana's veins.", ANA, {"not-live", "unusable"}, fake="photo"
        )
        story.remove("Ana")
        story.refuse("Ana is removed, and tries again.", ANA, {"stranger", "removed"})
    console.print(f"\nAll went as it should. {NEXT_STEPS}")


class Story:
    def __init__(self, home: Home, console: Console) -> None:
        self._home = home
        self._console = console
        self._poses = count(10)  # nobody lays a finger the same way twice

    def enrol_at_the_reader(self, name: str, seed: int) -> None:
        def follow(prompt: Prompt) -> None:
            if "step" in prompt.data:
                self._console.print(f"  {prompt.text}", style="dim")
                self._ask(SimPresent(Placement(finger=seed, pose=next(self._poses))))

        self._console.print(f"\n{name} enrols at the reader.", style="bold")
        ask(self._enrolment(name, []), follow, home=self._home)

    def enrol_from_captures(self, name: str, seed: int) -> None:
        captures = [capture(seed, next(self._poses)).tobytes() for _ in range(3)]
        self._ask(self._enrolment(name, [Picture(HEIGHT, WIDTH, pixels) for pixels in captures]))
        self._console.print(f"{name} is enrolled from three saved captures.", style="bold")

    def remove(self, name: str) -> None:
        self._ask(RemovePerson(name.lower(), confirmed=True))

    def admit(self, title: str, seed: int, name: str) -> None:
        decision, unlocked = self._present(title, seed, None)
        _expect(decision.name == name and unlocked, f"the door should have opened for {name}")
        self._ask(SimSwitch("door_contact", closed=False))
        self._ask(SimSwitch("door_contact", closed=True))
        deadline = time.monotonic() + UNLOCK_SECONDS
        while self._is_unlocked():
            _expect(time.monotonic() < deadline, "the door should have locked again")
            time.sleep(0.05)
        self._console.print(
            Text.assemble(f"\n{name} goes in, and the door locks again.  ", _relay(unlocked=False))
        )

    def refuse(self, title: str, seed: int, reasons: set[str], fake: Fake | None = None) -> None:
        decision, unlocked = self._present(title, seed, fake)
        _expect(not unlocked and not decision.granted, "the door should have stayed locked")
        _expect(decision.reason in reasons, "the finger was refused for the wrong reason")

    def _present(self, title: str, seed: int, fake: Fake | None) -> tuple[Presented, bool]:
        """Shows and gives the decision, and whether the relay's coil was on just after it."""
        pose = next(self._poses)
        decision = self._ask(SimPresent(Placement(finger=seed, pose=pose, fake=fake)))
        unlocked = self._is_unlocked()
        if decision.granted:
            outcome = f"Granted: {decision.name}, in {decision.milliseconds} ms."
        else:
            outcome = f"Refused: {decision.explanation}."
        words = Group(
            Text(title, style="bold"),
            Text(f"\n{outcome}\n", style="green" if decision.granted else "red"),
            _relay(unlocked=unlocked),
        )
        scene = Table.grid(padding=(0, 2))
        scene.add_column(no_wrap=True)
        scene.add_column(vertical="middle")
        scene.add_row(self._picture(seed, pose), words)
        self._console.print("", scene)
        return decision, unlocked

    def _picture(self, seed: int, pose: int) -> RenderableType:
        pixels = _thumbnail(seed, pose)
        if self._console.color_system in ("256", "truecolor") and not self._console.no_color:
            return halfblocks.render(pixels, PICTURE_SIZE[0])
        return Text(halfblocks.shades(pixels, PICTURE_SIZE[0]))

    def _enrolment(self, name: str, pictures: list[Picture]) -> Enrol:
        """Adds the person, and gives the request that enrols them."""
        self._ask(AddPerson(Details(id=name.lower(), name=name)))
        images = [("capture", picture) for picture in pictures]
        return Enrol(id=name.lower(), fingers=["right-index"], consent=True, images=images)

    def _is_unlocked(self) -> bool:
        return self._ask(SimScene()).outputs["coil"]

    def _ask(self, request: Request[Reply]) -> Reply:
        return ask(request, home=self._home)


def _thumbnail(seed: int, pose: int) -> bytes:
    """So few pixels show the veins only with the shading taken out and the contrast raised."""
    finger = draw(seed, pose)
    grey, cover = (
        cv2.resize(whole[PICTURE_ROWS], PICTURE_SIZE, interpolation=cv2.INTER_AREA)
        for whole in (finger.grey, finger.outline.astype(np.float32))
    )
    grey_around, cover_around = (cv2.GaussianBlur(one, (3, 7), 0) for one in (grey, cover))
    contrast = grey * cover_around / (cover * grey_around + 1e-3)
    return np.asarray(185 * cover * np.minimum(contrast, 1.04) ** 7, np.uint8).tobytes()


def _relay(*, unlocked: bool) -> Text:
    if unlocked:
        return Text.assemble("Relay o---o ", (" UNLOCKED ", "bold black on green"))
    return Text.assemble("Relay o-/ o ", (" LOCKED ", "bold white on red"))


def _expect(happened: bool, what: str) -> None:
    if not happened:
        raise VeingateError(f"The demo went wrong: {what}.")
