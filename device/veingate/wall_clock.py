"""The wall clock, and whether it can be trusted. Unlock timers never read it."""

import ctypes
import time
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import Path

import msgspec

from veingate.errors import VeingateError
from veingate.files import replacing

NTP_MARK = Path("/run/systemd/timesync/synchronized")  # it lasts while the door is stopped
RTC_SECONDS = Path("/sys/class/rtc/rtc0/since_epoch")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
EARLIEST = 1_767_225_600  # the start of 2026: a clock that reads less has been reset
TOLERANCE_SECONDS = 60.0
TIME_ERROR = 5  # what adjtimex returns while the clock is not synchronised
TIMEX_BYTES = 256  # room for its `struct timex`
LIBC = ctypes.CDLL(None)


def system_source() -> str | None:
    """What vouches for the system's clock: "ntp", "rtc" or nothing."""
    if time.time() < EARLIEST:
        return None
    if _kernel_is_synchronised() or NTP_MARK.exists():
        return "ntp"
    return None if real_time_clock_fault() else "rtc"


def real_time_clock_fault() -> str | None:
    """Why the real-time clock cannot vouch for the time, in words that follow its name."""
    if not RTC_SECONDS.parent.exists():
        return "is missing"
    # After losing power, some clocks refuse to be read. Others start again from 1970 or 2000.
    try:
        kept = int(RTC_SECONDS.read_text())
    except (OSError, ValueError):
        return "has lost its time"
    if kept < EARLIEST:
        return "has lost its time"
    if abs(kept - time.time()) >= TOLERANCE_SECONDS:
        return "disagrees with the system's time"
    return None


def _kernel_is_synchronised() -> bool:
    """Every NTP client tells the kernel. A request that is all zeros reads, and changes nothing."""
    state: int = LIBC.adjtimex(ctypes.create_string_buffer(TIMEX_BYTES))
    return 0 <= state < TIME_ERROR


def _uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def _load_boot_time(path: Path) -> float | None:
    """When the machine started, as saved during this boot."""
    with suppress(OSError, msgspec.DecodeError):
        boot, boot_time = msgspec.json.decode(path.read_bytes(), type=tuple[str, float])
        if boot == BOOT_ID.read_text():
            return boot_time
    return None


def _save_boot_time(path: Path, boot_time: float) -> None:
    with replacing(path) as file:
        file.write(msgspec.json.encode((BOOT_ID.read_text(), boot_time)))


class WallClock:
    """Reading it does no I/O. A time that an admin sets lasts until a reboot, or until NTP."""

    def __init__(self, zone: tzinfo | None, runtime: Path) -> None:
        self.source: str | None = None
        self.steady_since = self._boot_time = 0.0
        self._zone = zone
        self._saved = runtime / "clock.json"
        self._saved_ntp = runtime / "ntp.json"
        self._set_boot_time = _load_boot_time(self._saved)
        self._ntp_boot_time = _load_boot_time(self._saved_ntp)
        self.refresh()

    def time(self) -> float:
        given = self._set_boot_time
        return time.time() if given is None else given + _uptime()

    def system_source(self) -> str | None:
        return system_source()

    def local(self, timestamp: float) -> datetime:
        """With no zone configured it is naive, which Python reads as the system's zone."""
        return datetime.fromtimestamp(timestamp, self._zone)

    def now(self) -> datetime:
        return self.local(self.time())

    def trusted_now(self) -> datetime | None:
        return self.now() if self.source else None

    def text(self, timestamp: float, timespec: str = "seconds") -> str:
        return self.local(timestamp).astimezone(self._zone).isoformat(timespec=timespec)

    def refresh(self) -> None:
        """Look again at the clock's source, and notice whether the time has jumped."""
        source = self.system_source()
        if source == "ntp":
            self._set_boot_time = None
            self._remember_ntp()
        elif source is None and self._still_on_ntp_time():
            source = "ntp"
        source = source if self._set_boot_time is None else "admin"
        now = self.time()
        boot_time = now - _uptime()
        if abs(boot_time - self._boot_time) > TOLERANCE_SECONDS or not self.source:
            self.steady_since = now
        self._boot_time, self.source = boot_time, source

    def set(self, timestamp: float) -> None:
        if self.system_source() == "ntp":
            raise VeingateError("The clock follows NTP already, so it was left as it is.")
        if timestamp < EARLIEST:
            raise VeingateError(f"{self.text(timestamp)} is before this program was written.")
        boot_time = timestamp - _uptime()
        _save_boot_time(self._saved, boot_time)
        self._adopt(boot_time)

    def note_jump(self) -> None:
        """Takes the time up to now as unsteady, as after a jump of the clock."""
        self.steady_since = self.time()

    def _adopt(self, boot_time: float) -> None:
        self._set_boot_time = boot_time
        self.refresh()

    def _forget(self) -> None:
        """Drops what an admin or NTP has said, as a reboot would."""
        self._saved.unlink(missing_ok=True)
        self._saved_ntp.unlink(missing_ok=True)
        self._set_boot_time = self._ntp_boot_time = None

    def _remember_ntp(self) -> None:
        """The kernel forgets after nine hours without the network, while the time is still good."""
        if not self._still_on_ntp_time():
            self._ntp_boot_time = time.time() - _uptime()
            with suppress(OSError, VeingateError):  # it is then remembered only until a restart
                _save_boot_time(self._saved_ntp, self._ntp_boot_time)

    def _still_on_ntp_time(self) -> bool:
        """Whether NTP set the system's clock during this boot, and nothing has moved it since."""
        if self._ntp_boot_time is None:
            return False
        return abs(time.time() - _uptime() - self._ntp_boot_time) < TOLERANCE_SECONDS
