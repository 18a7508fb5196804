"""libosdp on a serial port, driven from the caller's thread.

libosdp holds the GIL while it works, and cannot pass on an exception from its channel. So it sees
only two buffers, and all waiting is done on the port, outside it.
"""

import math
import os
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import osdp
import serial
from osdp import Capability, commands, events

from veingate.errors import VeingateError
from veingate.hardware.signals import Indicators
from veingate.links.osdp.annunciator import DARK, OVER, Annunciator, Blink
from veingate.links.osdp.port import usable_device
from veingate.links.osdp.settings import OsdpSettings

TURN_SECONDS = 0.05
COUNT_SECONDS = 0.1  # the unit of the panel's timers
CHUNK_BYTES = 128  # well within libosdp's own buffer
SHORTEST_PACKET_BYTES = 7
CAPABILITIES = [
    (Capability.CardDataFormat, 1, 0),  # an array of bits
    (Capability.LEDControl, 4, 1),  # timed, in three colours
    (Capability.AudibleControl, 2, 1),  # timed
    (Capability.Readers, 0, 1),  # without it, the reader status would be empty
]
READER_NORMAL, READER_TAMPERED = 0, 2
LAMP = {
    osdp.LEDColor.Black: DARK,
    osdp.LEDColor.Red: Indicators(red=True),
    osdp.LEDColor.Green: Indicators(green=True),
}
AMBER = Indicators(red=True, green=True)  # also for the colours that the lamp lacks


class Buffers(osdp.Channel):
    def __init__(self) -> None:
        self.incoming = self.outgoing = b""

    def read(self, max_bytes: int) -> bytes:
        data, self.incoming = self.incoming[:max_bytes], self.incoming[max_bytes:]
        return data

    def write(self, buf: bytes) -> int:
        self.outgoing += buf
        return len(buf)

    def flush(self) -> None:
        self.incoming = b""


class Device(osdp.PeripheralDevice):
    def _internal_command_handler(
        self, command: dict[str, Any]
    ) -> tuple[int, dict[str, Any] | None]:
        """A lamp command may change nothing. libosdp cannot decode that, but we accept it."""
        if command["command"] == osdp.CommandId.LED:
            halves = (command.get("temporary"), command.get("permanent"))
            if not any(half and half["control_code"] for half in halves):
                return 0, None
        return super()._internal_command_handler(command)


@contextmanager
def open_port(settings: OsdpSettings) -> Iterator[serial.Serial]:
    device = usable_device(settings.port)
    try:
        with serial.Serial(
            str(device), settings.baud, timeout=TURN_SECONDS, write_timeout=1, exclusive=True
        ) as port:
            yield port
    except (OSError, termios.error) as error:
        number = getattr(error, "errno", None)
        raise VeingateError(
            f"Cannot use {device}: {os.strerror(number) if number else 'it does not work'}. "
            "Check osdp.port and the adapter, that the service is in the group dialout, and that "
            "nothing else has the port open."
        ) from None


