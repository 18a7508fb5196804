"""The made-up kernel devices of kernel.c, seen from outside, and commands that run over them."""

import ctypes
import functools
import mmap
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
EDGES, PINS, MODES, CONTROLS, BUFFERS, BUFFER_BYTES = 1 << 18, 58, 4, 16, 8, 1 << 20
EDGE = np.dtype([("time", "f8"), ("pin", "i4"), ("level", "i4")])
CAMERA = "v4l/by-id/usb-Bench_Camera-video-index0"
PI_4 = "Revision\t: c03114\n"
ENTER = """
for name in null zero urandom; do mount --bind "/dev/$name" "$0/dev/$name"; done
mount --rbind "$0/dev" /dev && mount --bind "$0/cpuinfo" /proc/cpuinfo &&
LD_PRELOAD=$DEVICE_LIBRARY exec "$@"
"""


def _integers(names):
    return [(name, ctypes.c_int) for name in names.split()]


class Mode(ctypes.Structure):
    _fields_ = _integers("fourcc width height rate padding")


class Control(ctypes.Structure):
    _fields_ = _integers("id least most usual value is_stuck")


class Shared(ctypes.Structure):
    """`struct board` in kernel.c."""

    _fields_ = [
        *_integers("edge_count"),
        ("levels", ctypes.c_int * PINS),
        ("grounded", ctypes.c_int * PINS),
        ("drivers", ctypes.c_int * PINS),
        ("edges", ctypes.c_double * (2 * EDGES)),
        *_integers("is_plugged_in is_streaming mode_count mode"),
        ("modes", Mode * MODES),
        ("controls", Control * CONTROLS),
        *_integers("queued_count filled_count taken_count"),
        ("queued", ctypes.c_int * BUFFERS),
        ("filled", ctypes.c_double * (2 * BUFFERS)),
    ]


@functools.cache
def library():
    """Compiled once in each process, into a folder that lasts as long as the library's object."""
    folder = tempfile.TemporaryDirectory(prefix="veingate-devices-")
    path = Path(folder.name, "devices.so")
    options = "-shared -fPIC -O3 -march=native -ffinite-math-only -fno-math-errno -Wall -Werror"
    sources = [HERE / "kernel.c", HERE / "sensor.c"]
    subprocess.run(["cc", *options.split(), "-o", path, *sources, "-lm"], check=True)
    compiled = ctypes.CDLL(str(path))
    compiled.path, compiled.folder = path, folder
    return compiled


def _mapped(path, size):
    with path.open("w+b") as file:
        file.truncate(size)
        return mmap.mmap(file.fileno(), size)


class Board:
    """A Raspberry Pi's devices.

    With `realtime`, which needs root, programs may take real-time priority, as the service may.
    Otherwise they run in a user namespace, where even root cannot.
    """

    def __init__(self, folder, *, realtime=False):
        self.folder, self._realtime = Path(folder), realtime
        self.devices = self.folder / "dev"
        (self.devices / CAMERA).parent.mkdir(parents=True)
        for name in ("null", "zero", "urandom"):
            (self.devices / name).touch()
        (self.folder / "cpuinfo").write_text(PI_4)
        self.fit_chips({0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"})
        self.shared = Shared.from_buffer(_mapped(self.folder / "shared", ctypes.sizeof(Shared)))
        self.buffers = _mapped(self.devices / CAMERA, BUFFERS * BUFFER_BYTES)
        self._edges = np.frombuffer(self.shared.edges, EDGE)

    def fit_chips(self, labels):
        for old in self.devices.glob("gpiochip*"):
            old.unlink()
        for number, label in labels.items():
            (self.devices / f"gpiochip{number}").write_text(label)

    def spawn(self, command, env=os.environ, **options):
        """Starts a program that finds these devices in /dev. It keeps the process's ID."""
        user = [] if self._realtime else ["--map-root-user"]
        inside = ["unshare", *user, "--mount", "sh", "-c", ENTER, self.folder]
        names = {"DEVICE_BENCH": self.folder / "shared", "DEVICE_LIBRARY": library().path}
        return subprocess.Popen([*inside, *map(str, command)], env={**env, **names}, **options)

    def ground(self, pin, is_grounded=True):
        """Closes or opens a switch between this pin and ground."""
        self.shared.grounded[pin] = is_grounded

    def level(self, pin):
        return self.shared.levels[pin]

    def driver(self, pin):
        """The ID of the thread that last changed the pin."""
        return self.shared.drivers[pin]

    def mark(self):
        return self.shared.edge_count

    def edges(self, pin, since=0):
        """The pin's changes since a `mark`, each with its `time` and `level`, oldest first."""
        count = self.shared.edge_count
        edges = self._edges[np.arange(max(since, count - EDGES // 2), count) % EDGES]
        return edges[(edges["pin"] == pin) & (edges["time"] > 0)]

    def history(self, pin):
        return self.edges(pin)["level"].tolist()

    def seconds_high(self, pin, starts, ends):
        """For how long the pin was high during each of these recent spans."""
        edges = self.edges(pin, self.mark() - 4096)
        if not len(edges):
            return (ends - starts) * self.level(pin)
        first, last = min(starts[0], edges["time"][0]), max(ends[-1], edges["time"][-1])
        times = np.concatenate([[first - 1], edges["time"], [last + 1]])
        levels = np.concatenate([[1 - edges["level"][0]], edges["level"]])
        totals = np.concatenate([[0], np.cumsum(np.diff(times) * levels)])
        return np.interp(ends, times, totals) - np.interp(starts, times, totals)

    def free_buffer(self):
        """Where the camera's next frame goes, or None if the program has left it no room."""
        shared = self.shared
        if shared.is_streaming and shared.queued_count > shared.filled_count:
            return shared.queued[shared.filled_count % BUFFERS] * BUFFER_BYTES
        return None

    def deliver(self, frame, stamp):
        if (offset := self.free_buffer()) is not None:
            self.buffers[offset : offset + frame.size] = frame.data.cast("B")
            library().hand_over(ctypes.byref(self.shared), ctypes.c_double(stamp), frame.size)
