"""Tries the links with no door running."""

from functools import partial

from veingate.home import Home
from veingate.links.link import LinkHealth, failure_of
from veingate.links.mqtt.link import log_in
from veingate.links.mqtt.settings import MqttSettings
from veingate.links.osdp.commissioning import await_panel
from veingate.links.osdp.settings import OsdpSettings


def try_links(home: Home, mqtt: MqttSettings, osdp: OsdpSettings) -> dict[str, LinkHealth]:
    """The health of each link that is enabled."""
    health = {}
    if mqtt.enabled:
        failure = failure_of("mqtt", partial(log_in, mqtt, home))
        health["mqtt"] = LinkHealth(not failure, failure or "The broker lets this door in.")
    if osdp.enabled:
        failure = failure_of("osdp", partial(await_panel, osdp, home))
        health["osdp"] = LinkHealth(not failure, failure or "The panel set up the secure channel.")
    return health
