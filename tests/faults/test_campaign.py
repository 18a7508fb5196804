"""The short campaign, and proof that it can fail."""

import pytest

from faults.campaign import CONFIG, WORK, Broken, Campaign
from faults.year import door_cycles
from veingate.journal import pruning

SLACK = 5.0  # for a busy machine: `make soak` measures how late a relock really is
SABOTAGE = {
    "not released on time": """
from veingate.hardware.door_pins import DoorPins
drive = DoorPins.drive_relay
DoorPins.drive_relay = lambda pins, on, now: on and drive(pins, on, now)
""",
    "erase was lost": """
from veingate.directory.directory import Directory
Directory.revoke = lambda *_: None
""",
    "energised unearned": """
from veingate.access import decision
decision.refusal = lambda *_: None
""",
}


def test_kills_during_every_kind_of_work_break_no_invariant(make_door):
    campaign = Campaign(make_door(CONFIG), seed=1, slack=SLACK)
    campaign.run(kills=2 * len(WORK))
    assert campaign.kills.total() == 2 * len(WORK)
    assert campaign.watch.releases


@pytest.mark.parametrize("finding", SABOTAGE)
def test_the_campaign_catches_a_door_that_is_broken_on_purpose(make_door, finding):
    door = make_door(CONFIG).patch(SABOTAGE[finding])
    with pytest.raises(Broken, match=finding):
        Campaign(door, seed=1, slack=SLACK).run(kills=0)


def test_many_cycles_leave_handles_flat_and_the_log_bounded(make_door, monkeypatch):
    monkeypatch.setattr(pruning, "MAX_EVENTS", 1500)
    _, early, *_, late = door_cycles(make_door().home, 2000, every=400)
    assert late.handles <= early.handles
    assert late.events <= 1501
    assert late.disk < 1.2 * early.disk
