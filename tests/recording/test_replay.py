"""`veingate replay`, with no daemon, on what the real camera loop records in virtual time."""

import json
import stat
import threading

import numpy as np
import pytest

from harness import PATIENCE, Door
from reader.booth import Booth
from veingate.reader import entries, outbox, protocol
from veingate.reader.jobs import Task
from veingate.recording_file import FIRST_LINE, End, pack
from veingate.replay.recording import Recording
from veingate.simulator.scene import Placement


class Listener:
    """Takes a recording's pages as the door does, or leaves them waiting until it is finished."""

    def __init__(self, booth, *, calibration=False, is_stalled=False):
        self.booth, self.is_stalled = booth, is_stalled
        self.pages, self.answered = [], threading.Event()
        self.task = Task(99, protocol.Record(calibration), self.hear)
        booth.loop.submit(self.task)

    def hear(self, message):
        if not isinstance(message, protocol.Progress):
            self.answer = message
            self.answered.set()
        elif "page" not in message.data:
            self.booth.heard.append(message)
        else:
            self.pages.append(message.data["page"])
            if not self.is_stalled:
                self.task.outbox.page_taken()

    def on(self, words, placement):
        self.booth.prompt(self.task, words)
        self.booth.stage(placement=placement)

    def finish(self, seconds=1):
        self.booth.wait(seconds)
        self.is_stalled = False
        self.task.outbox.page_taken()
        assert self.answered.wait(PATIENCE)
        return FIRST_LINE + b"".join(self.pages) + pack(End(getattr(self.answer, "reason", "")))


@pytest.fixture(scope="module")
def fake_finger():
    with Booth() as booth:
        listener = Listener(booth)
        booth.prompt(listener.task, "Lay a finger")
        booth.wait(20)
        booth.stage(placement=Placement(finger=1, fake="paper"))
        listener.on("Lift", None)
        return listener.finish()


@pytest.fixture
def replay(tmp_path):
    def run(data, *words, status=0):
        (tmp_path / "a.vgrec").write_bytes(data)
        return Door(tmp_path / "none").run("replay", "a.vgrec", *words, status=status, cwd=tmp_path)

    return run


def opened(data, tmp_path):
    (tmp_path / "b.vgrec").write_bytes(data)
    return (tmp_path / "b.vgrec").open("rb")


def test_a_calibration_is_told_stage_by_stage_and_not_stored(replay, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_WAITING_BYTES", 10**9)  # virtual time outruns compression
    with Booth() as booth:
        listener = Listener(booth, calibration=True)
        listener.on("Lay a finger", Placement(finger=77))
        listener.on("Lift", None)
        data = listener.finish(seconds=10)
    assert listener.answer.calibration is None
    account = json.loads(replay(data, "--json"))
    assert account["conclusion"] == "The calibration succeeded."
    stages = {stage["name"]: stage for stage in account["stages"]}
    assert len(stages) == 11 and all(stage["pictures"] for stage in stages.values())
    found = account["settings"]["calibration_found"]
    assert stages["framing"]["best_geometry"] == found["geometry"]
    assert found["exposure_us"] in [one["exposure_us"] for one in stages["exposure"]["tried"]]
    assert stages["trials"]["agrees_with_reader"] and sum(stages["trials"]["passed"]) >= 5
    folder = tmp_path / "a-replay"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    pictures = len(list(folder.glob("*.png")))
    assert (folder / "index.html").read_text().count("data:image/png") == pictures > 15


def test_a_print_is_shown_to_fail_and_the_long_wait_is_left_out(replay, fake_finger):
    account = json.loads(replay(fake_finger, "--json"))
    finger = account["stages"][-1]
    assert not (account["live"] or finger["live"] or finger["ok"])
    assert finger["spread"] < finger["spread_limits"][0]
    assert account["idle_frames"] > account["frames"]


def test_frames_are_kept_exactly_as_the_camera_gave_them(tmp_path):
    given = {}
    with Booth() as booth:
        grab = booth.rig.source.grab

        def note(*arguments):
            frame = grab(*arguments)
            given[frame.exposed_at] = frame.pixels.copy()
            return frame

        booth.rig.source.grab = note
        listener = Listener(booth)
        listener.on("Lay a finger", Placement(finger=1))
        listener.on("Lift", None)
        data = listener.finish()
    with opened(data, tmp_path) as file:
        recording = Recording(file, "b")
        stamps = [frame.exposed_at for frame in recording.frames]
        assert len(stamps) > 10
        assert all(np.array_equal(recording.pixels(stamp), given[stamp]) for stamp in stamps)


@pytest.mark.parametrize("limit", ["MOST_WAITING_BYTES", "MOST_PICTURE_BYTES"])
def test_a_stalled_disk_costs_pictures_but_never_holds_up_the_camera(replay, monkeypatch, limit):
    monkeypatch.setattr(outbox, limit, 200_000)
    with Booth() as booth:
        listener = Listener(booth, is_stalled=True)
        listener.on("Lay a finger", Placement(finger=1))
        listener.on("Lift", None)
        assert len(listener.pages) <= outbox.PAGES_ON_THEIR_WAY
        data = listener.finish()
    account = json.loads(replay(data, "--json"))
    assert account["dropped_frames"] == listener.answer.report["dropped_frames"] > 0
    assert account["outcome"] == "stranger"


def test_a_timeout_is_recorded_with_its_reason(replay):
    with Booth() as booth:
        data = Listener(booth).finish(seconds=63)
    assert 'ended at "Waiting for a finger". Nothing happened' in replay(data)


def test_a_cut_or_damaged_file_is_replayed_as_far_as_it_goes(replay, fake_finger, tmp_path):
    middle = len(fake_finger) // 2
    assert "cut short" in replay(fake_finger[:middle], status=1)
    assert "cut short" in (tmp_path / "a-replay" / "index.html").read_text()
    damaged = fake_finger[:middle] + b"oops" + fake_finger[middle + 4 :]
    assert "damaged at byte" in replay(damaged, status=1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a recording"),
        (b"PK\x03\x04" * 100, "not a recording"),
        (b"veingate recording 2\n", "Upgrade"),
        (FIRST_LINE + b"\0\0", "cut short"),
        (FIRST_LINE + b"\xff" * 20, "damaged"),
        (FIRST_LINE + pack(protocol.Lifted()), "damaged"),
    ],
    ids=range(6),
)
def test_what_is_no_recording_is_refused(replay, tmp_path, data, cause):
    assert cause in replay(data, status=1)
    assert not (tmp_path / "a-replay").exists()


def test_text_in_the_file_stays_text(replay, fake_finger, tmp_path):
    text = "<script>alert(1)</script>\x1b[2J ../$x^$"
    ending = pack(entries.Stage(1e9, text)) + pack(End(text))
    said = replay(fake_finger.removesuffix(pack(End(""))) + ending)
    assert "\\u001b[2J" in said and "\x1b" not in said
    page = (tmp_path / "a-replay" / "index.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_a_folder_with_other_files_is_left_alone(replay, fake_finger, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("mine")
    assert "other files" in replay(fake_finger, "--out", "site", status=1)
    assert (tmp_path / "site" / "index.html").read_text() == "mine"
