"""What doors could share has revisions, and what is one door's alone has none."""

from veingate.store.event_log import EventLog
from veingate.store.keys import read_keys
from veingate.store.store import Store


def reading(door):
    return Store(door.home.database, read_keys(door.home.key)).reading()


def revised_by(door, *words):
    with reading(door) as records:
        before = records.revision()
    door.run(*words)
    with reading(door) as records:
        return sorted(record.table for record in records.revised_since(before))


def test_each_change_to_a_shared_record_gets_a_revision_and_no_other_change_does(door):
    door.add("ana", 1)
    assert revised_by(door, "person", "suspend", "ana") == ["people"]
    assert revised_by(door, "schedule", "set", "night", "mon 01:00-01:01") == ["state"]
    for own in ("rules set --two-fingers yes", "door lockdown", "calibrate --forget", "key rotate"):
        assert revised_by(door, *own.split()) == []
    assert revised_by(door, "person", "remove", "ana", "--yes") == ["former", "people", "samples"]


def test_each_event_names_its_door_even_after_a_restore_elsewhere(door, make_door, tmp_path):
    spare, doors = make_door().start(), []
    for one, words in ((door, ["backup"]), (spare, ["restore", "--yes"])):
        one.run(*words, tmp_path / "backup", env=one.env | {"VEINGATE_PASSPHRASE": "secret"})
        with reading(one) as records:
            doors.append(records.chain().uuid)
    with reading(spare) as records:
        started = [entry for entry, _, _ in EventLog(records).walk() if entry.kind == "started"]
    assert [entry.door for entry in started] == doors[::-1]
