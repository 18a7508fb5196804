"""The tables. `MIGRATIONS[n]` takes a database from schema version n to n + 1."""

from sqlite3 import Connection
from typing import Literal

# Each of these holds one sealed MessagePack record a row, under its UUID or, in `state`, its name.
Table = Literal["people", "former", "activity", "samples", "codes", "state"]
# Doors can share these tables, and the site's rules. Everything else is one door's alone.
SHARED_TABLES = ("people", "former", "samples")
SITE_RULES = "rules"  # in `state`
DOOR_RULES = "door-rules"

MIGRATIONS = [
    """
    CREATE TABLE people   (uuid TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;
    CREATE TABLE former   (uuid TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;
    CREATE TABLE activity (uuid TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;
    CREATE TABLE samples  (uuid TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;
    CREATE TABLE codes    (uuid TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;
    CREATE TABLE state    (uuid TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;
    CREATE TABLE events (
        seq    INTEGER PRIMARY KEY,
        uuid   TEXT NOT NULL,
        time   REAL NOT NULL,
        kind   TEXT NOT NULL,
        person TEXT,
        actor  TEXT,
        detail TEXT NOT NULL,
        mac    BLOB NOT NULL
    ) STRICT;
    CREATE INDEX events_by_person ON events (person) WHERE person IS NOT NULL;
    CREATE INDEX events_by_time ON events (time);
    """,
    # `revisions` has one row for each shared record, present or deleted, from its latest change.
    """
    ALTER TABLE events ADD COLUMN door TEXT;
    CREATE TABLE revisions (
        revision INTEGER PRIMARY KEY AUTOINCREMENT,
        kind     TEXT NOT NULL,
        uuid     TEXT NOT NULL,
        UNIQUE (kind, uuid)
    ) STRICT;
    INSERT INTO revisions (kind, uuid)
        SELECT 'people', uuid FROM people
        UNION ALL SELECT 'former', uuid FROM former
        UNION ALL SELECT 'samples', uuid FROM samples;
    """,
]


def version_of(connection: Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    return version


def migrate(connection: Connection, version: int = len(MIGRATIONS)) -> None:
    """Brings the tables up to this version, within the caller's transaction."""
    for script in MIGRATIONS[version_of(connection) : version]:
        for statement in script.split(";"):
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {version:d}")
