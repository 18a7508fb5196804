"""The SQLite file: opening it safely, transactions, wiping freed pages, and reserved space."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from veingate.errors import DiskTrouble, InternalError, OutOfService, VeingateError
from veingate.files import opened_folder, replacing
from veingate.store.schema import MIGRATIONS, migrate, version_of

BUSY_SECONDS = 2.0
RESERVE_BYTES = 12 * 2**20
RESERVE_STEP = 2**18
WAL_LIMIT_BYTES = 4 * 2**20
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
MISTAKES = (
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_MISMATCH,
    sqlite3.SQLITE_MISUSE,
    sqlite3.SQLITE_RANGE,
)


class Damaged(OutOfService):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(
            f"The database {path} is damaged ({problem}). Run `veingate restore FILE`, which keeps "
            "the damaged file beside the new one, or move it away and restart to begin afresh."
        )


class Database:
    """Any thread may read. The caller lets only one at a time write.

    SQLite usually maps the WAL's index from a file, and touching that after the disk has turned
    read-only kills the process with SIGBUS. Its `unix-excl` driver keeps the index in ordinary
    memory, and locks other processes out for as long as a connection is open. The writer always
    uses that driver, and readers do after `take_over`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: Damaged | None = None  # once set, nothing more is written
        self.draft_path = path.with_name(f"{path.name}.draft")  # of a replacement
        self._reserve = path.with_name("reserve")
        self._writer: sqlite3.Connection | None = None
        self._is_taken_over = False
        self._left_open: list[sqlite3.Connection] = []

    def create(self, fill: Callable[[sqlite3.Connection], None]) -> None:
        """The file appears whole, so that an empty one can only be a damaged one."""
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as draft:
            migrate(draft)
            fill(draft)
            with replacing(self.path) as file:
                file.write(draft.serialize())

    def version(self) -> int:
        """The file's format, if it is one that can be used."""
        with self.reading() as connection:
            version = version_of(connection)
        if version == 0:
            raise self.damaged("it holds no veingate data")
        if version > len(MIGRATIONS):
            raise VeingateError(
                f"The database {self.path} has format {version}, from a newer veingate. "
                "Install that version again."
            )
        return version

    def take_over(self) -> None:
        """The door calls this once the file has proved usable. Until then readers cannot write."""
        self._is_taken_over = True
        with suppress(OSError):  # On a read-only disk, SQLite reads a WAL only if this is there.
            self._beside("-shm").touch(0o600)

    @property
    def has_vanished(self) -> bool:
        """The reserve is made after the database, so it shows that there was one."""
        with suppress(OSError):
            return self._reserve.exists() and not self.path.exists()
        return False

    def check(self) -> None:
        if self.has_vanished:
            raise self.damaged("the file has vanished")
        with self.reading() as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise self.damaged(verdict.splitlines()[-1])

    def damaged(self, problem: str) -> Damaged:
        self.damage = Damaged(self.path, problem)
        return self.damage

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent snapshot. It holds up `scrub`, so do not keep it for long."""
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._snapshot())
            except DiskTrouble:
                if self._wal_is_empty():
                    connection = stack.enter_context(self._file_alone())
                else:
                    self.make_room()
                    connection = stack.enter_context(self._snapshot())
            yield connection

    @contextmanager
    def _snapshot(self) -> Iterator[sqlite3.Connection]:
        with ExitStack() as afterwards, self._translated():
            connection = self._connect_reader()
            afterwards.callback(self._release, connection)
            connection.execute("BEGIN")
            version_of(connection)  # The first read makes the WAL's index.
            yield connection

    @contextmanager
    def _file_alone(self) -> Iterator[sqlite3.Connection]:
        """Reads without the WAL's index, which a full or read-only disk has no place for.

        This takes no lock, so what was read counts only if the file did not change meanwhile.
        """
        uri, written_at = f"{self.path.as_uri()}?mode=ro&immutable=1", self._written_at()
        with self._translated(), closing(_connect(uri)) as connection:
            damage = self.damage
            try:
                yield connection
            finally:
                if self._written_at() != written_at:
                    self.damage = damage
                    raise DiskTrouble("The database changed while it was being read. Try again.")

    def _written_at(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_mtime_ns
        return None

    def _wal_is_empty(self) -> bool:
        with suppress(OSError):
            return self._beside("-wal").stat().st_size == 0
        return True

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, on the disk by the time the block ends."""
        try:
            with self._translated(), self._connect_writer() as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        except DiskTrouble:
            self.close()  # a connection made while the disk was read-only would stay so
            raise
        finally:
            if not self._is_taken_over:  # Only the door may keep others out between transactions.
                self.close()

    def scrub(self) -> None:
        """Leave no copy of a deleted row: freed pages are zeroed, and the WAL is emptied."""
        with self._translated():
            busy = self._connect_writer().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        if busy:
            raise DiskTrouble("The database is being read, so erased data is not wiped yet.")

    def keep_reserve(self) -> None:
        """Hold back as much as fits of the space that a revocation needs on a full disk."""
        with suppress(OSError), self._reserve.open("ab") as file:
            size = min(RESERVE_BYTES, shutil.disk_usage(self.path.parent).total // 8)
            for offset in range(file.tell(), size, RESERVE_STEP):
                os.posix_fallocate(file.fileno(), offset, RESERVE_STEP)

    def make_room(self) -> bool:
        """Give up the reserve if the disk is full, and say whether it was."""
        with suppress(OSError):
            if shutil.disk_usage(self.path.parent).free < WAL_LIMIT_BYTES:
                self._reserve.unlink()
                return True
        return False

    @contextmanager
    def using_reserve(self) -> Iterator[None]:
        self.make_room()
        try:
            yield
        finally:
            self.keep_reserve()

    def set_aside(self) -> None:
        """Keep an unusable database, with its WAL, under another name."""
        name = f"{self.path.name}.damaged-{time.time_ns()}"
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                self._beside(suffix).rename(self.path.with_name(name + suffix))

    def set_aside_files(self) -> list[Path]:
        """Unusable databases, and what a crash has left of a replacement."""
        patterns = (f"{self.path.name}.damaged-*", f"{self.draft_path.name}*")
        return [path for pattern in patterns for path in sorted(self.path.parent.glob(pattern))]

    def replace_with(self, draft: "Database") -> None:
        draft.scrub()  # which moves all of its WAL into the file
        draft.close()
        self.set_aside()
        draft.path.rename(self.path)
        with opened_folder(self.path.parent) as folder:
            os.fsync(folder)

    def discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            self._beside(suffix).unlink(missing_ok=True)

    def close(self) -> None:
        """Call this when idle too, to empty the WAL and to let other processes read."""
        if self._writer:
            self._release(self._writer)
            self._writer = None

    def _release(self, connection: sqlite3.Connection) -> None:
        """The last connection to close copies the WAL into the file, so a damaged one keeps one."""
        if self.damage and not self._left_open and not self._wal_is_empty():
            self._left_open.append(connection)
        else:
            connection.close()

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)

    def _connect_reader(self) -> sqlite3.Connection:
        if not self._is_taken_over:
            return _connect(f"{self.path.as_uri()}?mode=ro")
        # The driver cannot take its lock on a file that was opened only for reading.
        connection = _connect(f"{self.path.as_uri()}?mode=rw&vfs=unix-excl")
        connection.execute("PRAGMA query_only = ON")
        return connection

    def _connect_writer(self) -> sqlite3.Connection:
        if self.damage:
            raise self.damage
        if self._writer is None:
            connection = _connect(f"{self.path.as_uri()}?mode=rw&vfs=unix-excl")
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                f"PRAGMA journal_size_limit = {WAL_LIMIT_BYTES};"
            )
            self._writer = connection
        return self._writer

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_MISUSE) & 0xFF
            if code in DAMAGE or (code in MISTAKES and self._has_wrong_tables()):
                raise self.damaged(str(error)) from None
            if code in MISTAKES:
                raise InternalError(
                    f"veingate made a mistake in a query ({error}), and the database is unharmed. "
                    "Please report this, with `veingate support-bundle`."
                ) from None
            raise DiskTrouble(
                f"Cannot use the database {self.path}: {error}. Check the disk with "
                "`veingate doctor`."
            ) from None

    def _has_wrong_tables(self) -> bool:
        """SQLite gives the same error for a table that has gone as for one that we misspelt."""
        try:
            with closing(self._connect_reader()) as connection:
                version, tables = version_of(connection), _tables(connection)
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode & 0xFF in (*DAMAGE, sqlite3.SQLITE_ERROR)
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as model:
            migrate(model, version)
            return not _tables(model) <= tables


def _tables(connection: sqlite3.Connection) -> set[tuple[str, str | None]]:
    return set(connection.execute("SELECT name, sql FROM sqlite_schema"))


def _connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    connection.text_factory = lambda data: data.decode(errors="replace")  # for `log verify` to find
    return connection
