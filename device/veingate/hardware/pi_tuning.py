"""A libcamera tuning under which grey follows light in one fixed way.

The tunings that come with libcamera make pleasing photographs: they bend the tone curve, and adapt
to each picture. That would undo the changes of light that the reader makes on purpose.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from veingate.hardware.source import CameraError

Tuning = dict[str, Any]

GAMMA = 2.2
WHITE = 65_535
CURVE_STEP = 512  # the image processors sample the curve at multiples of this
IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1]
# These describe the sensor, mend dead pixels or move the lens. The two denoisers stay so that the
# control NoiseReductionMode can turn them off.
KEPT = (
    "rpi.decompand",
    "rpi.black_level",
    "rpi.lux",
    "rpi.dpc",
    "rpi.noise",
    "rpi.sdn",
    "rpi.denoise",
    "rpi.af",
)


def load_tuning(load_file: Callable[[str], Tuning], model: str, *, mono: bool) -> Tuning:
    """`load_file` is picamera2's, which knows the folder for this Pi's image processor."""
    names = [f"{model}_mono.json"] if mono else [f"{model}_noir.json", f"{model}.json"]
    for name in names:
        try:
            return _fixed(_read(load_file, name), mono=mono)
        except RuntimeError:  # there is no such file
            continue
        except (KeyError, ValueError) as error:
            raise CameraError(
                f"libcamera's tuning file {name} is damaged, or in an old format. Run "
                "`sudo apt reinstall libcamera-ipa`."
            ) from error
    raise CameraError(
        f"libcamera has no tuning file {names[-1]} for this camera. Run "
        "`sudo apt reinstall libcamera-ipa`, or install the file from the camera's maker."
    )


def _read(load_file: Callable[[str], Tuning], name: str) -> Tuning:
    try:
        return load_file(name)
    except json.JSONDecodeError as error:
        # libcamera allows a comma before a closing bracket, and some of its own files have one.
        return dict(json.loads(re.sub(r",(?=\s*[]}])", "", error.doc)))


def _fixed(tuning: Tuning, *, mono: bool) -> Tuning:
    """Any algorithm that is not named here is left out: HDR, and whatever libcamera adds later."""
    stock = {name: values for entry in tuning["algorithms"] for name, values in entry.items()}
    algorithms = {name: stock[name] for name in KEPT if name in stock}
    if not mono:
        # The colour gains are set by a control, which needs a white balance to act on.
        algorithms["rpi.awb"] = {"bayes": 0}
        algorithms["rpi.ccm"] = {"ccms": [{"ct": 4500, "ccm": IDENTITY}]}
    algorithms["rpi.agc"] = _without_digital_gain(stock["rpi.agc"])
    if "rpi.alsc" in stock:
        algorithms["rpi.alsc"] = _fixed_shading(stock["rpi.alsc"])
    algorithms["rpi.contrast"] = {"ce_enable": 0, "gamma_curve": _power_law()}
    algorithms["rpi.sharpen"] = {"strength": 0}
    return tuning | {"algorithms": [{name: values} for name, values in algorithms.items()]}


def _without_digital_gain(exposure: Tuning) -> Tuning:
    """Exposure and gain are set by controls. Channels after the first are for HDR."""
    first: Tuning = exposure.get("channels", [exposure])[0]
    return first | {"max_digital_gain": 1.0, "desaturate": 0}


def _fixed_shading(shading: Tuning) -> Tuning:
    """Corners are still brightened, by a table. The tables for colour follow the scene's colour."""
    kept = {key: value for key, value in shading.items() if not key.startswith("calibrations_")}
    return kept | {"n_iter": 0}


def _power_law() -> list[int]:
    """Light and grey in turn, both from 0 to `WHITE`."""
    curve = []
    for light in (*range(0, WHITE, CURVE_STEP), WHITE):
        curve += [light, round(WHITE * (light / WHITE) ** (1 / GAMMA))]
    return curve
