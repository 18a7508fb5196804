"""People and rules in memory, kept in step with the database without the door waiting for it.

Whatever widens access is stored first and holds afterwards. Whatever narrows it holds at once and
is stored afterwards, for as many tries as that takes. It may so overtake a change that is waiting
for the disk. That change is then refused if it is to the same person, or if both are to the rules.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from veingate.access.people import renewed
from veingate.access.restriction import Restriction
from veingate.access.roster import Change, Revocation, Roster
from veingate.errors import DiskTrouble
from veingate.feed import Feed
from veingate.journal.journal import Journal
from veingate.store.backlog import Backlog, outstanding
from veingate.store.records import Records, Revised
from veingate.store.writer import OVERTAKEN, Writer
from veingate.wall_clock import WallClock

Build = Callable[[Roster], Change]
AlsoWrite = Callable[[Records], None]
RULES = "rules"  # It stands for the rules in a set of people's UUIDs.
PARTLY_DONE = (
    "Only what takes access away is in force. The rest could not be saved, so it was not done: "
    "repeat the command when the disk is mended."
)


class Update(NamedTuple):
    """The roster in force has changed, or shared records have been stored, or both."""

    people: set[str]  # the UUIDs of those who may have been added, changed or removed
    revised: Sequence[Revised]  # empty for what holds but is not stored yet, and after a reload


class Directory:
    """Reading `roster` takes no lock and does no I/O. The methods wait for the disk."""

    def __init__(
        self, clock: WallClock, journal: Journal, backlog: Backlog, writer: Writer
    ) -> None:
        self.roster = Roster()  # as it is in force
        self.updates: Feed[Update] = Feed()
        self._clock, self._journal, self._backlog, self._writer = clock, journal, backlog, writer
        self._stored = Roster()
        self._provisional: list[Restriction] = []
        self._narrowed_since: dict[object, set[str]] = {}  # for each change that is under way
        self._lock = threading.Lock()  # It is never held across I/O.

    @property
    def is_empty(self) -> bool:
        """Nobody has ever been put in this database."""
        return not (self._stored.people or self._stored.former)

    def revoke(self, revocations: list[Revocation]) -> None:
        """They are in force at once. This raises if they cannot be stored soon."""
        with self._updating():
            self._backlog.revocations += revocations
            self._note_narrowed({revocation.person for revocation in revocations})
        self._writer.settle()

    def change(self, build: Build, also: AlsoWrite | None = None) -> Change:
        """Like `commit`, but whatever part narrows access holds at once, whatever the disk does.

        `build` may be called twice. If anyone is erased, this waits until no copy is left.
        """
        with self._watching() as narrowed:
            return self._change(build, also, narrowed)

    def commit(self, build: Build, also: AlsoWrite | None = None) -> Change:
        """Builds a change from the stored roster, and stores it with whatever `also` writes."""
        with self._watching() as narrowed:
            return self._commit(build, also, narrowed)

    def _change(self, build: Build, also: AlsoWrite | None, narrowed: set[str]) -> Change:
        roster = self.roster
        change = build(roster)

        def rebuild(stored: Roster) -> Change:
            return change if stored is roster else build(stored)

        restriction = Restriction.of(change, roster)
        if restriction and restriction.is_whole and also is None:
            self._restrict(restriction)
            self._writer.settle()
            return change
        done = (
            self._commit_mixed(restriction, rebuild, also, narrowed)
            if restriction
            else self._commit(rebuild, also, narrowed)
        )
        if done.former:
            self._writer.settle()
        return done

    def _commit(self, build: Build, also: AlsoWrite | None, narrowed: set[str]) -> Change:
        def job() -> Change:
            stored = self._stored
            change, now = build(stored), self._clock.time()
            if (change.rules and RULES in narrowed) or any(
                person.uuid in narrowed for person in change.people
            ):
                raise DiskTrouble(OVERTAKEN)
            change.people = [renewed(stored.people.get(p.uuid), p, now) for p in change.people]
            after, revised = self._write(change, also, is_urgent=False)
            with self._updating(revised):
                self._stored = after
            return change

        return self._writer.commit(job)

    def _commit_mixed(
        self, narrowing: Restriction, build: Build, also: AlsoWrite | None, narrowed: set[str]
    ) -> Change:
        """The narrowing part holds while the whole is stored, and is kept if that fails."""
        with self._updating():
            self._provisional.append(narrowing)
        try:
            self._writer.probe_disk()
            return self._commit(build, also, narrowed)
        except DiskTrouble as error:
            cause = str(error)
            self._restrict(narrowing)
        finally:
            with self._updating():
                self._provisional.remove(narrowing)
        try:
            self._writer.settle()
        except DiskTrouble as error:
            cause = str(error)
        raise DiskTrouble(f"{PARTLY_DONE}\n{cause}")

    def _restrict(self, restriction: Restriction) -> None:
        people = {person.uuid for person, _ in restriction.people} | restriction.former.keys()
        with self._updating():
            self._backlog.restrictions.append(restriction)
            self._note_narrowed(people | {RULES} if restriction.rules else people)

    def _note_narrowed(self, records: set[str]) -> None:
        """The caller holds the lock."""
        self._backlog.narrowings += 1
        for narrowed in self._narrowed_since.values():
            narrowed.update(records)

    @contextmanager
    def _watching(self) -> Iterator[set[str]]:
        """Gives a set that collects whatever is narrowed during the block."""
        key = object()
        with self._lock:
            narrowed = self._narrowed_since[key] = set()
        try:
            yield narrowed
        finally:
            with self._lock:
                del self._narrowed_since[key]

    # For the writer's thread

    def load(self, records: Records) -> None:
        roster = records.roster()
        with self._updating():
            self._stored = roster

    def save_backlog(self) -> None:
        backlog = self._backlog
        revocations, restrictions = list(backlog.revocations), list(backlog.restrictions)
        if revocations or restrictions:
            change = outstanding(self._stored, revocations, restrictions)
            after, revised = self._write(change, None, is_urgent=True)
            with self._updating(revised):
                self._stored = after
                del backlog.revocations[: len(revocations)]
                del backlog.restrictions[: len(restrictions)]

    def _write(
        self, change: Change, also: AlsoWrite | None, *, is_urgent: bool
    ) -> tuple[Roster, list[Revised]]:
        """Returns the roster as it is now stored, and the records that got new revisions."""
        after = before = self._stored
        if change.people or change.former or change.rules:
            after = before.after(change)
        with self._writer.transaction(is_urgent=is_urgent) as records:
            revision = records.revision()
            if records.apply(change, before):
                self._writer.note_erasure()
            if also:
                also(records)
            revised = records.revised_since(revision)
        self._journal.note_stored(change)
        return after, revised

    @contextmanager
    def _updating(self, revised: Sequence[Revised] = ()) -> Iterator[None]:
        """After the block, works out the roster in force and tells the subscribers."""
        with self._lock:
            yield
            before, after = self.roster, self._stored
            revocations = self._backlog.revocations
            restrictions = self._backlog.restrictions + self._provisional
            if revocations or restrictions:
                after = after.after(outstanding(after, revocations, restrictions))
            self.roster = after
            people = _differing_people(before, after)
            people.update(record.uuid for record in revised if record.table == "people")
            self.updates.publish(Update(people, revised))


def _differing_people(before: Roster, after: Roster) -> set[str]:
    """A roster shares each unchanged person with the one that it was made from."""
    if before is after:
        return set()
    old, new = before.people, after.people
    differing = {uuid for uuid, person in new.items() if old.get(uuid) is not person}
    return differing | (old.keys() - new.keys())
