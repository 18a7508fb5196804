"""Stores the samples that the reader offers after very sure matches, a few days apart."""

import asyncio
from contextlib import suppress
from functools import partial

from veingate.access.people import finger_of
from veingate.access.roster import Change, Roster
from veingate.api.ports import Outcome
from veingate.directory.directory import Directory
from veingate.errors import VeingateError
from veingate.feed import Feed
from veingate.journal.journal import Journal
from veingate.reader.protocol import Sample
from veingate.store.records import Codes, Records, Samples
from veingate.store.storage import Storage
from veingate.threads import in_thread
from veingate.wall_clock import WallClock

KEPT = 2  # learned samples for each finger. The enrolled ones are never replaced.
INTERVAL_SECONDS = 7 * 86_400
MOST_OFFERS = 16


class Learner:
    def __init__(
        self,
        outcomes: Feed[Outcome],
        directory: Directory,
        journal: Journal,
        storage: Storage,
        clock: WallClock,
    ) -> None:
        self._outcomes, self._directory, self._journal = outcomes, directory, journal
        self._storage, self._clock = storage, clock
        self._offers: asyncio.Queue[tuple[str, Sample]] = asyncio.Queue(MOST_OFFERS)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        with self._outcomes.subscribed(lambda one: loop.call_soon_threadsafe(self._consider, one)):
            while True:
                label, sample = await self._offers.get()
                with suppress(VeingateError):  # Another offer will come.
                    await in_thread(partial(self._learn, label, sample))

    def _consider(self, outcome: Outcome) -> None:
        verdict, decision = outcome
        if decision.reason is None and verdict.live and verdict.learned and verdict.label:
            with suppress(asyncio.QueueFull):
                self._offers.put_nowait((verdict.label, verdict.learned))

    def _learn(self, label: str, sample: Sample) -> None:
        uuid, now = finger_of(label), self._clock.time()
        holder = self._directory.roster.holder(label)
        with self._storage.reading() as records:
            samples, codes = records.samples(uuid), records.codes(uuid)
        if not (holder and samples and codes and self._clock.source):
            return
        if abs(now - (samples.learned_at or holder[1].consent_at)) < INTERVAL_SECONDS:
            return

        def build(roster: Roster) -> Change:
            """It lists the person, so that the directory's feed names them."""
            if (still := roster.holder(label)) is None:
                raise VeingateError("The finger was removed meanwhile.")
            person, finger = still
            event = self._journal.event("finger-learned", person.uuid, finger=finger.name)
            return Change([event], [person])

        def save(records: Records) -> None:
            bands, learned = [*samples.learned, sample.band], [*codes.learned, sample.code]
            records.put("samples", uuid, Samples(samples.enrolled, bands[-KEPT:], now))
            records.put("codes", uuid, Codes(codes.version, codes.enrolled, learned[-KEPT:]))

        self._directory.commit(build, save)
