"""Keeps one reader's gallery equal to the directory's fingers, and rebuilds stale codes."""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from veingate.access.people import Person, finger_of, last_active, owner_of
from veingate.directory.directory import Directory, Update
from veingate.errors import VeingateError
from veingate.feed import Feed
from veingate.journal.journal import Journal
from veingate.reader.protocol import Forget, JobFailed, Load, Loaded, Reencode, Template
from veingate.service.reader_child import ReaderChild
from veingate.store.records import Codes, Records, Samples
from veingate.store.storage import Storage
from veingate.store.writer import Writer
from veingate.threads import in_thread, run_together

PAGE = 25  # people in one message, which bounds the memory that loading takes
REBUILD_PAGE = 20
RETRY_SECONDS = 1.0


class GallerySync:
    """It runs on the event loop, and follows the directory's feed. Any thread may read it."""

    def __init__(
        self, directory: Directory, journal: Journal, storage: Storage, writer: Writer
    ) -> None:
        self.code_version = ""
        self.stale: list[str] = []  # labels to rebuild, most recent users first
        self.unusable: set[str] = set()  # labels of fingers that must be enrolled again
        self.progress: Feed[None] = Feed()
        self._directory, self._journal = directory, journal
        self._storage, self._writer = storage, writer
        self._sent: dict[str, Person] = {}  # by UUID, as each was when the reader was last told
        self._updates: deque[Update] = deque()  # Each stays until the reader has been told.
        self._is_loaded = False

    @property
    def is_current(self) -> bool:
        return self._is_loaded and not self._updates

    async def run(self, child: ReaderChild, code_version: str) -> None:
        """Sends what is cached, puts the reader in service, and then rebuilds the rest."""
        self.code_version = code_version
        loop, has_updates = asyncio.get_running_loop(), asyncio.Event()

        def hear(update: Update) -> None:
            self._updates.append(update)
            loop.call_soon_threadsafe(has_updates.set)

        with self._directory.updates.subscribed(hear):
            await self._send_until_done(child, Update(set(self._directory.roster.people), ()))
            child.send(Loaded())
            self._is_loaded = True
            await run_together(self._follow(child, has_updates), self._rebuild_stale(child))

    async def _follow(self, child: ReaderChild, has_updates: asyncio.Event) -> None:
        while True:
            while self._updates:
                await self._send_until_done(child, self._updates[0])
                self._updates.popleft()
            self.progress.publish(None)
            await has_updates.wait()
            has_updates.clear()

    async def _send_until_done(self, child: ReaderChild, update: Update) -> None:
        """With no usable database no finger opens the door, so there is nothing to wait for."""
        resampled = {record.uuid for record in update.revised if record.table == "samples"}
        people = list(update.people)
        while people:
            try:
                await self._send(child, people[-PAGE:], resampled)
                del people[-PAGE:]
            except VeingateError:
                if self._storage.fault:
                    return
                await asyncio.sleep(RETRY_SECONDS)

    async def _send(self, child: ReaderChild, uuids: list[str], resampled: set[str]) -> None:
        """Takes away what the reader should not have of these people, and sends what it lacks."""
        people = self._directory.roster.people
        had, wanted = _labels(self._sent, uuids), _labels(people, uuids)
        if gone := had - wanted:
            child.send(Forget(list(gone)))
        if owing := [one for one in wanted if one not in had or finger_of(one) in resampled]:
            self.stale += await in_thread(partial(self._send_cached, child, sorted(owing)))
        for uuid in uuids:
            if uuid in people:
                self._sent[uuid] = people[uuid]
            else:
                self._sent.pop(uuid, None)
        await child.flush()

    def _send_cached(self, child: ReaderChild, labels: list[str]) -> list[str]:
        """Returns the labels that have no codes of this encoder's."""
        templates, stale = [], []
        with self._storage.reading() as records:
            for label in labels:
                codes = records.codes(finger_of(label))
                if codes and codes.version == self.code_version:
                    templates.append(Template(label, codes.enrolled, codes.learned))
                else:
                    stale.append(label)
        child.send(Load(templates))
        return stale

    async def _rebuild_stale(self, child: ReaderChild) -> None:
        self.stale.sort(key=self._last_use, reverse=True)
        while page := self.stale[:REBUILD_PAGE]:
            try:
                rebuilt = await in_thread(partial(self._encode_all, child, page))
            except VeingateError:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            self.unusable |= set(page) - rebuilt.keys()
            fresh = self._still_enrolled(rebuilt).items()
            child.send(Load([Template(label, c.enrolled, c.learned) for label, c in fresh]))
            with suppress(VeingateError):  # They are only a cache.
                await in_thread(partial(self._writer.write, partial(self._cache, rebuilt)))
            del self.stale[: len(page)]
            self.progress.publish(None)

    def _last_use(self, label: str) -> float:
        person = self._directory.roster.people.get(owner_of(label))
        return last_active(person, self._journal.activity.get(person.uuid)) if person else 0.0

    def _encode_all(self, child: ReaderChild, labels: list[str]) -> dict[str, Codes]:
        with self._storage.reading() as records:
            stored = {label: records.samples(finger_of(label)) for label in labels}
        rebuilt = {}
        for label, samples in stored.items():
            if samples:
                with suppress(JobFailed):
                    rebuilt[label] = self._encode(child, samples)
        return rebuilt

    def _encode(self, child: ReaderChild, samples: Samples) -> Codes:
        done = child.run(Reencode([*samples.enrolled, *samples.learned]))
        codes, count = [sample.code for sample in done.samples], len(samples.enrolled)
        return Codes(self.code_version, codes[:count], codes[count:])

    def _still_enrolled(self, rebuilt: dict[str, Codes]) -> dict[str, Codes]:
        roster = self._directory.roster
        return {label: codes for label, codes in rebuilt.items() if roster.holder(label)}

    def _cache(self, rebuilt: dict[str, Codes], records: Records) -> None:
        for label, codes in self._still_enrolled(rebuilt).items():
            records.put("codes", finger_of(label), codes)


def _labels(people: dict[str, Person], uuids: Iterable[str]) -> set[str]:
    present = (people[uuid] for uuid in uuids if uuid in people)
    return {person.label(finger) for person in present for finger in person.fingers}