class Bus:
    """Call `listen` and `answer` in turn. With no key it is in install mode, to be given one."""

    def __init__(
        self,
        port: serial.Serial,
        settings: OsdpSettings,
        serial_number: int,
        key: bytes | None,
        tampered: Callable[[], bool],
    ) -> None:
        self.key = key
        self.annunciator = Annunciator()
        self.traffic_at = self.addressed_at = self.polled_at = -math.inf
        self.card_taken = False
        self._card_written = False  # and not yet known to have arrived
        self._port, self._tampered = port, tampered
        self._told_tamper: bool | None = None
        self._buffers = Buffers()
        self._bits = settings.card_bits
        flags = [osdp.LibFlag.EnforceSecure if key else osdp.LibFlag.InstallMode]
        identity = osdp.PdId(serial_number=serial_number)
        self._info = osdp.PDInfo(
            settings.address, self._buffers, key, flags=flags, id=identity, baud_rate=settings.baud
        )
        self._device = self._new_device()

    @property
    def secure(self) -> bool:
        return self._device.is_sc_active()

    def listen(self) -> None:
        if data := self._port.read(1):
            data += self._port.read(min(self._port.in_waiting, CHUNK_BYTES))
            self._buffers.incoming += data
            self.traffic_at = time.monotonic()

    def answer(self) -> None:
        """libosdp takes one packet at a call, and those for other readers count too."""
        self._report_tamper()
        for _ in range(1 + len(self._buffers.incoming) // SHORTEST_PACKET_BYTES):
            self._refresh()
        if reply := self._buffers.outgoing:
            self._buffers.outgoing = b""
            self._port.write(reply)

    def offer(self, card: bytes) -> None:
        self.card_taken = False
        self._device.submit_event(events.CardRead(data=card, bits=self._bits))

    def withdraw(self) -> None:
        """Make sure that the card on offer can never reach the panel from now on."""
        self._device.flush_events()
        self._told_tamper = None
        if self._card_written:
            # libosdp would repeat its last reply to a panel that missed it, however much later.
            self.close()
            self._port.reset_output_buffer()
            self._card_written = False
            self._device = self._new_device()

    def close(self) -> None:
        """libosdp frees only a device that has been started."""
        self._buffers.flush()
        self._device.start()
        self._device.teardown()

    def _new_device(self) -> osdp.PeripheralDevice:
        capabilities = osdp.PDCapabilities([*CAPABILITIES])
        return Device(
            self._info, capabilities, osdp.LogLevel.Emergency, self._obey, self._completed
        )

    def _refresh(self) -> None:
        """A panel shows that it has our last reply by going on to a new command."""
        device, card_was_written = self._device, self._card_written
        device.ctx.refresh()
        while device.get_command(timeout=-1):  # libosdp keeps a copy of each, without limit
            pass
        if not self.secure:
            self._told_tamper = None
        counts = device.get_metrics()  # since the last call, leaving out repeated replies
        if not counts or not counts.packets_sent:
            return
        self.addressed_at = time.monotonic()
        if not self.secure:  # the panel has started again, without the card
            self._card_written = False
        elif not counts.nak_count:
            self.polled_at = self.addressed_at
            if card_was_written:
                self.card_taken, self._card_written = True, False

    def _completed(self, event: events.Event, status: osdp.CompletionStatus) -> None:
        if isinstance(event, events.CardRead) and status == osdp.CompletionStatus.Ok:
            self._card_written = True

    def _local_status(self) -> bytes:
        return bytes([self._tampered(), False])  # the second is a power failure

    def _report_tamper(self) -> None:
        """At each change, and afresh in each session."""
        if self.secure and self._told_tamper != (tampered := self._tampered()):
            self._told_tamper = tampered
            local = osdp.StatusReportType.Local
            self._device.submit_event(events.Status(type=local, report=self._local_status()))

    def _obey(self, command: commands.Command) -> commands.Command | None:
        """A new key, address or speed is refused: it would be forgotten at a restart.

        libosdp itself answers for the identity and the capabilities, and refuses commands for
        inputs, outputs, a display and whatever else is not among those.
        """
        match command:
            case commands.LED():
                _set_lamp(self.annunciator, command)
            case commands.Buzzer():
                self.annunciator.buzzer = _beeps(command)
            case commands.Status(type=osdp.StatusReportType.Local):
                return commands.Status(type=command.type, report=self._local_status())
            case commands.Status(type=osdp.StatusReportType.Reader):
                state = READER_TAMPERED if self._tampered() else READER_NORMAL
                return commands.Status(type=command.type, report=bytes([state]))
            case commands.Comset() | commands.ComsetDone():
                if (command.address, command.baud_rate) != (
                    self._info.address,
                    self._info.baud_rate,
                ):
                    raise osdp.NakError
            case commands.Keyset() if self.key in (None, command.data):
                self.key = command.data
            case _:
                raise osdp.NakError
        return None


def _set_lamp(annunciator: Annunciator, command: commands.LED) -> None:
    def blink(wanted: commands.TemporaryLEDParams | commands.PermanentLEDParams) -> Blink:
        on, off = LAMP.get(wanted.on_color, AMBER), LAMP.get(wanted.off_color, AMBER)
        return Blink(
            on, off, wanted.on_count * COUNT_SECONDS, wanted.off_count * COUNT_SECONDS, now
        )

    now = time.monotonic()
    if command.permanent:
        annunciator.permanent = blink(command.permanent)
    if temporary := command.temporary:
        cancelled = temporary.control_code == osdp.TemporaryLEDControlCode.Cancel
        until = now + temporary.timer_count * COUNT_SECONDS
        annunciator.temporary = OVER if cancelled else blink(temporary)._replace(until=until)


def _beeps(command: commands.Buzzer) -> Blink:
    if command.control_code != osdp.BuzzerControlCode.DefaultTone:
        return OVER
    now = time.monotonic()
    on, off = command.on_count * COUNT_SECONDS, command.off_count * COUNT_SECONDS
    until = now + (on + off) * (command.rep_count or math.inf)
    return Blink(Indicators(buzzer=True), DARK, on, off, now, until)
