"""Finds and drops the events that are too old or too many."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from veingate.access.events import Event
from veingate.store.event_log import EventLog
from veingate.store.expiry import Expiry
from veingate.store.records import Records
from veingate.store.storage import Storage
from veingate.store.writer import Writer
from veingate.wall_clock import WallClock

MAX_EVENTS = 2_000_000
STEP = 20_000  # events in one transaction, which is short enough not to hold up a revocation


class OldEvents(NamedTuple):
    number: int
    expiry: Expiry
    own_since: float  # when the oldest of this door's own events fell due
    restored_since: float  # and the oldest of those that came from backups


class Pruner:
    def __init__(self, clock: WallClock, storage: Storage, writer: Writer) -> None:
        self._clock, self._storage, self._writer = clock, storage, writer

    def older_than(self, seconds: float | None, now: float) -> OldEvents:
        """With no limit, none is."""
        if seconds is None:
            return OldEvents(0, Expiry(), now, now)
        with self._storage.reading() as records:
            log = EventLog(records)
            old = Expiry(through=log.last_before(now - seconds, now), cutoff=now - seconds)
            own, own_time = log.count_expired(replace(old, restored=False))
            restored, restored_time = 0, None
            if log.chain.restored:
                restored, restored_time = log.count_expired(replace(old, own=False))
        return OldEvents(
            own + restored, old, (own_time or now) + seconds, (restored_time or now) + seconds
        )

    def excess(self) -> Expiry | None:
        """The oldest events, if there are more than the log may hold."""
        with self._storage.reading() as records:
            through = EventLog(records).excess(MAX_EVENTS)
        return Expiry(through=through) if through else None

    def drop(self, expiry: Expiry, actor: str) -> bool:
        """Says whether there were any."""
        with self._storage.reading() as records:
            log = EventLog(records)
            doomed = log.expired(expiry)
        for start in range(0, len(doomed), STEP):
            step = set(doomed[start : start + STEP])
            self._writer.write(partial(self._drop_step, log.chain.uuid, step, actor))
        return bool(doomed)

    def unmentioned(self, people: Iterable[str]) -> list[str]:
        with self._storage.reading() as records:
            log = EventLog(records)
            return [uuid for uuid in people if not log.mentions(uuid)]

    def _drop_step(self, door: str, doomed: set[int], actor: str, records: Records) -> None:
        log = EventLog(records)
        if log.chain.uuid == door:  # Otherwise the door was wiped meanwhile.
            detail = {"count": len(doomed), "unverified": log.prune(doomed)}
            records.log([Event(self._clock.time(), "log-pruned", None, actor, detail)])
