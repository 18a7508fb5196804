"""Reading a recording. Its pictures stay on the disk until they are wanted."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import IO, TypeVar

import msgspec
import numpy as np
import PIL.Image

from veingate.errors import VeingateError
from veingate.picture import MAX_SIDE
from veingate.reader import entries
from veingate.reader.imager import median_picture
from veingate.recording_file import BrokenEntry, End, check_first_line, read_entries
from veingate.vision.calibration import Calibration
from veingate.vision.frame import Image

MOST_ENTRIES, MOST_STAGES = 200_000, 50  # many times what the longest run makes
Kind = TypeVar("Kind")
_decode = msgspec.msgpack.Decoder(entries.Entry | End).decode


@dataclass(frozen=True)
class Span:
    """A stage, and the time that it took."""

    name: str
    start: float
    end: float


class Recording:
    """`flaw` says why only a part of the file could be read, and is empty if it is whole."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        self._entries: list[entries.Entry] = []
        self._positions: dict[float, int] = {}  # in the file, of each frame that has its picture
        self._greys: dict[float, float] = {}
        self.end: End | None = None
        self.flaw = ""
        check_first_line(file, name)
        try:
            self._read_all(name)
        except BrokenEntry as error:
            self.flaw = f"{name} is damaged at byte {error.args[0]:,}."
        if not (self.end or self.flaw):
            self.flaw = f"{name} is cut short."
        if not self._entries or not isinstance(header := self._entries[0], entries.Header):
            flaw = self.flaw or f"{name} has no header."
            raise VeingateError(f"{flaw} Nothing in it can be replayed. Copy or record it again.")
        self.header = header
        self.frames = sorted(self.all(entries.Frame), key=lambda frame: frame.arrived_at)
        self.summary = next(iter(self.all(entries.Summary)), None)
        self.whole = Span("whole", header.at, max(map(_time_of, self._entries)))

    def all(self, kind: type[Kind], span: Span | None = None) -> list[Kind]:
        return [
            entry
            for entry in self._entries
            if (span is None or span.start < _time_of(entry) <= span.end)
            and isinstance(entry, kind)
        ]

    def stages(self) -> list[Span]:
        stages = self.all(entries.Stage)[:MOST_STAGES]
        ends = [*(stage.at for stage in stages[1:]), self.whole.end]
        return [Span(stage.name, stage.at, end) for stage, end in zip(stages, ends, strict=False)]

    def frames_in(self, span: Span) -> list[entries.Frame]:
        return [frame for frame in self.frames if span.start < frame.arrived_at <= span.end]

    @cached_property
    def delay(self) -> float:
        """From a frame's time stamp to the middle of its exposure, or 0 if that is not known."""
        if looks := self.all(entries.Look):
            return looks[-1].pace.delay
        stored = self.header.calibration
        return Calibration.decode(stored).pace.delay if stored else 0.0

    def seconds(self, at: float) -> float:
        """A time as it is shown: from the start of the recording."""
        return at - self.header.at

    def has(self, *stamps: float) -> bool:
        """Whether the pictures of these frames were kept."""
        return all(stamp in self._positions for stamp in stamps)

    def pixels(self, stamp: float) -> Image:
        self._file.seek(self._positions[stamp])
        png = _decode(next(read_entries(self._file))[1]).png
        with PIL.Image.open(io.BytesIO(png), formats=["PNG"]) as image:
            if image.mode != "L" or max(image.size) > MAX_SIDE:
                raise ValueError("a frame is not a camera's grey picture")
            return np.asarray(image, np.uint8)

    def mean_grey(self, stamp: float) -> float:
        if stamp not in self._greys:
            self._greys[stamp] = float(self.pixels(stamp).mean())
        return self._greys[stamp]

    def picture(self, entry: entries.Picture) -> Image:
        """Of the whole sensor."""
        return median_picture([self.pixels(stamp) for stamp in entry.stamps])

    def _read_all(self, name: str) -> None:
        for position, body in read_entries(self._file):
            try:
                entry = _decode(body)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                raise BrokenEntry(position) from None
            if isinstance(entry, End):
                self.end = entry
                return
            if isinstance(entry, entries.Frame) and entry.png:
                self._positions[entry.exposed_at] = position
                entry = msgspec.structs.replace(entry, png=b"")
            self._entries.append(entry)
            if len(self._entries) > MOST_ENTRIES:
                raise VeingateError(f"{name} has over {MOST_ENTRIES:,} entries, which is too many.")


def _time_of(entry: entries.Entry) -> float:
    return entry.arrived_at if isinstance(entry, entries.Frame) else entry.at
