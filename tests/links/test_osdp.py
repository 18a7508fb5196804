import binascii
import os

import osdp
import pytest
from osdp import commands

from harness import eventually
from links.broker import section
from links.panel import KEY
from links.watching import await_link, link, logged, reasons
from veingate.api.door import ClearAlarms, Lockdown, Normal
from veingate.api.sim import SimScene
from veingate.simulator.scene import Placement, Scene

RED, GREEN, AMBER, DARK = (True, False), (False, True), (True, True), (False, False)


def await_panel(door, panel):
    return panel.await_secure(also=lambda: link(door, "osdp")["ok"])


def lamp(door):
    outputs = door.outputs()
    return outputs["lamp_red"], outputs["lamp_green"]


def signal(door):
    return door.ask(SimScene())["signal"]


def steady(colour):
    return commands.LED(permanent=commands.PermanentLEDParams(on_color=colour, on_count=1))


def assert_only_the_next_card_arrives(door, panel):
    """Reads keep their order, so once a later one is in, no earlier one can still come."""
    door.run("person", "edit", "ana", "--card", 200)
    await_panel(door, panel)
    door.present(1)
    eventually(lambda: 200 in panel.numbers())
    assert panel.numbers() == [200]


@pytest.fixture
def door(osdp_door):
    door = osdp_door().start()
    door.add("ana", 1, "--card", 100)
    return door


@pytest.fixture
def panel(door, make_panel):
    return await_panel(door, make_panel())


@pytest.mark.parametrize(
    ("settings", "card", "bits"),
    [
        ({"facility_code": 123}, 4567, "1 01111011 0001000111010111 0"),
        ({"card_bits": 37, "facility_code": 1}, 524_287, "1 " + "0" * 15 + "1" + "1" * 19 + " 1"),
    ],
)
def test_a_finger_reaches_the_panel_as_its_card(
    osdp_door, make_panel, tmp_path, settings, card, bits
):
    door = osdp_door(**settings).start()
    (staff := tmp_path / "staff.csv").write_text(f"id,name,card\nana,Ana Silva,{card}\n")
    door.run("person", "import", staff)
    door.enrol("ana", 1)
    panel = await_panel(door, make_panel())
    assert "Recognised Ana Silva: their" in door.run("sim", "present", "--seed", 1, "--pose", 1)
    assert eventually(panel.cards) == [bits.replace(" ", "")]
    eventually(lambda: signal(door) == "ready")
    assert [e["kind"] for e in logged(door, "card-sent", "denied", "unlocked")] == ["card-sent"]
    assert "over a secure channel" in door.run("status")


def test_it_keeps_up_on_a_bus_that_it_shares(door, cable, make_panel):
    def packet(address, code):
        start = bytes([0x53, address, 8, 0, 0b101, code])
        return b"\xff" + start + binascii.crc_hqx(start, 0x1D0F).to_bytes(2, "little")

    poll, acknowledgement = 0x60, 0x40
    others = range(10, 30)
    cable.chatter = b"".join(packet(n, poll) + packet(0x80 | n, acknowledgement) for n in others)
    assert_only_the_next_card_arrives(door, make_panel())
    eventually(lambda: signal(door) == "ready")
    assert not logged(door, "denied")


def test_the_panel_drives_the_lamp_and_the_buzzer(door, panel, cable):
    eventually(lambda: lamp(door) == RED)
    panel.command(steady(osdp.LEDColor.Green))
    eventually(lambda: lamp(door) == GREEN)
    flash = commands.TemporaryLEDParams(
        on_color=osdp.LEDColor.Amber, on_count=2, off_count=2, timer_count=6000
    )
    panel.command(commands.LED(temporary=flash))
    eventually(lambda: lamp(door) == AMBER)
    eventually(lambda: lamp(door) == DARK)
    panel.command(commands.LED(temporary=commands.TemporaryLEDParams(on_count=1, timer_count=1)))
    eventually(lambda: lamp(door) == GREEN)

    panel.command(commands.Buzzer(on_count=1, rep_count=0))
    eventually(lambda: door.outputs()["buzzer"])
    panel.command(commands.Buzzer(control_code=osdp.BuzzerControlCode.Off))
    eventually(lambda: not door.outputs()["buzzer"])
    panel.command(commands.Buzzer(on_count=1, rep_count=0))
    eventually(lambda: door.outputs()["buzzer"])
    cable.cut = True
    eventually(lambda: lamp(door) == DARK and not door.outputs()["buzzer"])


def test_no_number_is_sent_for_a_finger_that_this_door_refuses(door, panel):
    assert door.present(2)["reason"] == "stranger"
    assert door.present(1, fake="paper")["reason"] == "not-live"
    door.ask(Lockdown())
    assert door.present(1)["reason"] == "lockdown"
    door.ask(Normal())
    door.run("person", "suspend", "ana")
    assert door.present(1)["reason"] == "suspended"
    door.run("person", "resume", "ana")
    assert_only_the_next_card_arrives(door, panel)


def test_a_duress_finger_sends_its_own_number_or_else_the_usual_one(door, panel):
    door.enrol("ana", 2, "left-index", "--duress")
    for sent, (duress_card, number) in enumerate([("", 100), (2**24, 100), (911, 911)], 1):
        door.run("person", "edit", "ana", "--duress-card", duress_card)
        assert ("for: ana." in link(door, "osdp")["detail"]) == (number == 100)
        door.ask(ClearAlarms())
        assert door.present(2)["reason"] == "card-sent"
        assert door.outputs()["alarm"] and door.status()["alarms"] == ["duress"]
        eventually(lambda sent=sent: len(panel.numbers()) == sent)
        assert panel.numbers()[-1] == number
        eventually(lambda: signal(door) == "ready")
        assert lamp(door) == RED and not door.outputs()["buzzer"]


