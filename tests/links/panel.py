"""libosdp's own control panel, at the far end of a pty that can be cut."""

import os
import time
import tty
from contextlib import suppress

import osdp
from osdp import events

from harness import eventually

ADDRESS = 7
KEY = bytes.fromhex("8f3a61c0d24e97b5136ca8e07d5f2b94")
# libosdp's panel waits five minutes before it tries a lost reader again. Ours is less patient.
RETRY_SECONDS = 4


class Cable(osdp.Channel):
    """`path` is the reader's end. Like a /dev/serial/by-id link, it outlives being unplugged."""

    def __init__(self, path):
        self.path = path
        self.cut = False
        self.loses_cards = False  # the line goes dead just as a card is sent
        self.lost = []
        self.chatter = b""  # of other devices, ahead of each command
        self.plug_in()

    def plug_in(self):
        self.near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self.near, False)
        self.path.symlink_to(os.ttyname(self._far))

    def unplug(self):
        self.path.unlink()
        os.close(self.near)
        os.close(self._far)

    def read(self, max_bytes):
        data = b""
        with suppress(BlockingIOError):
            data = os.read(self.near, max_bytes)
        if self.loses_cards and len(data) > 20:  # longer than a plain acknowledgement
            self.loses_cards, self.cut = False, True
            self.lost.append(data)
        return b"" if self.cut else data

    def write(self, buf):
        if not self.cut:
            with suppress(BlockingIOError):
                os.write(self.near, self.chatter + buf)
        return len(buf)

    def flush(self):
        pass


class Panel:
    def __init__(self, cable, key=KEY, address=ADDRESS, pairing=False):
        self.address, self.events = address, []
        flags = [osdp.LibFlag.EnforceSecure] if key and not pairing else []
        self.control = osdp.ControlPanel(
            [osdp.PDInfo(address, cable, key, flags=flags)], osdp.LogLevel.Emergency, self._hear
        )
        self.control.start()

    def _hear(self, address, event):
        self.events.append(event)
        return 0

    def stop(self):
        if self.control.thread:
            self.control.teardown()

    def await_secure(self, also=lambda: True):
        def secure():
            nonlocal retry_at
            if time.monotonic() > retry_at and not self.control.is_online(self.address):
                self.control.disable_pd(self.address)
                eventually(lambda: self.control.enable_pd(self.address))
                retry_at = time.monotonic() + RETRY_SECONDS
            return self.control.is_sc_active(self.address) and also()

        retry_at = time.monotonic() + RETRY_SECONDS
        eventually(secure)
        return self

    def command(self, command):
        assert self.control.submit_command(self.address, command)

    def obeys(self, command):
        """Whether the reader accepted the command."""
        outcomes = []
        self.control.set_command_completion_handler(lambda _a, _c, status: outcomes.append(status))
        self.command(command)
        return eventually(lambda: outcomes) == [osdp.CompletionStatus.Ok]

    def cards(self):
        """Each read, as a string of bits."""
        reads = [event for event in self.events if isinstance(event, events.CardRead)]
        return ["".join(f"{byte:08b}" for byte in read.data)[: read.bits] for read in reads]

    def numbers(self):
        return [int(bits[1:-1], 2) for bits in self.cards()]

    def reports(self, kind):
        statuses = [event for event in self.events if isinstance(event, events.Status)]
        return [status.report for status in statuses if status.type == kind]

    def tamper_reports(self):
        return [report[0] for report in self.reports(osdp.StatusReportType.Local)]
