import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veingate.config import Config, default_config, load_config
from veingate.errors import VeingateError


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[door]\nunlock_secs = 3", "door.unlock_secs (did you mean door.unlock_seconds?)"),
        ("unlock_seconds = 3", "door.unlock_seconds"),
        ("[doors]", "unknown key doors"),
        ("[door]\nunlock_seconds = 9999", "door.unlock_seconds"),
        ("[door]\nunlock_seconds = nan", "door.unlock_seconds"),
        ('[door]\nforced_open_alarm = "no"', "door.forced_open_alarm"),
        ("[pins]\nalarm = 17", "pins.relay and pins.alarm"),
        ("[pins]\nrelay = 4", "pins.relay"),
        ("[pins]\nrelay = 14", "pins.relay"),
        ('[reader]\nmethod = "magic"', "reader.method"),
        ('[site]\ntimezone = "Mars/Olympus"', "site.timezone"),
        ("[door\n", "line 1"),
        ('[roles]\nadmin = ""', "roles.admin must name"),
        ("[osdp]\nenabled = true\n[pins]\nalarm = 15", "GPIO 15 is the serial port"),
    ],
)
def test_a_bad_setting_stops_the_daemon_and_is_named(make_door, text, named):
    door = make_door(text)
    assert named in door.refused("run", "--sim", door.folder)
    assert door.home.config.read_text() == text


def test_the_default_file_shows_the_true_defaults(tmp_path):
    path = tmp_path / "veingate.toml"
    path.write_text(re.sub(r"^#(?=\w)", "", default_config(), flags=re.MULTILINE))
    assert "\nunlock_seconds = " in path.read_text()
    assert load_config(path) == Config()


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    path = tmp_path / "veingate.toml"
    path.write_bytes(b"\xef\xbb\xbf[door]\r\nunlock_seconds = 7\r\n")
    assert load_config(path).door.unlock_seconds == 7


SETTING_LINES = re.findall(r"^(?:#(\w+ = )|(\[\w+\]))", default_config(), re.MULTILINE)
VALUES = ["1", "-1", "1e999", "true", '"none"', '"\\u0000"', "[1]", "[]", "{}", "2027-01-01", "17"]


@given(
    st.lists(st.tuples(st.sampled_from(SETTING_LINES), st.sampled_from(VALUES)), max_size=4),
    st.binary(max_size=2),
)
def test_any_file_is_read_or_clearly_refused(tmp_path, lines, tail):
    path = tmp_path / "veingate.toml"
    text = "\n".join(section or key + value for (key, section), value in lines)
    path.write_bytes(text.encode() + tail)
    with suppress(VeingateError):
        assert 9 <= load_config(path).pins.relay <= 27
