"""The [osdp] section of the configuration file."""

from typing import Annotated, Literal

from msgspec import Meta

from veingate.links.osdp.cards import CardFormat
from veingate.links.osdp.port import HEADER
from veingate.settings import Section

BAUD_RATES = (9600, 19_200, 38_400, 57_600, 115_200, 230_400)


class OsdpSettings(Section):
    """Act as a card reader for an access panel, which then works the lock: the relay stays off.
    The secure channel's key goes in the file osdp-key, beside this one."""

    enabled: Annotated[bool, Meta(description="Send card numbers to the panel.")] = False
    port: Annotated[
        str,
        Meta(
            description='"header" for GPIO 14 and 15, or a USB adapter\'s /dev/serial/by-id/ path.'
        ),
    ] = HEADER
    baud: Annotated[int, Meta(description=f"One of {', '.join(map(str, BAUD_RATES))}.")] = 9600
    address: Annotated[int, Meta(ge=0, le=126, description="This reader on the bus.")] = 0
    card_bits: Annotated[int, Meta(description="The Wiegand format: 26 or 37.")] = 26
    facility_code: Annotated[
        Annotated[int, Meta(ge=0)] | Literal["none"],
        Meta(description='Sent with every number. With "none", the number fills the whole card.'),
    ] = "none"

    def __post_init__(self) -> None:
        if self.baud not in BAUD_RATES:
            raise ValueError(f"osdp.baud must be one of {', '.join(map(str, BAUD_RATES))}")
        if self.card_bits not in (26, 37):
            raise ValueError("osdp.card_bits must be 26 or 37")
        if (self.card_format.facility or 0) > (largest := self.card_format.largest_facility):
            raise ValueError(f"osdp.facility_code is at most {largest} in {self.card_bits} bits")

    @property
    def card_format(self) -> CardFormat:
        facility = None if self.facility_code == "none" else self.facility_code
        return CardFormat(self.card_bits, facility)
