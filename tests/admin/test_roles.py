"""Debian's own accounts stand in for three people with roles and one without."""

import importlib
import os
import pkgutil
import pwd
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import Door
from veingate import api
from veingate.api.door import Unlock
from veingate.api.enrol import Enrol
from veingate.api.log import ReadLog, Why
from veingate.api.messages import Request
from veingate.api.people import ListPeople
from veingate.api.status import Status
from veingate.errors import VeingateError
from veingate.picture import Picture

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="acting as other users needs root")
ADMIN, ENROLLER, VIEWER, OUTSIDER = "sys", "bin", "daemon", "nobody"


@pytest.fixture
def door():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        roles = f'[roles]\nadmin = "{ADMIN}"\nenroller = "{ENROLLER}"\nviewer = "{VIEWER}"'
        door = Door(Path(folder) / "door", roles).start()
        yield door
        door.stop()


@contextmanager
def acting_as(user):
    os.seteuid(pwd.getpwnam(user).pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


def refusal(door, user, request, on_item=None):
    with acting_as(user), pytest.raises(VeingateError) as caught:
        door.ask(request, on_item)
    return str(caught.value)


def test_only_looking_and_enrolling_are_open_to_those_below_admin():
    modules = [
        importlib.import_module(f"veingate.api.{found.name}")
        for found in pkgutil.iter_modules(api.__path__)
    ]
    classes = {
        value for module in modules for value in vars(module).values() if isinstance(value, type)
    }
    kinds = [kind for kind in classes if issubclass(kind, Request)]
    open_to = {kind.__name__: kind.role.name for kind in kinds if kind.role.name != "ADMIN"}
    looking = ["Status", "ListPeople", "ShowPerson", "ShowRules", "ReadLog", "VerifyLog", "Why"]
    assert open_to == {"Enrol": "ENROLLER", **dict.fromkeys(looking, "VIEWER")}


def test_each_role_gets_its_share_and_is_logged_by_name(door):
    door.add("ana")
    door.enrol("ana", 1, "right-ring", "--duress")
    assert "no role" in refusal(door, OUTSIDER, Status())
    for user in (VIEWER, ENROLLER):
        assert "Only an admin" in refusal(door, user, Unlock())
        with acting_as(user):
            assert "duress" not in str(door.ask(ListPeople()))
    assert not door.outputs()["relay"]
    with acting_as(ADMIN):
        door.ask(Unlock())
        with pytest.raises(PermissionError):
            door.home.key.read_bytes()
    logged = [(e["kind"], e["actor"]) for e in door.events("--kind", "unlock,command-refused")]
    assert logged == [("command-refused", VIEWER), ("command-refused", ENROLLER), ("unlock", ADMIN)]


def test_an_enroller_enrols_only_the_invited_and_only_live(door):
    door.add("ana")
    live = Enrol(id="ana", fingers=["right-index"], consent=True)
    assert "person invite" in refusal(door, ENROLLER, live)
    door.run("person", "invite", "ana")
    assert "Only an enroller" in refusal(door, VIEWER, live)
    images = [("a.png", Picture(1, 1, b"\0"))]
    files = Enrol(id="ana", fingers=["right-index"], consent=True, images=images)
    assert "from files" in refusal(door, ENROLLER, files)

    with door.hand(1), acting_as(ENROLLER):
        door.ask(live)
    assert door.events("--kind", "enrolled")[0]["actor"] == ENROLLER
    again = Enrol(id="ana", fingers=["left-index"], consent=True)
    assert "not awaiting" in refusal(door, ENROLLER, again)


def test_a_viewers_log_does_not_show_who_has_a_duress_card(door):
    door.add("ana")
    door.run("person", "edit", "ana", "--duress-card", "911")
    door.run("person", "edit", "ana", "--card", "100")
    events = []
    with acting_as(VIEWER):
        door.ask(ReadLog(kinds=["person-edited"]), events.extend)
    assert [event["detail"] for event in events] == [{"card": "changed"}] * 2


def test_a_viewer_sees_the_same_of_a_duress_finger_as_of_an_ordinary_one(door):
    door.add("ana", 1)
    door.enrol("ana", 2, "left-index", "--duress")
    door.run("rules", "set", "--two-fingers", "yes")
    assert door.present(2)["reason"] == "one-finger"
    events = []
    with acting_as(VIEWER):
        assert "must enrol another" not in str(door.status()["attention"])
        assert door.ask(Why("ana"))["reason"] is None
        door.ask(ReadLog(), events.extend)
    assert "denied" in [event["kind"] for event in events]
    assert "duress" not in str(events)
    assert "one-finger" not in str(events)
    assert {event["seq"] for event in events} == {None}
    for last in range(1, 5):
        latest = []
        with acting_as(VIEWER):
            door.ask(ReadLog(last=last), latest.extend)
        assert len(latest) == last
