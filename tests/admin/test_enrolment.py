"""Live enrolment as an admin meets it, and what the door learns afterwards."""

import base64
import re
import signal

from harness import eventually
from recognition.changing import changed
from veingate.picture import Picture


def start_enrolling(door, *fingers):
    words = [word for finger in fingers for word in ("--finger", finger)]
    transcript = door.folder.with_name("transcript")
    with transcript.open("w") as file:
        session = door.spawn("enrol", "ana", "--consent", *words, stdout=file)
    eventually(lambda: len(transcript.read_text().splitlines()) > 1)
    return session, transcript


def place_until(door, seed, done):
    def prompts():
        return len(re.findall(r"^\d of \d:", door.folder.with_name("transcript").read_text(), re.M))

    eventually(prompts)
    for pose in range(12):
        asked = prompts()
        assert door.present(seed, pose)["reason"] == "enrolling"
        eventually(lambda asked=asked: prompts() > asked or done())
        if done():
            return


def test_two_fingers_in_one_sitting_and_neither_opens_the_door_meanwhile(door):
    door.add("ana")
    session, transcript = start_enrolling(door, "right-index", "left-index")
    assert "is enrolling" in door.run("status")
    place_until(door, 1, lambda: "left-index" in transcript.read_text())
    place_until(door, 2, lambda: door.status()["fingers"])
    assert session.wait() == 0
    assert door.events("--kind", "granted,unlocked") == []
    assert door.present(1, 20)["finger"] == "right-index"
    assert door.present(2, 20)["finger"] == "left-index"


def test_a_dropped_connection_leaves_nothing_and_frees_the_reader(door):
    door.add("ana")
    door.add("ben", 2)
    session, transcript = start_enrolling(door, "right-index", "left-index")
    place_until(door, 1, lambda: "left-index" in transcript.read_text())
    session.send_signal(signal.SIGHUP)
    session.communicate()
    eventually(lambda: door.present(2)["granted"])
    assert door.present(1)["reason"] == "stranger"
    assert door.json("person", "show", "ana")["fingers"] == []
    door.enrol("ana", 1)


def test_one_finger_cannot_be_enrolled_as_two(door):
    door.add("ana")
    with door.hand(1):
        words = ["--finger", "right-index", "--finger", "left-index"]
        assert "same finger" in door.refused("enrol", "ana", "--consent", *words)
    assert door.status()["fingers"] == 0
    assert door.events("--kind", "enrolment-failed")[0]["detail"]["reason"] == "already-enrolled"


def test_the_door_learns_slowly_and_keeps_the_enrolled_samples(door):
    door.add("ana", 1)

    def samples():
        finger = door.json("person", "export", "ana")["fingers"][0]
        return [base64.b64decode(sample) for sample in finger["samples"]]

    enrolled = samples()

    def present_changed(pose):
        image = changed(1, 0.6, pose)
        door.present(Picture(*image.shape, image.tobytes()))

    present_changed(5)
    assert samples() == enrolled
    poses = iter(range(6, 60))
    for week in (1, 2, 3):
        door.jump(days=8)
        while len(door.events("--kind", "finger-learned")) < week:
            present_changed(next(poses))
    assert samples()[:3] == enrolled
    assert len(samples()) == 5
    assert door.restart().present(1, 0)["granted"]


def test_a_colleague_is_refused_and_logged_and_the_enrolment_goes_on(door):
    door.add("ana")
    door.add("ben", 2)
    session, _ = start_enrolling(door, "right-index")
    assert door.present(2)["reason"] == "enrolling"
    place_until(door, 1, lambda: door.status()["fingers"] == 2)
    assert session.wait() == 0
    (refusal,) = door.events("--kind", "denied,granted")
    assert (refusal["person"], refusal["detail"]["reason"]) == ("ben", "enrolling")
