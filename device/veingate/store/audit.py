"""The event log: a chain in which each event's keyed hash covers the one before it."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from veingate.access.events import Event, Query
from veingate.store.chain import Chain, Cut
from veingate.store.sealed_details import DetailSeal
from veingate.values import new_uuid

COLUMNS = "seq, uuid, time, kind, person, actor, detail, door"


class StoredEvent(NamedTuple):
    seq: int
    uuid: str
    time: float
    kind: str
    person: str | None
    actor: str | None
    detail: str  # JSON
    door: str | None = None  # The UUID of that door's log. Format 1 named no door.

    def hashed_fields(self) -> tuple[Any, ...]:
        return self[:-1] if self.door is None else self


def _where(query: Query) -> tuple[str, list[Any]]:
    """The SQL for `Query.matches`. Its first two values, a range of numbers, are left out."""
    terms: list[str] = ["seq BETWEEN ? AND ?"]
    values: list[Any] = []
    for column, wanted in (("person", query.people), ("kind", query.kinds)):
        if wanted is not None:
            terms.append(f"{column} IN ({', '.join('?' * len(wanted))})")
            values += wanted
    # The plus keeps SQLite off the time index, which `bounds` has used already.
    for test, bound in (("+time >= ?", query.since), ("+time <= ?", query.until)):
        if bound is not None:
            terms.append(test)
            values.append(bound)
    return " AND ".join(terms), values


def as_entry(event: Event, door: str) -> StoredEvent:
    detail = msgspec.json.encode(event.detail).decode()
    return StoredEvent(
        0, new_uuid(), float(event.time), event.kind, event.person, event.actor, detail, door
    )


def append(connection: Connection, chain: Chain, entries: Iterable[StoredEvent]) -> Chain:
    """Numbering steps over any forged rows, which stay for `walk` to find."""
    seq = max(chain.last, connection.execute("SELECT max(seq) FROM events").fetchone()[0] or 0)
    rows = []
    head, seal = chain.head, DetailSeal(chain)
    for number, entry in enumerate(entries, start=seq + 1):
        entry = StoredEvent(number, *entry[1:])
        head = chain.mac(head, entry.hashed_fields())
        sealed = seal.seal(entry.uuid, entry.kind, entry.detail)
        rows.append((*entry._replace(detail=sealed), head))
    sql = f"INSERT INTO events ({COLUMNS}, mac) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    connection.executemany(sql, rows)
    return replace(chain, last=seq + len(rows), head=head) if rows else chain


def _opened(row: list[Any], seal: DetailSeal) -> StoredEvent:
    seq, uuid, time, kind, person, actor, detail, door = row
    return StoredEvent(seq, uuid, time, kind, person, actor, seal.open(uuid, kind, detail), door)


def _before(connection: Connection, chain: Chain, seq: int) -> tuple[int, bytes]:
    """The number and hash of the last event that is kept before `seq`."""
    sql = "SELECT seq, mac FROM events WHERE seq >= ? AND seq < ? ORDER BY seq DESC LIMIT 1"
    found = connection.execute(sql, (chain.first, min(seq, chain.last + 1))).fetchone()
    return found or (chain.first - 1, chain.anchor)


def walk(
    connection: Connection, chain: Chain, start: int = -(2**63)
) -> Iterator[tuple[StoredEvent, bytes, str | None]]:
    """Each event with its hash, and what is wrong with it or with the place it has."""
    seal, cuts = DetailSeal(chain), {cut.first: cut for cut in chain.cuts}
    number, previous = _before(connection, chain, start)
    sql = f"SELECT {COLUMNS}, mac FROM events WHERE seq >= ? ORDER BY seq"
    for *row, mac in connection.execute(sql, (start,)):
        entry, problem = _opened(row, seal), None
        if cut := cuts.get(number + 1):
            number, previous = cut.last, cut.mac
        if not number < entry.seq <= chain.last:
            yield entry, mac, f"event {entry.seq} was added by something other than veingate"
            continue
        is_wrong_head = entry.seq == chain.last and mac != chain.head
        if entry.seq != number + 1:
            problem = missing(number + 1, entry.seq - 1)
        elif chain.mac(previous, entry.hashed_fields()) != mac or is_wrong_head:
            problem = f"event {entry.seq} was edited or moved"
        yield entry, mac, problem
        number, previous = entry.seq, mac


def missing(first: int, last: int) -> str:
    return f"event {first} is missing" if first == last else f"events {first} to {last} are missing"


def lost_tail(connection: Connection, chain: Chain) -> str | None:
    sql = "SELECT max(seq) FROM events WHERE seq BETWEEN ? AND ?"
    newest = connection.execute(sql, (chain.first, chain.last)).fetchone()[0] or chain.first - 1
    return missing(newest + 1, chain.last) if newest < chain.last else None


def prune(connection: Connection, chain: Chain, doomed: set[int]) -> tuple[Chain, int]:
    """Drops these events, and counts those that did not verify: an edit must not age away."""
    unverified, cuts, end = 0, {cut.first: cut for cut in chain.cuts}, max(doomed)
    kept, _ = _before(connection, chain, min(doomed))
    for entry, mac, problem in walk(connection, chain, min(doomed)):
        if entry.seq > end:
            break
        is_doomed, gap = entry.seq in doomed, cuts.get(kept + 1)
        unverified += is_doomed and problem is not None
        if entry.seq <= (gap.last if gap else kept):
            continue  # it was never part of the chain
        if is_doomed:
            joined = cuts.pop(entry.seq + 1, None) or Cut(entry.seq, entry.seq, mac)
            cuts[kept + 1] = replace(joined, first=kept + 1)
        else:
            kept = entry.seq
    connection.executemany("DELETE FROM events WHERE seq = ?", ((seq,) for seq in sorted(doomed)))
    if opening := cuts.pop(chain.first, None):
        chain = replace(chain, first=opening.last + 1, anchor=opening.mac)
    return replace(
        chain,
        cuts=[cut for cut in cuts.values() if cut.first > chain.first],
        restored=[run for run in chain.restored if run.last >= chain.first],
    ), unverified


def bounds(connection: Connection, query: Query, last: int | None) -> tuple[int, int]:
    """The range of numbers that holds the matching events, or the `last` few of them."""
    newest = connection.execute("SELECT max(seq) FROM events").fetchone()[0] or 0
    low, high = 0, newest
    if query.since is not None or query.until is not None:
        sql = "SELECT min(seq), max(seq) FROM events INDEXED BY events_by_time"
        span = (query.since or -1e18, 1e18 if query.until is None else query.until)
        low, high = connection.execute(f"{sql} WHERE time BETWEEN ? AND ?", span).fetchone()
    if low is None or last == 0:
        return newest + 1, newest
    if last is not None:
        where, values = _where(query)
        sql = f"SELECT seq FROM events WHERE {where} ORDER BY seq DESC LIMIT 1 OFFSET ?"
        found = connection.execute(sql, (low, high, *values, min(last, high) - 1)).fetchone()
        low = found[0] if found else low
    return low, high


def page(
    connection: Connection, chain: Chain, query: Query, span: tuple[int, int], size: int
) -> list[StoredEvent]:
    where, values = _where(query)
    sql = f"SELECT {COLUMNS} FROM events WHERE {where} ORDER BY seq LIMIT ?"
    seal = DetailSeal(chain)
    return [_opened(row, seal) for row in connection.execute(sql, (*span, *values, size))]


def mentions(connection: Connection, person: str) -> bool:
    sql = "SELECT 1 FROM events WHERE person = ? LIMIT 1"
    return connection.execute(sql, (person,)).fetchone() is not None
