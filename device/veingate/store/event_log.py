"""The stored events as other packages see them, which is without SQL."""

from collections.abc import Iterator, Sequence

from veingate.access.events import Query
from veingate.store import audit, expiry
from veingate.store.audit import StoredEvent
from veingate.store.expiry import Expiry
from veingate.store.records import Records


class EventLog:
    """The log within one transaction. `audit` and `expiry` explain each method."""

    def __init__(self, records: Records) -> None:
        self.chain = records.chain()
        self._records, self._connection = records, records.connection

    def bounds(self, query: Query, last: int | None) -> tuple[int, int]:
        return audit.bounds(self._connection, query, last)

    def page(self, query: Query, span: tuple[int, int], size: int) -> list[StoredEvent]:
        return audit.page(self._connection, self.chain, query, span, size)

    def walk(self) -> Iterator[tuple[StoredEvent, bytes, str | None]]:
        return audit.walk(self._connection, self.chain)

    def lost_tail(self) -> str | None:
        return audit.lost_tail(self._connection, self.chain)

    def mentions(self, person: str) -> bool:
        return audit.mentions(self._connection, person)

    def last_before(self, cutoff: float, now: float) -> int:
        return expiry.last_before(self._connection, cutoff, now)

    def count_expired(self, which: Expiry) -> tuple[int, float | None]:
        return expiry.count_expired(self._connection, self.chain, which)

    def expired(self, which: Expiry) -> Sequence[int]:
        return expiry.expired(self._connection, self.chain, which)

    def excess(self, most: int) -> int:
        return expiry.excess(self._connection, self.chain, most)

    def prune(self, doomed: set[int]) -> int:
        """Drops these events, and counts those that did not verify."""
        self.chain, unverified = audit.prune(self._connection, self.chain, doomed)
        self._records.put("state", "log", self.chain)
        return unverified
