"""The stand-ins for lgpio and picamera2 offer nothing that the real packages lack.

The real ones are parsed, since picamera2 cannot be imported away from a Pi.
"""

import ast
import os
from pathlib import Path

import pytest

REAL = Path(os.environ["SYSTEM_CACHE"]) / "real-drivers"
TESTS = Path(__file__).parents[1]


def scope(path, class_name):
    body = ast.parse(path.read_text()).body
    return next((n.body for n in body if class_name and getattr(n, "name", "") == class_name), body)


def functions(body):
    return {node.name: node.args for node in body if isinstance(node, ast.FunctionDef)}


@pytest.mark.parametrize(
    ("double", "real", "class_name"),
    [
        ("system/doubles/lgpio.py", "lgpio.py", None),
        ("hardware/doubles/picamera2.py", "picamera2/picamera2.py", "Picamera2"),
        ("hardware/doubles/picamera2.py", "picamera2/request.py", "CompletedRequest"),
    ],
)
def test_every_call_that_a_double_accepts_fits_the_real_signature(double, real, class_name):
    theirs = functions(scope(REAL / real, class_name))
    ours = functions(scope(TESTS / double, class_name))
    public = {name for name in ours if name.startswith("__") or not name.startswith("_")}
    assert len(public) > 3
    for name in public:
        mine, true = ours[name], theirs[name]
        positional, real_names = [a.arg for a in mine.args], [a.arg for a in true.args]
        assert positional == real_names[: len(positional)], name
        assert {a.arg for a in mine.kwonlyargs} <= set(real_names), name
        assert len(mine.args) - len(mine.defaults) >= len(true.args) - len(true.defaults), name


def test_the_picamera_attributes_that_the_driver_reads_exist():
    real = functions(scope(REAL / "picamera2/picamera2.py", "Picamera2"))
    source = (REAL / "picamera2/picamera2.py").read_text()
    for name in ("camera_controls", "camera_properties", "sensor_resolution"):
        assert name in real or f"self.{name} =" in source
