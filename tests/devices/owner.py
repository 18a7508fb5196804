"""Somebody who owns a real door: they type commands, follow the prompts, and watch the relay."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from devices.kernel import Board
from devices.webcam import Webcam
from harness import PATIENCE, Door, eventually
from veingate.api.client import DaemonDown
from veingate.hardware.pins import Pins

INSTALLED = Path(sys.executable).with_name("veingate")
PINS = Pins()
QUICK_RELOCK = "[door]\nunlock_seconds = 1\n"
REACTION_SECONDS = 0.3  # from a prompt to the hand's movement
GIVES_UP_SECONDS = 4.0


class RealDoor(Door):
    """`veingate run` with no --sim, over a board's devices. The door and the case are shut."""

    forks_commands = False  # They must run over the same made-up devices.

    def __init__(self, folder, board, config=""):
        super().__init__(folder, config)
        self.board = board
        board.ground(PINS.door_contact)
        board.ground(PINS.tamper)
        self.run("key", "new")

    def start(self, ready=True):
        with self.output.open("a") as output:
            self.process = self.spawn("run", stdout=output, stderr=output)

        def is_up():
            assert self.process.poll() is None, self.output.read_text()
            try:
                return self.status()["ready"] or not ready
            except DaemonDown:
                return False

        eventually(is_up)
        return self

    def spawn(self, *words, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {**pipes, "env": self.env, "text": True, **options}
        return self.board.spawn([INSTALLED, *words], **options)


class Owner:
    def __init__(self, door, webcam, optics):
        self.door, self.webcam, self.optics = door, webcam, optics
        self._empty = optics.empty()

    def lay(self, capture, opacity=1.0):
        """Gives the time at which the finger came to rest."""
        return self.webcam.show(self.optics.finger(capture, opacity))

    def lift(self):
        self.webcam.show(self._empty)

    def calibrate(self, capture, opacity=1.0, command=("calibrate",)):
        """Gives the command's exit status, and all that it printed."""

        def obey(line):
            if line.startswith("Lay"):
                self._react(self.lay, capture, opacity)
            elif line.startswith("Lift"):
                self._react(self.lift)

        return self._follow(command, obey)

    def enrol(self, person, captures, opacity=1.0):
        """Each placement shows the next of the captures."""
        placements = 0

        def obey(line):
            nonlocal placements
            if " of 4: " in line:
                self._react(self.lay, captures[placements % len(captures)], opacity)
                placements += 1
            elif line.startswith("Lift"):
                self._react(self.lift)

        self.door.run("person", "add", person, "--name", f"{person.title()} Testperson")
        return self._follow(["enrol", person, "--finger", "left-index", "--consent"], obey)

    def try_door(self, capture, opacity=1.0):
        """Seconds from the finger to the relay's pin, or None if the door stayed locked."""
        board = self.door.board
        eventually(lambda: not board.level(PINS.relay))
        mark, laid_at = board.mark(), self.lay(capture, opacity)
        while not board.level(PINS.relay) and time.monotonic() < laid_at + GIVES_UP_SECONDS:
            time.sleep(0.02)
        self.lift()
        time.sleep(2 * REACTION_SECONDS)
        edges = board.edges(PINS.relay, mark)
        return edges["time"][0] - laid_at if len(edges) else None

    def _react(self, action, *arguments):
        time.sleep(REACTION_SECONDS)
        action(*arguments)

    def _follow(self, command, obey):
        said = []
        with self.door.spawn(*command, stderr=subprocess.STDOUT) as process:
            for line in process.stdout:
                said.append(line)
                obey(line.strip())
        self.lift()
        time.sleep(2 * REACTION_SECONDS)
        return process.wait(PATIENCE), "".join(said)


@contextmanager
def installed_door(folder, model, optics, *, config=QUICK_RELOCK, realtime=False, ready=True):
    """The owner of a new door, with its daemon running."""
    with ExitStack() as parts:
        board = Board(Path(folder, "board"), realtime=realtime)
        webcam = parts.enter_context(Webcam(board, model, optics.empty()))
        door = RealDoor(Path(folder, "door"), board, config)
        parts.callback(door.stop)
        yield Owner(door.start(ready), webcam, optics)
