"""Finding the events that are past their retention period."""

from array import array
from sqlite3 import Connection
from typing import Any

from veingate.store.chain import Chain
from veingate.store.sealed_details import UNTRUSTED
from veingate.values import Value


class Expiry(Value, kw_only=True):
    """Which events are to go."""

    through: int = 0  # the end of the log's opening run of expired events
    cutoff: float = -1e18  # further on, those that a trusted clock stamped before this
    own: bool = True  # the events that happened under this log
    restored: bool = True  # the events that came from backups

    def where(self, chain: Chain) -> tuple[str, list[Any]]:
        runs = [f"seq BETWEEN {run.first:d} AND {run.last:d}" for run in chain.restored]
        is_restored = " OR ".join(runs) or "0"
        numbers = (
            "SELECT seq FROM events WHERE seq <= ? UNION ALL "
            "SELECT seq FROM events INDEXED BY events_by_time "
            "WHERE time < ? AND seq > ? AND seq <= ? AND instr(detail, ?) = 0"
        )
        values = [min(self.through, chain.last), self.cutoff, self.through, chain.last, UNTRUSTED]
        return f"seq IN ({numbers}) AND iif({is_restored}, ?, ?)", [
            *values,
            self.restored,
            self.own,
        ]


def count_expired(connection: Connection, chain: Chain, expiry: Expiry) -> tuple[int, float | None]:
    """How many there are, and the time of the oldest."""
    where, values = expiry.where(chain)
    sql = f"SELECT count(*), min(time) FROM events WHERE {where}"
    count, oldest = connection.execute(sql, values).fetchone()
    return count, oldest


def expired(connection: Connection, chain: Chain, expiry: Expiry) -> "array[int]":
    """Their numbers, in order."""
    where, values = expiry.where(chain)
    rows = connection.execute(f"SELECT seq FROM events WHERE {where} ORDER BY seq", values)
    return array("q", (seq for (seq,) in rows))


def last_before(connection: Connection, cutoff: float, now: float) -> int:
    """The end of the log's opening run of expired events.

    Events stamped by a clock that was far ahead do not end the run.
    """
    sql = "SELECT seq - 1 FROM events WHERE +time BETWEEN ? AND ? ORDER BY seq LIMIT 1"
    fresh = connection.execute(sql, (cutoff, now + 86_400)).fetchone()
    limit = fresh[0] if fresh else 2**62
    sql = "SELECT seq FROM events WHERE seq <= ? AND +time < ? ORDER BY seq DESC LIMIT 1"
    expired = connection.execute(sql, (limit, cutoff)).fetchone()
    return int(expired[0]) if expired else 0


def excess(connection: Connection, chain: Chain, most: int) -> int:
    """The number of the newest event that must go to leave `most` of them, or 0."""
    if chain.last - chain.first < most:
        return 0
    sql = "SELECT seq FROM events WHERE seq <= ? ORDER BY seq DESC LIMIT 1 OFFSET ?"
    found = connection.execute(sql, (chain.last, most)).fetchone()
    return int(found[0]) if found else 0
