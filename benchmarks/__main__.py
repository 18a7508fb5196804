"""The timings of docs/speed.md, each from a process of its own. `make bench` runs this."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

SIZES = {1_000: 100_000, 25_000: 1_000_000}  # fingers, and the events of such a door


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the 25,000 fingers")
    parser.add_argument("--corpus", type=Path, help="a folder that holds sdumla: adds real fingers")
    parser.add_argument("--peer", type=Path, metavar="VENV", help="one that has bob.bio.vein 5.0.1")
    options = parser.parse_args()
    sizes = [min(SIZES)] if options.quick else list(SIZES)
    extras = [f"--{name}={path}" for name in ("corpus", "peer") if (path := vars(options)[name])]
    parts = {
        "identify": [*extras, "--fingers", *map(str, sizes)],
        "door_latency": [],
        "cameras": ["--realtime"] if os.geteuid() == 0 else [],
        "commands": [f"{fingers}:{SIZES[fingers]}" for fingers in sizes],
        "papers": [],
    }
    print(f"{platform.machine()}, Python {platform.python_version()}")
    for name, arguments in parts.items():
        print(f"\n== {name}", flush=True)
        if status := subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *arguments]):
            sys.exit(status)


if __name__ == "__main__":
    main()
