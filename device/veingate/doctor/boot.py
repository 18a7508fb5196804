"""Lines of config.txt: to keep idle outputs low, and to turn on the header's serial port."""

from pathlib import Path

from veingate.doctor.findings import Finding
from veingate.hardware.pins import Pins
from veingate.links.osdp.port import is_header
from veingate.links.osdp.settings import OsdpSettings

BOOT_CONFIG = Path("/boot/firmware/config.txt")
MODULES = Path("/sys/module")
REMEDY = "Run `sudo veingate-setup boot`, then reboot."


def boot_lines(pins: Pins) -> list[str]:
    signals = (pins.alarm, pins.lamp_red, pins.lamp_green, pins.buzzer)
    outputs = ",".join(map(str, sorted((pins.relay, pins.relay_keepalive, *signals, *pins.leds))))
    return [f"gpio={outputs}=op,dl", "dtparam=strict_gpiod", "dtparam=watchdog=on"]


def serial_lines(osdp: OsdpSettings) -> list[str]:
    """A Pi 5 must not get enable_uart, which would send its boot messages to the header."""
    if not (osdp.enabled and is_header(osdp.port)):
        return []
    return [
        "[pi02]",
        "enable_uart=1",
        "[pi4]",
        "enable_uart=1",
        "[pi5]",
        "dtparam=uart0=on",
        "[all]",
    ]


def check_boot(pins: Pins) -> Finding:
    try:
        present = _lines_for_every_board(BOOT_CONFIG.read_text(errors="replace"))
    except OSError as error:
        return Finding("boot", "failed", f"Cannot read {BOOT_CONFIG}: {error.strerror}.", REMEDY)
    if missing := [line for line in boot_lines(pins) if line not in present]:
        return Finding("boot", "failed", f"{BOOT_CONFIG} lacks {' and '.join(missing)}.", REMEDY)
    # A Pi 5 has two pin drivers, and the header belongs to the first of these.
    switches = (
        MODULES / f"pinctrl_{chip}/parameters/persist_gpio_outputs" for chip in ("rp1", "bcm2835")
    )
    switch = next(filter(Path.exists, switches), None)
    if switch and switch.read_text().strip() == "Y":
        detail = "The running kernel keeps driving a pin after its process has died."
        return Finding("boot", "failed", detail, "Reboot, so that config.txt takes effect.")
    return Finding("boot", "ok", "config.txt holds every output low from power-on.")


def _lines_for_every_board(text: str) -> set[str]:
    lines, applies = set(), True
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            applies = line == "[all]"
        elif applies:
            lines.add(line)
    return lines
