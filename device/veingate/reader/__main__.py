"""`python -m veingate.reader FD`, where FD is a socket to the door."""

import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

from veingate.reader.process import Process
from veingate.reader.protocol import ToReader
from veingate.wire import Wire


def main() -> None:
    threading.stack_size(2**21)
    with suppress(OSError):  # when memory runs out, the kernel should kill us and not the door
        Path("/proc/self/oom_score_adj").write_text("500")
    sys.setswitchinterval(0.001)  # the LEDs must change within a few milliseconds of their time
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the door, which then stops us
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    Process(Wire(socket.socket(fileno=int(sys.argv[1])), ToReader)).run()


if __name__ == "__main__":
    main()
