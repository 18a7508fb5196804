"""The real daemon on the simulated rig, worked through the real command."""

import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import msgspec

import forked_command
from veingate.api.client import DaemonDown, ask
from veingate.api.sim import SimClock, SimPresent, SimScene, SimSwitch
from veingate.api.status import Status
from veingate.home import Home
from veingate.simulator.fingers import capture
from veingate.simulator.scene import Placement

COMMAND = [sys.executable, "-m", "veingate"]
REAL_IMAGES = Path(__file__).parents[2] / "shared" / "images" / "mmcbnu"
PATIENCE = 60
START_UP_VARIABLES = ("PYTHONPATH", "LD_PRELOAD", "LC_ALL", "LANG", "TZ")


def eventually(condition, seconds=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


@functools.cache
def _png(seed, pose):
    return cv2.imencode(".png", capture(seed, pose))[1].tobytes()


def plain(value):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(value))


class Door:
    forks_commands = False  # The tests turn this on. Benchmarks time whole processes.

    def __init__(self, folder, config=None):
        self.folder = Path(folder)
        self.home = Home.under(self.folder)
        self.env = {**os.environ, "VEINGATE_HOME": str(folder)}
        self.output = self.folder.with_name(f"{self.folder.name}.log")
        self.process = None
        if config is not None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.home.config.write_text(config)

    def patch(self, code):
        """Has the daemon, its reader and each command run this Python before anything else."""
        folder = self.folder.with_name(f"{self.folder.name}-patch")
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(code)
        self.env["PYTHONPATH"] = str(folder)
        return self

    def start(self, ready=True):
        with self.output.open("a") as output:
            self.process = subprocess.Popen(
                [*COMMAND, "run", "--sim", self.folder], stdout=output, stderr=output, env=self.env
            )

        def up():
            assert self.process.poll() is None, self.output.read_text()
            try:
                return self.status()["ready"] or not ready
            except DaemonDown:
                return False

        eventually(up)
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(PATIENCE)

    def reboot(self, how=signal.SIGTERM, ready=True):
        """The runtime directory is in memory, so it goes. With SIGKILL, this is a power cut."""
        self.stop(how)
        shutil.rmtree(self.home.runtime)
        return self.start(ready)

    def restart(self, how=signal.SIGTERM, ready=True):
        self.stop(how)
        return self.start(ready)

    def spawn(self, *words, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {**pipes, "env": self.env, "text": True, **options}
        return subprocess.Popen([*COMMAND, *map(str, words)], **options)

    def run(self, *words, status=0, **options):
        """What the command prints: its output, or its error if `status` is not 0."""
        if self._can_fork(words[:1], options):
            env = options.get("env", self.env)
            code, output, error = forked_command.run(list(map(str, words)), env, 3 * PATIENCE)
        else:
            process = self.spawn(*words, **options)
            output, error = process.communicate(timeout=3 * PATIENCE)
            code = process.returncode
        assert code == status, output + error
        assert "Traceback" not in error
        return error if status else output

    def _can_fork(self, command, options):
        """A fork cannot change how Python starts, and should not start processes of its own."""
        env = options.get("env", self.env)
        is_usual = all(env.get(name) == os.environ.get(name) for name in START_UP_VARIABLES)
        is_client = not set(command) & {"run", "demo", "evaluate"}
        return self.forks_commands and is_usual and is_client and options.keys() <= {"env"}

    def refused(self, *words, **options):
        return self.run(*words, status=1, **options)

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))

    def events(self, *words):
        return [json.loads(line) for line in self.run("log", "--json", *words).splitlines()]

    def ask(self, request, on_item=None, upload=None):
        """The reply and each streamed part come as plain dictionaries and lists, like JSON."""
        on_part = on_item and (lambda part: on_item(plain(part)))
        return plain(ask(request, on_part, upload=upload, home=self.home))

    def status(self):
        return self.ask(Status())

    def outputs(self):
        """The levels of the door's output pins, and whether the relay's coil is on."""
        return self.ask(SimScene())["outputs"]

    def switch(self, name, closed):
        return self.ask(SimSwitch(name, closed))

    def jump(self, days):
        self.ask(SimClock(jump_seconds=days * 86_400))

    @contextmanager
    def hand(self, seed):
        """Someone who keeps presenting a finger, from a process of their own."""
        process = self.spawn("sim", "present", "--seed", seed, "--times", 99)
        try:
            yield
        finally:
            process.kill()
            process.communicate()

    def captures(self, seed):
        paths = [self.folder.with_name(f"finger-{seed}-{pose}.png") for pose in range(3)]
        for pose, path in enumerate(paths):
            path.write_bytes(_png(seed, pose))
        return paths

    def enrol(self, person, seed, finger="right-index", *words, **options):
        words = ["--finger", finger, "--consent", *words, "--images", *self.captures(seed)]
        return self.run("enrol", person, *words, **options)

    def add(self, person, seed=None, *words):
        """Add someone and, given a seed, enrol that synthetic finger as theirs."""
        self.run("person", "add", person, "--name", f"{person.title()} Testperson", *words)
        if seed is not None:
            self.enrol(person, seed)

    def present(self, seed, pose=1, **placement):
        return self.ask(SimPresent(Placement(finger=seed, pose=pose, **placement)))
