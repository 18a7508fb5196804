"""Writes a door's key, database and backup, to be kept as an example of a released format.

Run it against the release itself, and never again for a folder that exists:

    git archive 85ad216 | tar -x -C /tmp/release
    PYTHONPATH=/tmp/release/device:/tmp/release/tests python tests/released/make.py FOLDER

The fingers are synthetic. The key and the passphrase protect nothing else.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from harness import Door
from veingate.control import requests
from veingate.simulator.scene import Placement, Scene


def calibrate(door):
    process = door.spawn("calibrate", "--json")
    for prompt in process.stderr:
        if prompt.startswith(("Lay", "Lift")):
            placement = Placement(finger=2) if prompt.startswith("Lay") else None
            door.ask(requests.SimScene(Scene(placement=placement), ["placement"]))
    assert json.loads(process.communicate()[0])["challenge"]


def fill(door):
    door.run("clock", "set", "2027-03-01 09:00")
    door.run("schedule", "set", "office", "mon-fri 08:00-18:00")
    door.run("schedule", "set", "nights", "daily 22:00-06:00")
    door.run("schedule", "set", "market", "sat 10:00-12:00")
    door.run("group", "set", "staff", "--schedule", "office")
    door.run("group", "set", "cleaners", "--schedule", "nights")
    door.run("holiday", "add", "2027-03-26", "--name", "Good Friday")
    door.run("rules", "set", "--hold-open", "market", "--dormant-days", "60")
    door.add("ana", 1, "--group", "staff", "--card", "100", "--duress-card", "911")
    door.enrol("ana", 2, "left-index", "--duress")
    door.add("007", 3, "--valid-from", "2027-03-01", "--valid-until", "2027-03-31")
    door.add("cy", None, "--group", "cleaners", "--invite")
    door.add("di")
    door.run("person", "suspend", "di")
    door.add("gone")
    door.run("person", "remove", "gone", "--yes")
    # This release let IDs and groups differ by an invisible character alone.
    door.run("group", "set", "st\u00adaff", "--schedule", "nights")
    door.run("person", "add", "E7", "--name", "Eva Plain", "--group", "staff")
    door.run("person", "add", "E\u200b7", "--name", "Eli Hidden", "--group", "st\u00adaff")
    calibrate(door)
    assert [door.present(seed)["granted"] for seed in (1, 3, 9)] == [True, True, False]


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        door = Door(Path(scratch) / "door", '[site]\ntimezone = "Europe/London"').start()
        try:
            fill(door)
            door.env["VEINGATE_PASSPHRASE"] = "released"
            door.run("backup", folder / "door.backup")
            (folder / "log.jsonl").write_text(door.run("log", "--json"))
        finally:
            door.stop()
        (folder / "key").write_bytes(door.home.key.read_bytes())
        (folder / "veingate.db.gz").write_bytes(gzip.compress(door.home.database.read_bytes()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
