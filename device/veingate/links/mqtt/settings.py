"""The [mqtt] section of the configuration file."""

import re
from typing import Annotated

from msgspec import Meta

from veingate.settings import Section

WORD = r"[A-Za-z0-9_-]{1,64}"  # all that Home Assistant allows in a discovery topic
PREFIX = rf"{WORD}(/{WORD}){{0,7}}"


class MqttSettings(Section):
    """A link to an MQTT 5 broker and Home Assistant. The password goes in the file mqtt-password,
    beside this one."""

    enabled: Annotated[bool, Meta(description="Connect to the broker.")] = False
    id: Annotated[
        str, Meta(description='This door in topics, such as "front". No two doors may share one.')
    ] = ""
    name: Annotated[
        str, Meta(max_length=200, description="This door in Home Assistant. Empty for its id.")
    ] = ""
    host: Annotated[str, Meta(description="The broker's name or address.")] = ""
    port: Annotated[
        int, Meta(ge=0, le=65_535, description="0 means 8883 with TLS, and 1883 without.")
    ] = 0
    tls: Annotated[
        bool, Meta(description="If false, the password and events cross the network in the clear.")
    ] = True
    ca_file: Annotated[
        str, Meta(description="The PEM file of a private authority. Empty for the system's.")
    ] = ""
    username: Annotated[
        str, Meta(max_length=256, description="Empty to connect with no name or password.")
    ] = ""
    topic_prefix: Annotated[str, Meta(description="Topics begin with this, then the id.")] = (
        "veingate"
    )
    discovery_prefix: Annotated[
        str, Meta(description="Where Home Assistant looks for devices. Empty to announce none.")
    ] = "homeassistant"
    send_names: Annotated[
        bool, Meta(description="Name the person, or the admin who acted, in access events.")
    ] = True
    remote_unlock: Annotated[
        bool, Meta(description="Obey UNLOCK and LOCK from anyone whom the broker lets send them.")
    ] = False

    def __post_init__(self) -> None:
        if not self.enabled:
            return
        letters = "letters, digits, - and _"
        if not re.fullmatch(WORD, self.id):
            raise ValueError(f'mqtt.id must name this door in {letters}, such as "front"')
        if not re.fullmatch(r"[\w.-]{1,253}|[0-9A-Fa-f.]*(:[0-9A-Fa-f.]*){2,7}", self.host):
            raise ValueError("mqtt.host must be the broker's name or address, without a port")
        if not re.fullmatch(PREFIX, self.topic_prefix):
            raise ValueError(f"mqtt.topic_prefix must be {letters}, with / between levels")
        if self.discovery_prefix and not re.fullmatch(PREFIX, self.discovery_prefix):
            raise ValueError(f"mqtt.discovery_prefix must be {letters}, with / between levels")
        if "\0" in self.ca_file:
            raise ValueError("mqtt.ca_file must be a path, which cannot hold a null character")
        if self.ca_file and not self.tls:
            raise ValueError("mqtt.ca_file is set, but mqtt.tls is false")

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)

    @property
    def broker(self) -> str:
        return f"{self.host}:{self.broker_port}"

    def topic(self, leaf: str) -> str:
        """No topic name holds anything about a person."""
        return f"{self.topic_prefix}/{self.id}/{leaf}"
