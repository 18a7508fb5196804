"""One connection to the broker: paho's client, driven by the event loop.

paho is used directly because aiomqtt 2 hides the broker's refusal of a message, and an alarm that
was refused must go on waiting.
"""

import asyncio
import math
import ssl
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from veingate.errors import VeingateError
from veingate.home import Home
from veingate.links.link import read_secret
from veingate.links.mqtt.settings import MqttSettings

if TYPE_CHECKING:
    from paho.mqtt.client import SocketLike

KEEPALIVE_SECONDS = 15
LOG_IN_SECONDS = 10.0
HOUSEKEEPING_SECONDS = 1.0  # paho must be called this often to keep the connection alive.
MAX_PACKET_BYTES = 4096  # The broker drops anything larger that is meant for us.
CREDENTIAL_REFUSALS = ("Bad user name or password", "Not authorized")


class Received(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    sent_after: float  # The broker cannot have sent it before this, on the monotonic clock.


class Session:
    """It starts clean and ends with the connection, so the broker keeps no message for it.

    Requests are answered only while some task is reading `messages`.
    """

    def __init__(self, settings: MqttSettings, home: Home, *, as_door: bool) -> None:
        """Reads files and opens the connection, so it must not run on the event loop."""
        self.broker = settings.broker
        self.forbidden: set[str] = set()  # The broker refused these topics at the last try.
        self._settings = settings
        self._client = _connect(settings, home, as_door=as_door)
        self._has_input = asyncio.Event()
        self._answers: dict[int | None, asyncio.Future[ReasonCode]] = {}
        self._received: deque[Received] = deque()
        self._probed_at = -math.inf

    async def log_in(self) -> None:
        client = self._client
        answers: list[ReasonCode] = []
        client.on_connect = lambda _c, _u, _flags, reason, _p: answers.append(reason)
        client.on_publish = lambda _c, _u, number, reason, _p: self._answer(number, reason)
        client.on_subscribe = lambda _c, _u, number, reasons, _p: self._answer(number, *reasons)
        client.on_unsubscribe = client.on_subscribe
        client.on_message = lambda _c, _u, message: self._receive(message)
        client.on_socket_close = lambda _c, _u, connection: self._stop_reading(connection)
        if connection := client.socket():
            asyncio.get_running_loop().add_reader(connection, self._has_input.set)
        with suppress(TimeoutError):
            async with asyncio.timeout(LOG_IN_SECONDS):
                while not answers and await self._exchange_packets():
                    pass
        if not answers:
            raise VeingateError(
                f"{self.broker} did not answer in MQTT. Check mqtt.port and mqtt.tls."
            )
        if answers[0].is_failure:
            raise VeingateError(f"{self.broker} refused {_explain_refusal(answers[0])}")

    def close(self) -> None:
        """Closing without a goodbye makes the broker publish the will."""
        self._client.on_socket_close = None
        if connection := self._client.socket():
            self._stop_reading(connection)
            connection.close()

    async def messages(self) -> AsyncIterator[Received]:
        while await self._exchange_packets():
            while self._received:
                yield self._received.popleft()
        raise VeingateError(
            f"The connection to {self.broker} was lost. If this goes on, check that no other "
            "door has the same mqtt.id."
        )

    async def subscribe(self, topic: str) -> None:
        """Subscribes at QoS 0. Even a message that is passed on at once keeps its retain flag."""
        options = SubscribeOptions(qos=0, retainAsPublished=True)
        await self._is_allowed(topic, self._client.subscribe(topic, options=options)[1])

    async def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> bool:
        """Returns whether the broker took the message."""
        return await self._is_allowed(topic, self._client.publish(topic, payload, 1, retain).mid)

    async def probe(self) -> None:
        """Brings `Received.sent_after` up to date.

        TCP delivers in order, however late. So whatever arrives after the answer to a request was
        sent after that request was. Leaving a topic that we never joined is a request that no
        other client sees, and the broker must answer it.
        """
        asked_at = time.monotonic()
        await self._answer_to(self._client.unsubscribe(self._settings.topic("probe"))[1])
        self._probed_at = asked_at

    async def _exchange_packets(self) -> bool:
        """Waits for input and lets paho work. Returns whether the connection still stands."""
        client, connection = self._client, self._client.socket()
        if isinstance(connection, ssl.SSLSocket) and connection.pending():
            await asyncio.sleep(0)  # TLS has read ahead, so the socket itself may stay silent.
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(HOUSEKEEPING_SECONDS):
                    await self._has_input.wait()
        self._has_input.clear()
        return not (client.loop_read() or client.loop_write() or client.loop_misc())

    def _stop_reading(self, connection: "SocketLike") -> None:
        asyncio.get_running_loop().remove_reader(connection)
        self._has_input.set()

    async def _is_allowed(self, topic: str, number: int | None) -> bool:
        if (await self._answer_to(number)).is_failure:
            self.forbidden.add(topic)
            return False
        self.forbidden.discard(topic)
        return True

    def _answer_to(self, number: int | None) -> asyncio.Future[ReasonCode]:
        self._answers[number] = asyncio.get_running_loop().create_future()
        return self._answers[number]

    def _answer(self, number: int, reason: ReasonCode) -> None:
        self._answers.pop(number).set_result(reason)

    def _receive(self, message: MQTTMessage) -> None:
        payload, retained = bytes(message.payload), bool(message.retain)
        self._received.append(Received(message.topic, payload, retained, self._probed_at))


def _connect(settings: MqttSettings, home: Home, *, as_door: bool) -> Client:
    # A broker ends the older of two connections with one ID. Given none, it makes one up.
    identity = f"veingate-{settings.id}" if as_door else ""
    client = Client(CallbackAPIVersion.VERSION2, identity, protocol=MQTTv5)
    if settings.username:
        remedy = f"Put the broker's password for {settings.username} in it, and restart."
        client.username_pw_set(settings.username, read_secret(home, "mqtt-password", remedy))
    if settings.tls:
        client.tls_set_context(_tls_context(settings.ca_file))
    if as_door:
        client.will_set(settings.topic("availability"), "offline", qos=1, retain=True)
    limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    limits.MaximumPacketSize = MAX_PACKET_BYTES
    host, port = settings.host, settings.broker_port
    try:
        client.connect(host, port, KEEPALIVE_SECONDS, clean_start=True, properties=limits)
    except ssl.SSLCertVerificationError as error:
        raise VeingateError(
            f"The certificate of {settings.broker} is not trusted: "
            f"{error.verify_message.rstrip('.')}. Check mqtt.ca_file, mqtt.host and the clock."
        ) from None
    except (OSError, UnicodeError) as error:
        raise VeingateError(
            f"Cannot reach {settings.broker}: {getattr(error, 'strerror', None) or error}. "
            "Check the broker, the network, mqtt.host, mqtt.port and mqtt.tls."
        ) from None
    return client


def _explain_refusal(reason: ReasonCode) -> str:
    if str(reason) in CREDENTIAL_REFUSALS:
        return (
            "the user name or password. Check mqtt.username and the file mqtt-password, "
            "and restart."
        )
    return f"the connection: {reason}. It must speak MQTT 5."


def _tls_context(ca_file: str) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        problem = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise VeingateError(
            f"Cannot use mqtt.ca_file, {ca_file}: {problem}. Give the full path of a PEM file "
            "that the service can read."
        ) from None
    # Python 3.13 would refuse the authorities that Mosquitto's own manual has people make.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
