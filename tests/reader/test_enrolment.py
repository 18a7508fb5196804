"""Live enrolment."""

import pytest

from veingate.reader.protocol import Done, EnrolLive, Failed, Lifted, Progress, Verdict, Watch
from veingate.simulator.scene import Placement
from veingate.vision.calibration import Calibration


def begin(booth, require_live=True, replaces=None):
    mark, task = len(booth.heard), booth.start(EnrolLive("new", require_live, replaces))
    booth.prompt(task, "1 of 4", mark)
    return task


def place(booth, finger, *rolls):
    return [booth.present(finger, pose=n, roll_degrees=roll) for n, roll in enumerate(rolls)]


def test_four_placements_enrol_a_finger_that_then_matches(booth):
    task = begin(booth)
    verdicts = place(booth, 2, 0, -15, 15, 4)
    assert [(verdict.outcome, verdict.advice) for verdict in verdicts] == [("enrolling", "")] * 4
    prompts = " ".join(message.text for message in booth.all(Progress))
    assert all(word in prompts for word in ("flat", "left", "right", "trial"))
    booth.load("bo", booth.result(task).samples)
    assert booth.present(2, pose=9).label == "bo"


def test_the_same_pose_each_time_is_enough(booth):
    task = begin(booth)
    for _ in range(4):
        booth.present(2)
    assert len(booth.result(task).samples) == 3


def test_the_trial_finger_opens_nothing_until_it_has_lifted(booth):
    task = begin(booth, replaces="ana")
    place(booth, 1, 0, -10, 10)
    booth.lay(1)
    assert isinstance(booth.result(task), Done)
    booth.wait(3)
    assert {verdict.outcome for verdict in booth.all(Verdict)} == {"enrolling"}
    booth.lift()
    assert booth.present(1).label == "ana"


def test_another_finger_or_a_fake_must_be_redone(booth):
    task = begin(booth)
    assert not booth.present(2).advice
    assert "did not match" in booth.present(3).advice
    assert "light check" in booth.present(2, fake="paper").advice
    place(booth, 2, -10, 10)
    assert "did not match" in booth.present(3).advice
    assert not task.finished
    booth.present(2, pose=5)
    assert booth.result(task).report == {"placements": 7}


def test_a_wrong_first_sample_is_thrown_away(booth):
    task = begin(booth)
    booth.present(3)
    assert "starts again" in place(booth, 2, 0, 0, 0)[-1].advice
    place(booth, 2, 0, -10, 10, 0)
    booth.load("bo", booth.result(task).samples)
    assert booth.present(3).outcome == "stranger"


def test_a_colleagues_finger_is_set_aside_at_every_step(booth):
    task = begin(booth)
    for pose, roll in enumerate((0, -10, 10, 0)):
        for verdict in place(booth, 1, *[0] * (3 if pose == 3 else 1)):
            assert (verdict.outcome, verdict.label) == ("enrolling", "ana")
            assert "ana" not in verdict.advice
        assert not booth.present(2, pose=pose, roll_degrees=roll).advice
    assert booth.result(task).report == {"placements": 4}


def test_someone_elses_finger_that_keeps_coming_is_refused_by_name(booth):
    task = begin(booth)
    for _ in range(12):
        booth.present(1)
    assert booth.result(task).label == "ana"


def test_nobody_coming_ends_it_and_returns_the_reader_to_service(booth):
    assert "in time" in booth.result(begin(booth), within=60).reason
    booth.wait(0.3)
    assert booth.present(1).label == "ana"


@pytest.mark.parametrize("after", [0, 0.05, 0.15, 0.3, 1])
def test_cancelling_at_any_moment_never_gives_a_match(booth, after):
    task = begin(booth, replaces="ana")
    booth.stage(placement=Placement(finger=1))
    booth.wait(after)
    task.cancelled.set()
    assert isinstance(booth.result(task, within=0.2), Failed)
    booth.wait(2)
    assert [verdict.label for verdict in booth.all(Verdict)] == [None]
    booth.lift()
    assert len(booth.all(Lifted)) == 1
    assert booth.present(1).label == "ana"


def test_the_glass_serves_one_job_at_a_time(booth):
    begin(booth)
    assert "busy" in booth.result(booth.start(Watch(40, 20))).reason


def test_an_enrolment_adds_to_what_the_calibration_knows_of_fingers(booth):
    booth.calibrate()
    task = begin(booth)
    place(booth, 2, 0, -10, 10, 0)
    first, enrolled = Calibration.decode(booth.result(task).calibration).spreads
    assert enrolled == pytest.approx(first, rel=0.25)
