"""What the installer asks of a release: `python -m veingate.doctor.installer COMMAND`."""

import sys
from pathlib import Path

from veingate.config import load_config
from veingate.doctor.boot import boot_lines, serial_lines
from veingate.errors import VeingateError
from veingate.home import SYSTEM, Home
from veingate.store.store import copy_for_another_rig


def answer(arguments: list[str]) -> None:
    match arguments:
        case ["boot-lines"]:
            config = load_config(SYSTEM.config)
            print(*boot_lines(config.pins), *serial_lines(config.osdp), sep="\n")
        case ["camera"]:
            from veingate.hardware.usb_camera import find_device

            print(find_device(load_config(SYSTEM.config).camera))
        case ["copy-data", folder]:
            copy = Home.under(Path(folder))
            copy.state.mkdir(mode=0o700)
            copy_for_another_rig(SYSTEM.database, copy.database)
        case _:
            raise VeingateError("The commands are boot-lines, camera and copy-data FOLDER.")


if __name__ == "__main__":
    try:
        answer(sys.argv[1:])
    except VeingateError as error:
        sys.exit(str(error))
