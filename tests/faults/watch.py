"""Watching the relay's pins from outside the daemon."""

import math
import socket
import threading
import time
from contextlib import contextmanager

import msgspec

from veingate.hardware.pins import Pins
from veingate.home import short_path
from veingate.simulator.door import PROBE_NAME, Edge, RelayCircuit

PINS = Pins()


class RelayWatch:
    def __init__(self, door):
        door.home.runtime.mkdir(parents=True, exist_ok=True)
        self.circuit = RelayCircuit(PINS)
        self.edges = []
        self.releases = []  # [rose, fell] for each time that the relay pin was high
        self._earned = []  # [from, until] for each time that it was allowed to rise
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(short_path(door.home.runtime / PROBE_NAME))
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        while True:
            edge = msgspec.json.decode(self._socket.recv(256), type=Edge)
            self.circuit.feed(edge)
            self.edges.append(edge)
            if edge.pin == PINS.relay and edge.high != self.high:
                if edge.high:
                    self.releases.append([edge.time, math.inf])
                else:
                    self.releases[-1][1] = edge.time

    @property
    def high(self):
        return bool(self.releases) and self.releases[-1][1] == math.inf

    @contextmanager
    def earning(self):
        self._earned.append(span := [time.monotonic(), math.inf])
        try:
            yield
        finally:
            span[1] = time.monotonic()

    def unearned(self):
        return [t for t, _ in self.releases if not any(a <= t <= b for a, b in self._earned)]