def test_a_card_that_does_not_fit_is_never_cut_short_and_status_says_whose(door, panel):
    door.run("person", "edit", "ana", "--card", 2**24 + 100)
    door.add("bo", 2)
    door.add("cy")
    assert "above 16777215, for: ana, bo." in link(door, "osdp")["detail"]
    assert [door.present(seed)["reason"] for seed in (1, 2)] == ["no-card", "no-card"]
    assert_only_the_next_card_arrives(door, panel)


def test_tamper_is_reported_until_it_is_cleared(door, panel, make_panel):
    assert eventually(panel.tamper_reports) == [0]
    door.switch("tamper", closed=False)
    eventually(lambda: panel.tamper_reports()[-1] == 1)
    assert door.present(1)["reason"] == "tamper"
    door.switch("tamper", closed=True)

    panel.stop()
    restarted = await_panel(door, make_panel())
    assert eventually(restarted.tamper_reports) == [1]
    restarted.command(commands.Status(type=osdp.StatusReportType.Local))
    eventually(lambda: restarted.tamper_reports() == [1, 1])
    door.ask(ClearAlarms())
    eventually(lambda: restarted.tamper_reports()[-1] == 0)


@pytest.mark.parametrize("failure", ["cut", "loses_cards"])
def test_a_read_in_an_outage_is_dropped_and_the_person_is_told(door, panel, cable, failure):
    eventually(panel.tamper_reports)
    setattr(cable, failure, True)
    door.ask(SimScene(Scene(placement=Placement(finger=1, pose=1)), ["placement"]))
    eventually(lambda: signal(door) == "try-again")
    door.ask(SimScene(Scene(), ["placement"]))
    assert reasons(door, "denied") == ["not-taken"]
    assert bool(cable.lost) == (failure == "loses_cards")
    cable.cut = False
    assert_only_the_next_card_arrives(door, panel)
    assert not logged(door, "unlocked")


@pytest.mark.parametrize("failure", ["cut", "loses_cards"])
def test_a_waiting_read_is_withdrawn_when_its_rights_end(door, panel, cable, failure):
    eventually(panel.tamper_reports)
    setattr(cable, failure, True)
    door.ask(SimScene(Scene(placement=Placement(finger=1, pose=1)), ["placement"]))
    eventually(lambda: cable.cut and logged(door, "card-sent"))
    door.ask(Lockdown())
    cable.cut = False
    assert eventually(lambda: reasons(door, "denied")) == ["lockdown"]
    if cable.lost:  # the reader has begun a new session, which it opens with a report
        panel.await_secure(also=lambda: len(panel.tamper_reports()) > 1)
    door.ask(Normal())
    assert_only_the_next_card_arrives(door, panel)


@pytest.mark.parametrize(
    ("key", "pairing"),
    [(KEY[::-1], False), (KEY[::-1], True), (None, False)],
    ids=["wrong key", "default key", "plain text"],
)
def test_a_panel_without_the_key_gets_and_does_nothing(door, make_panel, key, pairing):
    stranger = make_panel(key=key, pairing=pairing)
    await_link(door, "osdp", "has not set up the secure channel")
    stranger.control.submit_command(stranger.address, steady(osdp.LEDColor.Green))
    door.present(1)
    eventually(lambda: reasons(door, "denied") == ["not-taken"])
    assert not stranger.events
    stranger.stop()
    await_link(door, "osdp", "No panel is polling")
    assert_only_the_next_card_arrives(door, make_panel())
    eventually(lambda: lamp(door) == RED)


def test_the_link_comes_back_after_unplugging_noise_and_a_restart(door, panel, cable):
    with panel.control.lock:
        cable.unplug()
        await_link(door, "osdp", "Cannot use")
        door.present(1)
        eventually(lambda: reasons(door, "denied") == ["not-taken"])
        cable.plug_in()
    panel.events.clear()
    await_panel(door, panel)
    os.write(cable.near, bytes(range(256)) * 4)
    await_panel(door.restart(), panel)
    assert_only_the_next_card_arrives(door, panel)


def test_the_panel_cannot_change_the_key_or_the_address(door, panel, make_panel):
    outcomes = []
    panel.control.set_command_completion_handler(lambda _a, _c, status: outcomes.append(status))
    panel.command(commands.Comset(address=9, baud_rate=9600))
    panel.command(commands.Keyset(data=bytes(range(16))))
    eventually(lambda: len(outcomes) == 2)
    assert osdp.CompletionStatus.Ok not in outcomes
    panel.stop()
    assert_only_the_next_card_arrives(door, make_panel())


def test_the_relay_stays_off_and_the_panels_openings_raise_no_alarm(osdp_door):
    door = osdp_door(section("door", held_open_seconds=1))
    door.home.secret("osdp-key").write_text("\n")
    await_link(door.start(), "osdp", "osdp-key is missing or empty")
    door.add("ana", 1, "--card", 100)
    door.switch("door_contact", closed=False)
    assert not door.present(1)["granted"]
    eventually(lambda: reasons(door, "denied") == ["not-taken"])
    assert not door.switch("exit_button", closed=True)["outputs"]["relay"]
    assert "access panel" in door.refused("door", "unlock")
    assert "access panel" in door.refused("door", "hold")
    assert not logged(door, "unlocked")
    assert not {e["detail"]["alarm"] for e in logged(door, "alarm")} & {"forced-open", "held-open"}
