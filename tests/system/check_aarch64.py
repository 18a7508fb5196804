"""Recognition on the Pi's processor, with Trixie's Python, numpy and scikit-learn."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from harness import REAL_IMAGES
from veingate.simulator.fingers import capture

CHECKOUT = Path(__file__).parents[2]
ROOT = Path(os.environ["SYSTEM_CACHE"]) / "arm-root"
# The tests of dirt, holders and other readers take too long under emulation.
TESTS = [
    "tests/recognition/test_gallery.py",
    "tests/recognition/test_learning.py",
    "tests/recognition/test_recognizer.py",
    "tests/vision/test_finding.py",
]
CAPTURES = 6


@pytest.fixture(scope="module")
def arm_python(tmp_path_factory):
    """A script that is also its own `sys.executable`. The Cortex-A53 is the Zero 2 W's core."""
    script = tmp_path_factory.mktemp("arm") / "python"
    libraries = ROOT / "usr/lib/aarch64-linux-gnu"
    modules = [CHECKOUT / "device", ROOT / "usr/lib/python3/dist-packages", ROOT / "wheels"]
    command = [
        *("env", f"PYTHONHOME={ROOT}/usr", f"PYTHONPATH={':'.join(map(str, modules))}"),
        *("OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"),
        *("qemu-aarch64-static", "-cpu", "cortex-a53", "-L", f"{ROOT}", "-0", f"{script}"),
        *("-E", f"LD_LIBRARY_PATH={libraries}/blas:{libraries}/lapack", f"{ROOT}/usr/bin/python3"),
    ]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)
    return script


def test_every_decision_is_the_same_as_on_this_machine(arm_python, tmp_path):
    fingers = {
        f"synthetic/{seed}": [capture(seed, pose) for pose in range(CAPTURES)] for seed in range(8)
    }
    for folder in sorted(path for path in REAL_IMAGES.glob("*/*") if path.is_dir())[:16]:
        files = sorted(folder.iterdir())[:CAPTURES]
        images = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files]
        fingers[f"{folder.parent.name}/{folder.name}"] = images
    np.savez(tmp_path / "fingers.npz", **fingers)
    arguments = [Path(__file__).with_name("decisions.py"), tmp_path / "fingers.npz"]
    here, there = (
        json.loads(subprocess.check_output([python, *arguments]))
        for python in (sys.executable, arm_python)
    )
    assert there["machine"] == "aarch64"
    outcomes = [
        {probe: made[0] for probe, made in run["decisions"].items()} for run in (here, there)
    ]
    assert outcomes[0] == outcomes[1]
    assert {"stranger", "synthetic/0"} <= set(outcomes[0].values())
    gap = max(abs(made[1] - there["decisions"][p][1]) for p, made in here["decisions"].items())
    print(f"{len(outcomes[0])} decisions agree. The largest difference of scores is {gap:.2g}.")


def test_the_recognition_tests_pass(arm_python):
    options = ["-q", "-p", "no:cacheprovider"]
    subprocess.run([arm_python, "-m", "pytest", *options, *TESTS], cwd=CHECKOUT, check=True)
