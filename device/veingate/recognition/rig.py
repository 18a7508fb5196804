"""What a recogniser has learned of its reader, as opposed to the fingers laid on it."""

from dataclasses import dataclass, field, replace
from typing import Self

import msgspec
import numpy as np

from veingate.errors import VeingateError
from veingate.recognition.dirt import Dirt
from veingate.recognition.fixtures import MOST_PARTS, POINTS, Fixtures
from veingate.values import Value
from veingate.vision.finger import Finger

VERSION = b"\x01"
WITNESSES = 3


class _Saved(Value):
    parts: bytes  # little-endian float32


@dataclass(frozen=True)
class Rig:
    """It never changes, so threads share it freely. Of two lessons at once, one may be lost."""

    dirt: Dirt = field(default_factory=Dirt)
    fixtures: Fixtures = field(default_factory=Fixtures)
    # The latest fingers' codes, by label, all seen here since the last template arrived. Dirt that
    # is in a template and on the glass now must be in these too.
    witnesses: dict[str, bytes] = field(default_factory=dict)

    def taught(self, label: str, finger: Finger, code: bytes, *, may_be_dirty: bool) -> Self:
        """Neither the finger nor its code has had any dirt taken out."""
        others = [item for item in self.witnesses.items() if item[0] != label]
        witnesses = dict([*others, (label, code)][-WITNESSES - 1 :])
        dirt = self.dirt.taught(label, finger) if may_be_dirty else self.dirt
        return replace(self, dirt=dirt, witnesses=witnesses)

    def witnesses_for(self, label: str) -> list[bytes]:
        return [code for other, code in self.witnesses.items() if other != label][-WITNESSES:]

    def without(self, label: str) -> Self:
        witnesses = {other: code for other, code in self.witnesses.items() if other != label}
        return replace(self, dirt=self.dirt.without(label), witnesses=witnesses)


def pack_rig(rig: Rig) -> bytes:
    """The holder's parts alone. The dirt could hold a trace of a finger, and is soon relearned."""
    parts = np.array(rig.fixtures.parts, "<f4")
    return VERSION + msgspec.msgpack.encode(_Saved(parts.tobytes()))


def unpack_rig(packed: bytes) -> Rig:
    if not isinstance(packed, bytes) or packed[:1] != VERSION:
        raise VeingateError("This is not what `export_rig` gave, or it needs a later veingate.")
    try:
        saved = msgspec.msgpack.decode(packed[1:], type=_Saved)
        parts = np.frombuffer(saved.parts, "<f4").reshape(-1, 3, POINTS)
        if len(parts) > MOST_PARTS or not np.isfinite(parts).all():
            raise ValueError("the holder's parts make no sense")
    except (msgspec.DecodeError, ValueError) as error:
        raise VeingateError(
            f"What was learned of the reader is damaged ({error}): let it be learned again."
        ) from error
    return Rig(fixtures=Fixtures(tuple(parts)))
