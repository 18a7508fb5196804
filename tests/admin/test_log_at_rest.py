"""What the log's file shows to someone without the key, and cutting events out of its chain."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from veingate.access.events import Event
from veingate.store import audit
from veingate.store.chain import Chain
from veingate.store.schema import migrate

RELEASE = Path(__file__).parents[1] / "released" / "0.1.0"


def on_disk(door):
    return b"".join(path.read_bytes() for path in door.home.state.glob("veingate.db*"))


def test_rules_and_dates_are_in_the_log_but_not_readable_in_its_file(door):
    door.run("schedule", "set", "nightwatch", "daily 22:15-06:45")
    door.run("holiday", "add", "2031-05-06")
    door.add("ana", None, "--group", "always")
    door.run("person", "edit", "ana", "--valid-until", "2032-07-08")
    log, disk = door.run("log"), on_disk(door)
    for text in ("nightwatch", "22:15-06:45", "2031-05-06", "2032-07-08"):
        assert text in log
        assert text.encode() not in disk


def test_an_upgrade_leaves_none_of_the_hours_that_the_first_release_wrote(make_door):
    door = make_door()
    door.home.state.mkdir(parents=True)
    door.home.key.write_bytes((RELEASE / "key").read_bytes())
    door.home.database.write_bytes(gzip.decompress((RELEASE / "veingate.db.gz").read_bytes()))
    assert b"08:00-18:00" in on_disk(door)
    door.start()
    door.stop()
    assert b'"hours"' not in on_disk(door)
    door.start()
    assert "08:00-18:00" in door.run("log")
    assert door.json("log", "verify")["ok"]


@given(st.lists(st.sets(st.integers(1, 12), min_size=1), max_size=4), st.integers(0, 20))
def test_any_cuts_leave_a_chain_that_verifies_and_still_shows_a_loss(cuts, victim):
    def problems():
        found = [problem for _, _, problem in audit.walk(database, chain)]
        return list(filter(None, [*found, audit.lost_tail(database, chain)]))

    with closing(sqlite3.connect(":memory:")) as database:
        migrate(database)
        entries = [audit.as_entry(Event(0.0, "exit"), "door") for _ in range(13)]
        chain, kept = audit.append(database, Chain.new(), entries), set(range(1, 14))
        for doomed in cuts:
            if doomed & kept:
                chain, unverified = audit.prune(database, chain, doomed & kept)
                kept -= doomed
                assert not unverified
        assert not problems()
        database.execute("DELETE FROM events WHERE seq = ?", (sorted(kept)[victim % len(kept)],))
        assert problems()
