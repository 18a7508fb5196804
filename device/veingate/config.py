"""The configuration file: its sections, reading it, and its commented default."""

import re
import textwrap
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta

from veingate.access.door import DoorSettings
from veingate.access.names import nearest
from veingate.errors import VeingateError
from veingate.hardware.pins import Pins
from veingate.hardware.settings import CameraSettings, LightSettings
from veingate.links.mqtt.settings import MqttSettings
from veingate.links.osdp.port import is_header
from veingate.links.osdp.settings import OsdpSettings
from veingate.reader.protocol import ReaderSettings
from veingate.settings import Section

MAX_BYTES = 2**18
SERIAL_RECEIVE = 15
PREAMBLE = """\
# veingate's settings. Each line shows its default: remove the # before one to change it.
# Then run `veingate config check` and `sudo systemctl restart veingate`.
"""
SECRET_FILES = {"mqtt.password": "mqtt-password", "osdp.key": "osdp-key", "osdp.scbk": "osdp-key"}


class SiteSettings(Section):
    """Where the door is."""

    timezone: Annotated[
        str, Meta(description='For schedules and the log: "system", or such as "Europe/Lisbon".')
    ] = "system"

    def __post_init__(self) -> None:
        try:
            self.zone()
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f"site.timezone {self.timezone!r} is not as `timedatectl list-timezones` spells it"
            ) from None

    def zone(self) -> ZoneInfo | None:
        return None if self.timezone == "system" else ZoneInfo(self.timezone)


class RoleSettings(Section):
    """The Unix group behind each role. Root is always an admin."""

    admin: Annotated[str, Meta(description="May do everything.")] = "veingate-admin"
    enroller: Annotated[
        str, Meta(description="May look, and enrol live those whom an admin has invited.")
    ] = "veingate-enroller"
    viewer: Annotated[str, Meta(description="May look.")] = "veingate-viewer"

    def __post_init__(self) -> None:
        for role in self.__struct_fields__:
            if not getattr(self, role).strip():
                raise ValueError(f"roles.{role} must name a Unix group")
        if len({self.admin, self.enroller, self.viewer}) < len(self.__struct_fields__):
            raise ValueError("roles.admin, roles.enroller and roles.viewer must be three groups")


class Config(Section):
    site: SiteSettings = SiteSettings()
    door: DoorSettings = DoorSettings()
    reader: ReaderSettings = ReaderSettings()
    camera: CameraSettings = CameraSettings()
    light: LightSettings = LightSettings()
    pins: Pins = Pins()
    roles: RoleSettings = RoleSettings()
    mqtt: MqttSettings = MqttSettings()
    osdp: OsdpSettings = OsdpSettings()

    def __post_init__(self) -> None:
        if self.osdp.enabled and self.mqtt.enabled and self.mqtt.remote_unlock:
            raise ValueError("mqtt.remote_unlock cannot be used while an OSDP panel works the lock")
        pins = (*msgspec.structs.astuple(self.pins), *self.pins.leds)
        if self.osdp.enabled and is_header(self.osdp.port) and SERIAL_RECEIVE in pins:
            raise ValueError("GPIO 15 is the serial port that OSDP uses, so [pins] cannot have it")


def load_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise VeingateError(
            f"Cannot read {path}: {error.strerror}. `veingate config default` prints a new one; "
            "to try veingate without hardware, use `veingate run --sim DIR`."
        ) from None
    if len(data) > MAX_BYTES:
        raise VeingateError(f"{path} is over the limit of {MAX_BYTES >> 10} KB.")
    try:
        return msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), Config)
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text"
    except RecursionError:
        problem = "it is nested too deeply"
    except msgspec.ValidationError as error:
        problem = _explain(str(error))
    except ValueError as error:
        problem = f"it is not valid TOML: {error}"
    raise VeingateError(
        f"{path}: {problem}.\nMend it and run `veingate config check`; "
        "`veingate config default` shows every setting."
    )


def pins_to_lock(path: Path) -> Pins:
    """The configured pins even if another section is broken, or else the default ones."""
    with suppress(OSError, ValueError, RecursionError):
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")).get("pins", {}), Pins)
    return Pins()


def _explain(message: str) -> str:
    """Turn msgspec's wording into one that leads with the key."""
    problem, _, place = message.partition(" - at `$.")
    key = place.removesuffix("`")
    if stray := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        known = list(_explanations())
        typed = f"{key}.{stray[1]}" if key else stray[1]
        if typed in SECRET_FILES:
            return f"{typed} is a secret, so it goes in the file {SECRET_FILES[typed]} instead"
        same_name = [name for name in known if name.endswith(f".{stray[1].lower()}")]
        meant = same_name[0] if same_name else nearest(typed, [*known, *Config.__struct_fields__])
        return f"unknown key {typed}" + (f" (did you mean {meant}?)" if meant else "")
    if explanation := _explanations().get(key.partition("[")[0]):
        return f"{key} cannot be that ({problem.replace('`', '')}). {explanation.removesuffix('.')}"
    problem = problem.replace("`", "")
    return problem if "." not in key and f"{key}." in problem else f"{key}: {problem}"


def _sections() -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(Config)


def _explanations() -> dict[str, str]:
    """What each key means, and its range."""
    explanations = {}
    for section in _sections():
        for field in msgspec.structs.fields(section.type):
            meta = field.type.__metadata__[-1]
            bounded = meta.ge is not None and meta.le is not None
            limits = f" From {meta.ge:g} to {meta.le:g}." if bounded else ""
            explanations[f"{section.name}.{field.name}"] = meta.description + limits
    return explanations


def default_config() -> str:
    """The file's text, made from the sections themselves so that the two cannot differ."""
    lines, explanations = [PREAMBLE], _explanations()
    for section in _sections():
        lines += [*_comment(section.type.__doc__), f"[{section.name}]", ""]
        for field in msgspec.structs.fields(section.type):
            explanation = explanations[f"{section.name}.{field.name}"]
            value = msgspec.json.format(msgspec.json.encode(field.default).decode(), indent=0)
            lines += [*_comment(explanation), f"#{field.name} = {value}", ""]
    return "\n".join(lines)


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(" ".join(text.split()), 96)]
