"""A client that reads or sends slowly costs the door neither its memory nor its writer."""

import select
import socket
from contextlib import ExitStack

import pytest

from harness import eventually
from veingate.access.details import Details, ImportOptions, StaffRow
from veingate.api.backup import Backup, Restore
from veingate.api.door import Lockdown
from veingate.api.people import ListPeople, Suspend
from veingate.api.staff_import import ImportPeople
from veingate.errors import BadRequest, Busy
from veingate.home import short_path
from veingate.wire import framed


def with_limits(door, **limits):
    lines = [f"control_socket.{name} = {value}" for name, value in limits.items()]
    return door.patch("\n".join(["from veingate.service import control_socket", *lines])).start()


def crowd(door):
    """Their list is more than the kernel's buffer for a socket holds."""
    rows = [StaffRow(2, Details(id=f"u{n}", name=f"Name{n} Person")) for n in range(2000)]
    door.ask(ImportPeople(rows=rows, options=ImportOptions(list_name="staff", group="always")))
    return door


def leave_unread(door, stack):
    client = stack.enter_context(socket.socket(socket.AF_UNIX))
    client.connect(short_path(door.home.socket))
    client.sendall(framed(ListPeople()))
    eventually(lambda: len(client.recv(2**16, socket.MSG_PEEK)) == 2**16)
    return client


def was_hung_up_on(client):
    poll = select.poll()
    poll.register(client, select.POLLHUP)
    return bool(poll.poll(0))


def test_an_unread_reply_keeps_its_slot(make_door):
    door = crowd(with_limits(make_door(), MAX_RUNNING=3))
    with ExitStack() as stack:
        for _ in range(3):
            leave_unread(door, stack)
        with pytest.raises(Busy):
            door.ask(ListPeople())
        assert door.ask(Lockdown())["mode"] == "lockdown"
    assert len(door.json("person", "list")) == 2000


def test_the_oldest_unread_replies_are_dropped(make_door):
    door = crowd(with_limits(make_door(), MAX_UNSENT_BYTES=500_000))
    with ExitStack() as stack:
        clients = [leave_unread(door, stack) for _ in range(4)]
        eventually(lambda: was_hung_up_on(clients[0]), seconds=10)
        assert not was_hung_up_on(clients[-1])
        assert len(door.ask(ListPeople())) == 2000


def test_a_reader_that_cannot_be_spawned_is_tried_again(make_door):
    door = make_door().patch("""
from veingate.service import reader_child
spawn, failures = reader_child.spawn, [OSError(24, "Too many open files")]
def failing():
    if failures:
        raise failures.pop()
    return spawn()
reader_child.spawn = failing
""")
    door.start(ready=False)
    eventually(lambda: door.status()["ready"] and not door.status()["faults"])
    assert "Too many open files" in door.output.read_text()


def backup_and_plan(door):
    door.add("ana")
    pages = []
    door.ask(Backup(), pages.append)
    door.add("ben")
    return pages, door.ask(Restore(), upload=pages)


def test_a_suspension_is_stored_while_a_restore_is_arriving(door):
    pages, plan = backup_and_plan(door)

    def slowly():
        yield from pages[:2]
        door.run("person", "suspend", "ben")  # It exits 1 unless it was stored.
        yield from pages[2:]

    door.ask(Restore(plan), upload=slowly())
    assert [person["id"] for person in door.ask(ListPeople())] == ["ana"]


def test_a_large_restore_that_falls_behind_is_given_up(make_door):
    door = with_limits(make_door(), READ_AHEAD_BYTES=1, UPLOAD_SECONDS=600)
    pages, plan = backup_and_plan(door)

    def slowly():
        yield from pages[:2]
        door.run("status")  # By its end, the restore has the writer.
        door.ask(Suspend(["ben"]))
        yield from pages[2:]

    with pytest.raises(BadRequest, match="too slowly"):
        door.ask(Restore(plan), upload=slowly())
    assert [person["suspended"] for person in door.ask(ListPeople())] == [False, True]
    door.ask(Restore(door.ask(Restore(), upload=pages)), upload=pages)
    assert door.status()["people"] == 1
