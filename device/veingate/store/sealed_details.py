"""Encrypts the details of those events that would repeat the rules, or a person's record.

An event's hash covers its details in the clear, so sealing them later leaves the chain as it was.
"""

import hmac
from contextlib import suppress
from sqlite3 import Connection

import msgspec

from veingate.store.chain import Chain
from veingate.store.vault import Vault
from veingate.values import Value

KINDS = ("rules-changed", "person-added", "person-edited")
UNTRUSTED = '"clock":"untrusted"'  # retention looks for this in SQL, so it stays readable
OLDEST_ROWS = 1000


class Envelope(Value, omit_defaults=True):
    sealed: bytes
    clock: str | None = None


class DetailSeal:
    def __init__(self, chain: Chain) -> None:
        self._vault = Vault([hmac.digest(chain.key, b"details", "sha256")])

    def seal(self, uuid: str, kind: str, detail: str) -> str:
        if kind not in KINDS:
            return detail
        clock = "untrusted" if UNTRUSTED in detail else None
        return msgspec.json.encode(
            Envelope(self._vault.seal(uuid, detail.encode()), clock)
        ).decode()

    def open(self, uuid: str, kind: str, stored: str) -> str:
        """One that does not open is returned as it is, for `log verify` to find."""
        if kind in KINDS and stored.startswith('{"sealed":'):
            with suppress(msgspec.DecodeError):
                plain = self._vault.open(uuid, msgspec.json.decode(stored, type=Envelope).sealed)
                return stored if plain is None else plain.decode()
        return stored


def seal_old_details(connection: Connection, chain: Chain) -> None:
    """Encrypts what format 1 may have left readable.

    When SQLite moves a row to another page, it may leave a copy behind in unused space.
    """
    seal = DetailSeal(chain)
    sql = (
        f"SELECT seq, uuid, kind, detail FROM events WHERE kind IN ({', '.join('?' * len(KINDS))})"
    )
    rows = connection.execute(sql, KINDS).fetchall()
    update = "UPDATE events SET detail = ? WHERE seq = ?"
    # Rows keep their size in this first pass, so none moves while any is still readable.
    connection.executemany(update, ((" " * len(text.encode()), seq) for seq, *_, text in rows))
    connection.executemany(
        update,
        (
            (seal.seal(uuid, kind, seal.open(uuid, kind, text)), seq)
            for seq, uuid, kind, text in rows
        ),
    )
    # Retention has moved rows among the first pages. Writing them again wipes those pages.
    oldest = connection.execute(
        "SELECT * FROM events ORDER BY seq LIMIT ?", (OLDEST_ROWS,)
    ).fetchall()
    connection.executemany("DELETE FROM events WHERE seq = ?", (row[:1] for row in oldest))
    connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", oldest)
