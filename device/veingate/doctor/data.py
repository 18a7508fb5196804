"""The key and the database."""

import os
from collections.abc import Iterator

from veingate.access.latches import COPY_LOST
from veingate.api.status import DataCheck
from veingate.doctor.findings import Finding, failure
from veingate.errors import VeingateError
from veingate.home import Home
from veingate.store.backlog import Backlog
from veingate.store.keys import read_keys
from veingate.store.marks import Marks, read_marks
from veingate.store.store import Store

USE_SUDO = "Run `sudo veingate doctor`."


def check_key(home: Home) -> tuple[Finding, list[bytes]]:
    if os.access(home.key, os.F_OK) and not os.access(home.key, os.R_OK):
        return Finding("key", "skipped", f"Only root may read {home.key}.", USE_SUDO), []
    try:
        return Finding("key", "ok", f"{home.key} holds a key."), read_keys(home.key)
    except VeingateError as error:
        return failure("key", error), []


def check_database(home: Home, keys: list[bytes], by_daemon: DataCheck | None) -> Iterator[Finding]:
    """A running daemon checks its own file, since reading it here would hold up its writes."""
    store = Store(home.database, keys)
    if not keys:
        yield Finding("database", "skipped", "It cannot be read without the key.")
    elif store.database.has_vanished and by_daemon is None:
        remedy = "Put it back, or run `veingate restore FILE` with the daemon running."
        yield Finding("database", "failed", f"{home.database} has vanished.", remedy)
    elif not os.access(home.database, os.F_OK) and by_daemon is None:
        yield Finding("database", "skipped", "The daemon will make it as it starts.")
    elif by_daemon is None:
        yield from _check_store(store)
    elif by_daemon.problem:
        yield failure("database", by_daemon.problem)
    else:
        yield from _sound(by_daemon.status.people, by_daemon.damaged_fingers)


def _check_store(store: Store) -> Iterator[Finding]:
    try:
        store.open()
        store.check()
        with store.reading() as records:
            people, damaged = (
                len(records.roster().people),
                sorted(records.damaged_fingers().values()),
            )
    except VeingateError as error:
        yield failure("database", error)
        return
    finally:
        store.database.close()
    yield from _sound(people, damaged)


def _sound(people: int, damaged: list[str]) -> Iterator[Finding]:
    yield Finding("database", "ok", f"It is sound, and the key fits. People: {people:,}.")
    if damaged:
        detail = f"These fingers' samples are damaged: {', '.join(damaged)}."
        yield Finding("samples", "failed", detail, "Enrol them again with --replace.")


def bar_to_unlocking(home: Home, keys: list[bytes]) -> Finding | None:
    """With the daemon down: a lockdown that it would start in, or doubt about one."""
    latches, store = Backlog(home.runtime).latches, Store(home.database, keys)
    latches |= (read_marks(home.state) or Marks()).latches
    in_doubt = COPY_LOST in latches.uncleared or store.database.has_vanished
    try:
        if home.database.exists():
            with store.reading() as records:
                latches |= records.latches()
    except (VeingateError, OSError):
        in_doubt = True
    if in_doubt:
        detail = "The stored data cannot be read, so the door may be in lockdown."
        return Finding("relay", "failed", detail, "Start the daemon, and try again.")
    if latches.lockdown:
        remedy = "Start the daemon, and end it first with `veingate door normal`."
        return Finding("relay", "failed", "The door is in lockdown.", remedy)
    return None
