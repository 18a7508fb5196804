"""What a panel asks of a reader, besides its cards."""

import binascii
import os

import osdp
import pytest
from osdp import commands

from harness import eventually
from links.panel import ADDRESS, KEY
from veingate.home import Home
from veingate.links.osdp import identity
from veingate.links.osdp.link import open_bus
from veingate.links.osdp.settings import OsdpSettings

READER = osdp.StatusReportType.Reader
ACK, UNKNOWN, REFUSED = "40", "41 03", "41 09"


def test_each_door_has_its_own_serial_number_and_keeps_it(osdp_door, make_panel):
    def serial_number():
        panel = make_panel().await_secure()
        number = panel.control.get_pd_id(ADDRESS).serial_number
        panel.stop()
        return number

    door = osdp_door().start()
    first = serial_number()
    door.restart()
    assert serial_number() == first != 0
    door.stop()
    osdp_door().start()
    assert serial_number() not in (0, first)


def test_the_serial_number_follows_the_board_and_not_its_card(tmp_path, monkeypatch):
    board, card = tmp_path / "serial-number", tmp_path / "machine-id"
    monkeypatch.setattr(identity, "MACHINE_NAMES", (board, card))

    def number(board_name, card_name):
        board.write_text(board_name)
        card.write_text(card_name)
        return identity.serial_number(Home.under(tmp_path))

    assert number("one", "old") == number("one", "new") != number("two", "new")


def test_the_reader_status_tells_of_tamper(osdp_door, make_panel):
    door = osdp_door().start()
    panel = make_panel().await_secure()
    assert panel.obeys(commands.Status(type=READER))
    door.switch("tamper", closed=False)
    eventually(lambda: 1 in panel.tamper_reports())
    assert panel.obeys(commands.Status(type=READER))
    eventually(lambda: panel.reports(READER) == [b"\x00", b"\x02"])


def test_the_panel_may_set_the_address_speed_and_key_that_are_in_use(osdp_door, make_panel):
    door = osdp_door(baud=19_200).start()
    door.add("ana", 1, "--card", 100)
    panel = make_panel().await_secure()
    assert panel.obeys(commands.Comset(address=ADDRESS, baud_rate=19_200))
    assert not panel.obeys(commands.Comset(address=ADDRESS, baud_rate=9600))
    panel.events.clear()
    assert panel.await_secure().obeys(commands.Keyset(data=KEY))
    panel.await_secure(also=panel.tamper_reports)  # a new session opens with a report
    door.present(1)
    assert eventually(panel.numbers) == [100]


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        pytest.param("60", ACK, id="poll"),
        pytest.param("61 00", "45", id="identity"),
        pytest.param("62 00", "46", id="capabilities"),
        pytest.param("64", "48 00 00", id="local status"),
        pytest.param("65", UNKNOWN, id="input status"),
        pytest.param("66", UNKNOWN, id="output status"),
        pytest.param("67", "4b 00", id="reader status"),
        pytest.param("68 00 02 0000", UNKNOWN, id="output"),
        pytest.param("69 0000 00000000000000 0101000202", ACK, id="lamp"),
        pytest.param("69 0000 01000000000000 0000000000", ACK, id="cancel a flash"),
        pytest.param("69 0000 00000000000000 0000000000", ACK, id="lamp, unchanged"),
        pytest.param("69 0000 00000000000000 0101002000", ACK, id="unknown colour"),
        pytest.param("6a 00 02 010103", ACK, id="beep"),
        pytest.param("6a 00 01 000000", ACK, id="silence"),
        pytest.param("6b 00 01 00 0101 01 41", UNKNOWN, id="text"),
        pytest.param("6d eb07 0104 0c0000", UNKNOWN, id="time"),
        pytest.param("6e 07 80250000", "54 07 80250000", id="same address and speed"),
        pytest.param("6e 09 80250000", REFUSED, id="new address"),
        pytest.param("7b 0004", ACK, id="the panel's buffer size"),
        pytest.param("80 010203 00", REFUSED, id="another maker's command"),
        pytest.param("a2", ACK, id="abort"),
        pytest.param("a7 e803", ACK, id="keep active"),
    ],
)
def test_the_bytes_of_each_reply(cable, tmp_path, capfd, command, reply):
    """libosdp's panel will not send all of these. A reader that is pairing takes plain text."""
    body = bytes.fromhex(command)
    packet = bytes([0x53, ADDRESS, len(body) + 7, 0, 0b100]) + body
    settings = OsdpSettings(port=str(cable.path), address=ADDRESS)
    with open_bus(settings, Home.under(tmp_path), None) as bus:
        os.write(cable.near, packet + binascii.crc_hqx(packet, 0x1D0F).to_bytes(2, "little"))
        bus.listen()
        bus.answer()
        answer = eventually(lambda: cable.read(256)).lstrip(b"\xff")
    assert answer[5:-2].startswith(bytes.fromhex(reply))
    assert not capfd.readouterr().err
