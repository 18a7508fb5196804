"""Reads and verifies the log."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from veingate.access.events import Query
from veingate.feed import Feed
from veingate.journal.journal import Journal
from veingate.store.audit import StoredEvent
from veingate.store.backlog import Backlog
from veingate.store.chain import Chain
from veingate.store.event_log import EventLog
from veingate.store.storage import Storage
from veingate.store.writer import Writer

PAGE = 1000
MOST_PROBLEMS = 20


class Line(NamedTuple):
    """One event as it is read back."""

    seq: int
    time: float
    kind: str
    person: str | None  # a UUID
    actor: str | None
    detail: dict[str, Any]
    door: str  # the UUID of the log that it was first written in


class Verification(NamedTuple):
    events: int
    problems: list[str]
    head: bytes


class History:
    def __init__(
        self, journal: Journal, storage: Storage, backlog: Backlog, writer: Writer
    ) -> None:
        self._journal, self._storage, self._backlog, self._writer = (
            journal,
            storage,
            backlog,
            writer,
        )

    @property
    def unwritten(self) -> int:
        """How many events the disk is refusing."""
        return len(self._backlog.events) if self._writer.trouble else 0

    def door(self) -> str | None:
        """The UUID that this door's events carry, unless the database is unusable."""
        if self._storage.fault:
            return None
        with self._storage.reading() as records:
            return records.chain().uuid

    def pages(self, query: Query, last: int | None = None) -> Iterator[list[Line]]:
        """The stored events, and then any that the disk is refusing, numbered as they will be."""
        self._journal.await_stored()
        with self._storage.reading() as records:
            log = EventLog(records)
            unsaved = self._unsaved(query, log.chain)
            if last is not None:
                unsaved = unsaved[max(len(unsaved) - last, 0) :]
                last -= len(unsaved)
            span = log.bounds(query, last)
        yield from self._stored_pages(query, span)
        for start in range(0, len(unsaved), PAGE):
            yield unsaved[start : start + PAGE]

    def follow(
        self,
        query: Query,
        last: int | None,
        wait: Callable[[Callable[[], object], Feed[None]], object],
    ) -> Iterator[list[Line]]:
        """Goes on until `wait` raises. It must block until the condition holds on some news."""
        rounds = self._writer.rounds
        news: set[None] = set()
        self._journal.await_stored()
        with rounds.subscribed(news.add):
            with self._storage.reading() as records:
                log = EventLog(records)
                (low, _), chain = log.bounds(query, last), log.chain
            while True:
                yield from self._stored_pages(query, (low, chain.last))
                low = max(low, chain.last + 1)
                wait(lambda: news, rounds)
                news.clear()
                with self._storage.reading() as records:
                    before, chain = chain, records.chain()
                if chain.uuid != before.uuid:  # The door was wiped.
                    low = 0

    def verify(self) -> Verification:
        self._journal.await_stored()
        problems: list[str] = []
        events = 0
        with self._storage.reading() as records:
            log, roster = EventLog(records), records.roster()
            known = {None, *roster.people, *roster.former}
            for entry, _, problem in log.walk():
                events += 1
                if entry.person not in known:
                    problem = problem or f"event {entry.seq} is about a person whose record is gone"
                if entry.kind in ("log-pruned", "restored") and _detail(entry).get("unverified"):
                    problem = problem or f"event {entry.seq} dealt with events that did not verify"
                if problem and len(problems) < MOST_PROBLEMS:
                    problems.append(problem)
            if lost_tail := log.lost_tail():
                problems.append(lost_tail)
        return Verification(events, problems, log.chain.head)

    def _unsaved(self, query: Query, chain: Chain) -> list[Line]:
        waiting = list(self._backlog.events) if self._writer.trouble else []
        return [
            Line(seq, e.time, e.kind, e.person, e.actor, e.detail | {"unsaved": True}, chain.uuid)
            for seq, e in enumerate(waiting, start=chain.last + 1)
            if query.matches(e)
        ]

    def _stored_pages(self, query: Query, span: tuple[int, int]) -> Iterator[list[Line]]:
        """Each page is its own short transaction, so a slow reader holds nothing up."""
        low, high = span
        while low <= high:
            with self._storage.reading() as records:
                log = EventLog(records)
                entries = log.page(query, (low, high), PAGE)
            if entries:
                yield [_line(entry, log.chain) for entry in entries]
            low = entries[-1].seq + 1 if len(entries) == PAGE else high + 1


def _detail(entry: StoredEvent) -> dict[str, Any]:
    with suppress(msgspec.DecodeError):  # `log verify` reports it.
        return msgspec.json.decode(entry.detail, type=dict[str, Any])
    return {}


def _line(entry: StoredEvent, chain: Chain) -> Line:
    detail, door = _detail(entry), entry.door or chain.origin_of(entry.seq)
    if door != chain.uuid:
        detail["restored_from"] = door[:8]
    return Line(entry.seq, entry.time, entry.kind, entry.person, entry.actor, detail, door)
